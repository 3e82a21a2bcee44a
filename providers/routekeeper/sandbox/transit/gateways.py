"""Hold the routing of one account's transit gateways in one region."""

from collections.abc import Callable
from math import inf
from typing import Any

from routekeeper.sandbox.errors import not_found, refusal
from routekeeper.sandbox.formats import Json
from routekeeper.sandbox.inventory import Inventory
from routekeeper.sandbox.request import Request
from routekeeper.sandbox.transit.association import TransitAssociation, TransitAssociations
from routekeeper.sandbox.transit.attachments import Attachment, Attachments
from routekeeper.sandbox.transit.defaults import Defaults, correct_defaults
from routekeeper.sandbox.transit.table import BLACKHOLE, ENABLED, TransitTable


class Gateways:
    """Gateways keeps the transit tables and their associations in step with moto."""

    def __init__(self, inventory: Inventory, new_id: Callable[[str], str]) -> None:
        self.new_id = new_id
        self.inventory, self.attachments = inventory, Attachments(inventory)
        self.defaults: dict[str, Defaults] = {}  # by gateway, for each one that exists
        self.tables: dict[str, TransitTable] = {}  # including the deleted ones
        self.associations = TransitAssociations()
        self._available: dict[str, Any] = {}  # moto's attachments at the last sync

    def sync_with_moto(self, request: Request) -> None:
        """Take in what moto has created and deleted. Every replica shows a creation at once."""
        self.defaults = {each.id: correct_defaults(each) for each in self.inventory.list_all("tgw")}
        self._sync_tables(request)
        self._sync_attachments(request)

    def table_to_read(self, request: Request) -> TransitTable:
        """Return the table that a read names, if it exists on the read's replica."""
        table_id = request.params["TransitGatewayRouteTableId"]
        table = self.tables.get(table_id)
        if table is None or not table.created_at <= request.seen_at < table.deleted_at:
            raise not_found("InvalidRouteTableID.NotFound", table_id)
        return table

    def require_table(self, request: Request, table_id: str) -> TransitTable:
        """Return a table, or raise NotFound if it is missing, deleted or too new for a write."""
        table = self.tables.get(table_id)
        if table is None or table.is_deleted or request.is_table_too_new(table.created_at):
            raise not_found("InvalidRouteTableID.NotFound", table_id)
        return table

    def table_to_write(self, request: Request) -> TransitTable:
        """Return the table that a write names, and refuse the write if the table is pending."""
        table = self.require_table(request, request.params["TransitGatewayRouteTableId"])
        if table.state(request) == "pending":
            request.faults["pending table"] += 1
            raise refusal("IncorrectState", f"{table.id} is in invalid state")
        return table

    def attachment_for(self, request: Request, table: TransitTable) -> Attachment:
        """Return the attachment that a write names, if it is ready and on the table's gateway."""
        attachment = self.attachments.require(request.params["TransitGatewayAttachmentId"])
        if attachment.gateway_id != table.gateway_id:
            message = f"{attachment.id} and {table.id} belong to different transit gateways"
            raise refusal("InvalidParameterValue", message)
        if attachment.state != "available":
            raise refusal("IncorrectState", f"{attachment.id} is in invalid state")
        return attachment

    def target_for(self, request: Request) -> str:
        """Return the target that a write names: an attachment's ID, or BLACKHOLE."""
        attachment_id: str | None = request.params.get("TransitGatewayAttachmentId")
        if request.params.get("Blackhole"):
            return BLACKHOLE
        if attachment_id is None:
            raise refusal("MissingParameter", "The request needs an attachment or Blackhole")
        self.inventory.require(attachment_id)
        return attachment_id

    def describe_target(self, target: str) -> Json | None:
        """Return the attachment's summary, or None for a blackhole or a deleted attachment."""
        attachment = None if target == BLACKHOLE else self.attachments.find(target)
        return attachment.summary if attachment else None

    def _sync_tables(self, request: Request) -> None:
        for in_moto in self.inventory.list_all("tgw-rtb"):
            gateway_id = in_moto.transit_gateway_id
            if in_moto.id not in self.tables and gateway_id in self.defaults:
                # moto makes a default table even for a gateway that is to have none.
                is_unwanted = in_moto.id not in self.defaults[gateway_id]
                if not (in_moto.default_association_route_table and is_unwanted):
                    self.tables[in_moto.id] = TransitTable(in_moto.id, gateway_id, -inf)
        for table in self.tables.values():
            if table.gateway_id not in self.defaults and not table.is_deleted:
                table.delete(request)

    def _sync_attachments(self, request: Request) -> None:
        ready = {a.id: a for a in self.inventory.list_all("tgw-attach") if a.state == "available"}
        for attachment_id in sorted(ready.keys() - self._available):
            if attachment := self.attachments.find(attachment_id):
                self._join_default_tables(attachment)
        for attachment_id in sorted(self._available.keys() - ready):
            self.attachments.keep_listed(self._available[attachment_id])
            self.associations.change(request, attachment_id, None)
            for table in self.tables.values():
                if attachment_id in table.propagating.now:
                    table.set_propagation(request, attachment_id, enabled=False)
        self._available = ready

    def _join_default_tables(self, attachment: Attachment) -> None:
        association, propagation = self.defaults.get(attachment.gateway_id, (None, None))
        if association in self.tables:
            self.associations.put(attachment.id, TransitAssociation(association, -inf), -inf)
        if propagation in self.tables and attachment.can_propagate:
            self.tables[propagation].propagating.put(attachment.id, ENABLED, -inf)
