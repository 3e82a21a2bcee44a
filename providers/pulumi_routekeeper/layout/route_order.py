"""Which static routes wait for their attachment to join its table. Until then it cannot reply."""

from collections.abc import Collection

from pulumi_routekeeper.layout.resolved import ResolvedLayout
from pulumi_routekeeper.layout.tables import Path


def awaited(
    plan: ResolvedLayout, live: Collection[Path], joined: Collection[Path]
) -> dict[tuple[Path, str], Path]:
    """By table and target, the member to wait for. Those in `joined` are in their tables already.

    An attachment in turn waits for its own table's routes. So where two tables route to each
    other's newcomers, one cannot wait, and that should be one that is not `live` yet.
    """
    newcomers = {user: path for path, user in plan.users() if path not in joined}
    found: dict[tuple[Path, str], Path] = {}

    def tables_awaited_by(table: Path) -> set[Path]:
        reached, frontier = {table}, {table}
        while frontier := {m[:1] for (each, _), m in found.items() if each in frontier} - reached:
            reached |= frontier
        return reached

    for table in sorted(plan.layout.tables, key=lambda table: table.path not in live):
        for target in sorted(newcomers.keys() & {plan.id(route.target) for route in table.routes}):
            if table.path not in tables_awaited_by(newcomers[target][:1]):
                found[table.path, target] = newcomers[target]
    return found
