"""Some layouts as a whole world, for tests that have no EC2."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pulumi_routekeeper.layout.resolved import ResolvedLayout, any_id
from routekeeper.model import values
from routekeeper.model.arguments import Problems
from routekeeper.model.snapshot import (
    LOCAL,
    Attachment,
    Origin,
    Route,
    Snapshot,
    Subnet,
)
from routekeeper.network.trace import Trace, trace
from routekeeper.network.view import Place


@dataclass(frozen=True)
class Surroundings:
    """What bears on a trace, and a layout does not say. Each value is one item or a list."""

    vpc_blocks: Mapping[str, Any] = field(default_factory=dict)
    subnet_blocks: Mapping[str, Any] = field(default_factory=dict)
    prefix_lists: Mapping[str, Any] = field(default_factory=dict)
    gateway_subnets: Mapping[str, Any] = field(default_factory=dict)
    attachment_subnets: Mapping[str, Any] = field(default_factory=dict)
    peerings: Mapping[str, Any] = field(default_factory=dict)


class LayoutView:
    def __init__(self, plans: Sequence[ResolvedLayout], around: Surroundings) -> None:
        self._problems, self._around = Problems("trace"), around
        self._hubs = [plan for plan in plans if plan.layout.is_transit]
        self._vpcs = [plan for plan in plans if not plan.layout.is_transit]
        self._vpc_of = {user: plan.parent_id for plan in self._vpcs for _, user in plan.users()}
        self._vpc_blocks = self._read("vpc_blocks", values.cidr)
        self._lists = self._read("prefix_lists", values.cidr)
        self._peerings = self._read("peerings", any_id)
        self._attached = self._read("attachment_subnets", self._subnet)
        self._homes = self._read("gateway_subnets", self._subnet) | self._attached
        subnet_blocks = self._read("subnet_blocks", values.cidr)
        self._networks: dict[str, Snapshot] = {}
        for plan in plans:
            blank = self._hub(plan) if plan.layout.is_transit else self._vpc(plan, subnet_blocks)
            # Two components may route one VPC, or one gateway.
            tables = self._networks.get(plan.parent_id, blank).tables
            self._networks[plan.parent_id] = plan.over(replace(blank, tables=tables))

    def trace(self, source: object, to: object) -> Trace:
        """`source` is a subnet's ID, or its tier and zone."""
        problems = Problems(self._problems.label)
        problems.problems += self._problems.problems
        subnet_id = problems.parsed("source", source, self._subnet) or ""
        address = problems.parsed("to", to, values.address) or ""
        problems.raise_problems()
        return trace(self, Place(self._vpc_of[subnet_id], subnet_id), address)

    def network(self, network_id: str) -> Snapshot | None:
        return self._networks.get(network_id)

    def blocks(self, list_id: str) -> Sequence[str] | None:
        return self._lists.get(list_id)

    def homes(self, target: str, vpc_id: str) -> Sequence[str]:
        return self._homes.get(target, ())

    def nat_type(self, target: str, vpc_id: str) -> str:
        listed = (plan.id(each) for plan in self._vpcs for each in plan.layout.nat_gateways)
        return "public" if values.prefix_of(target) == "nat" or target in listed else ""

    def far_end(self, peering_id: str, near_id: str) -> Place | None:
        far = (end for end in self._peerings.get(peering_id, ()) if end != near_id)
        hubs = [hub.parent_id for hub in self._hubs]
        return next((Place(end, peering_id if end in hubs else "") for end in far), None)

    def _vpc(self, plan: ResolvedLayout, blocks: Mapping[str, Sequence[str]]) -> Snapshot:
        vpc_id = plan.parent_id
        local = [Route(block, LOCAL, Origin.LOCAL) for block in self._vpc_blocks.get(vpc_id, ())]
        subnets = {
            user: Subnet(user, vpc_id, zone, blocks.get(user, ()))
            for each in self._vpcs
            for (_, zone), user in each.users()
            if each.parent_id == vpc_id
        }
        return Snapshot(subnets=subnets, latent=local)

    def _hub(self, plan: ResolvedLayout) -> Snapshot:
        parts = (each for each in self._hubs if each.parent_id == plan.parent_id)
        attachments = {each.id: each for part in parts for each in self._attachments(part)}
        advertised = [
            Route(block, each.id, Origin.PROPAGATED)
            for each in attachments.values()
            for block in self._vpc_blocks.get(each.resource_id, ())
        ]
        return Snapshot(attachments=attachments, latent=advertised)

    def _attachments(self, plan: ResolvedLayout) -> Iterator[Attachment]:
        targets = (plan.id(route.target) for table in plan.layout.tables for route in table.routes)
        for user in filter(None, [*(user for _, user in plan.users()), *targets]):
            if subnets := self._attached.get(user):
                yield Attachment(user, "vpc", self._vpc_of[subnets[0]])
            elif user in self._peerings:
                yield Attachment(user, "peering", "")
            else:
                yield Attachment(user, "other", "")

    def _subnet(self, given: object) -> str:
        if isinstance(given, list | tuple):
            users = (each for plan in self._vpcs for each in plan.users())
            found = [user for path, user in users if path == tuple(given)]
        else:
            found = [user for user in self._vpc_of if user == any_id(given)]
        if len(found) != 1:
            where = "several tiers. Give its ID" if found else "no tier. Give a listed subnet"
            raise ValueError(f"{given!r} is in {where}")
        return found[0]

    def _read(self, name: str, parse: values.Parser) -> dict[str, list[str]]:
        def items(given: Any) -> list[Any]:
            is_path = parse == self._subnet and len(given) == 2 and given[0] in self._tier_names
            return [given] if isinstance(given, str) or is_path else list(given)

        return {
            any_id(key): [
                x for each in items(given) if (x := self._problems.parsed(name, each, parse))
            ]
            for key, given in getattr(self._around, name).items()
        }

    @property
    def _tier_names(self) -> list[str]:
        return [path[0] for plan in self._vpcs for path, _ in plan.users()]
