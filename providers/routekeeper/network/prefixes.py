"""Picks the route for a CIDR block as EC2 does, by the longest prefix."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import TypeAlias

from routekeeper.model.snapshot import Origin, Route
from routekeeper.model.values import is_prefix_list

Block: TypeAlias = IPv4Network | IPv6Network

# This sorts after the IP versions, 4 and 6.
_AFTER_ALL_VERSIONS = 7


class RouteMatcher:
    """Indexes routes by the blocks that they cover. A prefix list of unknown blocks covers none."""

    def __init__(
        self, routes: Iterable[Route], prefix_lists: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        self.routes: dict[Block, Route] = {}
        for route in sorted(routes, key=_priority):
            blocks: Sequence[str] = [route.destination]
            if is_prefix_list(route.destination):
                blocks = (prefix_lists or {}).get(route.destination, ())
            for block in blocks:
                self.routes.setdefault(ip_network(block), route)
        self._lengths = sorted({block.prefixlen for block in self.routes}, reverse=True)
        self._drop_propagated_routes_inside_the_vpc()

    def match(self, block: Block) -> Route | None:
        """Return the narrowest route that covers all of `block`."""
        for candidate in with_supernets(block, self._lengths):
            if candidate in self.routes:
                return self.routes[candidate]
        return None

    def _drop_propagated_routes_inside_the_vpc(self) -> None:
        # The local route beats a propagated route, even a narrower one.
        local = {block for block, route in self.routes.items() if route.origin is Origin.LOCAL}
        if not local:
            return
        for block, route in list(self.routes.items()):
            wider = with_supernets(block, self._lengths)
            if route.origin is Origin.PROPAGATED and not local.isdisjoint(wider):
                del self.routes[block]


def with_supernets(block: Block, lengths: Iterable[int]) -> Iterator[Block]:
    """Yield the block of each of these prefix lengths that is `block` or contains it."""
    return (block.supernet(new_prefix=length) for length in lengths if length <= block.prefixlen)


def destination_order(destination: str) -> tuple[int, int, int, str]:
    """Return a sort key that orders by address, with IPv6 after IPv4 and prefix lists last."""
    if is_prefix_list(destination):
        return _AFTER_ALL_VERSIONS, 0, 0, destination
    block = ip_network(destination)
    return block.version, int(block.network_address), block.prefixlen, ""


def _priority(route: Route) -> tuple[bool, bool, Origin]:
    """Rank the routes of one block: static first, then a prefix list's, then propagated."""
    return route.origin is Origin.PROPAGATED, is_prefix_list(route.destination), route.origin
