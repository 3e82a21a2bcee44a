"""Reads the gateways of a VPC, and turns a tier's `egress` into its default routes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pulumi import Output

from pulumi_routekeeper.layout.arguments import INVALID, ArgumentReader, is_deferred
from pulumi_routekeeper.layout.routes import MOST_ZONES, RouteEntry, read_entry
from pulumi_routekeeper.layout.spec import Tier, Value, Via, Vpc
from routekeeper.errors import BadInput, Problem
from routekeeper.model import values
from routekeeper.model.arguments import at
from routekeeper.model.route_syntax import VPC
from routekeeper.model.values import NAT64, id_of, prefix_of

DEFAULT_IPV4, DEFAULT_IPV6 = "0.0.0.0/0", "::/0"

_EGRESS_ONLY = "egress_only_gateway_id"
_ID_PREFIXES = {"internet_gateway_id": "igw", _EGRESS_ONLY: "eigw", "vpn_gateway_id": "vgw"}


class Gateways:
    """The gateways that a `VpcRouting` was given."""

    def __init__(self, reader: ArgumentReader, vpc: Vpc) -> None:
        self._reader = reader
        self._by_argument = {
            argument: reader.optional(argument, getattr(vpc, argument), id_of(prefix))
            for argument, prefix in _ID_PREFIXES.items()
        }
        self.nats = self._read_nats(vpc.nat_gateway_ids)
        self._ipv6 = reader.flag("ipv6", vpc.ipv6)

    def require(self, argument: str, needed_by: str) -> Value:
        """Return the gateway in `argument`. If it is unset, note a problem with `needed_by`."""
        gateway = self._by_argument[argument]
        if gateway is None:
            self._reader.complain(needed_by, f"needs a gateway. Set {argument}")
            return INVALID
        return gateway

    def is_internet(self, target: Value) -> bool:
        if isinstance(target, str):
            return prefix_of(target) == "igw"
        return target is self._by_argument["internet_gateway_id"]

    def egress_routes(self, path: str, tier: Tier, zones: Sequence[str]) -> Iterator[RouteEntry]:
        """Yield the routes that the tier's `egress`, `ipv6` and `nat64` ask for."""
        reader, argument = self._reader, f"{path}.egress"
        ipv6 = self._ipv6 if values.is_unset(tier.ipv6) else reader.flag(f"{path}.ipv6", tier.ipv6)
        if default := self._default_route(argument, tier.egress, zones):
            yield default
            if ipv6:
                targets = {
                    zone: self._ipv6_target(f"{argument} with ipv6", tier.egress, ipv4_target)
                    for zone, ipv4_target in default.targets.items()
                }
                yield replace(default, destination=DEFAULT_IPV6, targets=targets)
        if reader.flag(f"{path}.nat64", tier.nat64):
            yield RouteEntry(f"{path}.nat64", NAT64, self._nats_for(zones, f"{path}.nat64"))

    def _default_route(
        self, argument: str, egress: object, zones: Sequence[str]
    ) -> RouteEntry | None:
        word = _as_word(egress)
        if word == "internet":
            gateway = self.require("internet_gateway_id", argument)
            return RouteEntry(argument, DEFAULT_IPV4, dict.fromkeys(zones, gateway))
        if word == "nat":
            return RouteEntry(argument, DEFAULT_IPV4, self._nats_for(zones, argument))
        if word == "none":
            return None
        is_unknown_word = word is not None and "-" not in word
        if egress is None or isinstance(egress, bool) or is_unknown_word:
            expected = 'expected "internet", "nat", "none" or a target\'s ID'
            self._reader.complain(argument, f"{expected}, not {egress!r:.80}")
            return None
        if isinstance(egress, Via) and egress.destination is not None:
            self._reader.complain(
                argument, "is the default route. Put other destinations in routes"
            )
            return None
        return read_entry(self._reader, argument, DEFAULT_IPV4, egress, VPC, zones)

    def _ipv6_target(self, needed_by: str, egress: object, ipv4_target: Value) -> Value:
        """Return the egress-only gateway if IPv4 leaves by NAT, and otherwise IPv4's target."""
        if _as_word(egress) == "nat" or ipv4_target in self.nats.values():
            return self.require(_EGRESS_ONLY, needed_by)
        if not isinstance(ipv4_target, str):
            return self._ipv6_target_once_known(needed_by, ipv4_target)
        if _is_nat(ipv4_target):
            return self.require(_EGRESS_ONLY, needed_by)
        if ipv4_target != INVALID and (reason := values.refusal(DEFAULT_IPV6, ipv4_target)):
            self._reader.complain(needed_by, reason)
        return ipv4_target

    def _ipv6_target_once_known(self, needed_by: str, ipv4_target: Value) -> Value:
        """Make the same choice for an Output, which may turn out to be a NAT gateway."""
        egress_only = self._by_argument[_EGRESS_ONLY]

        def choose(ids: Sequence[str]) -> str:
            target_id, egress_only_id = ids
            if not _is_nat(target_id):
                return target_id
            if egress_only is None:
                where = f"{self._reader.label}, {needed_by}"
                raise BadInput([Problem(where, f"needs a gateway. Set {_EGRESS_ONLY}")])
            return egress_only_id

        # The route depends on both, whichever is chosen. A preview cannot choose yet, and
        # `up --plan` refuses a resource whose dependencies differ from the preview's.
        both: Output[Any] = Output.all(ipv4_target, egress_only)
        return both.apply(choose)

    def _read_nats(self, given: object) -> dict[str, Value]:
        """Read the NAT gateways by zone. A single gateway for all zones has the key ""."""
        reader, path, parse = self._reader, "nat_gateway_ids", id_of("nat")
        if values.is_unset(given):
            return {}
        if isinstance(given, str) or is_deferred(given):
            return {"": reader.required(path, given, parse)}
        by_zone = reader.named(path, given, MOST_ZONES)
        return {zone: reader.required(at(path, zone), nat, parse) for zone, nat in by_zone.items()}

    def _nats_for(self, zones: Sequence[str], needed_by: str) -> dict[str, Value]:
        if len(self.nats) == 1:
            [only] = self.nats.values()
            return dict.fromkeys(zones, only)
        # To borrow another zone's gateway would quietly tie this zone to that zone's health.
        if missing := [zone for zone in zones if zone not in self.nats]:
            self._reader.complain(
                needed_by,
                f"needs a NAT gateway for zone {', '.join(missing)}. In nat_gateway_ids, give one "
                "for all zones or one for each",
            )
        return {zone: self.nats.get(zone, INVALID) for zone in zones}


def _as_word(egress: object) -> str | None:
    return egress.strip().lower() if isinstance(egress, str) else None


def _is_nat(target: object) -> bool:
    return prefix_of(str(target).strip().lower()) == "nat"
