"""The actions on transit gateway tables themselves."""

from collections.abc import Callable

from routekeeper.sandbox.filters import field, listing
from routekeeper.sandbox.request import Json, Request, not_found, refusal, tag_list
from routekeeper.sandbox.transit.defaults import Defaults
from routekeeper.sandbox.transit.gateways import Gateways
from routekeeper.sandbox.transit.table import TransitTable

_TABLES_PER_GATEWAY = 20
_FILTERS = {
    "transit-gateway-id": field("TransitGatewayId"),
    "transit-gateway-route-table-id": field("TransitGatewayRouteTableId"),
    "state": field("State"),
    "default-association-route-table": field("DefaultAssociationRouteTable"),
    "default-propagation-route-table": field("DefaultPropagationRouteTable"),
}


class TransitTables:
    def __init__(self, gateways: Gateways, new_id: Callable[[str], str]) -> None:
        self._gateways, self._new_id = gateways, new_id

    def create_transit_gateway_route_table(self, request: Request) -> Json:
        gateway_id, tables = request.params["TransitGatewayId"], self._gateways.tables
        if gateway_id not in self._gateways.defaults:
            raise not_found("InvalidTransitGatewayID.NotFound", gateway_id)
        held = sum(t.gateway_id == gateway_id and not t.is_deleted for t in tables.values())
        if held >= _TABLES_PER_GATEWAY:
            message = f"{gateway_id} has reached the maximum number of route tables"
            raise refusal("TransitGatewayRouteTableLimitExceeded", message)
        table = TransitTable(self._new_id("tgw-rtb"), gateway_id, request.now)
        tables[table.id] = table
        request.record("transit table", table.id, "", None, gateway_id)
        for key, value in request.specified_tags.items():
            table.set_tag(request, key, value)
        return {"TransitGatewayRouteTable": self._describe(table, request)}

    def delete_transit_gateway_route_table(self, request: Request) -> Json:
        table = self._gateways.to_write(request)
        if table.id in self._gateways.defaults[table.gateway_id]:
            raise refusal("IncorrectState", f"{table.id} is a default route table of its gateway")
        if any(
            link.table_id == table.id for link in self._gateways.links.seen_by(request).values()
        ):
            raise refusal("IncorrectState", f"{table.id} has associations")
        table.delete(request)
        return {"TransitGatewayRouteTable": self._describe(table, request)}

    def describe_transit_gateway_route_tables(self, request: Request) -> Json:
        tables = self._gateways.tables
        seen = [table.id for table in tables.values() if table.created_at <= request.seen_at]
        wanted = request.params.get("TransitGatewayRouteTableIds") or seen
        if missing := set(wanted) - set(seen):
            raise not_found("InvalidRouteTableID.NotFound", min(missing))
        rows = [self._describe(tables[table_id], request) for table_id in wanted]
        return listing(request, "TransitGatewayRouteTables", rows, _FILTERS)

    def _describe(self, table: TransitTable, request: Request) -> Json:
        defaults = self._gateways.defaults.get(table.gateway_id, Defaults(None, None))
        return {
            "TransitGatewayRouteTableId": table.id,
            "TransitGatewayId": table.gateway_id,
            "State": table.state(request),
            "DefaultAssociationRouteTable": table.id == defaults.association,
            "DefaultPropagationRouteTable": table.id == defaults.propagation,
            "CreationTime": table.creation_time,
            "Tags": tag_list(table.tags.at(request.as_of)),
        }
