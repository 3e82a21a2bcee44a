"""One packet's way, table by table."""

from dataclasses import dataclass
from enum import StrEnum
from ipaddress import IPv4Address, IPv6Address, ip_network
from typing import NamedTuple

from routekeeper.model.snapshot import LOCAL, Origin, Route, RouteTable, Snapshot
from routekeeper.model.values import BLACKHOLE, NAT64, is_prefix_list, prefix_of
from routekeeper.network.prefixes import Block, Prefixes
from routekeeper.network.view import NetworkView, Place

# Python's is_private also covers the documentation blocks, which examples use as public ones.
_PRIVATE = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7")
_EDGES = ("igw", "eigw", "vgw", "pcx")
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
    end: End
    reason: str
    arrival: Place | None = None  # where a reply would start


class Walk:
    def __init__(self, atlas: NetworkView, source: Place, host: Block) -> None:
        self.host, self._atlas = host, atlas  # NAT64 changes it
        self.hops: list[Hop] = []
        self.notes: list[str] = []
        self.nat_gateways: list[Place] = []
        self._zone = self._private_nat = ""
        self._sender = source.network_id  # until a NAT gateway takes its place
        step: Place | _Stop = source
        visited = set()
        while isinstance(step, Place):
            is_loop = step in visited
            visited.add(step)
            loop = _Stop(End.LOOP, f"it comes back to {step.user}, in a loop")
            step = loop if is_loop else self._leave(step)
        self.end, self.reason, self.arrival = step

    @property
    def _address(self) -> IPv4Address | IPv6Address:
        return self.host.network_address

    def _leave(self, place: Place) -> Place | _Stop:
        snapshot = self._atlas.network(place.network_id)
        assert snapshot
        if (table := snapshot.table_of(place.user, place.network_id)) is None:
            return _Stop(End.NO_ROUTE, f"{place.user} is associated with no route table")
        if subnet := snapshot.subnets.get(place.user):
            self._zone = subnet.zone
            if not self.hops and any(self._address in ip_network(each) for each in subnet.blocks):
                return _Stop(End.LOCAL, f"it stays in {subnet.id}, and needs no table", place)
        route = self._match(table, snapshot)
        self.hops.append(Hop(place.user, table.id, table.is_main, route))
        if route is None:
            return _Stop(End.NO_ROUTE, f"{table.id} has no route to {self._address}")
        if route.is_blackhole:
            why = "" if route.target == BLACKHOLE else f", as {route.target} is gone or detached"
            return _Stop(End.BLACKHOLE, f"{route.destination} in {table.id} is a blackhole{why}")
        is_edge = route.origin is Origin.SERVICE or prefix_of(route.target) in _EDGES
        if is_edge and place.network_id != self._sender:
            why = f"{route.target} serves only {place.network_id}, and this is from {self._sender}"
            return _Stop(End.DROPPED, why)
        return self._follow(route.target, place, snapshot)

    def _match(self, table: RouteTable, snapshot: Snapshot) -> Route | None:
        lists = {
            key: self._atlas.prefix_list_blocks(key)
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
        return Prefixes(table.routes, {k: v for k, v in lists.items() if v}).match(self.host)

    def _follow(self, target: str, place: Place, snapshot: Snapshot) -> Place | _Stop:
        atlas, here = self._atlas, place.network_id
        if target == LOCAL:
            return self._deliver(here, snapshot)
        if prefix_of(target) in ("igw", "eigw"):
            return self._go_out(target)
        step: Place | _Stop | None = None
        if attachment := snapshot.attachments.get(target):
            if attachment.type == "vpc":
                step = self._enter(target, attachment.resource_id)
            elif "peering" in attachment.type:
                step = self._peer(target, here)
        elif gateway := atlas.network(target):
            step = self._cross(target, gateway, place, snapshot)
        elif atlas.subnets_of(target, here):
            step = self._enter(target, here)
        else:
            step = self._peer(target, here)
        handed_on = f"{_NOUNS.get(prefix_of(target), 'the target')} {target} takes it from here"
        return step or _Stop(End.HANDED_ON, handed_on, Place(here, target) if attachment else None)

    def _go_out(self, gateway_id: str) -> _Stop:
        if any(self._address in ip_network(block) for block in _PRIVATE):
            why = f"{self._address} is private, and {gateway_id} leads only to the internet"
            return _Stop(End.DROPPED, why)
        if self._private_nat:
            why = f"{self._private_nat} is a private NAT gateway, which {gateway_id} does not serve"
            return _Stop(End.DROPPED, why)
        return _Stop(End.INTERNET, f"it leaves for the internet by {gateway_id}")

    def _deliver(self, vpc_id: str, snapshot: Snapshot) -> _Stop:
        for subnet in snapshot.subnets.values():
            if any(self._address in ip_network(block) for block in subnet.blocks):
                return _Stop(
                    End.LOCAL, f"it reaches {subnet.id} in {vpc_id}", Place(vpc_id, subnet.id)
                )
        if snapshot.subnets and all(subnet.blocks for subnet in snapshot.subnets.values()):
            return _Stop(End.DROPPED, f"{self._address} is in {vpc_id}, but in none of its subnets")
        if len(self.hops) > 1:
            self.notes.append("The way back was not checked: its subnet is not known.")
        return _Stop(End.LOCAL, f"it reaches {vpc_id}")

    def _enter(self, target: str, vpc_id: str) -> Place | None:
        """The subnet in which `target` puts it down: in the same zone, if there is one."""
        if not (snapshot := self._atlas.network(vpc_id)):
            return None
        if not (homes := self._atlas.subnets_of(target, vpc_id)):
            return None
        place = Place(vpc_id, min(homes, key=lambda home: _zone(snapshot, home) != self._zone))
        if nat_type := self._atlas.nat_type(target, vpc_id):
            self.nat_gateways.append(place)
            self._sender = vpc_id
            self._private_nat = target if nat_type == "private" else ""
            if self._address in ip_network(NAT64):
                self.host = ip_network(IPv4Address(self._address.packed[-4:]))
        return place

    def _cross(
        self, gateway_id: str, gateway: Snapshot, place: Place, vpc: Snapshot
    ) -> Place | _Stop:
        own = (a.id for a in gateway.attachments.values() if a.resource_id == place.network_id)
        if (attachment_id := next(own, None)) is None:
            return _Stop(End.DROPPED, f"{place.network_id} is not attached to {gateway_id}")
        zones = {
            _zone(vpc, home) for home in self._atlas.subnets_of(attachment_id, place.network_id)
        }
        if self._zone and all(zones) and zones and self._zone not in zones:
            return _Stop(End.DROPPED, f"{attachment_id} has no subnet in zone {self._zone}")
        return Place(gateway_id, attachment_id)

    def _peer(self, peering_id: str, near_id: str) -> Place | _Stop | None:
        far = self._atlas.far_end(peering_id, near_id)
        if not far or not (snapshot := self._atlas.network(far.network_id)):
            return None
        if far.user:
            return far
        if any(self._address in ip_network(block) for block in snapshot.local_blocks):
            return self._deliver(far.network_id, snapshot)
        why = f"{self._address} is not in {far.network_id}, and a peering leads no further"
        return _Stop(End.DROPPED, why) if snapshot.local_blocks else None


def _zone(snapshot: Snapshot, subnet_id: str) -> str:
    return snapshot.subnets[subnet_id].zone if subnet_id in snapshot.subnets else ""
