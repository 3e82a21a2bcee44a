"""Answers a trace's questions from EC2, and reads only what lies on the packet's path."""

from collections.abc import Sequence

from routekeeper.cli.console import Console
from routekeeper.cli.lookup import read_vpc
from routekeeper.ec2.observer import Observer
from routekeeper.model.snapshot import Snapshot
from routekeeper.model.values import prefix_of
from routekeeper.network.view import Place


class LiveView:
    """A `NetworkView` of EC2, which starts from one VPC that has been read already."""

    def __init__(self, console: Console, vpc_id: str, vpc: Snapshot) -> None:
        self._console = console
        self._networks: dict[str, Snapshot | None] = {vpc_id: vpc}
        self._prefix_lists: dict[str, Sequence[str]] = {}
        self._target_subnets: dict[str, Sequence[str]] = {}
        # The region of each ID that lies beyond a peering. Any other is in the command's region.
        self._regions: dict[str, str] = {}

    def network(self, network_id: str) -> Snapshot | None:
        if network_id not in self._networks and prefix_of(network_id) in ("vpc", "tgw"):
            self._console.progress(f"Reading {network_id}.")
            self._networks[network_id] = self._read_network(network_id)
        return self._networks.get(network_id)

    def prefix_list_blocks(self, list_id: str) -> Sequence[str]:
        if list_id not in self._prefix_lists:
            op = self._console.operation()
            self._prefix_lists[list_id] = self._ec2_for(list_id).prefix_list(list_id, op)
        return self._prefix_lists[list_id]

    def subnets_of(self, target: str, vpc_id: str) -> Sequence[str]:
        if prefix_of(vpc_id) != "vpc":
            return []
        if target not in self._target_subnets:
            op = self._console.operation()
            self._target_subnets[target] = self._ec2_for(vpc_id).subnets_of(target, vpc_id, op)
        return self._target_subnets[target]

    def nat_type(self, target: str, vpc_id: str) -> str:
        if prefix_of(target) != "nat":
            return ""
        return self._ec2_for(vpc_id).nat_type(target, self._console.operation())

    def far_end(self, peering_id: str, near_id: str) -> Place | None:
        if prefix_of(peering_id) not in ("pcx", "tgw-attach"):
            return None
        regions_by_end = self._ec2_for(near_id).peering_ends(peering_id, self._console.operation())
        far_id = next((end for end in regions_by_end if end != near_id), None)
        if not far_id:
            return None
        self._regions.setdefault(far_id, regions_by_end[far_id] or self._region_of(near_id))
        if prefix_of(far_id) == "vpc" or not (far := self.network(far_id)):
            return Place(far_id, "")
        # Within one region, each side has an ID of its own for the attachment.
        far_side = (each.id for each in far.attachments.values() if each.resource_id == near_id)
        return Place(far_id, next(far_side, peering_id))

    def _read_network(self, network_id: str) -> Snapshot | None:
        """Read a VPC or a gateway. Return None if it shows no tables, as another account's does."""
        region = self._region_of(network_id)
        if prefix_of(network_id) == "tgw":
            snapshot = self._ec2_for(network_id).gateway(network_id, self._console.operation())
        else:
            snapshot = read_vpc(self._console, network_id, region)
        # Whatever a network refers to is in that network's region.
        for table in snapshot.tables.values():
            for route in table.routes:
                self._regions.setdefault(route.destination, region)
                self._regions.setdefault(route.target, region)
        for attachment in snapshot.attachments.values():
            self._regions.setdefault(attachment.resource_id, region)
        return snapshot if snapshot.tables else None

    def _region_of(self, identifier: str) -> str:
        return self._regions.get(identifier, "")

    def _ec2_for(self, identifier: str) -> Observer:
        return self._console.driver(self._region_of(identifier)).observer
