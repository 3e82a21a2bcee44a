"""A VPC route as a slot."""

from routekeeper.ec2 import codes
from routekeeper.ec2.client import Ec2, Json
from routekeeper.ec2.kinds.table import TableCalls
from routekeeper.ec2.refusals import gone_on, taken_on
from routekeeper.errors import Ec2Error
from routekeeper.model import values
from routekeeper.model.slots import Details, Look, Occupant, Record, Slot, SlotEmpty
from routekeeper.rules.operation import Operation

_NOT_VISIBLE_YET = (codes.NO_TABLE, *codes.NEW_TARGET)


def _field(argument: str) -> str:
    if argument == "egress_only_gateway_id":
        return "EgressOnlyInternetGatewayId"
    return argument.title().replace("_", "")


# An attached interface shows as both an interface and an instance; the interface comes first.
_TARGET_FIELDS = [_field(argument) for argument in values.TARGET_ARGUMENTS.values()]
_DETAILS = {"instance_id": "InstanceId", "instance_owner_id": "InstanceOwnerId"}


class Routes:
    always_occupied = False

    def __init__(self, ec2: Ec2, tables: TableCalls) -> None:
        self._ec2 = ec2
        self._tables = tables

    def create(self, slot: Slot, target: str, op: Operation) -> Details:
        with taken_on(codes.ROUTE_EXISTS):
            return self._write("CreateRoute", slot, target, op)

    def replace(self, slot: Slot, target: str, details: Details, op: Operation) -> Details:
        try:
            return self._write("ReplaceRoute", slot, target, op)
        except Ec2Error as error:
            # ReplaceRoute reports a missing route as InvalidParameterValue, with these words.
            if error.code == codes.NO_ROUTE or "no route defined" in error.detail:
                raise SlotEmpty from None
            raise

    def delete(self, record: Record, op: Operation) -> None:
        with gone_on(codes.NO_ROUTE, codes.NO_TABLE):
            self._ec2.call("DeleteRoute", _address(record.slot), op, about=record.slot)

    def occupant(self, slot: Slot, op: Operation) -> Occupant | None:
        return self.look(slot, "", op.clock.now(), op).occupant

    def look(self, slot: Slot, target: str, since: float, op: Operation) -> Look:
        table, began = self._tables.look(slot.place, since, op)
        route = table.routes.get(slot.key) if table else None
        return Look(_occupant(route) if route else None, began)

    def table_is_visible(self, slot: Slot, target: str, op: Operation) -> bool:
        return self._tables.is_visible(slot.place, op)

    def _write(self, action: str, slot: Slot, target: str, op: Operation) -> Details:
        params = _address(slot) | {_field(values.target_argument(target)): target}
        self._ec2.call(action, params, op, about=slot, wait_for=_NOT_VISIBLE_YET)
        return {}


def _address(slot: Slot) -> Json:
    return {"RouteTableId": slot.place, _field(values.destination_argument(slot.key)): slot.key}


def _occupant(route: Json) -> Occupant:
    target = next((route[field] for field in _TARGET_FIELDS if route.get(field)), "nothing")
    return Occupant(
        target,
        route["State"],
        details={name: route[field] for name, field in _DETAILS.items() if field in route},
        also_known_as=route.get("InstanceId", ""),
        reserved_for=_manager(route, target),
    )


def _manager(route: Json, target: str) -> str:
    if route["Origin"] == "CreateRouteTable" or target == "local":
        return "the VPC itself, as its local route"
    if "DestinationPrefixListId" in route and values.prefix_of(target) == "vpce":
        return f"the gateway endpoint {target}"
    if values.prefix_of(target) not in values.TARGET_ARGUMENTS:
        return f"an AWS service ({target})"
    return ""
