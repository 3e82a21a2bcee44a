"""Many routes in one table that already exists."""

from collections.abc import Mapping
from typing import Any, Unpack

import pulumi
from pulumi import Input, Output, ResourceOptions

from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.component import Component, ComponentOptions
from pulumi_routekeeper.resources.routes import Route, TransitGatewayRoute
from routekeeper.model.values import BLACKHOLE, id_of, is_unset
from routekeeper.network.reader import Reader
from routekeeper.network.route_layout import TRANSIT, VPC, LaidRoute, Routable, lay_out_routes
from routekeeper.network.spec import Value, Via


class Routes(Component):
    """Routes by destination. `routes` gives each one back, under its canonical key."""

    def __init__(
        self,
        resource_name: str,
        opts: ResourceOptions | None = None,
        *,
        route_table_id: Input[str],
        routes: Mapping[str, Input[str] | Via],
        **options: Unpack[ComponentOptions],
    ) -> None:
        reader = Reader(f"Routes {resource_name!r}")
        table_id = reader.required("route_table_id", route_table_id, id_of("rtb"))
        laid = _lay_out(reader, routes, VPC)
        children = {names.route(resource_name, route): route for route in laid}
        super().__init__("routekeeper:index:Routes", resource_name, opts, options, reader, children)

        shared = self._slot_options | {"route_table_id": table_id}
        self.routes = {
            route.name or str(route.destination): Route(
                name,
                shared | {"destination": route.destination, "target": route.target},
                self._route(name, route.depends_on),
            )
            for name, route in children.items()
        }
        self.register_outputs({})


class TransitGatewayRoutes(Component):
    """Static routes by CIDR, each to an attachment or to "blackhole"."""

    _target_arguments = ("transit_gateway_attachment_id", "blackhole")

    def __init__(
        self,
        resource_name: str,
        opts: ResourceOptions | None = None,
        *,
        transit_gateway_route_table_id: Input[str],
        routes: Mapping[str, Input[str] | Via],
        **options: Unpack[ComponentOptions],
    ) -> None:
        reader = Reader(f"TransitGatewayRoutes {resource_name!r}")
        argument = "transit_gateway_route_table_id"
        table_id = reader.required(argument, transit_gateway_route_table_id, id_of("tgw-rtb"))
        laid = _lay_out(reader, routes, TRANSIT)
        children = {names.route(resource_name, route): route for route in laid}
        type_ = "routekeeper:index:TransitGatewayRoutes"
        super().__init__(type_, resource_name, opts, options, reader, children)

        shared = self._slot_options | {argument: table_id}
        self.routes = {
            route.name or str(route.destination): TransitGatewayRoute(
                name,
                shared | {"destination_cidr_block": route.destination} | _target(route.target),
                self._route(name, route.depends_on),
            )
            for name, route in children.items()
        }
        self.register_outputs({})


def _lay_out(reader: Reader, routes: object, allowed: Routable) -> list[LaidRoute]:
    # More likely a missing setting than a wish, but release 1 took it, so it cannot be refused.
    if is_unset(routes):
        pulumi.log.warn(
            f"{reader.label}: routes is unset, so any routes that it had are deleted. If you "
            "mean that, write routes={}."
        )
    return lay_out_routes(reader, "routes", routes, allowed)


def _target(target: Value) -> dict[str, Any]:
    """An Output may turn out to be either kind, so it feeds both arguments."""
    resolved: Output[Any] = Output.from_input(target)
    is_blackhole = resolved.apply(lambda known: str(known).strip().lower() == BLACKHOLE)
    return {
        "blackhole": is_blackhole.apply(lambda yes: yes or None),
        "transit_gateway_attachment_id": is_blackhole.apply(lambda yes: None if yes else resolved),
    }
