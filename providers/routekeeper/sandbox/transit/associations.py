"""Answer the actions that associate an attachment with a table, and that read associations."""

from dataclasses import replace

from routekeeper.sandbox.errors import refusal
from routekeeper.sandbox.filters import ATTACHMENT_FILTERS, TAG_FILTERS, field, filtered_page
from routekeeper.sandbox.formats import Json
from routekeeper.sandbox.request import Request
from routekeeper.sandbox.transit.association import TransitAssociation
from routekeeper.sandbox.transit.attachments import Attachment
from routekeeper.sandbox.transit.gateways import Gateways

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


class TransitAssociationActions:
    """Each public method answers the action of that name."""

    def __init__(self, gateways: Gateways) -> None:
        self._gateways, self._associations, self._new_id = (
            gateways,
            gateways.associations,
            gateways.new_id,
        )

    def associate_transit_gateway_route_table(self, request: Request) -> Json:
        table = self._gateways.table_to_write(request)
        attachment = self._gateways.attachment_for(request, table)
        if existing := self._associations.seen_by(request).get(attachment.id):
            code = "Resource.AlreadyAssociated"
            if existing.is_leaving:
                request.faults["busy association"] += 1
                code = request.usual_or_other(code, "IncorrectState")
            raise refusal(code, f"{attachment.id} is already associated to a route table.")
        return self._change(request, attachment, TransitAssociation(table.id, request.now))

    def disassociate_transit_gateway_route_table(self, request: Request) -> Json:
        table = self._gateways.table_to_write(request)
        attachment = self._gateways.attachments.require(
            request.params["TransitGatewayAttachmentId"]
        )
        association = self._associations.seen_by(request).get(attachment.id)
        if (
            association is None
            or association.table_id != table.id
            or request.is_entry_too_new(association.created_at)
        ):
            message = f"{attachment.id} is not associated with {table.id}"
            raise refusal("InvalidAssociation.NotFound", message)
        if (state := association.state(request)) != "associated":
            raise refusal("IncorrectState", f"The association of {attachment.id} is {state}")
        gone_at = request.now + request.weather.disassociating_seconds
        return self._change(request, attachment, replace(association, gone_at=gone_at))

    def associate_policy_table(self, request: Request) -> Json:
        """Move an attachment to a new policy table. EC2 has no such action."""
        attachment = self._gateways.attachments.require(
            request.params["TransitGatewayAttachmentId"]
        )
        return self._change(
            request, attachment, TransitAssociation(self._new_id(_POLICY_TABLE), request.now)
        )

    def get_transit_gateway_route_table_associations(self, request: Request) -> Json:
        table = self._gateways.table_to_read(request)
        rows = [
            self._gateways.attachments.summary(attachment_id)
            | {"State": association.state(request)}
            for attachment_id, association in self._associations.seen_by(request).items()
            if association.table_id == table.id
        ]
        return filtered_page(request, "Associations", rows, ATTACHMENT_FILTERS)

    def describe_transit_gateway_attachments(self, request: Request) -> Json:
        associations = self._associations.seen_by(request)
        rows = self._gateways.attachments.describe(
            request.params.get("TransitGatewayAttachmentIds")
        )
        for row in rows:
            if association := associations.get(row["TransitGatewayAttachmentId"]):
                row["Association"] = _describe(association, request)
        reply = filtered_page(request, "TransitGatewayAttachments", rows, _FILTERS)
        for row in reply["TransitGatewayAttachments"]:
            request.count_state(row.get("Association", {}).get("State", ""))
        return reply

    def _change(
        self, request: Request, attachment: Attachment, association: TransitAssociation
    ) -> Json:
        self._associations.change(request, attachment.id, association)
        return {"Association": attachment.summary | _describe(association, request)}


def _describe(association: TransitAssociation, request: Request) -> Json:
    kind = "Policy" if association.table_id.startswith(_POLICY_TABLE) else "Route"
    return {
        f"TransitGateway{kind}TableId": association.table_id,
        "State": association.state(request),
    }
