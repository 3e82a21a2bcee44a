"""Follows one packet in one direction, from table to table."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from ipaddress import IPv4Address, IPv6Address, ip_network
from typing import NamedTuple

from routekeeper.model.snapshot import LOCAL, Origin, Route, RouteTable, Snapshot
from routekeeper.model.values import BLACKHOLE, NAT64, is_prefix_list, prefix_of
from routekeeper.network.prefixes import Block, RouteMatcher
from routekeeper.network.view import NetworkView, Place

# Python's is_private also covers the documentation blocks, which examples use as public ones.
_PRIVATE_BLOCKS = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7")
# These targets serve only their own VPC, and drop traffic that has come from another.
_EDGE_TARGETS = ("igw", "eigw", "vgw", "pcx")
_NOUNS = {
    "tgw": "the transit gateway",
    "tgw-attach": "the attachment",
    "vgw": "the VPN gateway",
    "pcx": "the peering connection",
    "nat": "the NAT gateway",
    "vpce": "the endpoint",
    "eni": "the interface",
    "i": "the instance",
}


class End(StrEnum):
    """How a packet's path ends. docs/command.md explains each."""

    LOCAL = "local"
    INTERNET = "internet"
    HANDED_ON = "handed on"  # to a target beyond which nothing is known
    NO_ROUTE = "no route"
    BLACKHOLE = "blackhole"
    LOOP = "loop"
    DROPPED = "dropped"
    NO_WAY_BACK = "no way back"


@dataclass(frozen=True)
class Hop:
    """One lookup in a table, and the route that it found."""

    source: str  # a subnet or an attachment
    table_id: str
    is_main: bool
    route: Route | None

    def __str__(self) -> str:
        table = f"the main table {self.table_id}" if self.is_main else self.table_id
        if self.route is None:
            return f"{self.source} uses {table}: no route"
        learned = " (propagated)" if self.route.origin is Origin.PROPAGATED else ""
        way = f"{self.route.destination} -> {self.route.target}{learned}"
        return f"{self.source} uses {table}: {way}"


class _Stop(NamedTuple):
    """The end of a packet's path."""

    end: End
    reason: str
    arrival: Place | None = None  # where a reply would start


