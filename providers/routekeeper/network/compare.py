"""What traffic loses when subnets or attachments move from one table to another."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from routekeeper.model.snapshot import Origin, Route, RouteTable, Snapshot
from routekeeper.model.values import is_prefix_list, prefix_of
from routekeeper.network.prefixes import Block, Prefixes, in_order, outwards

NO_TABLE = "no table"


@dataclass(frozen=True)
class Loss:
    """Traffic that would have no route, or another target. Either route may be a wider one."""

    destination: str
    before: Route
    after: Route | None


@dataclass(frozen=True)
class Move:
    user: str  # a subnet or an attachment, or the VPC for its subnets that have no own table
    before: RouteTable
    after: RouteTable
    losses: Sequence[Loss]


def moves(
    before: Snapshot, after: Snapshot, parent_id: str, shown: Collection[tuple[str, str]]
) -> Iterator[Move]:
    """Also of a user that keeps its table, for what no preview shows.

    `shown` has the table and the destination of each route whose change a preview does show.
    """
    found: dict[tuple[str, str], list[Loss] | None] = {}
    users = {*before.associations, *after.associations}
    for user in sorted(
        user for user in users if prefix_of(user) in ("subnet", "vpc", "tgw-attach")
    ):
        if (old := before.table_of(user, parent_id)) is None:
            continue
        new = after.table_of(user, parent_id) or RouteTable(NO_TABLE, parent_id)
        if (old.id, new.id) not in found:
            stays = old.id == new.id
            found[old.id, new.id] = _unseen_losses(old, new, shown) if stays else losses(old, new)
        if (lost := found[old.id, new.id]) is not None:
            yield Move(user, old, new, lost)


def _unseen_losses(
    before: RouteTable, after: RouteTable, shown: Collection[tuple[str, str]]
) -> list[Loss] | None:
    """The routes of a source that it loses, and those that are taken over. None for neither."""
    taken_over = {
        destination
        for destination, route in before.preferred.items()
        if route.is_chosen and (before.id, destination) not in shown
        if not _same_way(route, after.preferred.get(destination, route))
    }
    if not taken_over and before.sources <= after.sources:
        return None
    lost = losses(before, after)
    return [x for x in lost if x.before.origin > Origin.STATIC or x.destination in taken_over]


def losses(before: RouteTable, after: RouteTable) -> list[Loss]:
    old, new = Prefixes(before.routes), Prefixes(after.routes)
    ways = {
        str(block): (old.match(block), new.match(block))
        for block in _with_addresses_of_their_own({*old.routes, *new.routes})
    }
    # A list's blocks are not read, so only a route to the same list is known to cover it.
    for destination in filter(is_prefix_list, before.preferred):
        ways[destination] = before.preferred[destination], after.preferred.get(destination)
    found = [
        Loss(destination, was, will)
        for destination, (was, will) in ways.items()
        if was and not was.is_blackhole and not (will and _same_way(was, will))
    ]
    return sorted(found, key=lambda loss: in_order(loss.destination))


def _same_way(was: Route, will: Route) -> bool:
    return not will.is_blackhole and (was.leads_to(will.target) or will.leads_to(was.target))


def _with_addresses_of_their_own(blocks: set[Block]) -> list[Block]:
    """Without those that narrower ones cover whole, as two /17s do a /16."""
    taken: Counter[Block] = Counter()
    for block in blocks:
        wider = (each for each in islice(outwards(block), 1, None) if each in blocks)
        if (nearest := next(wider, None)) is not None:
            taken[nearest] += block.num_addresses
    return [block for block in blocks if taken[block] < block.num_addresses]
