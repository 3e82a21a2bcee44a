"""Reads and writes the properties of a pack, which is many routes of one table in one resource.

    routeTableId, or transitGatewayRouteTableId
    routes: {destination: target, name: {destination, target}}, or if many, {#7: {the same}}
    state: "written", or "incomplete" after a failed write
    routekeeper: {kind, ..., record: {format, region, account, urn, routes, dropped?, secrets?}}

`routes` at the top is what the program declared. The record's `routes` is what the pack has in
EC2, a line for each. `dropped` lists the lines that have left the pack, by the ID of the marker
whose delete removes them: see `markers.py`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from zlib import crc32

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.state import METADATA, PROVIDER, TABLE_ACCESS, Location, Props
from routekeeper.ec2.kinds import SIGNATURES
from routekeeper.model.route_syntax import TRANSIT, VPC, RouteSyntax
from routekeeper.model.slots import Record, Slot
from routekeeper.rules import records
from routekeeper.rules.plan import Stored

INCOMPLETE = "incomplete"
# The engine's time on one map grows with the square of its size: 10,000 entries cost it 30 s.
_MOST_IN_ONE_MAP, _GROUPS = 1000, 100


class PackKind(NamedTuple):
    """Describes the packs of one kind of table."""

    name: str
    table_argument: str
    table_prefix: str
    syntax: RouteSyntax


VPC_PACK = PackKind("packed_routes", "route_table_id", "rtb", VPC)
TRANSIT_PACK = PackKind(
    "packed_transit_gateway_routes", "transit_gateway_route_table_id", "tgw-rtb", TRANSIT
)
PACK_KINDS = {kind.name: kind for kind in (VPC_PACK, TRANSIT_PACK)}


class DeclaredRoute(NamedTuple):
    """Holds one entry of `routes`. A value may be unknown, or in the program an Output."""

    key: str
    destination: Any
    target: Any

    @property
    def as_input(self) -> Any:
        """Return the value under `key`: the target alone, if the key is the destination."""
        if isinstance(self.destination, str) and self.destination == self.key:
            return self.target
        return {"destination": self.destination, "target": self.target}


@dataclass(frozen=True)
class PackRecord:
    """Holds what a pack has in EC2."""

    urn: str  # when the pack was last written
    routes: Mapping[Slot, Record]
    dropped: Mapping[str, Sequence[Record]] = field(default_factory=dict)  # by marker
    is_incomplete: bool = False


def is_pack(props: Props) -> bool:
    return props[METADATA]["kind"] in PACK_KINDS


def kind_of(props: Props) -> PackKind:
    return PACK_KINDS[props[METADATA]["kind"]]


def table_property(props: Props) -> str:
    return state.camel(kind_of(props).table_argument)


def declared_routes(props: Props) -> Iterator[DeclaredRoute]:
    routes = props["routes"]
    for group in routes.values() if _is_grouped(routes) else [routes]:
        for key, value in group.items():
            if isinstance(value, dict):
                yield DeclaredRoute(key, value.get("destination"), value.get("target"))
            else:
                yield DeclaredRoute(key, key, value)


def grouped_if_large(routes: Props) -> Props:
    return _grouped(routes) if len(routes) > _MOST_IN_ONE_MAP else routes


def grouped_like(props: Props, declared: Iterable[DeclaredRoute]) -> Props:
    """Return a `routes` of the shape that `props` has, as the engine finds a secret by its path."""
    routes = {route.key: route.as_input for route in declared}
    return _grouped(routes) if _is_grouped(props["routes"]) else routes


def _is_grouped(routes: Props) -> bool:
    return any(key.startswith(records.GROUP) for key in routes)


def _grouped(routes: Props) -> Props:
    groups: Props = {}
    for key, value in routes.items():
        groups.setdefault(f"{records.GROUP}{crc32(key.encode()) % _GROUPS}", {})[key] = value
    return groups


def load(props: Props) -> PackRecord:
    record, table_id = state.stored(props), props[table_property(props)]

    def read(lines: Iterable[str]) -> list[Record]:
        return [records.from_line(table_id, line) for line in lines]

    return PackRecord(
        stored_urn(props),
        {each.slot: each for each in read(record["routes"])},
        {marker_id: read(lines) for marker_id, lines in record.get("dropped", {}).items()},
        is_incomplete=props.get("state") == INCOMPLETE,
    )


def stored_urn(props: Props) -> str:
    # Format 1 kept the URN beside the record.
    return str(state.stored(props).get("urn") or props[METADATA]["urn"])


def marker_ids(props: Props) -> list[str]:
    """Return the markers under which the pack lists dropped routes."""
    return list(state.stored(props).get("dropped", ()))


def records_of(props: Props) -> list[Record]:
    """Return the records of a pack, or the one record of a single slot."""
    return list(load(props).routes.values()) if is_pack(props) else [state.load_record(props)]


def dump(inputs: Props, pack: PackRecord, location: Location) -> Props:
    record: Props = {"urn": pack.urn, "routes": _lines(pack.routes.values())}
    if dropped := {marker_id: _lines(each) for marker_id, each in pack.dropped.items() if each}:
        record["dropped"] = dropped
    outcome = {"state": INCOMPLETE if pack.is_incomplete else "written", "adopted": False}
    return state.with_record(inputs, location, record) | outcome


def _lines(routes: Iterable[Record]) -> list[str]:
    return [records.to_line(record) for record in sorted(routes, key=lambda each: each.slot)]


def as_single(pack: Props, record: Record) -> Props:
    """Return what state would hold if this route of the pack were a resource of its own."""
    slot, signature = record.slot, SIGNATURES[record.slot.kind]
    route = signature.retarget({next(iter(signature.keys)): slot.key}, record.target)
    arguments = state.props_of(route) | {table_property(pack): slot.place, "id": slot.id}
    metadata = {
        "kind": slot.kind,
        "secrets": list(arguments) if state.flag(pack, "secrets") else [],
    }
    identity = {PROVIDER: pack[METADATA].get(PROVIDER), TABLE_ACCESS: state.access_of(pack)}
    inputs = arguments | {METADATA: metadata | identity}
    return state.dump(inputs, Stored({slot: record}), state.stored_location(pack))
