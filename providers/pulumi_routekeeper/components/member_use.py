"""Tells whether traffic depends on the routing of a subnet or an attachment.

None does if it is empty, or if this very run creates it or deletes it.
"""

from collections import defaultdict
from enum import Enum, auto
from functools import cached_property

import pulumi
from pulumi import Output

from pulumi_routekeeper.components.current_network import CurrentNetwork
from pulumi_routekeeper.components.registered import registered
from pulumi_routekeeper.layout.comparison import Comparison
from pulumi_routekeeper.layout.spec import Value
from pulumi_routekeeper.plugin.stack_state import StackState, StoredResource
from routekeeper.errors import RoutekeeperError
from routekeeper.model.values import prefix_of

# These pulumi-aws resources make an attachment, though their own ID is another.
_ATTACHING_TYPES = (":VpnConnection", ":GatewayAssociation")


class Use(Enum):
    """Says whether a member carries traffic, and if it does not, why."""

    IN_USE = auto()
    EMPTY = auto()
    NEW_OR_GONE = auto()
    LEAVING = auto()  # The program replaces its resource, or has not declared that so far.


class MemberUse:
    """Looks up the members of one component, in EC2, in state and in the engine."""

    def __init__(self, network: CurrentNetwork, comparison: Comparison, stack: StackState) -> None:
        self._network, self._comparison, self._stack = network, comparison, stack
        self.failure = ""  # why a subnet's interfaces could not be read

    async def of(self, member: str) -> Use:
        """Return the use of a member. One whose use cannot be read counts as in use."""
        if self.may_be_leaving(member) and await self._is_leaving(member):
            return Use.LEAVING
        may_be_new = await self._has_new_resource(member)
        if prefix_of(member) == "tgw-attach":
            attachment = self._network.snapshot.attachments.get(member)
            is_new = attachment and may_be_new and attachment.created_at >= self._network.run_began
            return Use.IN_USE if attachment and not is_new else Use.NEW_OR_GONE
        if prefix_of(member) != "subnet":
            return Use.IN_USE
        try:
            # A new subnet may have its NAT gateway by now, as the routing waits for that.
            if await self._network.has_interfaces(member, from_before_the_run=may_be_new):
                return Use.IN_USE
        except RoutekeeperError as error:
            self.failure = str(error)
            return Use.IN_USE
        return Use.NEW_OR_GONE if may_be_new else Use.EMPTY

    def may_be_leaving(self, member: str) -> bool:
        """Tell whether a member is no longer listed, and has a resource that this run may delete.

        After a refresh the engine knows every resource in state, so each of them seems to stay.
        """
        return member in self._comparison.dropped_members and member in self._resources_by_member

    async def _is_leaving(self, member: str) -> bool:
        for stored in self._resources_by_member[member]:
            now = await registered(stored.urn)
            if now and now.id == stored.outputs.get("id"):
                return False
        return True

    async def _has_new_resource(self, member: str) -> bool:
        """Tell whether the member's ID comes from a resource that state did not have.

        That resource may have been imported or only read, so EC2 has the last word.
        """
        value = self._values.get(member)
        is_stored = member in self._resources_by_member or self._comparison.record_of(member)
        # A preview never knows the ID of what is yet to be created.
        if pulumi.runtime.is_dry_run() or is_stored or not isinstance(value, Output):
            return False
        for source in await value.resources():
            creates_nothing = isinstance(source, pulumi.StackReference | pulumi.ProviderResource)
            is_managed = isinstance(source, pulumi.CustomResource) and not creates_nothing
            if is_managed and await source.urn.future() not in self._stack.resources:
                return True
        return False

    @cached_property
    def _values(self) -> dict[str | None, Value]:
        resolved = self._comparison.resolved
        return {resolved.id(value): value for _, value in resolved.layout.members()}

    @cached_property
    def _resources_by_member(self) -> dict[str, list[StoredResource]]:
        """Return the resources in state that are a subnet or an attachment, by its ID."""
        found = defaultdict(list)
        for each in self._stack.resources.values():
            name = "transitGatewayAttachmentId" if each.type.endswith(_ATTACHING_TYPES) else "id"
            if not each.has_record and isinstance(member := each.outputs.get(name), str):
                found[member].append(each)
        return found
