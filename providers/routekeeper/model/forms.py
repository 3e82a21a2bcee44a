"""The arguments of each kind of slot, under the names that both AWS providers use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.slots import Slot
from routekeeper.model.values import BLACKHOLE, IPV4, IPV6, PREFIX_LIST, Parser, id_of

PROPAGATING = "propagating"

_REFUSED_PAIRS = {
    (PREFIX_LIST, "vpc_endpoint_id"): (
        "a prefix list cannot be routed to an endpoint. A gateway endpoint writes its own "
        "route: add this table to the endpoint's route_table_ids"
    ),
    (IPV6, "carrier_gateway_id"): "a carrier gateway takes IPv4 only. Use an IPv4 destination",
    (IPV4, "egress_only_gateway_id"): (
        "an egress-only gateway takes IPv6 only. For IPv4, use a NAT gateway"
    ),
}


@dataclass(frozen=True)
class Declaration:
    slot: Slot | None  # None while unknown
    target: str | None
    target_argument: str
    canonical: Mapping[str, Any]  # the given arguments, respelled


@dataclass(frozen=True)
class Form:
    """Of each group of arguments, a declaration sets exactly one."""

    kind: str
    places: Mapping[str, Parser]
    keys: Mapping[str, Parser] = field(default_factory=dict)
    targets: Mapping[str, Parser] = field(default_factory=dict)
    argument_for: Callable[[str], str] = lambda _: "route_table_id"
    refusal: Callable[[str, str], str | None] = lambda _key, _target: None

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.places, *self.keys, *self.targets)

    def parse(self, given: Mapping[str, Any]) -> Declaration:
        arguments = Arguments(given)
        declaration = self.read(arguments)
        arguments.raise_problems()
        return declaration

    def read(self, arguments: Arguments) -> Declaration:
        """As `parse`, but leaves the problems in `arguments`."""
        # The AWS providers store blackhole=False beside an attachment.
        if str(arguments.given.get(BLACKHOLE)).strip().lower() == "false":
            del arguments.given[BLACKHOLE]
        place_name, place = arguments.one_of(self.places)
        key_name, key = arguments.one_of(self.keys) if self.keys else ("", "")
        target_name, target = arguments.one_of(self.targets) if self.targets else ("", PROPAGATING)
        if key and target and (reason := self.refusal(key, target)):
            arguments.complain(target_name, reason)
        parsed = {place_name: place, key_name: key, target_name: target and _spell(target)}
        return Declaration(
            slot=Slot(self.kind, place, key) if place and key is not None else None,
            target=target,
            target_argument=target_name,
            canonical={
                name: parsed.get(name) or value
                for name, value in arguments.given.items()
                if name in self.names
            },
        )

    def retarget(self, given: Mapping[str, Any], target: str) -> dict[str, Any]:
        """`given` with another target, under the argument that the user wrote if that fits it."""
        if not self.targets:
            return dict(given)
        name = "target" if given.get("target") else self.argument_for(target)
        return {k: v for k, v in given.items() if k not in self.targets} | {name: _spell(target)}


def _spell(target: str) -> str | bool:
    return True if target == BLACKHOLE else target


def _only_for(name: str, parse: Parser, argument_for: Callable[[str], str]) -> Parser:
    def parse_for_name(value: object) -> str:
        canonical = parse(value)
        if argument_for(canonical) != name:
            raise ValueError(f"{canonical} belongs in {argument_for(canonical)}")
        return canonical

    return parse_for_name


def _blackhole(value: object) -> str:
    values.flag(value)
    return BLACKHOLE


ROUTE = Form(
    "route",
    places={"route_table_id": id_of("rtb")},
    keys={"destination": values.destination}
    | {
        name: _only_for(name, values.destination, values.destination_argument)
        for name in (IPV4, IPV6, PREFIX_LIST)
    },
    targets={"target": values.target}
    | {
        name: _only_for(name, values.target, values.target_argument)
        for name in values.TARGET_ARGUMENTS.values()
    },
    argument_for=values.target_argument,
    refusal=lambda key, target: _REFUSED_PAIRS.get(
        (values.destination_argument(key), values.target_argument(target))
    ),
)
TRANSIT_ROUTE = Form(
    "transit_gateway_route",
    places={"transit_gateway_route_table_id": id_of("tgw-rtb")},
    keys={IPV4: values.cidr},
    targets={"transit_gateway_attachment_id": id_of("tgw-attach"), BLACKHOLE: _blackhole},
    argument_for=lambda target: (
        BLACKHOLE if target == BLACKHOLE else "transit_gateway_attachment_id"
    ),
)
ASSOCIATION = Form(
    "association",
    places={"subnet_id": id_of("subnet"), "gateway_id": id_of("igw", "vgw")},
    targets={"route_table_id": id_of("rtb")},
)
MAIN_ASSOCIATION = Form(
    "main_association",
    places={"vpc_id": id_of("vpc")},
    targets={"route_table_id": id_of("rtb")},
)
PROPAGATION = Form(
    "propagation",
    places={"route_table_id": id_of("rtb")},
    keys={"gateway_id": id_of("vgw")},
)
FORMS = {f.kind: f for f in (ROUTE, TRANSIT_ROUTE, ASSOCIATION, MAIN_ASSOCIATION, PROPAGATION)}

# A table's inline route spells two of a route's arguments differently.
INLINE_ROUTE_NAMES = {"cidr_block": IPV4, "ipv6_cidr_block": IPV6}
