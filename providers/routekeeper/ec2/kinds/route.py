"""Writes and reads a route in a VPC's table."""

from collections.abc import Callable
from dataclasses import replace

from routekeeper.ec2.client import Json
from routekeeper.ec2.codes import NO_TABLE, Codes
from routekeeper.ec2.kind import Kind, Reading
from routekeeper.ec2.tables.vpc import DESTINATION_FIELDS
from routekeeper.model import values
from routekeeper.model.outcome import Occupancy, Outcome
from routekeeper.model.secrets import shown
from routekeeper.model.signatures import Signature
from routekeeper.model.slots import Current, Occupant, Record, Slot
from routekeeper.model.snapshot import LOCAL, Origin, Route
from routekeeper.model.values import (
    APPLIANCES,
    BLACKHOLE,
    IPV4,
    IPV6,
    PREFIX_LIST,
    TARGET_ARGUMENTS,
    Parser,
)
from routekeeper.timing.operation import Operation


def _only_for(name: str, parse: Parser, argument_for: Callable[[str], str]) -> Parser:
    """Return a parser for the argument `name`, which refuses a value that belongs in another."""

    def parse_for_name(value: object) -> str:
        canonical = parse(value)
        if argument_for(canonical) != name:
            raise ValueError(f"{shown(canonical)} belongs in {argument_for(canonical)}")
        return canonical

    return parse_for_name


