"""moto's attachments, as one account sees them in one region."""

from datetime import datetime
from typing import Any, NamedTuple

from routekeeper.sandbox.inventory import Inventory
from routekeeper.sandbox.request import Json, masked


class Attachment(NamedTuple):
    id: str
    gateway_id: str
    resource_type: str
    resource_id: str
    state: str

    @property
    def can_propagate(self) -> bool:
        return self.resource_type != "peering"

    @property
    def summary(self) -> Json:
        return {
            "TransitGatewayAttachmentId": self.id,
            "ResourceId": self.resource_id,
            "ResourceType": self.resource_type,
        }


class Attachments:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory

    def find(self, attachment_id: str) -> Attachment | None:
        found = self._inventory.find(attachment_id)
        return self._as_seen_here(found) if found else None

    def require(self, attachment_id: str) -> Attachment:
        return self._as_seen_here(self._inventory.get("tgw-attach", attachment_id))

    def summary(self, attachment_id: str) -> Json:
        """Of one that a lagging replica may list after moto has deleted it."""
        found = self.find(attachment_id)
        return found.summary if found else {"TransitGatewayAttachmentId": attachment_id}

    def blocks(self, attachment_id: str) -> list[str]:
        """What it propagates. The sandbox has no BGP, so only a VPC has any."""
        found = self.find(attachment_id)
        if found and found.resource_type == "vpc" and self._inventory.is_alive(found.resource_id):
            return [masked(block) for block in self._inventory.blocks(found.resource_id)]
        return []

    def keep_listed(self, deleted: Any) -> None:
        """moto forgets a VPC's attachment, but the AWS provider waits to read it as deleted."""
        if deleted.resource_type == "vpc":
            deleted.resource_id = None  # or moto refuses to attach the VPC again
            deleted.ec2_backend.transit_gateway_attachments[deleted.id] = deleted

    def describe(self, attachment_ids: list[str] | None) -> list[Json]:
        named = [self._inventory.get("tgw-attach", each) for each in attachment_ids or ()]
        return [self._describe(each) for each in named or self._inventory.own("tgw-attach")]

    def _describe(self, made: Any) -> Json:
        attachment = self._as_seen_here(made)
        return attachment.summary | {
            "TransitGatewayId": attachment.gateway_id,
            "TransitGatewayOwnerId": made.transit_gateway_owner_id,
            "ResourceOwnerId": made.resource_owner_id,
            "State": attachment.state,
            "CreationTime": datetime.fromisoformat(made.creation_time),
            "Tags": self._inventory.tags(made.id),
        }

    def _as_seen_here(self, made: Any) -> Attachment:
        gateway_id, resource_id = made.transit_gateway_id, made.resource_id or made.vpc_id
        if made.resource_type == "peering" and not self._inventory.owns(gateway_id):
            # moto gives the accepter the requester's own record.
            gateway_id, resource_id = resource_id, gateway_id
        return Attachment(made.id, gateway_id, made.resource_type, resource_id, made.state)
