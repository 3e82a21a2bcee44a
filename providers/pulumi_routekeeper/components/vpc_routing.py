"""All the routing of one VPC."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Unpack

import pulumi
from pulumi import Input, Output, ResourceOptions

from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.component import Component, ComponentOptions
from pulumi_routekeeper.resources.associations import (
    MainRouteTableAssociation,
    RouteTableAssociation,
)
from pulumi_routekeeper.resources.route_table import Propagation, RouteTable
from pulumi_routekeeper.resources.routes import Route
from pulumi_routekeeper.resources.routes_ready import RoutesReady
from routekeeper.model import values
from routekeeper.network.diagram import deferred_in, mermaid
from routekeeper.network.layout import INGRESS, MAIN, LaidTable, Layout, lay_out
from routekeeper.network.reader import Reader
from routekeeper.network.spec import Tier, Value, Via, Vpc


class VpcRouting(Component):
    """A table for each tier and zone, with its routes and its subnet's association.

    Give workloads `subnet_ids` or `subnet_ids_by_zone`: they are then created after the routing,
    and destroyed before it.
    """

    route_table_ids: dict[str, dict[str, Output[str]]]
    subnet_ids_by_zone: dict[str, dict[str, Output[str]]]
    subnet_ids: dict[str, list[Output[str]]]
    main_route_table_id: Output[str] | None
    ingress_route_table_id: Output[str] | None
    diagram: Output[str]

    def __init__(
        self,
        resource_name: str,
        opts: ResourceOptions | None = None,
        *,
        vpc_id: Input[str],
        tiers: Mapping[str, Tier],
        internet_gateway_id: Input[str] | None = None,
        nat_gateway_ids: Input[str] | Mapping[str, Input[str]] | None = None,
        egress_only_gateway_id: Input[str] | None = None,
        vpn_gateway_id: Input[str] | None = None,
        ipv6: bool = False,
        ingress_routes: Mapping[str, Input[str] | Via] | None = None,
        isolate_main_table: bool = False,
        tags: Mapping[str, Input[str]] | None = None,
        wait_until_ready: bool = False,
        ready_timeout_seconds: float | None = None,
        **options: Unpack[ComponentOptions],
    ) -> None:
        reader = Reader(f"VpcRouting {resource_name!r}")
        vpc = Vpc(
            vpc_id=vpc_id,
            tiers=tiers,
            internet_gateway_id=internet_gateway_id,
            nat_gateway_ids=nat_gateway_ids,
            egress_only_gateway_id=egress_only_gateway_id,
            vpn_gateway_id=vpn_gateway_id,
            ipv6=ipv6,
            ingress_routes=ingress_routes,
            isolate_main_table=isolate_main_table,
            tags=tags,
        )
        layout = lay_out(reader, resource_name, vpc)
        waits = reader.flag("wait_until_ready", wait_until_ready)
        if not values.is_unset(ready_timeout_seconds):
            reader.plain("ready_timeout_seconds", ready_timeout_seconds, values.seconds)
        children = set(_child_names(resource_name, layout))
        type_ = "routekeeper:index:VpcRouting"
        super().__init__(type_, resource_name, opts, options, reader, children)

        self._slots: list[pulumi.Resource] = []
        self._associations: dict[tuple[str, ...], pulumi.Resource] = {}
        public_first = sorted(layout.tables, key=lambda table: not table.is_public)
        table_ids = {table.path: self._declare(layout, table) for table in public_first}
        # Workloads depend on this one resource, which is never replaced. If they depended on all
        # slots, a delete-before-replace of one subnet would replace the workloads of all.
        gate_name = names.part(resource_name, "ready")
        gate = RoutesReady(
            gate_name,
            self._child(gate_name, self._slots),
            routes=self._slots if waits else (),
            timeout_seconds=ready_timeout_seconds,
        )

        self.main_route_table_id = table_ids.get(MAIN)
        self.ingress_route_table_id = table_ids.get(INGRESS)
        self.route_table_ids, self.subnet_ids_by_zone = {}, {}
        for table in layout.tables:
            if table.path not in (MAIN, INGRESS):
                tier, zone = table.path
                self.route_table_ids.setdefault(tier, {})[zone] = table_ids[table.path]
                # The gate outlives a zone that is removed, so it cannot order that zone's deletes.
                subnet_id = _after([gate, self._associations[table.path]], table.serves)
                self.subnet_ids_by_zone.setdefault(tier, {})[zone] = subnet_id
        self.subnet_ids = {tier: [*ids.values()] for tier, ids in self.subnet_ids_by_zone.items()}
        self.diagram = Output.from_input(_diagram(layout))
        self.register_outputs({"routeTableIds": self.route_table_ids})

    def _declare(self, layout: Layout, laid: LaidTable) -> Output[str]:
        name = names.part(self.pulumi_resource_name, *laid.path)
        arguments = {"vpc_id": layout.vpc_id, "tags": laid.tags, "adopt_id": laid.adopt_id}
        table_id = RouteTable(name, self._placement | arguments, self._child(name)).id
        in_table = self._slot_options | {"route_table_id": table_id}

        filling: list[pulumi.Resource] = []
        for route in laid.routes:
            child = names.route(name, route)
            way = {"destination": route.destination, "target": route.target}
            after = list(route.depends_on)
            if layout.is_nat(route.target) and not laid.is_public:
                # A NAT gateway drops traffic until its own subnet is routed.
                after += [self._associations[t.path] for t in layout.tables if t.is_public]
            filling.append(Route(child, in_table | way, self._route(child, after)))
        if laid.propagating is not None:
            child, gateway = names.propagation(name), {"gateway_id": laid.propagating}
            filling.append(Propagation(child, None, self._child(child), in_table | gateway))

        self._associations[laid.path] = self._associate(name, laid, in_table, filling)
        self._slots += [*filling, self._associations[laid.path]]
        return table_id

    def _associate(
        self, table: str, laid: LaidTable, shared: dict[str, Any], routes: Sequence[pulumi.Resource]
    ) -> pulumi.Resource:
        name = names.association(table)
        if laid.path == MAIN:
            # Last of all: until a subnet has its own table, the old main one is its way out.
            after_all = self._child(name, self._slots)
            return MainRouteTableAssociation(name, shared | {"vpc_id": laid.serves}, after_all)
        place = {"gateway_id" if laid.path == INGRESS else "subnet_id": laid.serves}
        return RouteTableAssociation(name, shared | place, self._child(name, routes))


def _child_names(component: str, layout: Layout) -> Iterator[str]:
    for table in layout.tables:
        name = names.part(component, *table.path)
        yield from (name, names.association(name))
        yield from (names.route(name, route) for route in table.routes)
        if table.propagating is not None:
            yield names.propagation(name)


def _after(resources: Sequence[pulumi.Resource], value: Value) -> Output[str]:
    """A URN carries the dependency and, unlike an ID, is known in every preview."""
    return Output.all(value, *(each.urn for each in resources)).apply(lambda known: known[0])


async def _diagram(layout: Layout) -> str:
    """Known in a preview too, and never secret: such values are left out, not waited for."""
    known: dict[Value, str] = {}
    for value in deferred_in(layout):
        output: Output[Any] = Output.from_input(value)
        if await output.is_secret():
            known[value] = f"(secret {len(known) + 1})"
        elif await output.is_known():
            known[value] = str(await output.future())
    return mermaid(layout, known)