class Walk:
    """The path of one packet from `source` to `host`. The constructor works it out."""

    def __init__(self, view: NetworkView, source: Place, host: Block) -> None:
        self._view = view
        self.host = host  # a NAT64 gateway changes this to an IPv4 address
        self.hops: list[Hop] = []
        self.notes: list[str] = []
        self.nat_gateways: list[Place] = []
        self._zone = ""  # of the last subnet that the packet was in
        self._private_nat = ""  # the last NAT gateway that it passed, if that was a private one
        self._sender_vpc_id = source.network_id  # a NAT gateway takes the sender's place
        self.end, self.reason, self.arrival = self._walk_from(source)

    def _walk_from(self, source: Place) -> _Stop:
        step: Place | _Stop = source
        visited = set()
        while isinstance(step, Place):
            if step in visited:
                return _Stop(End.LOOP, f"it comes back to {step.user}, in a loop")
            visited.add(step)
            step = self._leave(step)
        return step

    @property
    def _address(self) -> IPv4Address | IPv6Address:
        return self.host.network_address

    def _is_in(self, blocks: Iterable[str]) -> bool:
        """Tell whether the packet's destination is in one of `blocks`."""
        return any(self._address in ip_network(block) for block in blocks)

    def _leave(self, place: Place) -> Place | _Stop:
        """Look the packet up in the table of `place`, and return where it goes next."""
        snapshot = self._view.network(place.network_id)
        assert snapshot
        if (table := snapshot.table_of(place.user, place.network_id)) is None:
            return _Stop(End.NO_ROUTE, f"{place.user} is associated with no route table")
        if subnet := snapshot.subnets.get(place.user):
            self._zone = subnet.zone
            if not self.hops and self._is_in(subnet.blocks):
                return _Stop(End.LOCAL, f"it stays in {subnet.id}, and needs no table", place)
        route = self._match(table, snapshot)
        self.hops.append(Hop(place.user, table.id, table.is_main, route))
        if route is None:
            return _Stop(End.NO_ROUTE, f"{table.id} has no route to {self._address}")
        if route.is_blackhole:
            why = "" if route.target == BLACKHOLE else f", as {route.target} is gone or detached"
            return _Stop(End.BLACKHOLE, f"{route.destination} in {table.id} is a blackhole{why}")
        is_edge = route.origin is Origin.SERVICE or prefix_of(route.target) in _EDGE_TARGETS
        if is_edge and place.network_id != self._sender_vpc_id:
            why = f"{route.target} serves only {place.network_id}"
            return _Stop(End.DROPPED, f"{why}, and this is from {self._sender_vpc_id}")
        return self._follow(route.target, place, snapshot)

    def _match(self, table: RouteTable, snapshot: Snapshot) -> Route | None:
        """Return the route that `table` picks, and note whatever could make that wrong."""
        lists = {
            key: self._view.prefix_list_blocks(key)
            for key in filter(is_prefix_list, table.preferred)
        }
        for list_id in (key for key in lists if lists[key] is None):
            self.notes.append(
                f"The blocks of {list_id} are not known, so its route is passed over."
            )
        if not snapshot.local_blocks and not snapshot.attachments:
            self.notes.append("The VPC's blocks are not known, so its local route is passed over.")
        if table.is_partial:
            self.notes.append(f"EC2 did not list all of {table.id}, so it may have a better route.")
        known_lists = {list_id: blocks for list_id, blocks in lists.items() if blocks}
        return RouteMatcher(table.routes, known_lists).match(self.host)

    def _follow(self, target: str, place: Place, snapshot: Snapshot) -> Place | _Stop:
        """Hand the packet to a route's target, and return where that takes it."""
        view, here = self._view, place.network_id
        if target == LOCAL:
            return self._deliver(here, snapshot)
        if prefix_of(target) in ("igw", "eigw"):
            return self._leave_for_internet(target)
        step: Place | _Stop | None = None
        if attachment := snapshot.attachments.get(target):
            if attachment.type == "vpc":
                step = self._enter_subnet_of(target, attachment.resource_id)
            elif "peering" in attachment.type:
                step = self._cross_peering(target, here)
        elif gateway := view.network(target):
            step = self._enter_transit_gateway(target, gateway, place, snapshot)
        elif view.subnets_of(target, here):
            step = self._enter_subnet_of(target, here)
        else:
            step = self._cross_peering(target, here)
        if step is not None:
            return step
        noun = _NOUNS.get(prefix_of(target), "the target")
        # A reply would come back through the attachment. Beyond any other target, nothing is known.
        arrival = Place(here, target) if attachment else None
        return _Stop(End.HANDED_ON, f"{noun} {target} takes it from here", arrival)

    def _leave_for_internet(self, gateway_id: str) -> _Stop:
        if self._is_in(_PRIVATE_BLOCKS):
            why = f"{self._address} is private, and {gateway_id} leads only to the internet"
            return _Stop(End.DROPPED, why)
        if self._private_nat:
            why = f"{self._private_nat} is a private NAT gateway, which {gateway_id} does not serve"
            return _Stop(End.DROPPED, why)
        return _Stop(End.INTERNET, f"it leaves for the internet by {gateway_id}")

    def _deliver(self, vpc_id: str, snapshot: Snapshot) -> _Stop:
        """Deliver the packet to the subnet of this VPC that has its address."""
        for subnet in snapshot.subnets.values():
            if self._is_in(subnet.blocks):
                return _Stop(
                    End.LOCAL, f"it reaches {subnet.id} in {vpc_id}", Place(vpc_id, subnet.id)
                )
        if snapshot.subnets and all(subnet.blocks for subnet in snapshot.subnets.values()):
            return _Stop(End.DROPPED, f"{self._address} is in {vpc_id}, but in none of its subnets")
        if len(self.hops) > 1:
            self.notes.append("The way back was not checked: its subnet is not known.")
        return _Stop(End.LOCAL, f"it reaches {vpc_id}")

    def _enter_subnet_of(self, target: str, vpc_id: str) -> Place | None:
        """Return the subnet from which `target` sends the packet on, or None if it is unknown."""
        if not (snapshot := self._view.network(vpc_id)):
            return None
        if not (subnets := self._view.subnets_of(target, vpc_id)):
            return None
        in_same_zone = [each for each in subnets if _zone(snapshot, each) == self._zone]
        place = Place(vpc_id, (in_same_zone or subnets)[0])
        if nat_type := self._view.nat_type(target, vpc_id):
            self.nat_gateways.append(place)
            self._sender_vpc_id = vpc_id
            self._private_nat = target if nat_type == "private" else ""
            if self._is_in([NAT64]):
                # The last four bytes of a NAT64 address are the IPv4 address.
                self.host = ip_network(IPv4Address(self._address.packed[-4:]))
        return place

    def _enter_transit_gateway(
        self, gateway_id: str, gateway: Snapshot, place: Place, vpc: Snapshot
    ) -> Place | _Stop:
        """Take the packet from its VPC to that VPC's attachment, if the zone has one."""
        own = (a.id for a in gateway.attachments.values() if a.resource_id == place.network_id)
        if (attachment_id := next(own, None)) is None:
            return _Stop(End.DROPPED, f"{place.network_id} is not attached to {gateway_id}")
        zones = {
            _zone(vpc, subnet) for subnet in self._view.subnets_of(attachment_id, place.network_id)
        }
        are_zones_known = self._zone and zones and all(zones)
        if are_zones_known and self._zone not in zones:
            return _Stop(End.DROPPED, f"{attachment_id} has no subnet in zone {self._zone}")
        return Place(gateway_id, attachment_id)

    def _cross_peering(self, peering_id: str, near_id: str) -> Place | _Stop | None:
        """Take the packet across a peering. Return None if the far side is not known."""
        far = self._view.far_end(peering_id, near_id)
        if not far or not (snapshot := self._view.network(far.network_id)):
            return None
        if far.user:
            return far
        if self._is_in(snapshot.local_blocks):
            return self._deliver(far.network_id, snapshot)
        why = f"{self._address} is not in {far.network_id}, and a peering leads no further"
        return _Stop(End.DROPPED, why) if snapshot.local_blocks else None


def _zone(snapshot: Snapshot, subnet_id: str) -> str:
    return snapshot.subnets[subnet_id].zone if subnet_id in snapshot.subnets else ""
