"""Traces a packet from a subnet to an address, and then traces its reply."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from ipaddress import ip_network
from itertools import pairwise

from routekeeper.model.values import prefix_of
from routekeeper.network.prefixes import Block
from routekeeper.network.view import NetworkView, Place
from routekeeper.network.walk import End, Hop, Walk

SCOPE = "This judges routes only, not security groups, network ACLs or firewall rules."

# EC2 reserves the first four addresses of a subnet.
_FIRST_HOST = 4


@dataclass(frozen=True)
class Trace:
    """The path of a packet: the tables that it passes, how it ends, and why."""

    address: str
    hops: Sequence[Hop]
    end: End
    reason: str
    notes: Sequence[str] = ()
    back: Sequence["Trace"] = ()  # the replies that cross a gateway or a peering, or that fail

    @property
    def is_routed(self) -> bool:
        return self.end in (End.LOCAL, End.INTERNET, End.HANDED_ON)

    @property
    def targets(self) -> list[str]:
        """Return the target of each route that the packet takes, in order."""
        return [hop.route.target for hop in self.hops if hop.route]

    def __str__(self) -> str:
        lines = _numbered(self.hops)
        for reply in self.back:
            lines += [f"Back to {reply.address}:", *_numbered(reply.hops)]
        verdict = f"{'Routed' if self.is_routed else 'Not routed'}: {self.reason}."
        return "\n".join([*lines, verdict, *self.notes])


def trace(view: NetworkView, source: Place, address: str) -> Trace:
    """Follow a packet from `source` to `address`. If it is routed, follow the reply too."""
    outbound = Walk(view, source, ip_network(address))
    found = replace(_as_trace(outbound), address=address, notes=outbound.notes)
    if found.is_routed:
        found = _with_replies(found, view, source, outbound)
    return replace(found, notes=[*dict.fromkeys(found.notes), SCOPE])


def _with_replies(found: Trace, view: NetworkView, source: Place, outbound: Walk) -> Trace:
    """Add the reply's path over each leg, and end with NO_WAY_BACK at the first that fails."""
    notes, replies = list(found.notes), []
    for sender, receiver in _legs_last_first(source, outbound):
        crosses_networks = sender.network_id != receiver.network_id
        # Beyond a NAT64 gateway, the packet is IPv4.
        version = ip_network(found.address).version if sender == source else outbound.host.version
        if (sender_address := _first_address(view, sender, version)) is None:
            if crosses_networks:
                notes.append(f"The way back was not checked: {sender.user} has no known block.")
            continue
        reply = Walk(view, receiver, sender_address)
        notes += reply.notes
        failure = _why_reply_fails(reply, sender)
        if failure or len(reply.hops) > 1 or crosses_networks:
            replies.append(_as_trace(reply))
        if failure:
            found = replace(found, end=End.NO_WAY_BACK, reason=f"for the reply, {failure}")
            break
        if reply.end is End.HANDED_ON:
            notes.append(f"The way back is known only so far: {reply.reason}.")
    return replace(found, notes=notes, back=replies or ())


def _legs_last_first(source: Place, outbound: Walk) -> Iterator[tuple[Place, Place]]:
    """Split a path into (sender, receiver) pairs at each NAT gateway, where the sender changes."""
    stops = [source, *outbound.nat_gateways]
    if outbound.arrival:
        stops.append(outbound.arrival)
    legs = [(sender, receiver) for sender, receiver in pairwise(stops) if sender != receiver]
    return reversed(legs)


def _why_reply_fails(reply: Walk, sender: Place) -> str:
    """Say why `reply` does not reach `sender`. Return "" if it does, or still may."""
    if reply.nat_gateways:
        return f"a NAT gateway in {reply.nat_gateways[0].user} would change its source"
    if reply.arrival == sender:
        return ""
    if reply.end is End.LOCAL:
        return f"{reply.reason}, and not the sender"
    # An appliance or another account's gateway may yet bring the reply back. A VPN, or an
    # attachment that is no VPC's, leads out of AWS.
    last_route = reply.hops[-1].route if reply.hops else None
    leaves_aws = reply.arrival or (last_route and prefix_of(last_route.target) == "vgw")
    return "" if reply.end is End.HANDED_ON and not leaves_aws else reply.reason


def _first_address(view: NetworkView, place: Place, version: int) -> Block | None:
    """Return the first usable address of the subnet at `place`, if its block is known."""
    snapshot = view.network(place.network_id)
    if snapshot is None or place.user not in snapshot.subnets:
        return None
    for block in map(ip_network, snapshot.subnets[place.user].blocks):
        if block.version == version:
            return ip_network(block.network_address + _FIRST_HOST)
    return None


def _as_trace(walk: Walk) -> Trace:
    return Trace(str(walk.host.network_address), walk.hops, walk.end, walk.reason)


def _numbered(hops: Sequence[Hop]) -> list[str]:
    return [f"{number}. {hop}" for number, hop in enumerate(hops, 1)]
