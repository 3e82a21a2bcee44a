"""Longest prefix match."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import TypeAlias

from routekeeper.model.snapshot import Origin, Route
from routekeeper.model.values import is_prefix_list

Block: TypeAlias = IPv4Network | IPv6Network


class Prefixes:
    """Some routes, by the blocks that they cover. A list without known blocks covers none."""

    def __init__(
        self, routes: Iterable[Route], prefix_lists: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        self.routes: dict[Block, Route] = {}
        for route in sorted(routes, key=_rank):
            is_list = is_prefix_list(route.destination)
            listed = (prefix_lists or {}).get(route.destination, ())
            for each in listed if is_list else [route.destination]:
                self.routes.setdefault(ip_network(each), route)
        # The local route beats a propagated one, even a narrower.
        local = {block for block, route in self.routes.items() if route.origin is Origin.LOCAL}
        for block, route in list(self.routes.items()) if local else ():
            if route.origin is Origin.PROPAGATED and not local.isdisjoint(outwards(block)):
                del self.routes[block]

    def match(self, block: Block) -> Route | None:
        """The narrowest route that covers all of `block`."""
        return next((self.routes[each] for each in outwards(block) if each in self.routes), None)


def outwards(block: Block) -> Iterator[Block]:
    """`block`, and then each wider one that holds it."""
    return (block.supernet(steps) for steps in range(block.prefixlen + 1))


def in_order(destination: str) -> tuple[int, int, int, str]:
    """Sorts as an engineer reads a table: by address, IPv6 after IPv4, prefix lists last."""
    if is_prefix_list(destination):
        return 7, 0, 0, destination
    block = ip_network(destination)
    return block.version, int(block.network_address), block.prefixlen, ""


def _rank(route: Route) -> tuple[bool, bool, Origin]:
    """For one block, a static route beats a prefix list's, which beats a propagated one."""
    return route.origin is Origin.PROPAGATED, is_prefix_list(route.destination), route.origin
