"""The routing of one account's transit gateways in one region, kept in step with moto."""

from math import inf
from typing import Any

from routekeeper.sandbox.inventory import Inventory
from routekeeper.sandbox.request import Json, Request, not_found, refusal
from routekeeper.sandbox.transit.attachments import Attachment, Attachments
from routekeeper.sandbox.transit.defaults import Defaults, settle_defaults
from routekeeper.sandbox.transit.links import Link, Links
from routekeeper.sandbox.transit.table import BLACKHOLE, ENABLED, TransitTable


class Gateways:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory, self.attachments = inventory, Attachments(inventory)
        self.defaults: dict[str, Defaults] = {}  # of each gateway that exists
        self.tables: dict[str, TransitTable] = {}  # deleted ones too
        self.links = Links()
        self._arrived: dict[str, Any] = {}

    def notice(self, request: Request) -> None:
        """Take in what moto has made, which every replica shows, and what it has deleted."""
        self.defaults = {each.id: settle_defaults(each) for each in self.inventory.own("tgw")}
        self._notice_tables(request)
        self._notice_attachments(request)

    def to_read(self, request: Request) -> TransitTable:
        table_id = request.params["TransitGatewayRouteTableId"]
        table = self.tables.get(table_id)
        if table is None or not table.created_at <= request.seen_at < table.deleted_at:
            raise not_found("InvalidRouteTableID.NotFound", table_id)
        return table

    def to_tag(self, request: Request, table_id: str) -> TransitTable:
        table = self.tables.get(table_id)
        if table is None or table.is_deleted or request.misses_table(table.created_at):
            raise not_found("InvalidRouteTableID.NotFound", table_id)
        return table

    def to_write(self, request: Request) -> TransitTable:
        table = self.to_tag(request, request.params["TransitGatewayRouteTableId"])
        if table.state(request) == "pending":
            request.faults["pending table"] += 1
            raise refusal("IncorrectState", f"{table.id} is in invalid state")
        return table

    def attachment_for(self, request: Request, table: TransitTable) -> Attachment:
        """The attachment that a write names, which must be ready and on the table's gateway."""
        attachment = self.attachments.require(request.params["TransitGatewayAttachmentId"])
        if attachment.gateway_id != table.gateway_id:
            message = f"{attachment.id} and {table.id} belong to different transit gateways"
            raise refusal("InvalidParameterValue", message)
        if attachment.state != "available":
            raise refusal("IncorrectState", f"{attachment.id} is in invalid state")
        return attachment

    def target_for(self, request: Request) -> str:
        attachment_id: str | None = request.params.get("TransitGatewayAttachmentId")
        if request.params.get("Blackhole"):
            return BLACKHOLE
        if attachment_id is None:
            raise refusal("MissingParameter", "The request needs an attachment or Blackhole")
        self.inventory.require(attachment_id)
        return attachment_id

    def describe_target(self, target: str) -> Json | None:
        """None for a blackhole, as a deleted attachment leaves."""
        attachment = None if target == BLACKHOLE else self.attachments.find(target)
        return attachment.summary if attachment else None

    def _notice_tables(self, request: Request) -> None:
        for made in self.inventory.own("tgw-rtb"):
            gateway_id = made.transit_gateway_id
            if made.id not in self.tables and gateway_id in self.defaults:
                # moto makes a default table even for a gateway that is to have none.
                is_unwanted = made.id not in self.defaults[gateway_id]
                if not (made.default_association_route_table and is_unwanted):
                    self.tables[made.id] = TransitTable(made.id, gateway_id, -inf)
        for table in self.tables.values():
            if table.gateway_id not in self.defaults and not table.is_deleted:
                table.delete(request)

    def _notice_attachments(self, request: Request) -> None:
        ready = {a.id: a for a in self.inventory.own("tgw-attach") if a.state == "available"}
        for attachment_id in sorted(ready.keys() - self._arrived):
            if attachment := self.attachments.find(attachment_id):
                self._arrive(attachment)
        for attachment_id in sorted(self._arrived.keys() - ready):
            self.attachments.keep_listed(self._arrived[attachment_id])
            self.links.change(request, attachment_id, None)
            for table in self.tables.values():
                if attachment_id in table.propagating.now:
                    table.set_propagation(request, attachment_id, enabled=False)
        self._arrived = ready

    def _arrive(self, attachment: Attachment) -> None:
        association, propagation = self.defaults.get(attachment.gateway_id, (None, None))
        if association in self.tables:
            self.links.put(attachment.id, Link(association, -inf), -inf)
        if propagation in self.tables and attachment.can_propagate:
            self.tables[propagation].propagating.put(attachment.id, ENABLED, -inf)
