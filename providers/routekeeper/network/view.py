"""The questions that a trace asks about networks. EC2 can answer them, and so can a layout."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from routekeeper.model.snapshot import Snapshot


class Place(NamedTuple):
    """Where a packet is."""

    network_id: str  # a VPC or a transit gateway
    user: str  # a subnet or an attachment, whose table routes the packet next


class NetworkView(Protocol):
    """A read-only view of the networks that a packet may cross."""

    def network(self, network_id: str) -> Snapshot | None:
        """Return a VPC or a transit gateway, or None if the ID is neither or cannot be seen."""

    def prefix_list_blocks(self, list_id: str) -> Sequence[str] | None:
        """Return the CIDR blocks in a prefix list, or None if they are not known."""

    def subnets_of(self, target: str, vpc_id: str) -> Sequence[str]:
        """Return the subnets of a NAT gateway, a firewall's endpoint or a VPC's attachment."""

    def nat_type(self, target: str, vpc_id: str) -> str:
        """Return "public" or "private" for a NAT gateway, and "" for any other target."""

    def far_end(self, peering_id: str, near_id: str) -> Place | None:
        """Return the other side of a peering. For a VPC peering, the place's `user` is empty."""
