"""Answers a trace's questions from layouts alone, for tests that have no EC2."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict

from pulumi_routekeeper.layout.resolved import ResolvedLayout, any_id
from routekeeper.model import values
from routekeeper.model.arguments import Problems
from routekeeper.model.snapshot import LOCAL, Attachment, Origin, Route, Snapshot, Subnet
from routekeeper.network.trace import Trace, trace
from routekeeper.network.view import Place


class Facts(TypedDict, total=False):
    """What a trace needs to know and a layout does not say.

    Each fact is a dict by ID. A key may be an Output, and a value is one item or a list.
    """

    vpc_blocks: Mapping[Any, Any]
    subnet_blocks: Mapping[Any, Any]
    prefix_lists: Mapping[Any, Any]  # the blocks of each list
    gateway_subnets: Mapping[Any, Any]  # the subnet of a NAT gateway or of a firewall's endpoint
    attachment_subnets: Mapping[Any, Any]
    peerings: Mapping[Any, Any]  # the two VPCs, or the two transit gateways


class LayoutView:
    """A `NetworkView` of the networks that some layouts describe."""

    def __init__(self, layouts: Sequence[ResolvedLayout], facts: Facts) -> None:
        self._problems = Problems("trace")
        self._facts: Mapping[str, Any] = facts
        self._hubs = [each for each in layouts if each.layout.is_transit]
        self._vpcs = [each for each in layouts if not each.layout.is_transit]
        self._subnets = [member for vpc in self._vpcs for member in vpc.member_ids()]
        self._vpc_of_subnet = {
            subnet_id: vpc.parent_id for vpc in self._vpcs for _, subnet_id in vpc.member_ids()
        }

        self._vpc_blocks = self._read_fact("vpc_blocks", values.cidr)
        self._prefix_lists = self._read_fact("prefix_lists", values.cidr)
        self._peerings = self._read_fact("peerings", any_id)
        self._attachment_subnets = self._read_fact("attachment_subnets", self._parse_subnet)
        gateway_subnets = self._read_fact("gateway_subnets", self._parse_subnet)
        self._target_subnets = gateway_subnets | self._attachment_subnets
        self._subnet_blocks = self._read_fact("subnet_blocks", values.cidr)

        self._networks: dict[str, Snapshot] = {}
        for resolved in layouts:
            network_id = resolved.parent_id
            without_tables = self._hub if resolved.layout.is_transit else self._vpc
            empty = without_tables(network_id)
            # Two components may route one VPC, or one gateway.
            tables = self._networks.get(network_id, empty).tables
            self._networks[network_id] = resolved.applied_to(replace(empty, tables=tables))

    def trace(self, source: object, to: object) -> Trace:
        """Trace to the address `to` from a subnet, given as its ID or as (tier, zone)."""
        problems = Problems(self._problems.label)
        problems.problems += self._problems.problems
        subnet_id = problems.parsed("source", source, self._parse_subnet) or ""
        address = problems.parsed("to", to, values.address) or ""
        problems.raise_problems()
        return trace(self, Place(self._vpc_of_subnet[subnet_id], subnet_id), address)

    def network(self, network_id: str) -> Snapshot | None:
        return self._networks.get(network_id)

    def prefix_list_blocks(self, list_id: str) -> Sequence[str] | None:
        return self._prefix_lists.get(list_id)

    def subnets_of(self, target: str, vpc_id: str) -> Sequence[str]:
        return self._target_subnets.get(target, ())

    def nat_type(self, target: str, vpc_id: str) -> str:
        listed = (vpc.id(nat) for vpc in self._vpcs for nat in vpc.layout.nat_gateways)
        return "public" if values.prefix_of(target) == "nat" or target in listed else ""

    def far_end(self, peering_id: str, near_id: str) -> Place | None:
        for end in self._peerings.get(peering_id, ()):
            if end != near_id:
                is_hub = any(hub.parent_id == end for hub in self._hubs)
                return Place(end, peering_id if is_hub else "")
        return None

    def _vpc(self, vpc_id: str) -> Snapshot:
        """Return the VPC with its subnets and local routes, but no tables."""
        local = [Route(block, LOCAL, Origin.LOCAL) for block in self._vpc_blocks.get(vpc_id, ())]
        subnets = {
            subnet_id: Subnet(subnet_id, vpc_id, zone, self._subnet_blocks.get(subnet_id, ()))
            for vpc in self._vpcs
            if vpc.parent_id == vpc_id
            for (_, zone), subnet_id in vpc.member_ids()
        }
        return Snapshot(subnets=subnets, latent=local)

    def _hub(self, gateway_id: str) -> Snapshot:
        """Return the transit gateway with its attachments and their blocks, but no tables."""
        attachments = {
            attachment.id: attachment
            for hub in self._hubs
            if hub.parent_id == gateway_id
            for attachment in self._attachments(hub)
        }
        advertised = [
            Route(block, attachment.id, Origin.PROPAGATED)
            for attachment in attachments.values()
            for block in self._vpc_blocks.get(attachment.resource_id, ())
        ]
        return Snapshot(attachments=attachments, latent=advertised)

    def _attachments(self, hub: ResolvedLayout) -> Iterator[Attachment]:
        """Yield each attachment that is in a segment of `hub`, or is the target of a route."""
        members = [member_id for _, member_id in hub.member_ids()]
        targets = [hub.id(route.target) for table in hub.layout.tables for route in table.routes]
        for attachment_id in filter(None, [*members, *targets]):
            if subnets := self._attachment_subnets.get(attachment_id):
                yield Attachment(attachment_id, "vpc", self._vpc_of_subnet[subnets[0]])
            elif attachment_id in self._peerings:
                yield Attachment(attachment_id, "peering", "")
            else:
                yield Attachment(attachment_id, "other", "")

    def _parse_subnet(self, given: object) -> str:
        """Return the ID of a subnet of the layouts, given as its ID or as (tier, zone)."""
        if isinstance(given, list | tuple):
            found = [subnet_id for path, subnet_id in self._subnets if path == tuple(given)]
        else:
            found = [subnet_id for subnet_id in self._vpc_of_subnet if subnet_id == any_id(given)]
        if len(found) != 1:
            where = "several tiers. Give its ID" if found else "no tier. Give a listed subnet"
            raise ValueError(f"{given!r} is in {where}")
        return found[0]

    def _read_fact(self, name: str, parse: values.Parser) -> dict[str, list[str]]:
        """Return one fact with a list of parsed items for each ID, and note the invalid items."""
        takes_subnets = parse == self._parse_subnet
        fact = {}
        for key, given in self._facts.get(name, {}).items():
            is_one_item = isinstance(given, str) or (takes_subnets and self._is_path(given))
            items = [given] if is_one_item else given
            parsed = [self._problems.parsed(name, item, parse) for item in items]
            fact[any_id(key)] = [item for item in parsed if item]
        return fact

    def _is_path(self, given: Sequence[Any]) -> bool:
        """Tell a (tier, zone) from a list of two subnets. Pulumi turns each tuple into a list."""
        return len(given) == 2 and any(given[0] == tier for (tier, _), _id in self._subnets)
