"""Answering a trace from EC2. It reads only what lies on the way."""

from collections.abc import Sequence
from dataclasses import replace

from routekeeper.cli.console import Console
from routekeeper.ec2.observer import Observer
from routekeeper.model.snapshot import Snapshot
from routekeeper.model.values import prefix_of
from routekeeper.network.view import Place


class LiveView:
    def __init__(self, console: Console, vpc_id: str, vpc: Snapshot) -> None:
        self._console = console
        self._networks: dict[str, Snapshot | None] = {vpc_id: vpc}
        self._regions: dict[str, str] = {}  # of each ID that lies beyond a peering
        self._lists: dict[str, Sequence[str]] = {}
        self._homes: dict[str, Sequence[str]] = {}

    def network(self, network_id: str) -> Snapshot | None:
        if network_id not in self._networks and prefix_of(network_id) in ("vpc", "tgw"):
            self._console.progress(f"Reading {network_id}.")
            self._networks[network_id] = self._read(network_id)
        return self._networks.get(network_id)

    def nat_type(self, target: str, vpc_id: str) -> str:
        if prefix_of(target) != "nat":
            return ""
        return self._ec2(vpc_id).nat_type(target, self._console.operation())

    def far_end(self, peering_id: str, near_id: str) -> Place | None:
        if prefix_of(peering_id) not in ("pcx", "tgw-attach"):
            return None
        ends = self._ec2(near_id).ends(peering_id, self._console.operation())
        if not (far_id := next((each for each in ends if each != near_id), None)):
            return None
        self._regions.setdefault(far_id, ends[far_id] or self._regions.get(near_id, ""))
        if prefix_of(far_id) == "vpc" or not (far := self.network(far_id)):
            return Place(far_id, "")
        # Within one region, each side has an ID of its own for the attachment.
        own = (each.id for each in far.attachments.values() if each.resource_id == near_id)
        return Place(far_id, next(own, peering_id))

    def _read(self, network_id: str) -> Snapshot | None:
        """Another account's shows no tables."""
        ec2, op = self._ec2(network_id), self._console.operation
        if prefix_of(network_id) == "tgw":
            snapshot = ec2.gateway(network_id, op())
        else:
            subnets = ec2.subnets("vpc-id", network_id, op())
            snapshot = replace(ec2.vpc(network_id, op()), subnets=subnets)
        routes = [route for table in snapshot.tables.values() for route in table.routes]
        named = [each for route in routes for each in (route.destination, route.target)]
        for identifier in [*named, *(each.resource_id for each in snapshot.attachments.values())]:
            self._regions.setdefault(identifier, self._regions.get(network_id, ""))
        return snapshot if snapshot.tables else None

    def prefix_list_blocks(self, list_id: str) -> Sequence[str]:
        if list_id not in self._lists:
            self._lists[list_id] = self._ec2(list_id).prefix_list(
                list_id, self._console.operation()
            )
        return self._lists[list_id]

    def subnets_of(self, target: str, vpc_id: str) -> Sequence[str]:
        if prefix_of(vpc_id) != "vpc":
            return []
        if target not in self._homes:
            self._homes[target] = self._ec2(vpc_id).homes(target, vpc_id, self._console.operation())
        return self._homes[target]

    def _ec2(self, identifier: str) -> Observer:
        return self._console.driver(self._regions.get(identifier, "")).observer
