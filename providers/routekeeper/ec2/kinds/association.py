"""The association of a subnet, a gateway or a whole VPC as a slot.

Every replace issues a new association ID, so "no such association" may mean "superseded".
"""

from contextlib import suppress

from routekeeper.ec2 import codes
from routekeeper.ec2.client import Ec2, Json
from routekeeper.ec2.kinds.table import Table, TableCalls, TableMissing, association_state
from routekeeper.ec2.refusals import taken_on
from routekeeper.errors import Ec2Error
from routekeeper.model.slots import Details, Look, Occupant, Record, Slot, SlotEmpty, SlotTaken
from routekeeper.model.tags import ORIGINAL_MAIN_TAG
from routekeeper.model.values import prefix_of
from routekeeper.rules.doubt import LOOK_GAP_SECONDS, LOOKS
from routekeeper.rules.operation import Operation

ASSOCIATION_ID = "association_id"
ORIGINAL_TABLE = "original_route_table_id"

_NOT_VISIBLE_YET = (codes.NO_TABLE, "InvalidSubnetID.NotFound", "InvalidGatewayID.NotFound")


class Associations:
    always_occupied = False

    def __init__(self, ec2: Ec2, tables: TableCalls) -> None:
        self._ec2 = ec2
        self._tables = tables
        self._dead_ids: set[str] = set()

    def create(self, slot: Slot, target: str, op: Operation) -> Details:
        field = "SubnetId" if prefix_of(slot.place) == "subnet" else "GatewayId"
        params = {"RouteTableId": target, field: slot.place}
        with taken_on("Resource.AlreadyAssociated"):
            reply = self._ec2.call(
                "AssociateRouteTable", params, op, about=slot, wait_for=_NOT_VISIBLE_YET
            )
        return {ASSOCIATION_ID: reply["AssociationId"]}

    def replace(self, slot: Slot, target: str, details: Details, op: Operation) -> Details:
        reply = self._by_id(
            "ReplaceRouteTableAssociation", slot, details, {"RouteTableId": target}, op
        )
        return {ASSOCIATION_ID: reply["NewAssociationId"]}

    def delete(self, record: Record, op: Operation) -> None:
        with suppress(SlotEmpty):
            self._vacate(record, record.details, op)
            return
        for number in range(LOOKS):
            op.clock.sleep(min(LOOK_GAP_SECONDS, op.seconds_left) if number else 0)
            occupant = self.occupant(record.slot, op)
            if occupant and occupant.points_to(record.written or record.target):
                with suppress(SlotEmpty):
                    self._vacate(record, occupant.details, op)
                    return

    def occupant(self, slot: Slot, op: Operation) -> Occupant | None:
        tables = self._tables.find(_filter_for(slot.place), op, about=slot)
        return next(filter(None, (self._occupant_in(table, slot) for table in tables)), None)

    def look(self, slot: Slot, target: str, since: float, op: Operation) -> Look:
        table, began = self._tables.look(target, since, op)
        occupant = self._occupant_in(table, slot) if table else None
        return Look(occupant or self.occupant(slot, op), began)

    def table_is_visible(self, slot: Slot, target: str, op: Operation) -> bool:
        return self._tables.is_visible(target, op)

    def _vacate(self, record: Record, details: Details, op: Operation) -> None:
        self._by_id("DisassociateRouteTable", record.slot, details, {}, op)

    def _by_id(
        self, action: str, slot: Slot, details: Details, params: Json, op: Operation
    ) -> Json:
        if not (association_id := details.get(ASSOCIATION_ID)):
            raise SlotEmpty
        params = params | {"AssociationId": association_id}
        try:
            return self._ec2.call(action, params, op, about=slot, wait_for=[codes.NO_TABLE])
        except Ec2Error as error:
            if error.code != codes.NO_ASSOCIATION:
                raise
            self._dead_ids.add(association_id)
            raise SlotEmpty from None

    def _occupant_in(self, table: Table, slot: Slot) -> Occupant | None:
        association = table.associations.get(slot.place)
        if association is None or association["RouteTableAssociationId"] in self._dead_ids:
            return None
        details = {ASSOCIATION_ID: association["RouteTableAssociationId"]}
        if slot.place == table.vpc_id:
            details[ORIGINAL_TABLE] = table.tags.get(ORIGINAL_MAIN_TAG, table.id)
        return Occupant(table.id, association_state(association), details)


class MainAssociations(Associations):
    """A VPC always has a main table, so a create replaces and a delete restores."""

    always_occupied = True

    def create(self, slot: Slot, target: str, op: Operation) -> Details:
        raise SlotTaken

    def replace(self, slot: Slot, target: str, details: Details, op: Operation) -> Details:
        original = details[ORIGINAL_TABLE]
        # A create sees no earlier state, so after a rename or a crash only this tag remembers.
        if original != target:
            self._tables.tag(target, {ORIGINAL_MAIN_TAG: original}, op, patient_until=float("inf"))
        return {**super().replace(slot, target, details, op), ORIGINAL_TABLE: original}

    def _vacate(self, record: Record, details: Details, op: Operation) -> None:
        original = record.details[ORIGINAL_TABLE]
        if original == record.written:
            op.say(f"{original} stays the main table of {record.slot.place}, as it was before.")
            return
        try:
            # Also proves the table alive, so that a deleted one is not waited for.
            self._tables.untag(original, [ORIGINAL_MAIN_TAG], op)
        except TableMissing:
            op.say(f"Left the main table of {record.slot.place} as it is: {original} is gone.")
            return
        super().replace(record.slot, original, details, op)
        with suppress(TableMissing):
            self._tables.untag(record.written, [ORIGINAL_MAIN_TAG], op)


def _filter_for(place: str) -> dict[str, str]:
    if prefix_of(place) == "vpc":
        return {"vpc-id": place, "association.main": "true"}
    name = "subnet-id" if prefix_of(place) == "subnet" else "gateway-id"
    return {f"association.{name}": place}
