"""The stored form of a pack: many routes of one table in one resource. All of it is permanent.

    routeTableId, or transitGatewayRouteTableId
    routes: {destination: target, name: {destination, target}}, or if many {#7: {the same}}
    routekeeper: {kind, urn, ...,
                  record: {format, region, account, routes, failures?, failedAt?,
                           keepsOld?, secrets?}}

`routes` is what the program declared. The record's are what is ours in EC2, a line for each.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple
from zlib import crc32

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.state import METADATA, Location, Props
from routekeeper.ec2.kinds import SIGNATURES
from routekeeper.model.route_syntax import TRANSIT, VPC, RouteSyntax
from routekeeper.model.slots import Record
from routekeeper.rules import records
from routekeeper.rules.plan import Stored

# The engine's time on one map grows with the square of its size: 10,000 entries cost it 30 s.
_MOST_IN_ONE_MAP, _GROUPS = 1000, 100


class PackForm(NamedTuple):
    kind: str
    table: str  # the argument for its table's ID
    table_prefix: str
    routable: RouteSyntax


VPC_PACK = PackForm("packed_routes", "route_table_id", "rtb", VPC)
TRANSIT_PACK = PackForm(
    "packed_transit_gateway_routes", "transit_gateway_route_table_id", "tgw-rtb", TRANSIT
)
PACK_FORMS = {form.kind: form for form in (VPC_PACK, TRANSIT_PACK)}


class Way(NamedTuple):
    """One entry of `routes`. A value may be unknown, and in the program an Output."""

    key: str
    destination: Any
    target: Any

    @property
    def spelled(self) -> Any:
        is_named = not isinstance(self.destination, str) or self.destination != self.key
        return {"destination": self.destination, "target": self.target} if is_named else self.target


class Failure(NamedTuple):
    """Of a write that did not all succeed."""

    reasons: list[str]
    at: float
    keeps_old: bool = False  # a route that the program has dropped or retargeted
    secrets: Sequence[str] = ()  # in its records, which the program may no longer declare


def is_pack(props: Props) -> bool:
    return props[METADATA]["kind"] in PACK_FORMS


def table_property(props: Props) -> str:
    return state.camel(PACK_FORMS[props[METADATA]["kind"]].table)


def ways(props: Props) -> Iterator[Way]:
    routes = props["routes"]
    for group in routes.values() if _is_grouped(routes) else [routes]:
        for key, way in group.items():
            is_named = isinstance(way, dict)
            pair = (way.get("destination"), way.get("target")) if is_named else (key, way)
            yield Way(key, *pair)


def shaped(routes: Props) -> Props:
    return _grouped(routes) if len(routes) > _MOST_IN_ONE_MAP else routes


def shaped_like(props: Props, ways: Iterable[Way]) -> Props:
    """The engine finds a secret again by its path, so the provider must keep the shape."""
    routes = {way.key: way.spelled for way in ways}
    return _grouped(routes) if _is_grouped(props["routes"]) else routes


def _is_grouped(routes: Props) -> bool:
    return any(key.startswith(records.GROUP) for key in routes)


def _grouped(routes: Props) -> Props:
    groups: Props = {}
    for key, way in routes.items():
        groups.setdefault(f"{records.GROUP}{crc32(key.encode()) % _GROUPS}", {})[key] = way
    return groups


def load(props: Props) -> Stored:
    table_id = props[table_property(props)]
    found = (records.from_line(table_id, line) for line in state.stored(props)["routes"])
    return Stored({record.slot: record for record in found})


def records_of(props: Props) -> list[Record]:
    """Of a pack or a single slot."""
    return list(load(props).records.values()) if is_pack(props) else [state.load_record(props)]


def failures(props: Props) -> list[str]:
    """Why its last writes did not all succeed."""
    return [] if state.is_mocked(props) else list(state.stored(props).get("failures", ()))


def failure(props: Props) -> Failure | None:
    if not (reasons := failures(props)):
        return None
    record = state.stored(props)
    return Failure(reasons, record["failedAt"], "keepsOld" in record, record.get("secrets", ()))


def dump(inputs: Props, what: Stored, pin: Location, failure: Failure | None = None) -> Props:
    lines = [records.to_line(what.records[slot]) for slot in sorted(what.records)]
    record = state.heading(pin) | {"routes": lines}
    if failure:
        record |= {"failures": failure.reasons, "failedAt": failure.at}
        record |= {"keepsOld": True} if failure.keeps_old else {}
        record |= {"secrets": failure.secrets} if failure.secrets else {}
    ours = inputs[METADATA] | {"record": record}
    outcome = {"state": "incomplete" if failure else "written", "adopted": False}
    return inputs | outcome | {METADATA: ours}


def as_single(pack: Props, record: Record) -> Props:
    """What state would hold if this route of the pack were a resource of its own."""
    slot, form = record.slot, SIGNATURES[record.slot.kind]
    way = form.retarget({next(iter(form.keys)): slot.key}, record.target)
    arguments = state.props_of(way) | {table_property(pack): slot.place, "id": slot.id}
    secrets = list(arguments) if pack[METADATA].get("secrets") else []
    ours = {"kind": slot.kind, "urn": pack[METADATA]["urn"], "secrets": secrets}
    return state.dump(arguments | {METADATA: ours}, Stored({slot: record}), state.pinned(pack))
