"""A packet's way from a subnet, and its reply's way back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from ipaddress import ip_network
from itertools import pairwise

from routekeeper.model.values import prefix_of
from routekeeper.network.prefixes import Block
from routekeeper.network.view import NetworkView, Place
from routekeeper.network.walk import End, Hop, Walk

SCOPE = "This judges routes only, not security groups, network ACLs or firewall rules."

# EC2 keeps a subnet's first four addresses.
_FIRST_HOST = 4


@dataclass(frozen=True)
class Trace:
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
        return [hop.route.target for hop in self.hops if hop.route]

    def __str__(self) -> str:
        lines = _numbered(self.hops)
        for reply in self.back:
            lines += [f"Back to {reply.address}:", *_numbered(reply.hops)]
        verdict = f"{'Routed' if self.is_routed else 'Not routed'}: {self.reason}."
        return "\n".join([*lines, verdict, *self.notes])


def trace(atlas: NetworkView, source: Place, address: str) -> Trace:
    there = Walk(atlas, source, ip_network(address))
    found, notes = replace(_as_trace(there), address=address), list(there.notes)
    for sender, receiver in _legs(source, there) if found.is_routed else ():
        version = ip_network(address).version if sender == source else there.host.version
        if not (host := _address_in(atlas, sender, version)):
            if sender.network_id != receiver.network_id:
                notes.append(f"The way back was not checked: {sender.user} has no known block.")
            continue
        back = Walk(atlas, receiver, host)
        notes += back.notes
        fault = _fault_of(back, sender)
        if fault or len(back.hops) > 1 or sender.network_id != receiver.network_id:
            found = replace(found, back=[*found.back, _as_trace(back)])
        if fault:
            found = replace(found, end=End.NO_WAY_BACK, reason=f"for the reply, {fault}")
            break
        if back.end is End.HANDED_ON:
            notes.append(f"The way back is known only so far: {back.reason}.")
    return replace(found, notes=[*dict.fromkeys(notes), SCOPE])


def _fault_of(reply: Walk, sender: Place) -> str:
    if reply.nat_gateways:
        return f"a NAT gateway in {reply.nat_gateways[0].user} would change its source"
    if reply.arrival == sender:
        return ""
    if reply.end is End.LOCAL:
        return f"{reply.reason}, and not the sender"
    # An appliance or another account's gateway may yet bring it back. A VPN leads out of AWS.
    last = reply.hops[-1].route if reply.hops else None
    leaves = reply.arrival or (last and prefix_of(last.target) == "vgw")
    return "" if reply.end is End.HANDED_ON and not leaves else reply.reason


def _legs(source: Place, walk: Walk) -> Iterator[tuple[Place, Place]]:
    """A NAT gateway takes the place of the sender, so a reply goes to it first."""
    stops = [source, *walk.nat_gateways, *filter(None, [walk.arrival])]
    return reversed([leg for leg in pairwise(stops) if leg[0] != leg[1]])


def _address_in(atlas: NetworkView, place: Place, version: int) -> Block | None:
    snapshot = atlas.network(place.network_id)
    subnet = snapshot and snapshot.subnets.get(place.user)
    blocks = map(ip_network, subnet.blocks if subnet else ())
    first = (block.network_address + _FIRST_HOST for block in blocks if block.version == version)
    return next(map(ip_network, first), None)


def _as_trace(walk: Walk) -> Trace:
    return Trace(str(walk.host.network_address), walk.hops, walk.end, walk.reason)


def _numbered(hops: Sequence[Hop]) -> list[str]:
    return [f"{number}. {hop}" for number, hop in enumerate(hops, 1)]
