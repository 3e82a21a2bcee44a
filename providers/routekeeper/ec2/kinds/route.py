"""A route in a VPC's table."""

from collections.abc import Callable

from routekeeper.ec2.client import Json
from routekeeper.ec2.codes import NO_TABLE, Codes
from routekeeper.ec2.kind import Kind, Look
from routekeeper.model import values
from routekeeper.model.forms import Form
from routekeeper.model.outcome import Outcome
from routekeeper.model.slots import Details, Occupant, Record, Slot
from routekeeper.model.values import IPV4, IPV6, PREFIX_LIST, TARGET_ARGUMENTS, Parser
from routekeeper.timing.operation import Operation


def _only_for(name: str, parse: Parser, argument_for: Callable[[str], str]) -> Parser:
    def parse_for_name(value: object) -> str:
        canonical = parse(value)
        if argument_for(canonical) != name:
            raise ValueError(f"{canonical} belongs in {argument_for(canonical)}")
        return canonical

    return parse_for_name


ROUTE = Form(
    "route",
    places={"route_table_id": values.id_of("rtb")},
    keys={"destination": values.destination}
    | {
        name: _only_for(name, values.destination, values.destination_argument)
        for name in (IPV4, IPV6, PREFIX_LIST)
    },
    targets={"target": values.target}
    | {
        name: _only_for(name, values.target, values.target_argument)
        for name in TARGET_ARGUMENTS.values()
    },
    argument_for=values.target_argument,
    refusal=values.refusal,
)
# A table's inline route spells two of a route's arguments differently.
INLINE_ROUTE_NAMES = {"cidr_block": IPV4, "ipv6_cidr_block": IPV6}

_WRITE = Codes(
    taken="RouteAlreadyExists",
    empty="InvalidRoute.NotFound|InvalidParameterValue: .*no route defined",
    # A table or a target made moments ago may not be visible to the routing service yet.
    not_yet=r"Invalid\w+I[Dd].NotFound|InvalidParameterException",
    advice={
        "InvalidTransitGatewayID.NotFound": (
            "Check that this VPC has an available attachment to the gateway, that the route "
            "depends on that attachment, and that a gateway in another account is shared with "
            "this one."
        )
    },
)
_DELETE = Codes(empty=f"InvalidRoute.NotFound|{NO_TABLE}")
_DETAILS = {"instance_id": "InstanceId", "instance_owner_id": "InstanceOwnerId"}


class VpcRoute(Kind):
    form = ROUTE

    def create(self, slot: Slot, target: str, op: Operation) -> Outcome:
        return self._write("CreateRoute", slot, _route(slot, target), _WRITE, op)

    def replace(self, slot: Slot, target: str, details: Details, op: Operation) -> Outcome:
        return self._write("ReplaceRoute", slot, _route(slot, target), _WRITE, op)

    def delete(self, record: Record, op: Operation) -> Outcome:
        return self._write("DeleteRoute", record.slot, _address(record.slot), _DELETE, op)

    def look(self, slot: Slot, target: str, since: float, op: Operation) -> Look:
        table, began = self._tables.look(slot.place, since, op)
        route = table.routes.get(slot.key) if table else None
        return Look(_occupant(route) if route else None, began)


def _field(argument: str) -> str:
    if argument == "egress_only_gateway_id":
        return "EgressOnlyInternetGatewayId"
    return argument.title().replace("_", "")


# An attached interface shows as both an interface and an instance; the interface comes first.
_TARGET_FIELDS = [_field(argument) for argument in TARGET_ARGUMENTS.values()]


def _address(slot: Slot) -> Json:
    return {"RouteTableId": slot.place, _field(values.destination_argument(slot.key)): slot.key}


def _route(slot: Slot, target: str) -> Json:
    return _address(slot) | {_field(values.target_argument(target)): target}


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
    if values.prefix_of(target) not in TARGET_ARGUMENTS:
        return f"an AWS service ({target})"
    return ""
