"""Read transit gateway attachments from moto."""

from datetime import datetime
from typing import Any, NamedTuple

from routekeeper.sandbox.formats import Json, without_host_bits
from routekeeper.sandbox.inventory import Inventory


class Attachment(NamedTuple):
    """An Attachment joins a VPC, a peer gateway or another resource to a transit gateway."""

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
        """Return the fields by which EC2's replies name an attachment."""
        return {
            "TransitGatewayAttachmentId": self.id,
            "ResourceId": self.resource_id,
            "ResourceType": self.resource_type,
        }


class Attachments:
    """Attachments shows moto's attachments as one account sees them in one region."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory

    def find(self, attachment_id: str) -> Attachment | None:
        found = self._inventory.find(attachment_id)
        return self._as_seen_here(found) if found else None

    def require(self, attachment_id: str) -> Attachment:
        return self._as_seen_here(self._inventory.get("tgw-attach", attachment_id))

    def summary(self, attachment_id: str) -> Json:
        """Return an attachment's summary, or only its ID if moto has since deleted it."""
        found = self.find(attachment_id)
        return found.summary if found else {"TransitGatewayAttachmentId": attachment_id}

    def blocks(self, attachment_id: str) -> list[str]:
        """Return the blocks that an attachment propagates. Without BGP, only a VPC has any."""
        found = self.find(attachment_id)
        if found and found.resource_type == "vpc" and self._inventory.is_alive(found.resource_id):
            return [without_host_bits(block) for block in self._inventory.blocks(found.resource_id)]
        return []

    def keep_listed(self, deleted: Any) -> None:
        """Put a deleted VPC attachment back in moto's list, where the AWS provider awaits it."""
        if deleted.resource_type == "vpc":
            deleted.resource_id = None  # or moto refuses to attach the VPC again
            deleted.ec2_backend.transit_gateway_attachments[deleted.id] = deleted

    def describe(self, attachment_ids: list[str] | None) -> list[Json]:
        named = [self._inventory.get("tgw-attach", each) for each in attachment_ids or ()]
        return [self._describe(each) for each in named or self._inventory.list_all("tgw-attach")]

    def _describe(self, in_moto: Any) -> Json:
        attachment = self._as_seen_here(in_moto)
        return attachment.summary | {
            "TransitGatewayId": attachment.gateway_id,
            "TransitGatewayOwnerId": in_moto.transit_gateway_owner_id,
            "ResourceOwnerId": in_moto.resource_owner_id,
            "State": attachment.state,
            "CreationTime": datetime.fromisoformat(in_moto.creation_time),
            "Tags": self._inventory.tags(in_moto.id),
        }

    def _as_seen_here(self, in_moto: Any) -> Attachment:
        """Convert moto's attachment. A peering is seen from this account's end."""
        gateway_id, resource_id = in_moto.transit_gateway_id, in_moto.resource_id or in_moto.vpc_id
        if in_moto.resource_type == "peering" and not self._inventory.owns(gateway_id):
            # moto gives the accepter the requester's own record.
            gateway_id, resource_id = resource_id, gateway_id
        return Attachment(in_moto.id, gateway_id, in_moto.resource_type, resource_id, in_moto.state)
