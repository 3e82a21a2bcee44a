"""From tiers and gateways to tables. A table depends only on its own tier, zone and gateways."""

from collections.abc import Iterator, Mapping, Sequence

from pulumi_routekeeper.layout.arguments import ArgumentReader
from pulumi_routekeeper.layout.builder import LayoutBuilder, is_empty
from pulumi_routekeeper.layout.egress import Gateways
from pulumi_routekeeper.layout.routes import (
    INGRESS_SYNTAX,
    RouteEntry,
    lay_out_routes,
    read_entries,
    refuse_clashes,
    routes_in,
)
from pulumi_routekeeper.layout.spec import Tier, Value, Vpc
from pulumi_routekeeper.layout.tables import INGRESS, MAIN, SHARED, VPN, Layout, Path, TableLayout
from routekeeper.model.arguments import at
from routekeeper.model.route_syntax import VPC
from routekeeper.model.values import id_of

MOST_TIERS = 32
# A table takes one for each service, and few services have them.
_MOST_ENDPOINTS = 8
# Each route is a resource, and Pulumi is slow long before this.
MOST_ROUTES = 10_000


def lay_out_vpc(reader: ArgumentReader, component: str, vpc: Vpc) -> Layout:
    """The layout of `vpc`, which means nothing until `reader` has raised its problems."""
    return _Planner(reader, component, vpc).layout()


class _Planner(LayoutBuilder):
    def __init__(self, reader: ArgumentReader, component: str, vpc: Vpc) -> None:
        self._vpc, self._gateways = vpc, Gateways(reader, vpc)
        super().__init__(reader, component, vpc.tags)

    def layout(self) -> Layout:
        reader, vpc = self._reader, self._vpc
        vpc_id = reader.required("vpc_id", vpc.vpc_id, id_of("vpc"))
        tables: list[TableLayout] = []
        for each, tier in self._groups("tiers", vpc.tiers, MOST_TIERS, "Tier").items():
            tables += self._tier(each, tier)
        if ingress := lay_out_routes(reader, "ingress_routes", vpc.ingress_routes, INGRESS_SYNTAX):
            gateway = self._gateways.needed("internet_gateway_id", "ingress_routes")
            tables.append(
                TableLayout(INGRESS, {INGRESS: gateway}, self._tags_of(INGRESS, {}), ingress)
            )
        if reader.flag("isolate_main_table", vpc.isolate_main_table):
            tables.append(TableLayout(MAIN, {MAIN: vpc_id}, self._tags_of(MAIN, {})))
        if (count := sum(len(table.routes) for table in tables)) > MOST_ROUTES:
            reader.complain(
                "tiers", f"make {count} routes; the limit is {MOST_ROUTES}. Use prefix lists"
            )
        return Layout(vpc_id, tables, frozenset(self._gateways.nats.values()))

    def _tier(self, tier_name: str, tier: object) -> Iterator[TableLayout]:
        reader, gateways, path = self._reader, self._gateways, at("tiers", tier_name)
        if not isinstance(tier, Tier):
            reader.complain(path, "expected Tier(subnets=..., egress=...)")
            return
        if is_empty(tier.subnets):
            reader.complain(f"{path}.subnets", "is empty. Give a subnet for each zone")
        subnets = self._claim(f"{path}.subnets", tier.subnets, "subnet")
        zones = list(subnets)
        is_shared = reader.flag(f"{path}.shared_table", tier.shared_table)
        adopt_ids = self._adopt_ids(f"{path}.adopt_ids", tier.adopt_ids, zones, is_shared)
        ways_out = list(gateways.ways_out(path, tier, zones))
        entries = [*ways_out, *read_entries(reader, f"{path}.routes", tier.routes, VPC, zones)]
        refuse_clashes(reader, entries)
        if is_shared:
            self._refuse_targets_by_zone(entries, zones)
        sources = self._sources(path, tier)
        tags = self._read_tags(f"{path}.tags", tier.tags)
        previous = self._previous_name(f"{path}.previous_name", tier.previous_name, tier_name)
        served = {SHARED: zones} if is_shared and zones else {zone: [zone] for zone in zones}
        for table, (zone, *others) in served.items():
            yield TableLayout(
                (tier_name, table),
                {(tier_name, each): subnets[each] for each in (zone, *others)},
                self._tags_of((tier_name, table), tags),
                routes_in(zone, entries),
                sources,
                adopt_ids.get(table),
                is_public=any(gateways.is_internet(r.target) for r in routes_in(zone, ways_out)),
                previous_name=previous,
            )

    def _sources(self, path: str, tier: Tier) -> dict[Path, Value]:
        reader, here = self._reader, f"{path}.gateway_endpoints"
        sources: dict[Path, Value] = {
            (key,): reader.required(at(here, key), each, id_of("vpce"))
            for key, each in reader.named(here, tier.gateway_endpoints, _MOST_ENDPOINTS).items()
        }
        if reader.flag(f"{path}.propagate_vpn", tier.propagate_vpn):
            sources[VPN] = self._gateways.needed("vpn_gateway_id", f"{path}.propagate_vpn")
        return sources

    def _adopt_ids(
        self, path: str, given: object, zones: Sequence[str], is_shared: bool
    ) -> dict[str, Value]:
        """By the last part of each table's path."""
        reader = self._reader
        if not is_shared:
            by_zone = self._claim(path, given, "rtb", optional=True)
            for zone in sorted(by_zone.keys() - zones):
                reader.complain(at(path, zone), "has no subnet. Add one, or remove this")
            return by_zone
        listed = given.values() if isinstance(given, Mapping) else [given]
        ids = {*(reader.optional(path, each, id_of("rtb")) for each in listed)} - {None}
        if len(ids) > 1:
            reader.complain(path, "names several tables, and shared_table makes one. Give one ID")
        return {} if (one := next(iter(ids), None)) is None else {SHARED: self._once(path, one)}

    def _refuse_targets_by_zone(self, entries: Sequence[RouteEntry], zones: Sequence[str]) -> None:
        for entry in entries:
            if len({entry.targets.get(zone) for zone in zones}) > 1:
                self._reader.complain(
                    entry.source,
                    "differs by zone, and shared_table makes one table. Give it one target, or "
                    "remove shared_table",
                )
