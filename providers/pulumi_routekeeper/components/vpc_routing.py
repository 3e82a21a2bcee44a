"""All the routing of one VPC."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import pulumi
from pulumi import Input, Output, ResourceOptions

from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.component import ComponentOptions
from pulumi_routekeeper.components.route_sets import vpc_route
from pulumi_routekeeper.components.routing import Routing, also_known_as
from pulumi_routekeeper.components.topology import Topology
from pulumi_routekeeper.layout.arguments import ArgumentReader
from pulumi_routekeeper.layout.routes import RouteLayout
from pulumi_routekeeper.layout.spec import Tier, Value, Via, Vpc
from pulumi_routekeeper.layout.tables import INGRESS, MAIN, VPN, Layout, Path, TableLayout
from pulumi_routekeeper.layout.vpc_layout import lay_out_vpc
from pulumi_routekeeper.resources.associations import (
    MainRouteTableAssociation,
    RouteTableAssociation,
    TierAssociation,
)
from pulumi_routekeeper.resources.route_table import Propagation, RouteTable
from pulumi_routekeeper.resources.routes_ready import RoutesReady
from pulumi_routekeeper.resources.sources import VpcEndpointRouteTableAssociation
from routekeeper.model import values
from routekeeper.network.trace import Trace


class VpcRouting(Routing):
    """A table for each tier and zone, with its routes and its subnet's association.

    Give workloads `subnet_ids` or `subnet_ids_by_zone`: they are then created after the routing,
    and destroyed before it.
    """

    route_table_ids: dict[str, dict[str, Output[str]]]
    subnet_ids_by_zone: dict[str, dict[str, Output[str]]]
    subnet_ids: dict[str, list[Output[str]]]
    main_route_table_id: Output[str] | None
    ingress_route_table_id: Output[str] | None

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
        on_loss: str = "warn",
        accepted_losses: Sequence[str] | None = None,
        packed: bool = False,
        **options: Unpack[ComponentOptions],
    ) -> None:
        reader = ArgumentReader(f"VpcRouting {resource_name!r}")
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
        layout = lay_out_vpc(reader, resource_name, vpc)
        waits = reader.flag("wait_until_ready", wait_until_ready)
        if not values.is_unset(ready_timeout_seconds):
            reader.plain("ready_timeout_seconds", ready_timeout_seconds, values.seconds)
        type_ = "routekeeper:index:VpcRouting"
        super().__init__(
            type_, resource_name, opts, options, reader, layout, on_loss, accepted_losses, packed
        )

        self._slots: list[pulumi.Resource] = []
        self._associations: dict[Path, pulumi.Resource] = {}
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
        for table in (table for table in layout.tables if table.path not in (MAIN, INGRESS)):
            for (tier, zone), subnet in table.serves.items():
                self.route_table_ids.setdefault(tier, {})[zone] = table_ids[table.path]
                # The gate outlives a zone that is removed, so it cannot order that zone's deletes.
                subnet_id = _after([gate, self._associations[tier, zone]], subnet)
                self.subnet_ids_by_zone.setdefault(tier, {})[zone] = subnet_id
        self.subnet_ids = {tier: [*ids.values()] for tier, ids in self.subnet_ids_by_zone.items()}
        self.register_outputs({"routeTableIds": self.route_table_ids})

    def trace(
        self,
        source: Input[str] | tuple[str, str],
        to: Input[str],
        *,
        vpc_blocks: Input[str] | Sequence[Input[str]] = (),
        prefix_lists: Mapping[Any, Sequence[Input[str]]] | None = None,
        gateway_subnets: Mapping[Any, Input[str] | tuple[str, str]] | None = None,
    ) -> Output[Trace]:
        """The way to the address `to` by this layout alone, from a subnet or a (tier, zone).

        The layout does not know the VPC's own blocks, the blocks in a prefix list, or the subnet
        that a NAT gateway or a firewall is in. Give those that should count.
        """
        return Topology(
            self,
            vpc_blocks={self._layout.parent_id: vpc_blocks or ()},
            prefix_lists=prefix_lists or {},
            gateway_subnets=gateway_subnets or {},
        ).trace(source, to)

    def _declare(self, layout: Layout, laid: TableLayout) -> Output[str]:
        name = names.part(self.pulumi_resource_name, *laid.path)
        arguments = {"vpc_id": layout.parent_id, "tags": laid.tags, "adopt_id": laid.adopt_id}
        once_cleared = self._child(name, self._lookout.clearance)
        table_id = RouteTable(name, self._placement | arguments, once_cleared).id
        in_table = self._slot_options | {"route_table_id": table_id}

        filling = self._declare_routes(name, laid, in_table)
        for path, source in laid.sources.items():
            child = names.source(name, path)
            if path == VPN:
                gateway = in_table | {"gateway_id": source}
                filling.append(Propagation(child, None, self._child(child), gateway))
            else:
                endpoint = in_table | {"vpc_endpoint_id": source}
                filling.append(
                    VpcEndpointRouteTableAssociation(child, endpoint, self._child(child))
                )

        self._slots += filling
        for path, user in laid.serves.items():
            self._associations[path] = self._associate(path, user, in_table, filling)
            self._slots.append(self._associations[path])
        return table_id

    def _declare_routes(
        self, name: str, laid: TableLayout, in_table: dict[str, Any]
    ) -> list[pulumi.Resource]:
        routes = [self._after_its_way_out(route, laid) for route in laid.routes]
        if self._is_packed and routes:
            return [self._pack(name, routes, in_table)]
        return list(self._routes(name, routes, in_table, vpc_route).values())

    def _after_its_way_out(self, route: RouteLayout, laid: TableLayout) -> RouteLayout:
        """A NAT gateway drops traffic until its own subnet is routed."""
        if laid.is_public or not self._layout.is_nat(route.target):
            return route
        public = (path for t in self._layout.tables if t.is_public for path in t.serves)
        return replace(route, depends_on=[*route.depends_on, *map(self._associations.get, public)])

    def _associate(
        self, path: Path, user: Value, shared: dict[str, Any], routes: Sequence[pulumi.Resource]
    ) -> pulumi.Resource:
        name = names.association(self.pulumi_resource_name, path)
        if path == MAIN:
            # Last of all: until a subnet has its own table, the old main one is its way out.
            after_all = self._child(name, self._slots)
            return MainRouteTableAssociation(name, shared | {"vpc_id": user}, after_all)
        opts = self._child(name, routes)
        if path == INGRESS:
            return RouteTableAssociation(name, shared | {"gateway_id": user}, opts)
        opts = also_known_as(self._lineage.of_user(name, user), opts)
        return TierAssociation(name, shared | {"subnet_id": user}, opts, self._lookout.former(user))


def _after(resources: Sequence[pulumi.Resource], value: Value) -> Output[str]:
    """A URN carries the dependency and, unlike an ID, is known in every preview."""
    return Output.all(value, *(each.urn for each in resources)).apply(lambda known: known[0])
