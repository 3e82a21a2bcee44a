"""The actions that route a whole prefix list in a transit gateway table."""

from routekeeper.sandbox.filters import field, listing
from routekeeper.sandbox.request import Json, Request, not_found, refusal
from routekeeper.sandbox.transit.gateways import Gateways
from routekeeper.sandbox.transit.table import BLACKHOLE, TransitTable

_TARGET = "TransitGatewayAttachment"
_FILTERS = {
    "attachment.transit-gateway-attachment-id": field(_TARGET, "TransitGatewayAttachmentId"),
    "attachment.resource-id": field(_TARGET, "ResourceId"),
    "attachment.resource-type": field(_TARGET, "ResourceType"),
    "is-blackhole": field("Blackhole"),
    "prefix-list-id": field("PrefixListId"),
    "prefix-list-owner-id": field("PrefixListOwnerId"),
    "state": field("State"),
}


class TransitReferences:
    def __init__(self, gateways: Gateways) -> None:
        self._gateways = gateways

    def create_transit_gateway_prefix_list_reference(self, request: Request) -> Json:
        table, list_id = self._gateways.to_write(request), request.params["PrefixListId"]
        self._gateways.inventory.get("pl", list_id)
        target = self._target(request, table)
        if list_id in table.references.now:
            code = request.either("RouteAlreadyExists", "InvalidParameterValue")
            raise refusal(code, f"{table.id} already has a reference to {list_id}")
        table.set_reference(request, list_id, target)
        state = "pending" if request.weather.pending_seconds else "available"
        return self._written(table, list_id, target, state)

    def modify_transit_gateway_prefix_list_reference(self, request: Request) -> Json:
        table, list_id = self._occupied(request)
        target = self._target(request, table)
        table.set_reference(request, list_id, target)
        state = "modifying" if request.weather.pending_seconds else "available"
        return self._written(table, list_id, target, state)

    def delete_transit_gateway_prefix_list_reference(self, request: Request) -> Json:
        table, list_id = self._occupied(request)
        former = table.references.now[list_id]
        table.set_reference(request, list_id, None)
        return self._written(table, list_id, former, "deleting")

    def get_transit_gateway_prefix_list_references(self, request: Request) -> Json:
        table = self._gateways.to_read(request)
        rows = [
            self._describe(table, list_id, target, state or "available")
            for list_id, (target, state) in request.listed(table.references).items()
        ]
        return listing(request, "TransitGatewayPrefixListReferences", rows, _FILTERS)

    def _occupied(self, request: Request) -> tuple[TransitTable, str]:
        table, list_id = self._gateways.to_write(request), request.params["PrefixListId"]
        if not request.sees(table.references, list_id):
            raise not_found("InvalidPrefixListID.NotFound", list_id)
        return table, list_id

    def _target(self, request: Request, table: TransitTable) -> str:
        target = self._gateways.target_for(request)
        return target if target == BLACKHOLE else self._gateways.attachment_for(request, table).id

    def _written(self, table: TransitTable, list_id: str, target: str, state: str) -> Json:
        return {"TransitGatewayPrefixListReference": self._describe(table, list_id, target, state)}

    def _describe(self, table: TransitTable, list_id: str, target: str, state: str) -> Json:
        attachment = self._gateways.describe_target(target)
        prefix_list = self._gateways.inventory.find(list_id)
        return (
            {"TransitGatewayRouteTableId": table.id, "PrefixListId": list_id, "State": state}
            | ({"PrefixListOwnerId": prefix_list.owner_id} if prefix_list else {})
            | {"Blackhole": attachment is None}
            | ({_TARGET: attachment} if attachment else {})
        )
