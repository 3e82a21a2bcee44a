"""Names the children of components. State stores these names, so they are permanent.

A tier, zone or route name may hold "-" but never a bracket, so no two children's names can meet.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pulumi_routekeeper.layout.routes import RouteLayout
from pulumi_routekeeper.layout.tables import Path, TableLayout
from pulumi_routekeeper.plugin.inline import child_name
from pulumi_routekeeper.plugin.stack_state import MARKER_SUFFIX


@dataclass(frozen=True)
class Children:
    """Lists what a component is going to declare."""

    routes: Mapping[str, Sequence[RouteLayout]]  # by the name that their own names begin with
    is_packed: bool
    of_layout: Collection[str] = ()  # every child's name, if the component declares its tables

    def names_of_routes(self, *, packed: bool) -> set[str]:
        tables = self.routes.items()
        return {name for owner, each in tables for name in routes(owner, each, packed=packed)}

    @cached_property
    def all(self) -> set[str]:
        return {*self.of_layout, *self.names_of_routes(packed=self.is_packed)}


def part(owner: str, *path: str) -> str:
    return owner + "".join(f"[{each}]" for each in path)


def route(owner: str, layout: RouteLayout) -> str:
    return part(owner, layout.name) if layout.name else child_name(owner, str(layout.destination))


def pack(owner: str) -> str:
    return child_name(owner, "routes")


def marker(owner: str) -> str:
    return pack(owner) + MARKER_SUFFIX


def routes(owner: str, layout: Sequence[RouteLayout], *, packed: bool) -> list[str]:
    return (
        [pack(owner), marker(owner)]
        if packed and layout
        else [route(owner, each) for each in layout]
    )


def association(owner: str, path: Path) -> str:
    return child_name(part(owner, *path), "association")


def source(table: str, path: Path) -> str:
    """Name a VPN gateway's or an attachment's propagation, or an endpoint's association."""
    return child_name(part(table, *path), "endpoint" if len(path) == 1 else "propagation")


def of_table(owner: str, table: TableLayout, *, packed: bool) -> Iterator[str]:
    """Yield the name of a table, and then the names of its associations and entries."""
    name = part(owner, *table.path)
    yield name
    yield from (association(owner, path) for path in table.serves)
    yield from routes(name, table.routes, packed=packed)
    yield from (source(name, path) for path in table.sources)


def previous(owner: str, table: TableLayout, *, packed: bool) -> dict[str, str]:
    """Map each of those names to what it was under the tier's or segment's `previous_name`."""
    if table.previous_name is None:
        return {}
    now, was = part(owner, table.path[0]), part(owner, table.previous_name)
    return {name: was + name.removeprefix(now) for name in of_table(owner, table, packed=packed)}
