"""From a `routes` dict to the routes of one table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeGuard

from pulumi_routekeeper.layout.arguments import INVALID, ArgumentReader, is_deferred, name
from pulumi_routekeeper.layout.spec import ResourceLike, Value, Via
from routekeeper.model import values
from routekeeper.model.arguments import at
from routekeeper.model.route_syntax import VPC, RouteSyntax

# More than any region has.
MOST_ZONES = 16


def _ingress_destination(given: object) -> str:
    destination = values.destination(given)
    if values.destination_argument(destination) == values.PREFIX_LIST:
        raise ValueError("a gateway's table takes no prefix list. Give a subnet's block")
    return destination


def _ingress_target(given: object) -> str:
    target = values.target(given)
    if values.prefix_of(target) not in values.APPLIANCES:
        raise ValueError(
            f"a gateway's table cannot lead to {target}. Give a firewall's endpoint or interface"
        )
    return target


INGRESS_SYNTAX = RouteSyntax(_ingress_destination, _ingress_target, VPC.refusal, VPC.most)


@dataclass(frozen=True)
class RouteLayout:
    destination: Value
    target: Value
    name: str = ""  # the key, where a `Via` gives the destination
    depends_on: Sequence[Any] = ()

    @property
    def key(self) -> str:
        return self.name or str(self.destination)


@dataclass(frozen=True)
class RouteEntry:
    """One line of a layout: a route for each zone in `targets`."""

    source: str  # the argument that asks for it
    destination: Value
    targets: Mapping[str, Value]
    name: str = ""
    depends_on: Sequence[Any] = ()


def lay_out_routes(
    reader: ArgumentReader, path: str, given: object, allowed: RouteSyntax
) -> list[RouteLayout]:
    """The routes of a table that belongs to no zone."""
    entries = read_entries(reader, path, given, allowed, zones=None)
    refuse_clashes(reader, entries)
    return routes_in("", entries)


def read_entries(
    reader: ArgumentReader,
    path: str,
    given: object,
    allowed: RouteSyntax,
    zones: Sequence[str] | None,
) -> list[RouteEntry]:
    return [
        read_entry(reader, at(path, key), key, target, allowed, zones)
        for key, target in reader.mapping(path, given, allowed.most).items()
    ]


def refuse_clashes(reader: ArgumentReader, entries: Sequence[RouteEntry]) -> None:
    first: dict[Value, RouteEntry] = {}
    for entry in entries:
        rival = first.setdefault(entry.destination, entry)
        if rival is not entry and entry.destination != INVALID:
            shown = "this destination" if is_deferred(entry.destination) else entry.destination
            reader.complain(entry.source, f"{rival.source} routes {shown} too. Keep one")


def routes_in(zone: str, entries: Sequence[RouteEntry]) -> list[RouteLayout]:
    here = [entry for entry in entries if zone in entry.targets]
    routes = [RouteLayout(e.destination, e.targets[zone], e.name, e.depends_on) for e in here]
    return sorted(routes, key=lambda route: route.key)


def read_entry(
    reader: ArgumentReader,
    path: str,
    key: object,
    way: Any,
    allowed: RouteSyntax,
    zones: Sequence[str] | None,
) -> RouteEntry:
    via = way if isinstance(way, Via) else Via(way)
    destination, route_name = _destination_and_name(reader, path, key, via, allowed)
    targets = _targets(reader, path, via.target, allowed, zones)
    for target in filter(_is_text, targets.values()):
        if _is_text(destination) and (reason := allowed.refusal(destination, target)):
            reader.complain(path, reason)
    return RouteEntry(
        path, destination, targets, route_name, _resources(reader, path, via.depends_on)
    )


def _resources(reader: ArgumentReader, path: str, given: object) -> Sequence[Any]:
    if values.is_unset(given):
        return ()
    if isinstance(given, list | tuple) and all(
        isinstance(each, ResourceLike) or is_deferred(each) for each in given
    ):
        return given
    # An Output has every attribute, so it passes for a resource.
    if isinstance(given, ResourceLike) and not is_deferred(given):
        return [given]
    reader.complain(path, "depends_on takes a resource or a list of resources, not their IDs")
    return ()


def _destination_and_name(
    reader: ArgumentReader, path: str, key: object, via: Via, allowed: RouteSyntax
) -> tuple[Value, str]:
    if is_deferred(key):
        reader.complain(path, 'a key cannot be an Output. Write "name": Via(..., destination=...)')
        return INVALID, ""
    destination = reader.optional(f"{path}.destination", via.destination, allowed.destination)
    if destination is None:
        return reader.plain(path, key, allowed.destination) or INVALID, ""
    return destination, reader.plain(path, key, name) or "unnamed"


def _targets(
    reader: ArgumentReader,
    path: str,
    given: object,
    allowed: RouteSyntax,
    zones: Sequence[str] | None,
) -> dict[str, Value]:
    if not isinstance(given, Mapping):
        return dict.fromkeys(zones or [""], reader.required(path, given, allowed.target))
    if zones is None:
        reader.complain(path, "only a Tier takes targets by zone. Give one target")
        return {"": INVALID}
    by_zone = reader.named(path, given, MOST_ZONES)
    # Only None: a blank is more likely a missing setting, and would delete the route.
    targets = {
        zone: reader.required(at(path, zone), each, allowed.target)
        for zone, each in by_zone.items()
        if each is not None
    }
    if missing := ", ".join(zone for zone in zones if zone not in by_zone):
        reader.complain(path, f"has no target for zone {missing}. Give one, or None for no route")
    return {zone: targets[zone] for zone in zones if zone in targets}


def _is_text(value: Value) -> TypeGuard[str]:
    return isinstance(value, str) and value != INVALID
