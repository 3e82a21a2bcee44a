"""Defines `routekeeper_main_route_table_association`."""

from collections.abc import Callable

from routekeeper.ec2.kinds.association import ASSOCIATION_ID
from routekeeper.ec2.kinds.main_association import MAIN_ASSOCIATION
from routekeeper.model.slots import ORIGINAL_TABLE
from routekeeper.model.values import UNKNOWN
from routekeeper.rules.plan import Plan
from terraform_routekeeper.resources.single_entry import SingleEntry
from terraform_routekeeper.state import State

_DEFAULT_TABLE_FOLLOWS = (
    "This changes the VPC's main table. If the VPC has an aws_default_route_table, that will take "
    "the new main table in the next apply, and delete its routes. Remove it first, or give it "
    "lifecycle { ignore_changes = [default_route_table_id] }."
)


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

    def can_change_slot(self, prior: State, proposed: State) -> bool:
        # A table cannot be deleted while it is the main one, so this must be undone first.
        return False

    def warnings(self, plan: Plan) -> list[str]:
        records = plan.stored.records.values() if plan.stored else ()
        is_same = any(record.written == plan.declared.entries[0].target for record in records)
        return super().warnings(plan) + ([] if is_same else [_DEFAULT_TABLE_FOLLOWS])
