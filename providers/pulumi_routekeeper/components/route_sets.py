"""The components that put many routes into one existing table."""

from collections.abc import Callable, Mapping
from typing import Any, Unpack

from pulumi import Input, Output, ResourceOptions

from pulumi_routekeeper.components.component import Component, ComponentOptions
from pulumi_routekeeper.components.names import Children
from pulumi_routekeeper.layout.arguments import ArgumentReader
from pulumi_routekeeper.layout.routes import RouteLayout, lay_out_routes
from pulumi_routekeeper.layout.spec import Value, Via
from pulumi_routekeeper.plugin.pack_state import TRANSIT_PACK
from pulumi_routekeeper.resources.routes import Route, TransitGatewayRoute
from pulumi_routekeeper.resources.transit import TransitGatewayPrefixListReference
from routekeeper.model.route_syntax import TRANSIT, VPC, RouteSyntax
from routekeeper.model.values import BLACKHOLE, id_of, is_prefix_list, is_unset

TRANSIT_TARGETS = ("transit_gateway_attachment_id", "blackhole")


class Routes(Component):
    """Routes in one VPC table. The attribute `routes` has each one under its canonical key."""

    def __init__(
        self,
        resource_name: str,
        opts: ResourceOptions | None = None,
        *,
        route_table_id: Input[str],
        routes: Mapping[str, Input[str] | Via],
        packed: bool = False,
        **options: Unpack[ComponentOptions],
    ) -> None:
        reader = ArgumentReader(f"Routes {resource_name!r}")
        table_id = reader.required("route_table_id", route_table_id, id_of("rtb"))
        route_layouts = _lay_out(reader, routes, VPC)
        children = Children({resource_name: route_layouts}, reader.flag("packed", packed))
        super().__init__("routekeeper:index:Routes", resource_name, opts, options, reader, children)

        in_table = self._slot_options | {"route_table_id": table_id}
        self.routes = self._routes(resource_name, route_layouts, in_table, vpc_route)
        self._finish({})


class TransitGatewayRoutes(Component):
    """Static routes by block or prefix list, each to an attachment or to "blackhole"."""

    _target_arguments, _pack_kind = TRANSIT_TARGETS, TRANSIT_PACK

    def __init__(
        self,
        resource_name: str,
        opts: ResourceOptions | None = None,
        *,
        transit_gateway_route_table_id: Input[str],
        routes: Mapping[str, Input[str] | Via],
        packed: bool = False,
        **options: Unpack[ComponentOptions],
    ) -> None:
        reader = ArgumentReader(f"TransitGatewayRoutes {resource_name!r}")
        argument = "transit_gateway_route_table_id"
        table_id = reader.required(argument, transit_gateway_route_table_id, id_of("tgw-rtb"))
        route_layouts = _lay_out(reader, routes, TRANSIT)
        children = Children({resource_name: route_layouts}, reader.flag("packed", packed))
        type_ = "routekeeper:index:TransitGatewayRoutes"
        super().__init__(type_, resource_name, opts, options, reader, children)

        in_table = self._slot_options | {argument: table_id}
        self.routes = self._routes(resource_name, route_layouts, in_table, transit_route)
        self._finish({})


def vpc_route(
    name: str, route: RouteLayout, shared: dict[str, Any], opts: ResourceOptions
) -> Route:
    return Route(name, shared | {"destination": route.destination, "target": route.target}, opts)


def transit_route(
    name: str, route: RouteLayout, shared: dict[str, Any], opts: ResourceOptions
) -> TransitGatewayRoute | TransitGatewayPrefixListReference:
    """Declare a static route, or a reference if the destination is plainly a prefix list."""
    arguments, destination = shared | _target_arguments(route.target), route.destination
    if not isinstance(destination, str):
        return TransitGatewayRoute(name, arguments | _destination_arguments(destination), opts)
    if is_prefix_list(destination):
        return TransitGatewayPrefixListReference(
            name, arguments | {"prefix_list_id": destination}, opts
        )
    return TransitGatewayRoute(name, arguments | {"destination_cidr_block": destination}, opts)


def _lay_out(reader: ArgumentReader, routes: object, syntax: RouteSyntax) -> list[RouteLayout]:
    # This is likely a missing setting, and would delete every route.
    if is_unset(routes):
        reader.complain("routes", "is unset. To declare no routes, and delete any, write routes={}")
    return lay_out_routes(reader, "routes", routes, syntax)


def _destination_arguments(destination: Value) -> dict[str, Any]:
    prefix_list, block = _split(destination, lambda known: known.startswith("pl-"))
    return {"prefix_list_id": prefix_list, "destination_cidr_block": block}


def _target_arguments(target: Value) -> dict[str, Any]:
    blackhole, attachment = _split(target, lambda known: known == BLACKHOLE)
    is_blackhole = blackhole.apply(lambda known: known and True)
    return {"blackhole": is_blackhole, "transit_gateway_attachment_id": attachment}


def _split(value: Value, is_first: Callable[[str], bool]) -> tuple[Output[Any], Output[Any]]:
    """Split `value` for two arguments that exclude each other. One of the results is None."""
    output: Output[Any] = Output.from_input(value)
    goes_first = output.apply(lambda known: is_first(str(known).strip().lower()))
    first = goes_first.apply(lambda yes: output if yes else None)
    second = goes_first.apply(lambda yes: None if yes else output)
    return first, second
