"""Defines `routekeeper_main_route_table_association`."""

from collections.abc import Callable

from routekeeper.ec2.kinds.association import ASSOCIATION_ID
from routekeeper.ec2.kinds.main_association import MAIN_ASSOCIATION
from routekeeper.model.slots import ORIGINAL_TABLE
from routekeeper.model.values import UNKNOWN
from terraform_routekeeper.resources.single_entry import SingleEntry
from terraform_routekeeper.state import State


class MainAssociation(SingleEntry):
    """Chooses a VPC's main table."""

    def __init__(self) -> None:
        super().__init__(MAIN_ASSOCIATION, ASSOCIATION_ID, ORIGINAL_TABLE)

    def replaced_by(self, prior: State, proposed: State, region: Callable[[], str]) -> list[str]:
        # The same table means the same VPC. A replacement would restore the first main table for
        # a while.
        has_same_table = self._parse(proposed).target == self._parse(prior).target
        if proposed["vpc_id"] is UNKNOWN and has_same_table:
            return []
        return super().replaced_by(prior, proposed, region)