ROUTE = Signature(
    "route",
    pulumi_type="Route",
    pulumi_aws_type="aws:ec2/route:Route",
    terraform_type="routekeeper_route",
    aws_type="aws_route",
    import_id="rtb-1_10.9.0.0/16",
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

# A table or a target made moments ago may not be visible to the routing service yet.
_NOT_VISIBLE = r"Invalid\w+(I[Dd]|Arn).NotFound|InvalidParameterException"
_DETACHED = (
    "InvalidParameterValue: .*different networks|Gateway.NotAttached",
    "Check that the gateway is attached to the table's VPC, and that the route depends on that "
    "attachment.",
)
# EC2 has further ways to refuse these kinds of target until they are ready. Each has its advice.
_NOT_READY = {
    "igw": _DETACHED,
    "vgw": _DETACHED,
    "tgw": (
        "InvalidTransitGatewayID.NotFound",
        "Check that this VPC has an available attachment to the gateway, that the route depends "
        "on that attachment, and that a gateway in another account is shared with this one.",
    ),
    "networkmanager": (
        "InvalidCoreNetworkArn.NotFound",
        "Check that this VPC's attachment to the core network is accepted and available, and that "
        "the route depends on it.",
    ),
    "vpce": (
        "RouteNotSupported",
        "Check that the endpoint is available, and is a Gateway Load Balancer's or a firewall's.",
    ),
}
_WRITE = Codes(
    taken="RouteAlreadyExists",
    empty="InvalidRoute.NotFound|InvalidParameterValue: .*no route defined",
    not_yet=_NOT_VISIBLE,
)
_DELETE = Codes(taken="InvalidParameterValue", empty=f"InvalidRoute.NotFound|{NO_TABLE}")
# Only a read gives these details. An origin is left out if it is the usual one.
READ_DETAILS = {
    "instance_id": "InstanceId",
    "instance_owner_id": "InstanceOwnerId",
    "origin": "Origin",
}
STATIC_ORIGIN = "CreateRoute"


class VpcRoute(Kind):
    """Makes the calls for a route in a VPC's table."""

    signature = ROUTE

    def create(self, slot: Slot, target: str, op: Operation) -> Outcome:
        return self._write("CreateRoute", slot, _route_params(slot, target), _codes(target), op)

    def replace(self, slot: Slot, target: str, over: Current, op: Operation) -> Outcome:
        return self._write("ReplaceRoute", slot, _route_params(slot, target), _codes(target), op)

    def delete(self, record: Record, op: Operation) -> Outcome:
        slot = record.slot
        outcome = self._write("DeleteRoute", slot, _slot_params(slot), _DELETE, op)
        # A read may not tell a retargeted local route from any other, but this refusal does.
        if outcome.occupancy is Occupancy.TAKEN and values.prefix_of(record.written) in APPLIANCES:
            params = _slot_params(slot) | {"LocalTarget": True}
            return self._write("ReplaceRoute", slot, params, Codes(empty=NO_TABLE), op)
        return outcome

    def read(self, slot: Slot, target: str, since: float, op: Operation) -> Reading:
        table, began = self._tables.vpc.read(slot.place, since, op)
        route = table.routes.get(slot.key) if table else None
        return Reading(_occupant(route) if route else None, began)


def _codes(target: str) -> Codes:
    """Return what EC2's errors mean for a write of a route to this target."""
    if values.prefix_of(target) not in _NOT_READY:
        return _WRITE
    not_ready, advice = _NOT_READY[values.prefix_of(target)]
    return replace(
        _WRITE,
        not_yet=f"{_NOT_VISIBLE}|{not_ready}",
        unattached=not_ready,
        advice={not_ready: advice},
    )


def _field(argument: str) -> str:
    """Return EC2's name for one of a route's arguments."""
    if argument == "egress_only_gateway_id":
        return "EgressOnlyInternetGatewayId"
    return argument.title().replace("_", "")


# An attached interface shows as both an interface and an instance; the interface comes first.
_TARGET_FIELDS = [_field(argument) for argument in TARGET_ARGUMENTS.values()]


def _slot_params(slot: Slot) -> Json:
    return {"RouteTableId": slot.place, _field(values.destination_argument(slot.key)): slot.key}


def _route_params(slot: Slot, target: str) -> Json:
    return _slot_params(slot) | {_field(values.target_argument(target)): target}


def seen_route(route: Json) -> Route:
    """Convert EC2's description of a route to a snapshot's."""
    destination = next(route[field] for field in DESTINATION_FIELDS if field in route)
    target = _target(route)
    if route["Origin"] == "EnableVgwRoutePropagation":
        origin = Origin.PROPAGATED
    elif route["Origin"] == "CreateRouteTable" or target == LOCAL:
        origin = Origin.LOCAL
    elif route["Origin"] == STATIC_ORIGIN and not _manager(route, target):
        origin = Origin.STATIC
    else:
        origin = Origin.SERVICE
    is_blackhole = route["State"] == BLACKHOLE
    instance = route.get("InstanceId", "")
    return Route(values.as_sent(destination), target, origin, is_blackhole, instance)


def _target(route: Json) -> str:
    return next((str(route[field]) for field in _TARGET_FIELDS if route.get(field)), "nothing")


def _occupant(route: Json) -> Occupant:
    target = _target(route)
    # Once an instance is terminated, its route shows only the interface.
    is_bare_interface = "NetworkInterfaceId" in route and "InstanceId" not in route
    details = {name: route.get(field, "") for name, field in READ_DETAILS.items()}
    if route["Origin"] == STATIC_ORIGIN:
        details["origin"] = ""
    return Occupant(
        target,
        route["State"],
        details=details,
        also_known_as=route.get("InstanceId", ""),
        lost_target="i-" if is_bare_interface and route["State"] == BLACKHOLE else "",
        reserved_for=_manager(route, target),
        yields_to=APPLIANCES if target == LOCAL else (),
    )


def _manager(route: Json, target: str) -> str:
    """Name who manages the route, for a message. The text is empty for an ordinary route."""
    if target == LOCAL:
        return "the VPC itself, as its local route, which only an interface or a firewall can take"
    if "DestinationPrefixListId" in route and values.prefix_of(target) == "vpce":
        return f"the gateway endpoint {shown(target)}"
    if values.prefix_of(target) not in TARGET_ARGUMENTS:
        return f"an AWS service ({shown(target)})"
    return ""
