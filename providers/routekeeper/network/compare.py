"""Finds the traffic that is lost when subnets or attachments move from one table to another."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from routekeeper.model.snapshot import Origin, Route, RouteTable, Snapshot
from routekeeper.model.values import is_prefix_list, prefix_of
from routekeeper.network.prefixes import Block, RouteMatcher, destination_order, with_supernets

NO_TABLE = "no table"
# The ID prefixes of what sends traffic through a table. A gateway's table only takes traffic in.
_SENDERS = ("subnet", "vpc", "tgw-attach")


@dataclass(frozen=True)
class Loss:
    """A destination that would have no route, or another target. Either route may be wider."""

    destination: str
    before: Route
    after: Route | None


@dataclass(frozen=True)
class Move:
    """A change in the routing of one subnet or attachment. The two tables may have one ID."""

    user: str  # a subnet or an attachment, or the VPC for the subnets that use its main table
    before: RouteTable
    after: RouteTable
    losses: Sequence[Loss]


def moves(
    before: Snapshot, after: Snapshot, parent_id: str, previewed: Collection[tuple[str, str]]
) -> Iterator[Move]:
    """Yield a move for each user that changes table, or whose table changes without a preview.

    `previewed` has the table and the destination of each route whose change a preview shows.
    """
    losses_by_tables: dict[tuple[str, str], list[Loss] | None] = {}
    for user in sorted({*before.associations, *after.associations}):
        old = before.table_of(user, parent_id)
        if old is None or prefix_of(user) not in _SENDERS:
            continue
        new = after.table_of(user, parent_id) or RouteTable(NO_TABLE, parent_id)
        tables = (old.id, new.id)
        if tables not in losses_by_tables:
            if old.id == new.id:
                losses_by_tables[tables] = _losses_not_previewed(old, new, previewed)
            else:
                losses_by_tables[tables] = losses(old, new)
        if (lost := losses_by_tables[tables]) is not None:
            yield Move(user, old, new, lost)


def losses(before: RouteTable, after: RouteTable) -> list[Loss]:
    """Return each destination that `before` routes, and `after` drops or sends elsewhere."""
    old, new = RouteMatcher(before.routes), RouteMatcher(after.routes)
    routes_by_destination = {
        str(block): (old.match(block), new.match(block))
        for block in _without_covered_blocks({*old.routes, *new.routes})
    }
    # A list's blocks are not read, so only a route to the same list is known to cover it.
    for list_id in filter(is_prefix_list, before.preferred):
        routes_by_destination[list_id] = before.preferred[list_id], after.preferred.get(list_id)
    found = []
    for destination, (old_route, new_route) in routes_by_destination.items():
        if old_route is None or old_route.is_blackhole:
            continue
        if new_route is None or not _keeps_target(old_route, new_route):
            found.append(Loss(destination, old_route, new_route))
    return sorted(found, key=lambda loss: destination_order(loss.destination))


def _losses_not_previewed(
    before: RouteTable, after: RouteTable, previewed: Collection[tuple[str, str]]
) -> list[Loss] | None:
    """Return what one table loses by dropping a source, or by overwriting a hand-made route.

    A preview shows neither as a change of a route. Return None if neither happens.
    """
    overwritten = {
        destination
        for destination, route in before.preferred.items()
        if route.is_chosen
        and (before.id, destination) not in previewed
        and not _keeps_target(route, after.preferred.get(destination, route))
    }
    if not overwritten and before.sources <= after.sources:
        return None
    return [
        loss
        for loss in losses(before, after)
        if loss.before.origin in (Origin.SERVICE, Origin.PROPAGATED)
        or loss.destination in overwritten
    ]


def _keeps_target(old: Route, new: Route) -> bool:
    return not new.is_blackhole and (old.leads_to(new.target) or new.leads_to(old.target))


def _without_covered_blocks(blocks: set[Block]) -> list[Block]:
    """Leave out each block that narrower ones cover entirely, as two /17s cover a /16."""
    covered_addresses: Counter[Block] = Counter()
    for block in blocks:
        wider = (each for each in islice(with_supernets(block), 1, None) if each in blocks)
        if (nearest := next(wider, None)) is not None:
            covered_addresses[nearest] += block.num_addresses
    return [block for block in blocks if covered_addresses[block] < block.num_addresses]
