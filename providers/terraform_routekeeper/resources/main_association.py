"""`routekeeper_main_route_table_association`, whose table says which VPC it is in."""

from collections.abc import Callable

from routekeeper.ec2.kinds.association import ASSOCIATION_ID
from routekeeper.ec2.kinds.main_association import MAIN_ASSOCIATION
from routekeeper.model.slots import ORIGINAL_TABLE
from routekeeper.model.values import UNKNOWN
from terraform_routekeeper.resources.single import Single
from terraform_routekeeper.state import State


class MainAssociation(Single):
    def __init__(self) -> None:
        twin = "aws_main_route_table_association"
        super().__init__(MAIN_ASSOCIATION, twin, "vpc-1/rtb-1", ASSOCIATION_ID, ORIGINAL_TABLE)

    def replaced_by(self, prior: State, proposed: State, region: Callable[[], str]) -> list[str]:
        # A replacement would make the first table the main one for a while.
        if (
            proposed["vpc_id"] is UNKNOWN
            and self._parse(proposed).target == self._parse(prior).target
        ):
            return []
        return super().replaced_by(prior, proposed, region)
