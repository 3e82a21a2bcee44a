"""Answer the actions on static transit routes, and the search that shows every type of route."""

import struct
from ipaddress import IPv6Network

from routekeeper.sandbox.errors import refusal
from routekeeper.sandbox.filters import field, matching
from routekeeper.sandbox.formats import Json, without_host_bits
from routekeeper.sandbox.request import Request
from routekeeper.sandbox.transit.gateways import Gateways
from routekeeper.sandbox.transit.table import BLACKHOLE, TransitTable

_PAGE_SIZE = 1000
_EXACT = "route-search.exact-match"
_TARGETS = "TransitGatewayAttachments"
_FILTERS = {
    "type": field("Type"),
    "state": field("State"),
    "prefix-list-id": field("PrefixListId"),
    "attachment.transit-gateway-attachment-id": field(_TARGETS, "TransitGatewayAttachmentId"),
    "attachment.resource-id": field(_TARGETS, "ResourceId"),
    "attachment.resource-type": field(_TARGETS, "ResourceType"),
}


class TransitRouteActions:
    """Each public method answers the EC2 action of that name."""

    def __init__(self, gateways: Gateways) -> None:
        self._gateways = gateways

    def create_transit_gateway_route(self, request: Request) -> Json:
        (table, block), target = self._slot(request), self._gateways.target_for(request)
        if table.routes.now.get(block) == target and request.accepts_identical_create():
            return self._write_reply(request, block, target)
        if block in table.routes.now:
            raise refusal("RouteAlreadyExists", f"Route {block} already exists")
        table.set_route(request, block, target)
        return self._write_reply(request, block, target)

    def replace_transit_gateway_route(self, request: Request) -> Json:
        slot = self._slot if request.weather.other_answers else self._existing_entry
        (table, block), target = slot(request), self._gateways.target_for(request)
        table.set_route(request, block, target)
        return self._write_reply(request, block, target)

    def delete_transit_gateway_route(self, request: Request) -> Json:
        table, block = self._existing_entry(request)
        table.set_route(request, block, None)
        return {}

    def search_transit_gateway_routes(self, request: Request) -> Json:
        found, cut_off = self._matches(request), request.weather.search_cut_off
        page, more = request.page(found[:cut_off], _PAGE_SIZE)
        is_cut_off = cut_off is not None and len(found) > cut_off and not more
        if is_cut_off:
            request.faults["search cut off"] += 1
        for route in page:
            request.count_state(route["State"])
        return {"Routes": page, "AdditionalRoutesAvailable": is_cut_off or bool(more)} | more

    def _matches(self, request: Request) -> list[Json]:
        table, filters = self._gateways.table_to_read(request), request.filters
        if not filters:
            raise refusal("InvalidParameterValue", "A search needs a filter")
        static = request.entries_with_states(table.routes) | request.entries_with_states(
            table.references
        )
        routes = [(key, "static", target, state) for key, (target, state) in static.items()]
        for block, attachment_id in self._propagated(request, table).items():
            routes.append((block, "propagated", attachment_id, None))
        if exact := set(map(without_host_bits, filters.pop(_EXACT, ()))):
            routes = [route for route in routes if route[0] in exact]
        return matching([self._describe(*route) for route in routes], filters, _FILTERS)

    def _propagated(self, request: Request, table: TransitTable) -> dict[str, str]:
        """Map each propagated block that is in use to its attachment.

        A static route, a reference or an earlier propagation of the same block hides a later one.
        """
        hidden = set(table.routes.at(request.as_of))
        for list_id in table.references.at(request.as_of):
            hidden.update(map(without_host_bits, self._gateways.inventory.entries(list_id)))
        routes: dict[str, str] = {}
        for attachment_id in table.propagating.at(request.as_of):
            for block in self._gateways.attachments.blocks(attachment_id):
                if block not in hidden:
                    routes.setdefault(block, attachment_id)
        return routes

    def _write_reply(self, request: Request, block: str, target: str) -> Json:
        state = "pending" if request.weather.pending_seconds else None
        return {"Route": self._describe(block, "static", target, state)}

    def _slot(self, request: Request) -> tuple[TransitTable, str]:
        return self._gateways.table_to_write(request), without_host_bits(
            request.params["DestinationCidrBlock"]
        )

    def _existing_entry(self, request: Request) -> tuple[TransitTable, str]:
        """Return the table and the block that a write names, if it finds that route."""
        table, block = self._slot(request)
        if not request.can_see_entry(table.routes, block):
            raise refusal("InvalidRoute.NotFound", f"The route {block} does not exist")
        return table, block

    def _describe(
        self, destination: str, kind: str, target: str, pending_state: str | None
    ) -> Json:
        route: Json = {"Type": kind}
        if destination.startswith("pl-"):
            route["PrefixListId"] = destination
        else:
            route["DestinationCidrBlock"] = _expand_ipv6(destination)
        state = "pending" if pending_state == "modifying" else pending_state
        if attachment := self._gateways.describe_target(target):
            return route | {"State": state or "active", _TARGETS: [attachment]}
        return route | {"State": state or BLACKHOLE}


def _expand_ipv6(block: str) -> str:
    """Write an IPv6 block without `::`, as a transit gateway does."""
    if ":" not in block:
        return block
    network = IPv6Network(block)
    groups = struct.unpack("!8H", network.network_address.packed)
    return ":".join(f"{group:x}" for group in groups) + f"/{network.prefixlen}"
