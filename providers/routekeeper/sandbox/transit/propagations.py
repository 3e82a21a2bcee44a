"""Answer the actions that make an attachment advertise its blocks to a transit table."""

from routekeeper.sandbox.errors import refusal
from routekeeper.sandbox.filters import ATTACHMENT_FILTERS, field, filtered_page
from routekeeper.sandbox.formats import Json
from routekeeper.sandbox.request import Request
from routekeeper.sandbox.transit.attachments import Attachment
from routekeeper.sandbox.transit.gateways import Gateways
from routekeeper.sandbox.transit.table import ENABLED, TransitTable

_TABLE_FILTERS = {"transit-gateway-route-table-id": field("TransitGatewayRouteTableId")}


class TransitPropagationActions:
    """Each public method answers the EC2 action of that name."""

    def __init__(self, gateways: Gateways) -> None:
        self._gateways = gateways

    def enable_transit_gateway_route_table_propagation(self, request: Request) -> Json:
        table, attachment = self._table_and_attachment(request)
        if not attachment.can_propagate:
            message = f"{attachment.id} is a peering attachment, which takes static routes only"
            raise refusal("InvalidParameterValue", message)
        if attachment.id in table.propagating.now:
            message = f"{attachment.id} already propagates to {table.id}"
            raise refusal("TransitGatewayRouteTablePropagation.Duplicate", message)
        table.set_propagation(request, attachment.id, enabled=True)
        return _write_reply(request, table, attachment)

    def disable_transit_gateway_route_table_propagation(self, request: Request) -> Json:
        table, attachment = self._table_and_attachment(request)
        if not request.can_see_entry(table.propagating, attachment.id):
            message = f"{attachment.id} does not propagate to {table.id}"
            raise refusal("TransitGatewayRouteTablePropagation.NotFound", message)
        table.set_propagation(request, attachment.id, enabled=False)
        return _write_reply(request, table, attachment)

    def get_transit_gateway_route_table_propagations(self, request: Request) -> Json:
        rows = [
            self._gateways.attachments.summary(attachment_id) | {"State": state}
            for attachment_id, state in _states(
                request, self._gateways.table_to_read(request)
            ).items()
        ]
        return filtered_page(
            request, "TransitGatewayRouteTablePropagations", rows, ATTACHMENT_FILTERS
        )

    def get_transit_gateway_attachment_propagations(self, request: Request) -> Json:
        attachment = self._gateways.attachments.require(
            request.params["TransitGatewayAttachmentId"]
        )
        rows = [
            {"TransitGatewayRouteTableId": table.id, "State": state}
            for table in self._gateways.tables.values()
            if (state := _states(request, table).get(attachment.id))
        ]
        return filtered_page(request, "TransitGatewayAttachmentPropagations", rows, _TABLE_FILTERS)

    def _table_and_attachment(self, request: Request) -> tuple[TransitTable, Attachment]:
        table = self._gateways.table_to_write(request)
        return table, self._gateways.attachment_for(request, table)


def _states(request: Request, table: TransitTable) -> dict[str, str]:
    """Map each attachment to the state of its propagation, as this request sees it."""
    recent = dict(table.propagating.recent(request.seen_at, request.weather.pending_seconds))
    return dict.fromkeys(recent, "disabling") | {
        attachment_id: "enabling" if attachment_id in recent else ENABLED
        for attachment_id in table.propagating.at(request.as_of)
    }


def _write_reply(request: Request, table: TransitTable, attachment: Attachment) -> Json:
    state = _states(request, table).get(attachment.id, "disabled")
    about = {"TransitGatewayRouteTableId": table.id, "State": state}
    return {"Propagation": attachment.summary | about}
