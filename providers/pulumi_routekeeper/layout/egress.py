"""A VPC's gateways, and the routes by which a tier leaves through them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pulumi_routekeeper.layout.arguments import INVALID, ArgumentReader, is_deferred, once_known
from pulumi_routekeeper.layout.routes import MOST_ZONES, RouteEntry, read_entry
from pulumi_routekeeper.layout.spec import Tier, Value, Via, Vpc
from routekeeper.errors import BadInput, Problem
from routekeeper.model import values
from routekeeper.model.arguments import at
from routekeeper.model.route_syntax import VPC
from routekeeper.model.values import NAT64, id_of, prefix_of

EVERYWHERE, EVERYWHERE_IPV6 = "0.0.0.0/0", "::/0"

_GATEWAYS = {
    "internet_gateway_id": "igw",
    "egress_only_gateway_id": "eigw",
    "vpn_gateway_id": "vgw",
}


class Gateways:
    def __init__(self, reader: ArgumentReader, vpc: Vpc) -> None:
        self._reader = reader
        self._given = {
            argument: reader.optional(argument, getattr(vpc, argument), id_of(prefix))
            for argument, prefix in _GATEWAYS.items()
        }
        self.nats = self._read_nats(vpc.nat_gateway_ids)
        self._ipv6 = reader.flag("ipv6", vpc.ipv6)

    def needed(self, argument: str, needed_by: str) -> Value:
        gateway = self._given[argument]
        if gateway is None:
            self._reader.complain(needed_by, f"needs a gateway. Set {argument}")
        return INVALID if gateway is None else gateway

    def is_internet(self, target: Value) -> bool:
        if isinstance(target, str):
            return prefix_of(target) == "igw"
        return target is self._given["internet_gateway_id"]

    def ways_out(self, path: str, tier: Tier, zones: Sequence[str]) -> Iterator[RouteEntry]:
        reader, source = self._reader, f"{path}.egress"
        ipv6 = self._ipv6 if values.is_unset(tier.ipv6) else reader.flag(f"{path}.ipv6", tier.ipv6)
        if default := self._default_route(source, tier.egress, zones):
            yield default
            if ipv6:
                is_nat, by_zone = _word(tier.egress) == "nat", default.targets.items()
                targets = {zone: self._for_ipv6(source, to, is_nat) for zone, to in by_zone}
                yield replace(default, destination=EVERYWHERE_IPV6, targets=targets)
        if reader.flag(f"{path}.nat64", tier.nat64):
            yield RouteEntry(f"{path}.nat64", NAT64, self._nats_for(zones, f"{path}.nat64"))

    def _default_route(
        self, source: str, egress: object, zones: Sequence[str]
    ) -> RouteEntry | None:
        word = _word(egress)
        if word == "internet":
            gateway = self.needed("internet_gateway_id", source)
            return RouteEntry(source, EVERYWHERE, dict.fromkeys(zones, gateway))
        if word == "nat":
            return RouteEntry(source, EVERYWHERE, self._nats_for(zones, source))
        if word == "none":
            return None
        if egress is None or isinstance(egress, bool) or (word is not None and "-" not in word):
            self._reader.complain(
                source, f'expected "internet", "nat", "none" or a target\'s ID, not {egress!r:.80}'
            )
        elif isinstance(egress, Via) and egress.destination is not None:
            self._reader.complain(source, "is the default route. Put other destinations in routes")
        else:
            return read_entry(self._reader, source, EVERYWHERE, egress, VPC, zones)
        return None

    def _for_ipv6(self, source: str, target: Value, is_nat: bool) -> Value:
        """Behind a NAT gateway, IPv6 leaves by the egress-only gateway."""
        needed_by, argument = f"{source} with ipv6", "egress_only_gateway_id"
        if is_nat or target in self.nats.values() or (isinstance(target, str) and _is_nat(target)):
            return self.needed(argument, needed_by)
        if isinstance(target, str):
            if target != INVALID and (reason := values.refusal(EVERYWHERE_IPV6, target)):
                self._reader.complain(needed_by, reason)
            return target

        def choose(known: str) -> Value:
            if (chosen := self._given[argument] if _is_nat(known) else known) is None:
                where = f"{self._reader.label}, {needed_by}"
                raise BadInput([Problem(where, f"needs a gateway. Set {argument}")])
            return chosen

        return once_known(target, choose)

    def _read_nats(self, given: object) -> dict[str, Value]:
        reader, path, parse = self._reader, "nat_gateway_ids", id_of("nat")
        if values.is_unset(given):
            return {}
        if isinstance(given, str) or is_deferred(given):
            return {"": reader.required(path, given, parse)}
        by_zone = reader.named(path, given, MOST_ZONES)
        return {zone: reader.required(at(path, zone), nat, parse) for zone, nat in by_zone.items()}

    def _nats_for(self, zones: Sequence[str], needed_by: str) -> dict[str, Value]:
        if len(self.nats) == 1:
            return dict.fromkeys(zones, *self.nats.values())
        # Borrowing another zone's would quietly tie this zone's egress to that one's health.
        if missing := [zone for zone in zones if zone not in self.nats]:
            self._reader.complain(
                needed_by,
                f"needs a NAT gateway for zone {', '.join(missing)}. In nat_gateway_ids, give one "
                "for all zones or one for each",
            )
        return {zone: self.nats.get(zone, INVALID) for zone in zones}


def _word(egress: object) -> str | None:
    return egress.strip().lower() if isinstance(egress, str) else None


def _is_nat(target: object) -> bool:
    return prefix_of(str(target).strip().lower()) == "nat"
