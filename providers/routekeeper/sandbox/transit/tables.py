"""Answer the actions that create, delete and describe transit tables."""

from routekeeper.sandbox.errors import not_found, refusal
from routekeeper.sandbox.filters import field, filtered_page
from routekeeper.sandbox.formats import Json, tag_list
from routekeeper.sandbox.request import Request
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


class TransitTableActions:
    """Each public method answers the EC2 action of that name."""

    def __init__(self, gateways: Gateways) -> None:
        self._gateways, self._new_id = gateways, gateways.new_id

    def create_transit_gateway_route_table(self, request: Request) -> Json:
        gateway_id, tables = request.params["TransitGatewayId"], self._gateways.tables
        if gateway_id not in self._gateways.defaults:
            raise not_found("InvalidTransitGatewayID.NotFound", gateway_id)
        table_count = sum(t.gateway_id == gateway_id and not t.is_deleted for t in tables.values())
        if table_count >= _TABLES_PER_GATEWAY:
            message = f"{gateway_id} has reached the maximum number of route tables"
            raise refusal("TransitGatewayRouteTableLimitExceeded", message)
        table = TransitTable(self._new_id("tgw-rtb"), gateway_id, request.now)
        tables[table.id] = table
        request.record("transit table", table.id, "", None, gateway_id)
        for key, value in request.specified_tags.items():
            table.set_tag(request, key, value)
        return {"TransitGatewayRouteTable": self._describe(table, request)}

    def delete_transit_gateway_route_table(self, request: Request) -> Json:
        table = self._gateways.table_to_write(request)
        if table.id in self._gateways.defaults[table.gateway_id]:
            raise refusal("IncorrectState", f"{table.id} is a default route table of its gateway")
        if any(
            association.table_id == table.id
            for association in self._gateways.associations.seen_by(request).values()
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
        return filtered_page(request, "TransitGatewayRouteTables", rows, _FILTERS)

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
