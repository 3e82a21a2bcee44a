"""The names of components' children. State stores them, so they are permanent.

A tier, zone or route name may hold "-" but never a bracket, so no two children's names can meet.
"""

from collections.abc import Iterator, Sequence

from pulumi_routekeeper.layout.routes import RouteLayout
from pulumi_routekeeper.layout.tables import Path, TableLayout
from pulumi_routekeeper.plugin.inline import child_name
from pulumi_routekeeper.resources.briefing import SEAL_SUFFIX


def part(owner: str, *path: str) -> str:
    return owner + "".join(f"[{each}]" for each in path)


def route(owner: str, laid: RouteLayout) -> str:
    return part(owner, laid.name) if laid.name else child_name(owner, str(laid.destination))


def pack(owner: str) -> str:
    return child_name(owner, "routes")


def seal(owner: str) -> str:
    return pack(owner) + SEAL_SUFFIX


def routes(owner: str, laid: Sequence[RouteLayout], *, packed: bool) -> list[str]:
    return [pack(owner), seal(owner)] if packed and laid else [route(owner, each) for each in laid]


def association(owner: str, path: Path) -> str:
    return child_name(part(owner, *path), "association")


def source(table: str, path: Path) -> str:
    """A VPN gateway's or an attachment's propagation, or a gateway endpoint's association."""
    return child_name(part(table, *path), "endpoint" if len(path) == 1 else "propagation")


def of_table(owner: str, table: TableLayout, *, packed: bool) -> Iterator[str]:
    """The table's own, and then those of all that belongs to it."""
    name = part(owner, *table.path)
    yield name
    yield from (association(owner, path) for path in table.serves)
    yield from routes(name, table.routes, packed=packed)
    yield from (source(name, path) for path in table.sources)


def previous(owner: str, table: TableLayout, *, packed: bool) -> dict[str, str]:
    """For each of those, the name that it had under the previous one of its tier or segment."""
    if table.previous_name is None:
        return {}
    now, was = part(owner, table.path[0]), part(owner, table.previous_name)
    return {name: was + name.removeprefix(now) for name in of_table(owner, table, packed=packed)}
