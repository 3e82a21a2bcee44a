"""The component that declares all the routing of one VPC."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import pulumi
from pulumi import Input, Output, ResourceOptions

from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.component import ComponentOptions
from pulumi_routekeeper.components.route_sets import vpc_route
from pulumi_routekeeper.components.routing import Routing, with_alias
from pulumi_routekeeper.components.topology import Topology
from pulumi_routekeeper.layout.arguments import ArgumentReader
from pulumi_routekeeper.layout.routes import RouteLayout
from pulumi_routekeeper.layout.spec import Losses, Tier, Value, Via, Vpc
from pulumi_routekeeper.layout.tables import INGRESS, MAIN, VPN, Path, TableLayout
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
        on_loss: str | None = None,
        accepted_losses: Losses | None = None,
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
        # A route to a NAT gateway depends on the associations of the public tables.
        public_first = sorted(layout.tables, key=lambda table: not table.is_public)
        table_ids = {table.path: self._declare_table(table) for table in public_first}
        # Workloads depend on this one resource, which is never replaced. If they depended on all
        # slots, a delete-before-replace of one subnet would replace the workloads of all.
        ready_name = names.part(resource_name, "ready")
        ready = RoutesReady(
            ready_name,
            self._child(ready_name, self._slots),
            routes=self._slots if waits else (),
            timeout_seconds=ready_timeout_seconds,
        )

        self.main_route_table_id = table_ids.get(MAIN)
        self.ingress_route_table_id = table_ids.get(INGRESS)
        self.route_table_ids, self.subnet_ids_by_zone = {}, {}
        for table in (table for table in layout.tables if table.path not in (MAIN, INGRESS)):
            for (tier, zone), subnet in table.serves.items():
                self.route_table_ids.setdefault(tier, {})[zone] = table_ids[table.path]
                # `ready` outlives a zone that is removed, so it cannot order that zone's deletes.
                subnet_id = _after([ready, self._associations[tier, zone]], subnet)
                self.subnet_ids_by_zone.setdefault(tier, {})[zone] = subnet_id
        self.subnet_ids = {tier: [*ids.values()] for tier, ids in self.subnet_ids_by_zone.items()}
        self._finish({"routeTableIds": self.route_table_ids})

    def trace(
        self,
        source: Input[str] | tuple[str, str],
        to: Input[str],
        *,
        vpc_blocks: Input[str] | Sequence[Input[str]] = (),
        prefix_lists: Mapping[Any, Sequence[Input[str]]] | None = None,
        gateway_subnets: Mapping[Any, Input[str] | tuple[str, str]] | None = None,
    ) -> Output[Trace]:
        """Follow a packet from a subnet or a (tier, zone) to `to`, by this layout alone.

        The layout does not know the VPC's own blocks, the blocks in a prefix list, or the subnet
        that a NAT gateway or a firewall is in. Give those that should count.
        """
        return Topology(
            self,
            vpc_blocks={self._layout.parent_id: vpc_blocks or ()},
            prefix_lists=prefix_lists or {},
            gateway_subnets=gateway_subnets or {},
        ).trace(source, to)

    def _declare_table(self, table: TableLayout) -> Output[str]:
        """Declare a table, then its entries, then its associations. Return the table's ID."""
        name = names.part(self.pulumi_resource_name, *table.path)
        arguments = {
            "vpc_id": self._layout.parent_id,
            "tags": table.tags,
            "adopt_id": table.adopt_id,
        }
        after_check = self._child(name, self._loss_check.passed)
        resource = RouteTable(name, self._placement | arguments, after_check)
        in_table = self._slot_options | {"route_table_id": resource.id}

        entries = self._declare_routes(name, table, in_table)
        for path, source in table.sources.items():
            child = names.source(name, path)
            if path == VPN:
                gateway = in_table | {"gateway_id": source}
                entries.append(Propagation(child, gateway, self._child(child)))
            else:
                endpoint = in_table | {"vpc_endpoint_id": source}
                entries.append(
                    VpcEndpointRouteTableAssociation(child, endpoint, self._child(child))
                )

        self._slots += entries
        self._check_table(table, resource, entries)
        for path in table.serves:
            self._associations[path] = self._associate(table, path, in_table, entries)
            self._slots.append(self._associations[path])
        return resource.id

    def _declare_routes(
        self, name: str, table: TableLayout, in_table: dict[str, Any]
    ) -> list[pulumi.Resource]:
        routes = [self._after_public_subnets(route, table) for route in table.routes]
        if self._is_packed and routes:
            return [self._pack(name, routes, in_table)]
        return list(self._routes(name, routes, in_table, vpc_route).values())

    def _after_public_subnets(self, route: RouteLayout, table: TableLayout) -> RouteLayout:
        """Make a route to a NAT gateway wait, as the gateway drops traffic until it is routed."""
        if table.is_public or not self._layout.is_nat(route.target):
            return route
        public_tables = [each for each in self._layout.tables if each.is_public]
        associations = [self._associations[path] for each in public_tables for path in each.serves]
        return replace(route, depends_on=[*route.depends_on, *associations])

    def _associate(
        self,
        table: TableLayout,
        path: Path,
        shared: dict[str, Any],
        routes: Sequence[pulumi.Resource],
    ) -> pulumi.Resource:
        name, user = names.association(self.pulumi_resource_name, path), table.serves[path]
        if path == MAIN:
            # This goes last, because a subnet uses the old main table until it has its own.
            after_all = self._child(name, self._slots)
            return MainRouteTableAssociation(name, shared | {"vpc_id": user}, after_all)
        opts = self._child(name, routes)
        if path == INGRESS:
            return RouteTableAssociation(name, shared | {"gateway_id": user}, opts)
        opts = with_alias(opts, self._renames.association_alias(name, user))
        previous = self._loss_check.previous_association(table, user)
        return TierAssociation(name, shared | {"subnet_id": user}, opts, previous)


def _after(resources: Sequence[pulumi.Resource], value: Value) -> Output[str]:
    """Return `value` as an Output that depends on `resources`."""
    # A URN carries the dependency and, unlike an ID, is known in every preview.
    return Output.all(value, *(each.urn for each in resources)).apply(lambda known: known[0])
