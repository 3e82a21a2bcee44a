"""Turns the tiers and gateways of a VPC into tables.

A table depends only on its own tier, zone and gateways, so adding a tier changes no other table.
"""

from collections.abc import Iterator, Mapping, Sequence

from pulumi_routekeeper.layout.arguments import ArgumentReader
from pulumi_routekeeper.layout.builder import LayoutBuilder, is_empty
from pulumi_routekeeper.layout.egress import Gateways
from pulumi_routekeeper.layout.routes import (
    INGRESS_SYNTAX,
    RouteEntry,
    lay_out_routes,
    read_entries,
    refuse_repeated_destinations,
    routes_in,
)
from pulumi_routekeeper.layout.spec import Tier, Value, Vpc
from pulumi_routekeeper.layout.tables import INGRESS, MAIN, SHARED, VPN, Layout, Path, TableLayout
from routekeeper.model.arguments import at
from routekeeper.model.route_syntax import VPC
from routekeeper.model.values import id_of

MOST_TIERS = 32
# A table takes one gateway endpoint for each service, and few services offer one.
_MOST_ENDPOINTS = 8
# Each route is a resource, and Pulumi is slow long before this.
MOST_ROUTES = 10_000


def lay_out_vpc(reader: ArgumentReader, component_name: str, vpc: Vpc) -> Layout:
    """Return the layout of `vpc`. It is valid only if `reader` has noted no problems."""
    return _VpcBuilder(reader, component_name, vpc).build()


class _VpcBuilder(LayoutBuilder):
    """Builds the layout of one VPC."""

    def __init__(self, reader: ArgumentReader, component_name: str, vpc: Vpc) -> None:
        self._vpc, self._gateways = vpc, Gateways(reader, vpc)
        super().__init__(reader, component_name, vpc.tags)

    def build(self) -> Layout:
        reader, vpc = self._reader, self._vpc
        vpc_id = reader.required("vpc_id", vpc.vpc_id, id_of("vpc"))
        tables: list[TableLayout] = []
        for name, tier in self._read_groups("tiers", vpc.tiers, MOST_TIERS, "Tier").items():
            tables += self._tables_of_tier(name, tier)
        if routes := lay_out_routes(reader, "ingress_routes", vpc.ingress_routes, INGRESS_SYNTAX):
            gateway = self._gateways.require("internet_gateway_id", "ingress_routes")
            tags = self._table_tags(INGRESS, {})
            tables.append(TableLayout(INGRESS, {INGRESS: gateway}, tags, routes))
        if reader.flag("isolate_main_table", vpc.isolate_main_table):
            tables.append(TableLayout(MAIN, {MAIN: vpc_id}, self._table_tags(MAIN, {})))
        count = sum(len(table.routes) for table in tables)
        if count > MOST_ROUTES:
            reader.complain(
                "tiers", f"make {count} routes; the limit is {MOST_ROUTES}. Use prefix lists"
            )
        return Layout(vpc_id, tables, frozenset(self._gateways.nats.values()))

    def _tables_of_tier(self, name: str, tier: object) -> Iterator[TableLayout]:
        """Yield a table for each zone of the tier, or one for all if it has `shared_table`."""
        reader, gateways, path = self._reader, self._gateways, at("tiers", name)
        if not isinstance(tier, Tier):
            reader.complain(path, "expected Tier(subnets=..., egress=...)")
            return
        if is_empty(tier.subnets):
            reader.complain(f"{path}.subnets", "is empty. Give a subnet for each zone")
        subnets = self._read_unique_ids(f"{path}.subnets", tier.subnets, "subnet")
        zones = list(subnets)
        is_shared = reader.flag(f"{path}.shared_table", tier.shared_table)
        if is_shared:
            adopt_ids = self._read_shared_adopt_id(f"{path}.adopt_ids", tier.adopt_ids)
        else:
            adopt_ids = self._read_adopt_ids(f"{path}.adopt_ids", tier.adopt_ids, zones)

        egress = list(gateways.egress_routes(path, tier, zones))
        entries = [*egress, *read_entries(reader, f"{path}.routes", tier.routes, VPC, zones)]
        refuse_repeated_destinations(reader, entries)
        if is_shared:
            self._refuse_targets_by_zone(entries, zones)
        sources = self._read_sources(path, tier)
        tags = self._read_tags(f"{path}.tags", tier.tags)
        previous_name = self._read_previous_name(f"{path}.previous_name", tier.previous_name, name)

        zones_by_table = {SHARED: zones} if is_shared and zones else {z: [z] for z in zones}
        for table, table_zones in zones_by_table.items():
            # The zones of a shared table have the same routes, so the first stands for all.
            zone = table_zones[0]
            yield TableLayout(
                path=(name, table),
                serves={(name, each): subnets[each] for each in table_zones},
                tags=self._table_tags((name, table), tags),
                routes=routes_in(zone, entries),
                sources=sources,
                adopt_id=adopt_ids.get(table),
                is_public=any(gateways.is_internet(r.target) for r in routes_in(zone, egress)),
                previous_name=previous_name,
            )

    def _read_sources(self, path: str, tier: Tier) -> dict[Path, Value]:
        """Read the tier's gateway endpoints, and its VPN gateway if that propagates."""
        reader, argument = self._reader, f"{path}.gateway_endpoints"
        endpoints = reader.named(argument, tier.gateway_endpoints, _MOST_ENDPOINTS)
        sources: dict[Path, Value] = {
            (key,): reader.required(at(argument, key), endpoint, id_of("vpce"))
            for key, endpoint in endpoints.items()
        }
        if reader.flag(f"{path}.propagate_vpn", tier.propagate_vpn):
            sources[VPN] = self._gateways.require("vpn_gateway_id", f"{path}.propagate_vpn")
        return sources

    def _read_adopt_ids(self, path: str, given: object, zones: Sequence[str]) -> dict[str, Value]:
        by_zone = self._read_unique_ids(path, given, "rtb", optional=True)
        for zone in sorted(by_zone.keys() - zones):
            self._reader.complain(at(path, zone), "has no subnet. Add one, or remove this")
        return by_zone

    def _read_shared_adopt_id(self, path: str, given: object) -> dict[str, Value]:
        """Read the one table that a shared tier adopts. Its ID may be repeated for each zone."""
        listed = given.values() if isinstance(given, Mapping) else [given]
        parsed = [self._reader.optional(path, each, id_of("rtb")) for each in listed]
        table_ids = list(dict.fromkeys(each for each in parsed if each is not None))
        if not table_ids:
            return {}
        if len(table_ids) > 1:
            self._reader.complain(
                path, "names several tables, and shared_table makes one. Give one ID"
            )
        self._require_unique(path, table_ids[0])
        return {SHARED: table_ids[0]}

    def _refuse_targets_by_zone(self, entries: Sequence[RouteEntry], zones: Sequence[str]) -> None:
        for entry in entries:
            if len({entry.targets.get(zone) for zone in zones}) > 1:
                self._reader.complain(
                    entry.argument,
                    "differs by zone, and shared_table makes one table. Give it one target, or "
                    "remove shared_table",
                )
