"""Turns a `routes` dict into the routes of each table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeGuard

from pulumi_routekeeper.layout.arguments import INVALID, ArgumentReader, is_deferred, parse_name
from pulumi_routekeeper.layout.spec import ResourceLike, Value, Via
from routekeeper.model import values
from routekeeper.model.arguments import at
from routekeeper.model.route_syntax import VPC, RouteSyntax

# No region has this many.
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


# The routes that an internet gateway's table can take.
INGRESS_SYNTAX = RouteSyntax(_ingress_destination, _ingress_target, VPC.refusal, VPC.most)


@dataclass(frozen=True)
class RouteLayout:
    """One route of one table."""

    destination: Value
    target: Value
    name: str = ""  # set only if a `Via` gives the destination
    depends_on: Sequence[Any] = ()

    @property
    def key(self) -> str:
        """Return the key under which a component gives this route back."""
        return self.name or str(self.destination)


@dataclass(frozen=True)
class RouteEntry:
    """One entry of a `routes` dict, which makes a route in each zone of `targets`."""

    argument: str  # the path of the argument that asks for the route
    destination: Value
    targets: Mapping[str, Value]
    name: str = ""
    depends_on: Sequence[Any] = ()


def lay_out_routes(
    reader: ArgumentReader, path: str, given: object, syntax: RouteSyntax
) -> list[RouteLayout]:
    """Return the routes of a table that belongs to no zone."""
    entries = read_entries(reader, path, given, syntax, zones=None)
    refuse_repeated_destinations(reader, entries)
    return routes_in("", entries)


def read_entries(
    reader: ArgumentReader,
    path: str,
    given: object,
    syntax: RouteSyntax,
    zones: Sequence[str] | None,
) -> list[RouteEntry]:
    """Read a `routes` dict. `zones` is None where targets cannot differ by zone."""
    return [
        read_entry(reader, at(path, key), key, target, syntax, zones)
        for key, target in reader.mapping(path, given, syntax.most).items()
    ]


def refuse_repeated_destinations(reader: ArgumentReader, entries: Sequence[RouteEntry]) -> None:
    first: dict[Value, RouteEntry] = {}
    for entry in entries:
        earlier = first.setdefault(entry.destination, entry)
        if earlier is not entry and entry.destination != INVALID:
            shown = "this destination" if is_deferred(entry.destination) else entry.destination
            reader.complain(entry.argument, f"{earlier.argument} routes {shown} too. Keep one")


def routes_in(zone: str, entries: Sequence[RouteEntry]) -> list[RouteLayout]:
    """Return the routes that `entries` make in `zone`, sorted by key."""
    here = [entry for entry in entries if zone in entry.targets]
    routes = [RouteLayout(e.destination, e.targets[zone], e.name, e.depends_on) for e in here]
    return sorted(routes, key=lambda route: route.key)


def read_entry(
    reader: ArgumentReader,
    path: str,
    key: object,
    given: Any,
    syntax: RouteSyntax,
    zones: Sequence[str] | None,
) -> RouteEntry:
    via = given if isinstance(given, Via) else Via(given)
    destination, route_name = _read_destination_and_name(reader, path, key, via, syntax)
    targets = _read_targets(reader, path, via.target, syntax, zones)
    for target in filter(_is_valid_text, targets.values()):
        if _is_valid_text(destination) and (reason := syntax.refusal(destination, target)):
            reader.complain(path, reason)
    return RouteEntry(
        path, destination, targets, route_name, _read_depends_on(reader, path, via.depends_on)
    )


def _read_depends_on(reader: ArgumentReader, path: str, given: object) -> Sequence[Any]:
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


def _read_destination_and_name(
    reader: ArgumentReader, path: str, key: object, via: Via, syntax: RouteSyntax
) -> tuple[Value, str]:
    if is_deferred(key):
        reader.complain(path, 'a key cannot be an Output. Write "name": Via(..., destination=...)')
        return INVALID, ""
    destination = reader.optional(f"{path}.destination", via.destination, syntax.destination)
    if destination is None:
        return reader.plain(path, key, syntax.destination) or INVALID, ""
    return destination, reader.plain(path, key, parse_name) or "unnamed"


def _read_targets(
    reader: ArgumentReader,
    path: str,
    given: object,
    syntax: RouteSyntax,
    zones: Sequence[str] | None,
) -> dict[str, Value]:
    """Return a route's target in each zone. A table that has no zone uses the key ""."""
    if not isinstance(given, Mapping):
        return dict.fromkeys(zones or [""], reader.required(path, given, syntax.target))
    if zones is None:
        reader.complain(path, "only a Tier takes targets by zone. Give one target")
        return {"": INVALID}
    by_zone = reader.named(path, given, MOST_ZONES)
    # Only None leaves a zone out. A blank is more likely a missing setting, so it is refused.
    targets = {
        zone: reader.required(at(path, zone), each, syntax.target)
        for zone, each in by_zone.items()
        if each is not None
    }
    if missing := ", ".join(zone for zone in zones if zone not in by_zone):
        reader.complain(path, f"has no target for zone {missing}. Give one, or None for no route")
    return {zone: targets[zone] for zone in zones if zone in targets}


def _is_valid_text(value: Value) -> TypeGuard[str]:
    return isinstance(value, str) and value != INVALID
