"""From tiers and gateways to tables. A table depends only on its own tier, zone and gateways."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from routekeeper.model import values
from routekeeper.model.tags import MOST_TAGS, parse_tags
from routekeeper.model.values import id_of
from routekeeper.network.reader import BAD, Reader, at, is_deferred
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

EVERYWHERE, EVERYWHERE_IPV6, NAT64 = "0.0.0.0/0", "::/0", "64:ff9b::/96"
MAIN, INGRESS = ("main",), ("ingress",)
MOST_TIERS = 32
# Each route is a resource, and Pulumi is slow long before this.
MOST_ROUTES = 10_000

_GATEWAYS = {
    "internet_gateway_id": "igw",
    "egress_only_gateway_id": "eigw",
    "vpn_gateway_id": "vgw",
}


@dataclass(frozen=True)
class LaidTable:
    path: tuple[str, ...]  # (tier, zone), MAIN or INGRESS
    serves: Value  # the subnet, the VPC or the internet gateway
    tags: Mapping[str, Value]
    routes: Sequence[LaidRoute] = ()
    propagating: Value | None = None
    adopt_id: Value | None = None
    is_public: bool = False  # egress="internet", which is where NAT gateways live


@dataclass(frozen=True)
class Layout:
    vpc_id: Value
    tables: Sequence[LaidTable]
    nat_gateways: frozenset[Value]

    def is_nat(self, target: Value) -> bool:
        if isinstance(target, str):
            return values.prefix_of(target) == "nat"
        return target in self.nat_gateways


def lay_out(reader: Reader, name: str, vpc: Vpc) -> Layout:
    """The layout of `vpc`, which means nothing until `reader` has raised its problems."""
    return _Planner(reader, name, vpc).layout()


class _Planner:
    def __init__(self, reader: Reader, name: str, vpc: Vpc) -> None:
        self._reader, self._name, self._vpc = reader, name, vpc
        self._gateways = {
            argument: reader.optional(argument, getattr(vpc, argument), id_of(prefix))
            for argument, prefix in _GATEWAYS.items()
        }
        self._nats = self._read_nats(vpc.nat_gateway_ids)
        self._ipv6 = reader.flag("ipv6", vpc.ipv6)
        self._tags = self._read_tags("tags", vpc.tags)
        self._claims: dict[Value, str] = {}

    def layout(self) -> Layout:
        reader, vpc = self._reader, self._vpc
        vpc_id = reader.required("vpc_id", vpc.vpc_id, id_of("vpc"))
        tables = []
        if _is_empty(vpc.tiers):
            reader.complain("tiers", "is empty. Give at least one Tier")
        for name, tier in reader.named("tiers", vpc.tiers, MOST_TIERS).items():
            tables += self._tier(name, tier)
        if ingress := lay_out_routes(reader, "ingress_routes", vpc.ingress_routes, GATEWAY):
            gateway = self._gateway("internet_gateway_id", "ingress_routes")
            tables.append(LaidTable(INGRESS, gateway, self._tags_of(INGRESS, {}), ingress))
        if reader.flag("isolate_main_table", vpc.isolate_main_table):
            tables.append(LaidTable(MAIN, vpc_id, self._tags_of(MAIN, {})))
        if (count := sum(len(table.routes) for table in tables)) > MOST_ROUTES:
            reader.complain(
                "tiers", f"make {count} routes; the limit is {MOST_ROUTES}. Use prefix lists"
            )
        return Layout(vpc_id, tables, frozenset(self._nats.values()))

    def _tier(self, name: str, tier: object) -> list[LaidTable]:
        reader, path = self._reader, at("tiers", name)
        if not isinstance(tier, Tier):
            reader.complain(path, "expected Tier(subnets=..., egress=...)")
            return []
        if _is_empty(tier.subnets):
            reader.complain(f"{path}.subnets", "is empty. Give a subnet for each zone")
        subnets = self._claim(f"{path}.subnets", tier.subnets, "subnet")
        adopt_ids = self._claim(f"{path}.adopt_ids", tier.adopt_ids, "rtb", optional=True)
        for zone in sorted(adopt_ids.keys() - subnets.keys()):
            reader.complain(at(f"{path}.adopt_ids", zone), "has no subnet. Add one, or remove this")
        zones = list(subnets)
        egress = reader.plain(f"{path}.egress", tier.egress, _egress)
        entries = [
            *self._ways_out(path, tier, egress, zones),
            *read_entries(reader, f"{path}.routes", tier.routes, VPC, zones),
        ]
        refuse_clashes(reader, entries)
        propagates = reader.flag(f"{path}.propagate_vpn", tier.propagate_vpn)
        vpn = self._gateway("vpn_gateway_id", f"{path}.propagate_vpn") if propagates else None
        tags = self._read_tags(f"{path}.tags", tier.tags)
        return [
            LaidTable(
                (name, zone),
                subnet,
                self._tags_of((name, zone), tags),
                routes_in(zone, entries),
                vpn,
                adopt_ids.get(zone),
                is_public=egress == "internet",
            )
            for zone, subnet in subnets.items()
        ]

    def _ways_out(
        self, path: str, tier: Tier, egress: str | None, zones: Sequence[str]
    ) -> Iterator[Entry]:
        reader, source = self._reader, f"{path}.egress"
        ipv6 = self._ipv6 if values.is_unset(tier.ipv6) else reader.flag(f"{path}.ipv6", tier.ipv6)
        if egress == "internet":
            gateway = dict.fromkeys(zones, self._gateway("internet_gateway_id", source))
            yield Entry(source, EVERYWHERE, gateway)
            if ipv6:
                yield Entry(source, EVERYWHERE_IPV6, gateway)
        elif egress == "nat":
            yield Entry(source, EVERYWHERE, self._nats_for(zones, source))
            if ipv6:
                egress_only = self._gateway("egress_only_gateway_id", f"{source} with ipv6")
                yield Entry(source, EVERYWHERE_IPV6, dict.fromkeys(zones, egress_only))
        if reader.flag(f"{path}.nat64", tier.nat64):
            yield Entry(f"{path}.nat64", NAT64, self._nats_for(zones, f"{path}.nat64"))

    def _gateway(self, argument: str, needed_by: str) -> Value:
        gateway = self._gateways[argument]
        if gateway is None:
            self._reader.complain(needed_by, f"needs a gateway. Set {argument}")
        return BAD if gateway is None else gateway

    def _read_nats(self, given: object) -> dict[str, Value]:
        reader, path, parse = self._reader, "nat_gateway_ids", id_of("nat")
        if values.is_unset(given):
            return {}
        if isinstance(given, str) or is_deferred(given):
            return {"": reader.required(path, given, parse)}
        by_zone = reader.named(path, given, MOST_ZONES)
        return {zone: reader.required(at(path, zone), nat, parse) for zone, nat in by_zone.items()}

    def _nats_for(self, zones: Sequence[str], needed_by: str) -> dict[str, Value]:
        if len(self._nats) == 1:
            return dict.fromkeys(zones, *self._nats.values())
        # Borrowing another zone's would quietly tie this zone's egress to that one's health.
        if missing := [zone for zone in zones if zone not in self._nats]:
            self._reader.complain(
                needed_by,
                f"needs a NAT gateway for zone {', '.join(missing)}. In nat_gateway_ids, give one "
                "for all zones or one for each",
            )
        return {zone: self._nats.get(zone, BAD) for zone in zones}

    def _claim(
        self, path: str, given: object, prefix: str, *, optional: bool = False
    ) -> dict[str, Value]:
        """IDs by zone, each of which the whole layout may use once."""
        claimed = {}
        for zone, each in self._reader.named(path, given, MOST_ZONES).items():
            if optional and values.is_unset(each):
                continue
            here = at(path, zone)
            claimed[zone] = identifier = self._reader.required(here, each, id_of(prefix))
            first = self._claims.setdefault(identifier, here)
            if first != here and identifier != BAD:
                self._reader.complain(here, f"is also {first}. Use each ID once")
        return claimed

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

    def _tags_of(self, path: tuple[str, ...], own: Mapping[str, Value]) -> dict[str, Value]:
        tags = {"Name": "-".join([self._name, *path]), **self._tags, **own}
        if len(tags) > MOST_TAGS:
            self._reader.complain(
                "tags", f"with Name, {path[0]} has {len(tags)}; the limit is {MOST_TAGS}. Drop some"
            )
        return tags


def _is_empty(given: object) -> bool:
    return values.is_unset(given) or given == {}


def _egress(value: object) -> str:
    choice = values.text(value).lower() if isinstance(value, str) else None
    if choice not in ("internet", "nat", "none"):
        raise ValueError(f'expected "internet", "nat" or "none", not {value!r}')
    return choice
