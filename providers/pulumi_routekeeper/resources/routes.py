"""Declares routes in VPC and transit gateway tables."""

from collections.abc import Mapping
from typing import Any, Unpack

from pulumi import Input, Output, ResourceOptions

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.state import Props
from pulumi_routekeeper.resources.arguments import SlotOptions
from pulumi_routekeeper.resources.base import output
from pulumi_routekeeper.resources.slot import SlotResource
from routekeeper.ec2.kinds.route import INLINE_ROUTE_NAMES, ROUTE
from routekeeper.ec2.kinds.transit_route import TRANSIT_ROUTE
from routekeeper.model import values
from routekeeper.model.arguments import snake


class RouteArguments(SlotOptions, total=False):
    """Lists the keyword arguments of `Route`."""

    route_table_id: Input[str] | None
    destination: Input[str] | None
    destination_cidr_block: Input[str] | None
    destination_ipv6_cidr_block: Input[str] | None
    destination_prefix_list_id: Input[str] | None
    target: Input[str] | None
    carrier_gateway_id: Input[str] | None
    core_network_arn: Input[str] | None
    egress_only_gateway_id: Input[str] | None
    gateway_id: Input[str] | None
    instance_id: Input[str] | None
    local_gateway_id: Input[str] | None
    nat_gateway_id: Input[str] | None
    network_interface_id: Input[str] | None
    odb_network_arn: Input[str] | None
    transit_gateway_id: Input[str] | None
    vpc_endpoint_id: Input[str] | None
    vpc_peering_connection_id: Input[str] | None


class Route(SlotResource, module="routekeeper", name="Route"):
    """Routes a destination to a target, given by pulumi-aws's names or by those two short ones."""

    _signature = ROUTE

    route_table_id = output[str]()
    destination = output[str]()
    destination_cidr_block = output[str | None]()
    destination_ipv6_cidr_block = output[str | None]()
    destination_prefix_list_id = output[str | None]()
    target = output[str]()
    carrier_gateway_id = output[str | None]()
    core_network_arn = output[str | None]()
    egress_only_gateway_id = output[str | None]()
    gateway_id = output[str | None]()
    instance_id = output[str | None]()
    instance_owner_id = output[str | None]()
    local_gateway_id = output[str | None]()
    nat_gateway_id = output[str | None]()
    network_interface_id = output[str | None]()
    odb_network_arn = output[str | None]()
    transit_gateway_id = output[str | None]()
    vpc_endpoint_id = output[str | None]()
    vpc_peering_connection_id = output[str | None]()
    origin = output[str]()

    def __init__(
        self,
        resource_name: str,
        args: object = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[RouteArguments],
    ) -> None:
        self._register_slot(resource_name, args, opts, arguments)

    def implied(self, props: Props) -> Mapping[str, Any]:
        origin = None if state.is_mocked(props) else "CreateRoute"
        return {**super().implied(props), "origin": origin, **_under_both_names(props)}

    def under_both_names(self) -> Output[Props]:
        """Return its destination and target, each under the short name and under pulumi-aws's."""
        names = map(state.camel, (*ROUTE.keys, *ROUTE.targets))
        given = {name: self._outputs[name] for name in names if name in vars(self)}
        return Output.all(routeTableId=self.route_table_id, **given).apply(_under_both_names)


def _under_both_names(props: Props) -> Props:
    """Spell a route both ways. This refuses nothing, since mocks make up their IDs."""
    given = {name: value for name, value in state.arguments_of(props).items() if value}
    route = {name: given[name] for name in (*ROUTE.keys, *ROUTE.targets) if name in given}
    destination = next((route[name] for name in ROUTE.keys if name in route), "")
    target = next((route[name] for name in ROUTE.targets if name in route), "")
    if "destination" in route:
        route[values.destination_argument(destination)] = destination
    if "target" in route and values.prefix_of(target) in values.TARGET_ARGUMENTS:
        route[values.target_argument(target)] = target
    return route | {"destination": destination, "target": target}


class RouteTableRoute(dict[str, Any]):
    """Gives an inline route's fields by key or by attribute, with None for an unset one."""

    def __init__(self, route: Props) -> None:
        inline = {name: inline for inline, name in INLINE_ROUTE_NAMES.items()}
        fields = {inline.get(name, name): value for name, value in route.items()}
        self._fields = {inline.get(n, n): None for n in (*ROUTE.keys, *ROUTE.targets)} | fields
        super().__init__({k: v for k, v in fields.items() if k not in ("destination", "target")})

    def __missing__(self, key: str) -> Any:
        return self._fields[snake(key)]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(f"A route has no {name}")
        return self._fields[name]


class TransitGatewayRouteArguments(SlotOptions, total=False):
    """Lists the keyword arguments of `TransitGatewayRoute`."""

    transit_gateway_route_table_id: Input[str] | None
    destination_cidr_block: Input[str] | None
    prefix_list_id: Input[str] | None
    transit_gateway_attachment_id: Input[str] | None
    blackhole: Input[bool] | None


class TransitGatewayRoute(SlotResource, module="routekeeper", name="TransitGatewayRoute"):
    """Routes an IPv4 or IPv6 block to an attachment, or to a blackhole."""

    _signature = TRANSIT_ROUTE

    transit_gateway_route_table_id = output[str]()
    destination_cidr_block = output[str]()
    prefix_list_id = output[str | None]()
    transit_gateway_attachment_id = output[str | None]()
    blackhole = output[bool]()

    def __init__(
        self,
        resource_name: str,
        args: object = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[TransitGatewayRouteArguments],
    ) -> None:
        self._register_slot(resource_name, args, opts, arguments)

    def implied(self, props: Props) -> Mapping[str, Any]:
        return {**super().implied(props), "blackhole": False}
