"""Transit gateway routes as EC2 keeps them. Each public method is the action of that name."""

from collections import defaultdict

from routekeeper.sandbox.inventory import Inventory
from routekeeper.sandbox.request import Json, Request, masked, refusal
from routekeeper.sandbox.timeline import Timeline

BLACKHOLE = "blackhole"
_MOST_RESULTS = 1000


class TransitRouting:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._tables: defaultdict[str, Timeline[str]] = defaultdict(Timeline)

    def create_transit_gateway_route(self, request: Request) -> Json:
        (routes, block), target = self._slot(request), self._target(request)
        repeated = routes.now.get(block) == target and request.accepts_identical_create()
        if block in routes.now and not repeated:
            raise refusal("RouteAlreadyExists", f"Route {block} already exists")
        routes.put(block, target, request.now)
        return {"Route": self._describe(block, target)}

    def replace_transit_gateway_route(self, request: Request) -> Json:
        (routes, block), target = self._occupied_slot(request), self._target(request)
        routes.put(block, target, request.now)
        return {"Route": self._describe(block, target)}

    def delete_transit_gateway_route(self, request: Request) -> Json:
        routes, block = self._occupied_slot(request)
        routes.put(block, None, request.now)
        return {}

    def search_transit_gateway_routes(self, request: Request) -> Json:
        routes = self._table(request).at(request.as_of)
        filters = request.filters
        if not filters or set(filters) - {"type", "state", "route-search.exact-match"}:
            raise refusal("InvalidParameterValue", "Filter by type, state or exact match")
        if exact := filters.get("route-search.exact-match"):
            routes = {block: routes[block] for block in map(masked, exact) if block in routes}
        found = [
            route
            for route in (self._describe(*each) for each in routes.items())
            if all(
                route[name.title()] in filters[name] for name in {"type", "state"} & set(filters)
            )
        ]
        page, more = request.page(found, _MOST_RESULTS)
        return {"Routes": page, "AdditionalRoutesAvailable": bool(more)} | more

    def _table(self, request: Request) -> Timeline[str]:
        table_id = request.params["TransitGatewayRouteTableId"]
        self._inventory.require(table_id)
        return self._tables[table_id]

    def _slot(self, request: Request) -> tuple[Timeline[str], str]:
        return self._table(request), masked(request.params["DestinationCidrBlock"])

    def _occupied_slot(self, request: Request) -> tuple[Timeline[str], str]:
        routes, block = self._slot(request)
        if block not in routes.now:
            raise refusal("InvalidRoute.NotFound", f"The route {block} does not exist")
        return routes, block

    def _target(self, request: Request) -> str:
        if request.params.get("Blackhole"):
            return BLACKHOLE
        attachment_id: str = request.params["TransitGatewayAttachmentId"]
        self._inventory.require(attachment_id)
        return attachment_id

    def _describe(self, block: str, target: str) -> Json:
        route = {"DestinationCidrBlock": block, "Type": "static", "State": BLACKHOLE}
        if target == BLACKHOLE or not self._inventory.is_alive(target):
            return route
        attachments = [{"TransitGatewayAttachmentId": target}]
        return route | {"State": "active", "TransitGatewayAttachments": attachments}
