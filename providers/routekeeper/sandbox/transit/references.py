"""Answer the actions that route a whole prefix list in a transit table."""

from routekeeper.sandbox.errors import not_found, refusal
from routekeeper.sandbox.filters import field, filtered_page
from routekeeper.sandbox.formats import Json
from routekeeper.sandbox.request import Request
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


class TransitReferenceActions:
    """Each public method answers the EC2 action of that name."""

    def __init__(self, gateways: Gateways) -> None:
        self._gateways = gateways

    def create_transit_gateway_prefix_list_reference(self, request: Request) -> Json:
        table, list_id = self._gateways.table_to_write(request), request.params["PrefixListId"]
        self._gateways.inventory.get("pl", list_id)
        target = self._target(request, table)
        if list_id in table.references.now:
            code = request.usual_or_other("RouteAlreadyExists", "InvalidParameterValue")
            raise refusal(code, f"{table.id} already has a reference to {list_id}")
        table.set_reference(request, list_id, target)
        state = "pending" if request.weather.pending_seconds else "available"
        return self._write_reply(table, list_id, target, state)

    def modify_transit_gateway_prefix_list_reference(self, request: Request) -> Json:
        table, list_id = self._existing_entry(request)
        target = self._target(request, table)
        table.set_reference(request, list_id, target)
        state = "modifying" if request.weather.pending_seconds else "available"
        return self._write_reply(table, list_id, target, state)

    def delete_transit_gateway_prefix_list_reference(self, request: Request) -> Json:
        table, list_id = self._existing_entry(request)
        former = table.references.now[list_id]
        table.set_reference(request, list_id, None)
        return self._write_reply(table, list_id, former, "deleting")

    def get_transit_gateway_prefix_list_references(self, request: Request) -> Json:
        table = self._gateways.table_to_read(request)
        rows = [
            self._describe(table, list_id, target, state or "available")
            for list_id, (target, state) in request.entries_with_states(table.references).items()
        ]
        return filtered_page(request, "TransitGatewayPrefixListReferences", rows, _FILTERS)

    def _existing_entry(self, request: Request) -> tuple[TransitTable, str]:
        """Return the table and the prefix list that a write names, if it finds that reference."""
        table, list_id = self._gateways.table_to_write(request), request.params["PrefixListId"]
        if not request.can_see_entry(table.references, list_id):
            raise not_found("InvalidPrefixListID.NotFound", list_id)
        return table, list_id

    def _target(self, request: Request, table: TransitTable) -> str:
        target = self._gateways.target_for(request)
        return target if target == BLACKHOLE else self._gateways.attachment_for(request, table).id

    def _write_reply(self, table: TransitTable, list_id: str, target: str, state: str) -> Json:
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
