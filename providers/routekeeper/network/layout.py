"""From tiers and gateways to tables. A table depends only on its own tier, zone and gateways."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from routekeeper.model import values
from routekeeper.model.tags import MOST_TAGS, parse_tags
from routekeeper.model.values import id_of
from routekeeper.network.egress import Gateways
from routekeeper.network.reader import BAD, Reader, at, is_deferred, name
from routekeeper.network.route_layout import (
    GATEWAY,
    MOST_ZONES,
    VPC,
    Entry,
    LaidRoute,
    lay_out_routes,
    read_entries,
    refuse_clashes,
    routes_in,
)
from routekeeper.network.spec import Tier, Value, Vpc

# A table's or an association's place: (tier, zone), (tier, SHARED), MAIN or INGRESS.
Path = tuple[str, ...]

SHARED = "shared"
MAIN, INGRESS = ("main",), ("ingress",)
MOST_TIERS = 32
# Each route is a resource, and Pulumi is slow long before this.
MOST_ROUTES = 10_000


@dataclass(frozen=True)
class LaidTable:
    path: Path
    serves: Mapping[Path, Value]  # subnets, or the VPC, or the internet gateway
    tags: Mapping[str, Value]
    routes: Sequence[LaidRoute] = ()
    propagating: Value | None = None
    adopt_id: Value | None = None
    is_public: bool = False  # it leaves by the internet gateway, so NAT gateways may live here
    previous_tier: str | None = None


@dataclass(frozen=True)
class Layout:
    vpc_id: Value
    tables: Sequence[LaidTable]
    nat_gateways: frozenset[Value]

    def is_nat(self, target: Value) -> bool:
        if isinstance(target, str):
            return values.prefix_of(target) == "nat"
        return target in self.nat_gateways

    def deferred(self) -> list[Value]:
        """The Outputs that say what it routes where."""
        given: list[Value | None] = [self.vpc_id]
        for table in self.tables:
            given += [*table.serves.values(), table.propagating, table.adopt_id]
            given += [each for route in table.routes for each in (route.destination, route.target)]
        return list(dict.fromkeys(v for v in given if v is not None and is_deferred(v)))


def lay_out(reader: Reader, component: str, vpc: Vpc) -> Layout:
    """The layout of `vpc`, which means nothing until `reader` has raised its problems."""
    return _Planner(reader, component, vpc).layout()


class _Planner:
    def __init__(self, reader: Reader, component: str, vpc: Vpc) -> None:
        self._reader, self._name, self._vpc = reader, component, vpc
        self._gateways = Gateways(reader, vpc)
        self._tags = self._read_tags("tags", vpc.tags)
        self._claims: dict[Value, str] = {}
        self._tier_names: dict[str, str] = {}  # present and previous, to the argument that has it

    def layout(self) -> Layout:
        reader, vpc = self._reader, self._vpc
        vpc_id = reader.required("vpc_id", vpc.vpc_id, id_of("vpc"))
        tables: list[LaidTable] = []
        if _is_empty(vpc.tiers):
            reader.complain("tiers", "is empty. Give at least one Tier")
        tiers = reader.named("tiers", vpc.tiers, MOST_TIERS)
        self._tier_names = {each: at("tiers", each) for each in tiers}
        for each, tier in tiers.items():
            tables += self._tier(each, tier)
        if ingress := lay_out_routes(reader, "ingress_routes", vpc.ingress_routes, GATEWAY):
            gateway = self._gateways.needed("internet_gateway_id", "ingress_routes")
            tables.append(
                LaidTable(INGRESS, {INGRESS: gateway}, self._tags_of(INGRESS, {}), ingress)
            )
        if reader.flag("isolate_main_table", vpc.isolate_main_table):
            tables.append(LaidTable(MAIN, {MAIN: vpc_id}, self._tags_of(MAIN, {})))
        if (count := sum(len(table.routes) for table in tables)) > MOST_ROUTES:
            reader.complain(
                "tiers", f"make {count} routes; the limit is {MOST_ROUTES}. Use prefix lists"
            )
        return Layout(vpc_id, tables, frozenset(self._gateways.nats.values()))

    def _tier(self, tier_name: str, tier: object) -> Iterator[LaidTable]:
        reader, gateways, path = self._reader, self._gateways, at("tiers", tier_name)
        if not isinstance(tier, Tier):
            reader.complain(path, "expected Tier(subnets=..., egress=...)")
            return
        if _is_empty(tier.subnets):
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
        propagates = reader.flag(f"{path}.propagate_vpn", tier.propagate_vpn)
        vpn = gateways.needed("vpn_gateway_id", f"{path}.propagate_vpn") if propagates else None
        tags = self._read_tags(f"{path}.tags", tier.tags)
        previous = self._previous_name(f"{path}.previous_name", tier.previous_name, tier_name)
        served = {SHARED: zones} if is_shared and zones else {zone: [zone] for zone in zones}
        for table, (zone, *others) in served.items():
            yield LaidTable(
                (tier_name, table),
                {(tier_name, each): subnets[each] for each in (zone, *others)},
                self._tags_of((tier_name, table), tags),
                routes_in(zone, entries),
                vpn,
                adopt_ids.get(table),
                is_public=any(gateways.is_internet(r.target) for r in routes_in(zone, ways_out)),
                previous_tier=previous,
            )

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

    def _refuse_targets_by_zone(self, entries: Sequence[Entry], zones: Sequence[str]) -> None:
        for entry in entries:
            if len({entry.targets.get(zone) for zone in zones}) > 1:
                self._reader.complain(
                    entry.source,
                    "differs by zone, and shared_table makes one table. Give it one target, or "
                    "remove shared_table",
                )

    def _previous_name(self, path: str, given: object, present: str) -> str | None:
        previous = None if values.is_unset(given) else self._reader.plain(path, given, name)
        if previous is None or previous == present:
            return None
        if (first := self._tier_names.setdefault(previous, path)) != path:
            self._reader.complain(
                path, f"is also {first}. Rename one tier first, and reuse its name in a later run"
            )
        return previous

    def _claim(
        self, path: str, given: object, prefix: str, *, optional: bool = False
    ) -> dict[str, Value]:
        """IDs by zone, each of which the whole layout may use once."""
        claimed = {}
        for zone, each in self._reader.named(path, given, MOST_ZONES).items():
            if optional and values.is_unset(each):
                continue
            here = at(path, zone)
            claimed[zone] = self._once(here, self._reader.required(here, each, id_of(prefix)))
        return claimed

    def _once(self, path: str, identifier: Value) -> Value:
        first = self._claims.setdefault(identifier, path)
        if first != path and identifier != BAD:
            is_table = path.rpartition("[")[0].endswith(".adopt_ids")
            hint = ", or shared_table=True for a tier's one table" if is_table else ""
            self._reader.complain(path, f"is also {first}. Use each ID once{hint}")
        return identifier

    def _read_tags(self, path: str, given: object) -> dict[str, Value]:
        tags = self._reader.mapping(path, given, MOST_TAGS)
        if not all(isinstance(key, str) for key in tags):
            self._reader.complain(path, "a key must be text. Put it in quotes")
            return {}
        deferred = {
            key: self._reader.required(path, tag, str)
            for key, tag in tags.items()
            if is_deferred(tag)
        }
        plain = self._reader.plain(path, {**tags, **dict.fromkeys(deferred, "")}, parse_tags)
        return {**(plain or {}), **deferred}

    def _tags_of(self, path: Path, own: Mapping[str, Value]) -> dict[str, Value]:
        tags = {"Name": "-".join([self._name, *path]), **self._tags, **own}
        if len(tags) > MOST_TAGS:
            self._reader.complain(
                "tags", f"with Name, {path[0]} has {len(tags)}; the limit is {MOST_TAGS}. Drop some"
            )
        return tags


def _is_empty(given: object) -> bool:
    return values.is_unset(given) or given == {}
