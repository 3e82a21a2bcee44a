"""The actions that make an attachment advertise its blocks to a table."""

from routekeeper.sandbox.filters import ATTACHMENT_FILTERS, field, listing
from routekeeper.sandbox.request import Json, Request, refusal
from routekeeper.sandbox.transit.attachments import Attachment
from routekeeper.sandbox.transit.gateways import Gateways
from routekeeper.sandbox.transit.table import ENABLED, TransitTable

_TABLE_FILTERS = {"transit-gateway-route-table-id": field("TransitGatewayRouteTableId")}


class TransitPropagations:
    def __init__(self, gateways: Gateways) -> None:
        self._gateways = gateways

    def enable_transit_gateway_route_table_propagation(self, request: Request) -> Json:
        table, attachment = self._pair(request)
        if not attachment.can_propagate:
            message = f"{attachment.id} is a peering attachment, which takes static routes only"
            raise refusal("InvalidParameterValue", message)
        if attachment.id in table.propagating.now:
            message = f"{attachment.id} already propagates to {table.id}"
            raise refusal("TransitGatewayRouteTablePropagation.Duplicate", message)
        table.set_propagation(request, attachment.id, enabled=True)
        return _written(request, table, attachment)

    def disable_transit_gateway_route_table_propagation(self, request: Request) -> Json:
        table, attachment = self._pair(request)
        if not request.sees(table.propagating, attachment.id):
            message = f"{attachment.id} does not propagate to {table.id}"
            raise refusal("TransitGatewayRouteTablePropagation.NotFound", message)
        table.set_propagation(request, attachment.id, enabled=False)
        return _written(request, table, attachment)

    def get_transit_gateway_route_table_propagations(self, request: Request) -> Json:
        rows = [
            self._gateways.attachments.summary(attachment_id) | {"State": state}
            for attachment_id, state in _states(request, self._gateways.to_read(request)).items()
        ]
        return listing(request, "TransitGatewayRouteTablePropagations", rows, ATTACHMENT_FILTERS)

    def get_transit_gateway_attachment_propagations(self, request: Request) -> Json:
        attachment = self._gateways.attachments.require(
            request.params["TransitGatewayAttachmentId"]
        )
        rows = [
            {"TransitGatewayRouteTableId": table.id, "State": state}
            for table in self._gateways.tables.values()
            if (state := _states(request, table).get(attachment.id))
        ]
        return listing(request, "TransitGatewayAttachmentPropagations", rows, _TABLE_FILTERS)

    def _pair(self, request: Request) -> tuple[TransitTable, Attachment]:
        table = self._gateways.to_write(request)
        return table, self._gateways.attachment_for(request, table)


def _states(request: Request, table: TransitTable) -> dict[str, str]:
    recent = dict(table.propagating.recent(request.seen_at, request.weather.pending_seconds))
    return dict.fromkeys(recent, "disabling") | {
        attachment_id: "enabling" if attachment_id in recent else ENABLED
        for attachment_id in table.propagating.at(request.as_of)
    }


def _written(request: Request, table: TransitTable, attachment: Attachment) -> Json:
    state = _states(request, table).get(attachment.id, "disabled")
    about = {"TransitGatewayRouteTableId": table.id, "State": state}
    return {"Propagation": attachment.summary | about}
