"""What a trace may ask of the world. EC2 can answer, and so can some layouts."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from routekeeper.model.snapshot import Snapshot


class Place(NamedTuple):
    network_id: str  # a VPC or a transit gateway
    user: str  # a subnet or an attachment, whose table routes the packet next


class NetworkView(Protocol):
    def network(self, network_id: str) -> Snapshot | None:
        """None if it is no VPC or transit gateway, or one that cannot be seen from here."""

    def prefix_list_blocks(self, list_id: str) -> Sequence[str] | None: ...

    def subnets_of(self, target: str, vpc_id: str) -> Sequence[str]:
        """The subnets of a NAT gateway, a firewall's endpoint or a VPC's attachment."""

    def nat_type(self, target: str, vpc_id: str) -> str:
        """EC2's word, public or private. Empty if it is no NAT gateway."""

    def far_end(self, peering_id: str, near_id: str) -> Place | None:
        """Across a VPC peering, it has no user."""
