"""A packet's way from a subnet, table by table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from ipaddress import ip_network

from routekeeper.model.snapshot import LOCAL, Origin, Route, RouteTable, Snapshot
from routekeeper.model.values import prefix_of
from routekeeper.network.prefixes import Block, Prefixes, is_prefix_list

SCOPE = "This judges routes only, not security groups, network ACLs or firewall rules."

# Python's is_private also covers the documentation blocks, which examples use as public ones.
_PRIVATE = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7")
_NOUNS = {
    "tgw": "the transit gateway",
    "vgw": "the VPN gateway",
    "pcx": "the peering connection",
    "nat": "the NAT gateway",
    "vpce": "the endpoint",
    "eni": "the interface",
    "i": "the instance",
}


class End(StrEnum):
    LOCAL = "local"
    INTERNET = "internet"
    HANDED_ON = "handed on"  # to a target beyond which nothing is known
    NO_ROUTE = "no route"
    BLACKHOLE = "blackhole"
    LOOP = "loop"
    DROPPED = "dropped"


@dataclass(frozen=True)
class Hop:
    subnet_id: str
    table_id: str
    is_main: bool
    route: Route | None

    def __str__(self) -> str:
        table = f"the main table {self.table_id}" if self.is_main else self.table_id
        if self.route is None:
            return f"{self.subnet_id} uses {table}: no route"
        learned = " (propagated)" if self.route.origin is Origin.PROPAGATED else ""
        way = f"{self.route.destination} -> {self.route.target}{learned}"
        return f"{self.subnet_id} uses {table}: {way}"


@dataclass(frozen=True)
class Trace:
    hops: Sequence[Hop]
    end: End
    reason: str
    notes: Sequence[str]

    @property
    def is_routed(self) -> bool:
        return self.end in (End.LOCAL, End.INTERNET, End.HANDED_ON)

    @property
    def targets(self) -> list[str]:
        return [hop.route.target for hop in self.hops if hop.route]

    def __str__(self) -> str:
        hops = (f"{number}. {hop}" for number, hop in enumerate(self.hops, 1))
        verdict = f"{'Routed' if self.is_routed else 'Not routed'}: {self.reason}."
        return "\n".join([*hops, verdict, *self.notes])


def trace(snapshot: Snapshot, vpc_id: str, subnet_id: str, address: str) -> Trace:
    """Each subnet on the way must have a table in `snapshot`."""
    host, hops, notes = ip_network(address), list[Hop](), list[str]()
    while all(hop.subnet_id != subnet_id for hop in hops):
        table = snapshot.table_of(subnet_id, vpc_id)
        assert table
        route = Prefixes(table.routes, snapshot.prefix_lists).match(host)
        hops.append(Hop(subnet_id, table.id, table.is_main, route))
        notes += _blind_spots(snapshot, table)
        if route is None or route.is_blackhole or route.target not in snapshot.homes:
            end, reason = _end(snapshot, table, route, host)
            break
        subnet_id = snapshot.homes[route.target]
    else:
        end, reason = End.LOOP, f"it comes back to {subnet_id}, in a loop"
    return Trace(hops, end, reason, [*dict.fromkeys(notes), SCOPE])


def _end(
    snapshot: Snapshot, table: RouteTable, route: Route | None, host: Block
) -> tuple[End, str]:
    address = host.network_address
    if route is None:
        return End.NO_ROUTE, f"{table.id} has no route to {address}"
    target, kind = route.target, prefix_of(route.target)
    if route.is_blackhole:
        return End.BLACKHOLE, f"the route is a blackhole, as {target} is gone or detached"
    if target == LOCAL:
        for subnet in snapshot.subnets.values():
            if any(address in ip_network(block) for block in subnet.blocks):
                return End.LOCAL, f"it stays in the VPC, and reaches {subnet.id}"
        if snapshot.subnets:
            return End.DROPPED, f"{address} is in the VPC's block, but in none of its subnets"
        return End.LOCAL, "it stays in the VPC"
    if kind not in ("igw", "eigw"):
        return End.HANDED_ON, f"{_NOUNS.get(kind, 'the target')} {target} takes it from here"
    if any(address in ip_network(block) for block in _PRIVATE):
        return End.DROPPED, f"{address} is private, and {target} leads only to the internet"
    return End.INTERNET, f"it leaves for the internet by {target}"


def _blind_spots(snapshot: Snapshot, table: RouteTable) -> Iterator[str]:
    for destination in filter(is_prefix_list, table.preferred):
        if destination not in snapshot.prefix_lists:
            yield f"The blocks of {destination} are not known, so its route was passed over."
    if all(route.origin is not Origin.LOCAL for route in table.routes):
        yield "The VPC's own blocks are not known, so its local route was passed over."
