"""Decides which static routes of a hub wait until their target attachment is associated.

An attachment that is in no table cannot reply, so a route that leads there too early drops traffic.
"""

from collections.abc import Collection, Mapping

from pulumi_routekeeper.layout.resolved import ResolvedLayout
from pulumi_routekeeper.layout.tables import Path

# By a table's path and a route's target, the path of the attachment that the route waits for.
Waits = Mapping[tuple[Path, str], Path]


def associations_to_wait_for(
    resolved: ResolvedLayout, tables_in_use: Collection[Path], associated: Collection[Path]
) -> Waits:
    """Make each route wait for its target, unless that attachment is `associated` already.

    An association in turn waits for the routes of its own table. So if two tables route to each
    other's new attachments, only one can wait. A table that is in use gets to wait first.
    """
    new_members = {
        member_id: path for path, member_id in resolved.member_ids() if path not in associated
    }
    in_use_first = sorted(resolved.layout.tables, key=lambda table: table.path not in tables_in_use)
    waits: dict[tuple[Path, str], Path] = {}
    for table in in_use_first:
        targets = {resolved.id(route.target) for route in table.routes}
        for target in sorted(new_members.keys() & targets):
            member = new_members[target]
            would_deadlock = table.path in _tables_awaited_by(_table_of(member), waits)
            if not would_deadlock:
                waits[table.path, target] = member
    return waits


def _tables_awaited_by(table: Path, waits: Waits) -> set[Path]:
    """Return `table` and each table that it waits for, directly or through others."""
    reached, frontier = {table}, {table}
    while frontier:
        awaited = {_table_of(member) for (waiter, _), member in waits.items() if waiter in frontier}
        frontier = awaited - reached
        reached |= frontier
    return reached


def _table_of(member: Path) -> Path:
    segment, _key = member
    return (segment,)
