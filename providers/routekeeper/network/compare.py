"""What traffic loses when subnets move from one table to another."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from routekeeper.model.snapshot import Route, RouteTable, Snapshot
from routekeeper.model.values import prefix_of
from routekeeper.network.prefixes import Block, Prefixes, in_order, is_prefix_list, outwards


@dataclass(frozen=True)
class Loss:
    """Traffic that would have no route, or another target. Either route may be a wider one."""

    destination: str
    before: Route
    after: Route | None


@dataclass(frozen=True)
class Move:
    user: str  # a subnet, or the VPC for all its subnets that have no table of their own
    before: RouteTable
    after: RouteTable
    losses: Sequence[Loss]


def moves(before: Snapshot, after: Snapshot, vpc_id: str) -> Iterator[Move]:
    users = {*before.associations, *after.associations}
    for user in sorted(user for user in users if prefix_of(user) in ("subnet", "vpc")):
        old, new = before.table_of(user, vpc_id), after.table_of(user, vpc_id)
        if old and new and old.id != new.id:
            yield Move(user, old, new, losses(old, new))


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
