"""A virtual private gateway's propagation into a table, as a slot with one possible target."""

from routekeeper.ec2 import codes
from routekeeper.ec2.client import Ec2, Json
from routekeeper.ec2.kinds.table import TableCalls
from routekeeper.ec2.refusals import gone_on
from routekeeper.model.forms import PROPAGATING
from routekeeper.model.slots import Details, Look, Occupant, Record, Slot
from routekeeper.rules.operation import Operation

_NO_GATEWAY = ("Gateway.NotAttached", "InvalidGatewayID.NotFound", "InvalidVpnGatewayID.NotFound")


class Propagations:
    always_occupied = False

    def __init__(self, ec2: Ec2, tables: TableCalls) -> None:
        self._ec2 = ec2
        self._tables = tables

    def create(self, slot: Slot, target: str, op: Operation) -> Details:
        wait_for = (codes.NO_TABLE, *_NO_GATEWAY)
        self._ec2.call("EnableVgwRoutePropagation", _pair(slot), op, about=slot, wait_for=wait_for)
        return {}

    def replace(self, slot: Slot, target: str, details: Details, op: Operation) -> Details:
        return self.create(slot, target, op)

    def delete(self, record: Record, op: Operation) -> None:
        with gone_on(codes.NO_TABLE, *_NO_GATEWAY):
            self._ec2.call("DisableVgwRoutePropagation", _pair(record.slot), op, about=record.slot)

    def occupant(self, slot: Slot, op: Operation) -> Occupant | None:
        return self.look(slot, PROPAGATING, op.clock.now(), op).occupant

    def look(self, slot: Slot, target: str, since: float, op: Operation) -> Look:
        table, began = self._tables.look(slot.place, since, op)
        propagating = table is not None and slot.key in table.propagating
        return Look(Occupant(PROPAGATING, "active") if propagating else None, began)

    def table_is_visible(self, slot: Slot, target: str, op: Operation) -> bool:
        return self._tables.is_visible(slot.place, op)


def _pair(slot: Slot) -> Json:
    return {"RouteTableId": slot.place, "GatewayId": slot.key}
