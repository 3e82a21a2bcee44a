"""Compares two snapshots of a network, to find the traffic that each subnet or attachment loses."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from ipaddress import ip_network

from routekeeper.model.snapshot import Route, RouteTable, Snapshot
from routekeeper.model.values import BLACKHOLE, is_prefix_list, prefix_of
from routekeeper.network.prefixes import Block, RouteMatcher, destination_order, with_supernets

NO_TABLE = "no table"
# The ID prefixes of what sends traffic through a table. A gateway's table only takes traffic in.
_SENDERS = ("subnet", "vpc", "tgw-attach")


class Effect(Enum):
    """Says what becomes of the traffic to one destination."""

    LOST = auto()  # It meets no route, a blackhole, or only a wider route that leads elsewhere.
    RETARGETED = auto()  # A route for this very destination sends it to another target.
    UNBLOCKED = auto()  # A blackhole that stopped it is removed.


@dataclass(frozen=True)
class Loss:
    """A destination whose traffic would no longer go where it does. Either route may be wider."""

    destination: str
    before: Route
    after: Route | None

    @property
    def effect(self) -> Effect:
        if self.before.is_blackhole:
            return Effect.UNBLOCKED
        if self.after and not self.after.is_blackhole:
            return Effect.RETARGETED if self.after.destination == self.destination else Effect.LOST
        return Effect.LOST

    @property
    def is_by_narrower_route(self) -> bool:
        """Tell whether a new, narrower route takes this destination out of a wider one."""
        return self.before.destination != self.destination


@dataclass(frozen=True)
class Change:
    """A change in the routing of one subnet or attachment. The two tables may have one ID."""

    user: str  # a subnet or an attachment, or the VPC for the subnets that use its main table
    before: RouteTable
    after: RouteTable
    losses: Sequence[Loss]

    @property
    def is_move(self) -> bool:
        return self.before.id != self.after.id


def changes(before: Snapshot, after: Snapshot, parent_id: str) -> Iterator[Change]:
    """Yield a change for each subnet or attachment that changes table or has a loss."""
    losses_by_tables: dict[tuple[str, str], list[Loss]] = {}
    for user in sorted({*before.associations, *after.associations}):
        old = before.table_of(user, parent_id)
        if old is None or prefix_of(user) not in _SENDERS:
            continue
        new = after.table_of(user, parent_id) or RouteTable(NO_TABLE, parent_id)
        if (old.id, new.id) not in losses_by_tables:
            losses_by_tables[old.id, new.id] = losses(old, new, after.prefix_lists)
        change = Change(user, old, new, losses_by_tables[old.id, new.id])
        if change.is_move or change.losses:
            yield change


def losses(
    before: RouteTable, after: RouteTable, prefix_lists: Mapping[str, Sequence[str]] | None = None
) -> list[Loss]:
    """Return each destination that `before` routes or blocks, and `after` treats otherwise.

    A prefix list is compared by its ID. If `prefix_lists` has its blocks, then other routes can
    stand in for it, and it for them.
    """
    if set(before.routes) == set(after.routes):
        return []
    old, new = RouteMatcher(before.routes), RouteMatcher(after.routes)
    routes_by_destination = {
        str(block): (old.match(block), new.match(block))
        for block in _without_covered_blocks({*old.routes, *new.routes})
    }
    for list_id in filter(is_prefix_list, before.preferred):
        routes_by_destination[list_id] = before.preferred[list_id], after.preferred.get(list_id)
    found = [
        Loss(destination, old_route, new_route)
        for destination, (old_route, new_route) in routes_by_destination.items()
        if old_route and _is_loss(destination, old_route, new_route)
    ]
    if after.id == NO_TABLE:
        found = [loss for loss in found if loss.effect is not Effect.UNBLOCKED]
    if prefix_lists:
        with_lists = RouteMatcher(after.routes, prefix_lists)
        found = [loss for loss in found if not _is_covered(loss, with_lists, prefix_lists)]
    return sorted(found, key=lambda loss: destination_order(loss.destination))


def prefix_lists_to_read(change: Change) -> set[str]:
    """Return the prefix lists whose blocks could show that one of the losses is none."""
    destinations_by_target = defaultdict(list)
    for route in change.after.routes:
        destinations_by_target[route.target].append(route.destination)
    # Only a route to the old target can make up for a loss.
    doubted = [loss for loss in change.losses if loss.before.target in destinations_by_target]
    destinations = [loss.destination for loss in doubted]
    for target in {loss.before.target for loss in doubted}:
        destinations += destinations_by_target[target]
    return set(filter(is_prefix_list, destinations))


def _is_loss(destination: str, old: Route, new: Route | None) -> bool:
    # A route whose target is gone carries nothing, and a narrower route removes no blackhole.
    if old.is_blackhole and (old.target != BLACKHOLE or old.destination != destination):
        return False
    return not _does_the_same(old, new)


def _does_the_same(old: Route, new: Route | None) -> bool:
    if new is None or old.is_blackhole != new.is_blackhole:
        return False
    return old.is_blackhole or old.leads_to(new.target) or new.leads_to(old.target)


def _is_covered(loss: Loss, after: RouteMatcher, prefix_lists: Mapping[str, Sequence[str]]) -> bool:
    """Tell whether each block of the destination still goes where it did."""
    destination = loss.destination
    blocks = prefix_lists.get(destination) if is_prefix_list(destination) else [destination]
    return blocks is not None and all(
        _does_the_same(loss.before, after.match(ip_network(block))) for block in blocks
    )


def _without_covered_blocks(blocks: set[Block]) -> list[Block]:
    """Leave out each block that narrower ones cover entirely, as two /17s cover a /16."""
    lengths = sorted({block.prefixlen for block in blocks}, reverse=True)
    covered_addresses: Counter[Block] = Counter()
    for block in blocks:
        wider = (e for e in with_supernets(block, lengths) if e != block and e in blocks)
        if (nearest := next(wider, None)) is not None:
            covered_addresses[nearest] += block.num_addresses
    return [block for block in blocks if covered_addresses[block] < block.num_addresses]
