"""The reads that several assumptions make, in the form in which Routekeeper makes them."""

from ipaddress import ip_network

from routekeeper.contract.calls import Json, filters
from routekeeper.contract.probe import Probe
from routekeeper.contract.sorts import TABLE

_DESTINATIONS = ("DestinationCidrBlock", "DestinationIpv6CidrBlock", "DestinationPrefixListId")
_LISTS = {
    "GetTransitGatewayRouteTableAssociations": "Associations",
    "GetTransitGatewayRouteTablePropagations": "TransitGatewayRouteTablePropagations",
    "GetTransitGatewayPrefixListReferences": "TransitGatewayPrefixListReferences",
}


def route_in(table: Json, slot: Json) -> Json:
    """However its destination is spelled. Empty if there is none."""
    wanted = _destination(slot)
    return next((each for each in table.get("Routes", ()) if _destination(each) == wanted), {})


def route(ec2: Probe, slot: Json, **fields: str) -> Json:
    return having(route_in(TABLE.read(ec2.calls, slot["RouteTableId"]), slot), **fields)


def search(ec2: Probe, table_id: str, wanted: dict[str, str]) -> list[Json]:
    params = {"TransitGatewayRouteTableId": table_id, "Filters": filters(wanted)}
    return ec2.calls.rows("SearchTransitGatewayRoutes", "Routes", params | {"MaxResults": 1000})


def transit_route(ec2: Probe, slot: Json, **fields: str) -> Json:
    wanted = {"type": "static", "route-search.exact-match": slot["DestinationCidrBlock"]}
    found = search(ec2, slot["TransitGatewayRouteTableId"], wanted)
    return having(route_in({"Routes": found}, slot), **fields)


def entry(ec2: Probe, action: str, pair: Json, **fields: str) -> Json:
    """The row that a Get call lists for a transit table and an attachment or a prefix list."""
    named = dict(pair)
    table = {"TransitGatewayRouteTableId": named.pop("TransitGatewayRouteTableId")}
    rows = ec2.calls.rows(action, _LISTS[action], table | {"MaxResults": 1000})
    return next((row for row in rows if having(row, **named, **fields)), {})


def having(row: Json, **fields: object) -> Json:
    return row if fields.items() <= row.items() else {}


def _destination(row: Json) -> str:
    given: str = next((row[name] for name in _DESTINATIONS if name in row), "")
    return str(ip_network(given, strict=False)) if "/" in given else given
