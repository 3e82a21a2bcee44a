"""The actions that give an attachment its table, take it away, and say which it is."""

from collections.abc import Callable
from dataclasses import replace

from routekeeper.sandbox.filters import ATTACHMENT_FILTERS, TAG_FILTERS, field, listing
from routekeeper.sandbox.request import Json, Request, refusal
from routekeeper.sandbox.transit.attachments import Attachment
from routekeeper.sandbox.transit.gateways import Gateways
from routekeeper.sandbox.transit.links import Link

_POLICY_TABLE = "tgw-ptb"
_FILTERS = {
    **ATTACHMENT_FILTERS,
    **TAG_FILTERS,
    "transit-gateway-id": field("TransitGatewayId"),
    "transit-gateway-owner-id": field("TransitGatewayOwnerId"),
    "resource-owner-id": field("ResourceOwnerId"),
    "state": field("State"),
    "association.state": field("Association", "State"),
    "association.transit-gateway-route-table-id": field(
        "Association", "TransitGatewayRouteTableId"
    ),
    "association.transit-gateway-policy-table-id": field(
        "Association", "TransitGatewayPolicyTableId"
    ),
}


class TransitAssociations:
    def __init__(self, gateways: Gateways, new_id: Callable[[str], str]) -> None:
        self._gateways, self._links, self._new_id = gateways, gateways.links, new_id

    def associate_transit_gateway_route_table(self, request: Request) -> Json:
        table = self._gateways.to_write(request)
        attachment = self._gateways.attachment_for(request, table)
        if held := self._links.seen_by(request).get(attachment.id):
            code = "Resource.AlreadyAssociated"
            if held.is_leaving:
                request.faults["busy association"] += 1
                code = request.either(code, "IncorrectState")
            raise refusal(code, f"{attachment.id} is already associated to a route table.")
        return self._change(request, attachment, Link(table.id, request.now))

    def disassociate_transit_gateway_route_table(self, request: Request) -> Json:
        table = self._gateways.to_write(request)
        attachment = self._gateways.attachments.require(
            request.params["TransitGatewayAttachmentId"]
        )
        link = self._links.seen_by(request).get(attachment.id)
        if link is None or link.table_id != table.id or request.misses_entry(link.created_at):
            message = f"{attachment.id} is not associated with {table.id}"
            raise refusal("InvalidAssociation.NotFound", message)
        if (state := link.state(request)) != "associated":
            raise refusal("IncorrectState", f"The association of {attachment.id} is {state}")
        gone_at = request.now + request.weather.disassociating_seconds
        return self._change(request, attachment, replace(link, gone_at=gone_at))

    def associate_policy_table(self, request: Request) -> Json:
        """Not an EC2 action: an attachment has a new policy table in place of any other."""
        attachment = self._gateways.attachments.require(
            request.params["TransitGatewayAttachmentId"]
        )
        return self._change(request, attachment, Link(self._new_id(_POLICY_TABLE), request.now))

    def get_transit_gateway_route_table_associations(self, request: Request) -> Json:
        table = self._gateways.to_read(request)
        rows = [
            self._gateways.attachments.summary(attachment_id) | {"State": link.state(request)}
            for attachment_id, link in self._links.seen_by(request).items()
            if link.table_id == table.id
        ]
        return listing(request, "Associations", rows, ATTACHMENT_FILTERS)

    def describe_transit_gateway_attachments(self, request: Request) -> Json:
        links = self._links.seen_by(request)
        rows = self._gateways.attachments.describe(
            request.params.get("TransitGatewayAttachmentIds")
        )
        for row in rows:
            if link := links.get(row["TransitGatewayAttachmentId"]):
                row["Association"] = _describe(link, request)
        reply = listing(request, "TransitGatewayAttachments", rows, _FILTERS)
        for row in reply["TransitGatewayAttachments"]:
            request.count_state(row.get("Association", {}).get("State", ""))
        return reply

    def _change(self, request: Request, attachment: Attachment, link: Link) -> Json:
        self._links.change(request, attachment.id, link)
        return {"Association": attachment.summary | _describe(link, request)}


def _describe(link: Link, request: Request) -> Json:
    kind = "Policy" if link.table_id.startswith(_POLICY_TABLE) else "Route"
    return {f"TransitGateway{kind}TableId": link.table_id, "State": link.state(request)}
