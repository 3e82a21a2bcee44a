"""Sets a VPC's main table. A VPC always has one, so a create replaces and a delete restores."""

from contextlib import suppress
from dataclasses import replace
from math import inf

from routekeeper.ec2.kinds.association import Association
from routekeeper.ec2.tables.base import TableMissing
from routekeeper.ec2.tables.vpc import VpcTable
from routekeeper.model.outcome import Ending, Occupancy, Outcome
from routekeeper.model.secrets import shown
from routekeeper.model.signatures import Signature
from routekeeper.model.slots import ORIGINAL_TABLE, Current, Details, Occupant, Record, Slot
from routekeeper.model.tags import ORIGINAL_MAIN_TAG
from routekeeper.model.values import id_of
from routekeeper.timing.operation import Operation

MAIN_ASSOCIATION = Signature(
    "main_association",
    pulumi_type="MainRouteTableAssociation",
    pulumi_aws_type="aws:ec2/mainRouteTableAssociation:MainRouteTableAssociation",
    terraform_type="routekeeper_main_route_table_association",
    aws_type="aws_main_route_table_association",
    import_id="vpc-1/rtb-1",
    places={"vpc_id": id_of("vpc")},
    targets={"route_table_id": id_of("rtb")},
    working_state="associated",
)


class MainAssociation(Association):
    """Makes the calls for a VPC's main association."""

    signature = MAIN_ASSOCIATION
    always_occupied = True

    def create(self, slot: Slot, target: str, op: Operation) -> Outcome:
        return Outcome(Ending.REFUSED, occupancy=Occupancy.TAKEN)

    def replace(self, slot: Slot, target: str, over: Current, op: Operation) -> Outcome:
        original = over.details[ORIGINAL_TABLE]
        # A create sees no earlier state, so after a rename or a crash only this tag remembers.
        if original != target:
            self._tables.vpc.tag(target, {ORIGINAL_MAIN_TAG: original}, op, patient_until=inf)
        outcome = super().replace(slot, target, over, op)
        return replace(outcome, reply={**outcome.reply, ORIGINAL_TABLE: original})

    def gives_way(self, occupant: Occupant, target: str) -> bool:
        """Give way only if the present main table is the VPC's original one, or `target`."""
        # If another main association chose the present table, a delete would not bring it back.
        return occupant.target in (target, occupant.guesses[ORIGINAL_TABLE])

    def _vacate(self, record: Record, details: Details, op: Operation) -> Outcome:
        """Make the original table the main one again."""
        original = record.details[ORIGINAL_TABLE]
        vpc = shown(record.slot.place)
        if original == record.written:
            op.say(f"{shown(original)} stays the main table of {vpc}, as it was before.")
            return Outcome(Ending.DONE)
        try:
            # This also proves that the table exists, so that a deleted one is not waited for.
            self._tables.vpc.untag(original, [ORIGINAL_MAIN_TAG], op)
        except TableMissing:
            op.say(f"Left the main table of {vpc} as it is: {shown(original)} is gone.")
            outcome = Outcome(Ending.DONE)
        else:
            outcome = super().replace(record.slot, original, Current(record.written, details), op)
        # After a lost reply, an association that EC2 no longer finds is most likely replaced.
        was_replaced = outcome.ending is Ending.UNKNOWN and outcome.occupancy is Occupancy.EMPTY
        if outcome.ending is Ending.DONE or was_replaced:
            with suppress(TableMissing):
                self._tables.vpc.untag(record.written, [ORIGINAL_MAIN_TAG], op)
        return outcome

    def _filter(self, slot: Slot) -> dict[str, str]:
        return {"vpc-id": slot.place, "association.main": "true"}

    def _occupant_in(self, table: VpcTable, slot: Slot) -> Occupant | None:
        occupant = super()._occupant_in(table, slot)
        original = {ORIGINAL_TABLE: table.tags.get(ORIGINAL_MAIN_TAG, table.id)}
        return occupant and replace(occupant, guesses=original)
