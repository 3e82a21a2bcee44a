"""Transit gateway routes as EC2 keeps them. Each public method is the action of that name."""

import struct
from collections import defaultdict
from ipaddress import IPv6Network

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
        if routes.now.get(block) == target and request.accepts_identical_create():
            return self._written(request, block, target)
        if block in routes.now:
            raise refusal("RouteAlreadyExists", f"Route {block} already exists")
        self._set(request, block, target)
        return self._written(request, block, target)

    def replace_transit_gateway_route(self, request: Request) -> Json:
        block, target = self._occupied_block(request), self._target(request)
        self._set(request, block, target)
        return self._written(request, block, target)

    def delete_transit_gateway_route(self, request: Request) -> Json:
        self._set(request, self._occupied_block(request), None)
        return {}

    def search_transit_gateway_routes(self, request: Request) -> Json:
        found, cut_off = self._matches(request), request.weather.search_cut_off
        page, more = request.page(found[:cut_off], _MOST_RESULTS)
        is_cut_off = cut_off is not None and len(found) > cut_off and not more
        if is_cut_off:
            request.faults["search cut off"] += 1
        for route in page:
            request.count_state(route["State"])
        return {"Routes": page, "AdditionalRoutesAvailable": is_cut_off or bool(more)} | more

    def describe_transit_gateway_attachments(self, request: Request) -> Json:
        [attachment_id] = request.params["TransitGatewayAttachmentIds"]
        self._inventory.require(attachment_id)
        found = {"TransitGatewayAttachmentId": attachment_id, "State": "available"}
        return {"TransitGatewayAttachments": [found]}

    def _matches(self, request: Request) -> list[Json]:
        routes, filters = self._listed(request), request.filters
        if not filters or set(filters) - {"type", "state", "route-search.exact-match"}:
            raise refusal("InvalidParameterValue", "Filter by type, state or exact match")
        if exact := filters.get("route-search.exact-match"):
            routes = {block: routes[block] for block in map(masked, exact) if block in routes}
        return [
            route
            for route in (self._describe(block, *each) for block, each in routes.items())
            if all(
                route[name.title()] in filters[name] for name in {"type", "state"} & set(filters)
            )
        ]

    def _listed(self, request: Request) -> dict[str, tuple[str, str | None]]:
        """Each block's target, and its state if that is a passing one."""
        table = self._table(request)
        present = table.at(request.as_of)
        recent = dict(table.recent(request.seen_at, request.weather.pending_seconds))
        leaving = {block: (former, "deleting") for block, former in recent.items() if former}
        return leaving | {
            block: (target, "pending" if block in recent else None)
            for block, target in present.items()
        }

    def _set(self, request: Request, block: str, target: str | None) -> None:
        table_id = request.params["TransitGatewayRouteTableId"]
        former = self._tables[table_id].put(block, target, request.now)
        request.record("transit route", table_id, block, former, target)

    def _written(self, request: Request, block: str, target: str) -> Json:
        state = "pending" if request.weather.pending_seconds else None
        return {"Route": self._describe(block, target, state)}

    def _table(self, request: Request) -> Timeline[str]:
        table_id = request.params["TransitGatewayRouteTableId"]
        self._inventory.require(table_id)
        return self._tables[table_id]

    def _slot(self, request: Request) -> tuple[Timeline[str], str]:
        return self._table(request), masked(request.params["DestinationCidrBlock"])

    def _occupied_block(self, request: Request) -> str:
        routes, block = self._slot(request)
        if block not in routes.now or request.misses_entry(routes.added_at(block)):
            raise refusal("InvalidRoute.NotFound", f"The route {block} does not exist")
        return block

    def _target(self, request: Request) -> str:
        if request.params.get("Blackhole"):
            return BLACKHOLE
        attachment_id: str = request.params["TransitGatewayAttachmentId"]
        self._inventory.require(attachment_id)
        return attachment_id

    def _describe(self, block: str, target: str, passing_state: str | None) -> Json:
        route = {"DestinationCidrBlock": _spelled_out(block), "Type": "static"}
        if target == BLACKHOLE or not self._inventory.is_alive(target):
            return route | {"State": passing_state or BLACKHOLE}
        return route | {
            "State": passing_state or "active",
            "TransitGatewayAttachments": [{"TransitGatewayAttachmentId": target}],
        }


def _spelled_out(block: str) -> str:
    """A transit gateway writes IPv6 without `::`, unlike a VPC table."""
    if ":" not in block:
        return block
    network = IPv6Network(block)
    groups = struct.unpack("!8H", network.network_address.packed)
    return ":".join(f"{group:x}" for group in groups) + f"/{network.prefixlen}"
