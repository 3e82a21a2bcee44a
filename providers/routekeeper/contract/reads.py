"""Make the reads that several checks need, in the same form as Routekeeper makes them."""

from ipaddress import ip_network

from routekeeper.contract.checker import Checker
from routekeeper.contract.client import Json, filters
from routekeeper.contract.resource_types import TABLE
from routekeeper.contract.rows import if_matching

_DESTINATIONS = ("DestinationCidrBlock", "DestinationIpv6CidrBlock", "DestinationPrefixListId")
_LISTS = {
    "GetTransitGatewayRouteTableAssociations": "Associations",
    "GetTransitGatewayRouteTablePropagations": "TransitGatewayRouteTablePropagations",
    "GetTransitGatewayPrefixListReferences": "TransitGatewayPrefixListReferences",
}


def route_in(table: Json, slot: Json) -> Json:
    """Return the slot's route, however its destination is spelled, or an empty row."""
    wanted = _destination(slot)
    return next((each for each in table.get("Routes", ()) if _destination(each) == wanted), {})


def route(ec2: Checker, slot: Json, **fields: str) -> Json:
    """Read the slot's route from a VPC table. Return an empty row unless it has `fields`."""
    return if_matching(route_in(TABLE.read(ec2.client, slot["RouteTableId"]), slot), **fields)


def search(ec2: Checker, table_id: str, wanted: dict[str, str]) -> list[Json]:
    """Return the routes of a transit table that match the `wanted` filters."""
    params = {"TransitGatewayRouteTableId": table_id, "Filters": filters(wanted)}
    return ec2.client.rows("SearchTransitGatewayRoutes", "Routes", params | {"MaxResults": 1000})


def transit_route(ec2: Checker, slot: Json, **fields: str) -> Json:
    """Read the slot's static transit route. Return an empty row unless it has `fields`."""
    wanted = {"type": "static", "route-search.exact-match": slot["DestinationCidrBlock"]}
    found = search(ec2, slot["TransitGatewayRouteTableId"], wanted)
    return if_matching(route_in({"Routes": found}, slot), **fields)


def entry(ec2: Checker, action: str, pair: Json, **fields: str) -> Json:
    """Return the row that a Get action lists for `pair`, or an empty row.

    `pair` names a transit table, and an attachment or a prefix list.
    """
    named = dict(pair)
    table = {"TransitGatewayRouteTableId": named.pop("TransitGatewayRouteTableId")}
    rows = ec2.client.rows(action, _LISTS[action], table | {"MaxResults": 1000})
    return next((row for row in rows if if_matching(row, **named, **fields)), {})


def _destination(row: Json) -> str:
    given: str = next((row[name] for name in _DESTINATIONS if name in row), "")
    return str(ip_network(given, strict=False)) if "/" in given else given
