"""Check static routes in a transit gateway's table."""

from routekeeper.contract import reads
from routekeeper.contract.assumption import assumes
from routekeeper.contract.assumptions.route import NO_ROUTE, TAKEN
from routekeeper.contract.checker import Checker
from routekeeper.contract.client import ACCEPTED, Json, filters
from routekeeper.contract.rows import if_matching
from routekeeper.contract.scratch_network import ScratchNetwork

_CREATE, _REPLACE = "CreateTransitGatewayRoute", "ReplaceTransitGatewayRoute"


@assumes(f"An identical create is accepted, or refused with {TAKEN}.")
def identical(ec2: Checker, network: ScratchNetwork) -> None:
    ec2.expect(f"{ACCEPTED}|{TAKEN}", _CREATE, **_new_blackhole(ec2, network), Blackhole=True)


@assumes(f"A create never overwrites another target: it is refused with {TAKEN}.", paid=True)
def taken(ec2: Checker, network: ScratchNetwork) -> None:
    target = {"TransitGatewayAttachmentId": network.attachment}
    ec2.expect(TAKEN, _CREATE, **_new_blackhole(ec2, network), **target)


@assumes("A replace changes a route's target in place.", paid=True)
def replace(ec2: Checker, network: ScratchNetwork) -> None:
    target, slot = {"TransitGatewayAttachmentId": network.attachment}, _new_blackhole(ec2, network)
    ec2.expect(ACCEPTED, _REPLACE, **slot, **target)

    def is_retargeted() -> bool:
        attachments = reads.transit_route(ec2, slot).get("TransitGatewayAttachments", ())
        return any(if_matching(each, **target) for each in attachments)

    ec2.wait_until_steady("the new target", is_retargeted)


@assumes(f"A replace of a missing route creates it, or is refused with {NO_ROUTE}.")
def replace_missing(ec2: Checker, network: ScratchNetwork) -> None:
    slot = network.new_transit_slot()
    if not ec2.expect(f"{ACCEPTED}|{NO_ROUTE}", _REPLACE, **slot, Blackhole=True).code:
        ec2.wait_until_steady("the route", lambda: reads.transit_route(ec2, slot))


@assumes(f"A delete removes a route, and its repeat is accepted or refused with {NO_ROUTE}.")
def delete(ec2: Checker, network: ScratchNetwork) -> None:
    slot = _new_blackhole(ec2, network)
    ec2.wait_until_steady("the route", lambda: reads.transit_route(ec2, slot))
    ec2.expect(ACCEPTED, "DeleteTransitGatewayRoute", **slot)
    gone = (None, "deleting", "deleted")
    ec2.wait_until_steady("the delete", lambda: reads.transit_route(ec2, slot).get("State") in gone)
    ec2.expect(f"{ACCEPTED}|{NO_ROUTE}", "DeleteTransitGatewayRoute", **slot)


@assumes("However a search spells an IPv6 block, the short spelling finds it and deletes it.")
def ipv6_spelling(ec2: Checker, network: ScratchNetwork) -> None:
    block = "2001:db8:3::/48"
    slot = {"TransitGatewayRouteTableId": network.transit_table, "DestinationCidrBlock": block}
    ec2.prepare(_CREATE, **slot, Blackhole=True)
    route = ec2.wait_until_steady("the route", lambda: reads.transit_route(ec2, slot))
    ec2.notes.append(f"the block: {route['DestinationCidrBlock']}")
    ec2.expect(ACCEPTED, "DeleteTransitGatewayRoute", **slot)


@assumes("A search gives every route over its pages, or says that it has left some out.")
def paging(ec2: Checker, network: ScratchNetwork) -> None:
    slots = [_new_blackhole(ec2, network) for _ in range(6)]
    params = {
        "TransitGatewayRouteTableId": network.transit_table,
        "Filters": filters({"type": "static"}),
        "MaxResults": 5,
    }

    def ending() -> str:
        pages = list(ec2.client.pages("SearchTransitGatewayRoutes", params))
        listed = {"Routes": [route for page in pages for route in page["Routes"]]}
        if all(reads.route_in(listed, slot) for slot in slots):
            return f"pages: {len(pages)}"
        is_cut_off = pages and pages[-1].get("AdditionalRoutesAvailable")
        return "AdditionalRoutesAvailable, with no next page" if is_cut_off else ""

    ec2.notes.append(ec2.wait_until_steady("every route", ending))


def _new_blackhole(ec2: Checker, network: ScratchNetwork) -> Json:
    slot = network.new_transit_slot()
    ec2.prepare(_CREATE, **slot, Blackhole=True)
    return slot
