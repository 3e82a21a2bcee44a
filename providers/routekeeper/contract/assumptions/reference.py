"""Check prefix list references in a transit gateway's table."""

from routekeeper.contract import reads
from routekeeper.contract.assumption import assumes
from routekeeper.contract.checker import Checker
from routekeeper.contract.client import ACCEPTED, Json
from routekeeper.contract.rows import if_matching
from routekeeper.contract.scratch_network import ScratchNetwork

NO_REFERENCE = "InvalidPrefixListID.NotFound"
# Routekeeper takes any other Invalid code for a duplicate too, if a read agrees.
DUPLICATE = r"(?i:.*(already|duplicate))|Invalid(?!\S*NotFound)"
_CREATE = "CreateTransitGatewayPrefixListReference"
_MODIFY = "ModifyTransitGatewayPrefixListReference"
_DELETE = "DeleteTransitGatewayPrefixListReference"


@assumes("An identical create is accepted, or refused as a duplicate or as invalid.")
def identical(ec2: Checker, network: ScratchNetwork) -> None:
    ec2.expect(f"{ACCEPTED}|{DUPLICATE}", _CREATE, **_new_blackhole(ec2, network), Blackhole=True)


@assumes("A create never overwrites another target, and a modify changes it in place.", paid=True)
def retarget(ec2: Checker, network: ScratchNetwork) -> None:
    target, pair = {"TransitGatewayAttachmentId": network.attachment}, _new_blackhole(ec2, network)
    ec2.expect(DUPLICATE, _CREATE, **pair, **target)
    ec2.expect(ACCEPTED, _MODIFY, **pair, **target, Blackhole=False)

    def is_retargeted() -> bool:
        shown = _read(ec2, pair)
        attachment = if_matching(shown.get("TransitGatewayAttachment", {}), **target)
        return bool(attachment) and not shown.get("Blackhole")

    ec2.wait_until_steady("the new target", is_retargeted)
    ec2.expect(ACCEPTED, _DELETE, **pair)


@assumes(f"A modify or a delete of a missing reference is refused with {NO_REFERENCE}.")
def missing(ec2: Checker, network: ScratchNetwork) -> None:
    pair = {
        "TransitGatewayRouteTableId": network.transit_table,
        "PrefixListId": network.prefix_list,
    }
    ec2.expect(f"{NO_REFERENCE}|{ACCEPTED}", _DELETE, **pair)
    ec2.expect(NO_REFERENCE, _MODIFY, **pair, Blackhole=True)


@assumes("A search's rows for a reference name its list. A reference goes with its table.")
def search_and_delete(ec2: Checker, network: ScratchNetwork) -> None:
    table_id = _new_blackhole(ec2, network)["TransitGatewayRouteTableId"]
    # A search that shows this later route is recent enough to show the reference.
    later = network.new_transit_slot(table_id)
    ec2.prepare("CreateTransitGatewayRoute", **later, Blackhole=True)

    def recent_rows() -> list[Json]:
        rows = reads.search(ec2, table_id, {"type": "static"})
        return rows if reads.route_in({"Routes": rows}, later) else []

    rows = ec2.wait_for("a later route", recent_rows)
    unnamed = sum("PrefixListId" not in row for row in rows) - 1
    ec2.require("the number of its rows that do not name it", unnamed, 0)
    ec2.expect(ACCEPTED, "DeleteTransitGatewayRouteTable", TransitGatewayRouteTableId=table_id)


def _new_blackhole(ec2: Checker, network: ScratchNetwork) -> Json:
    pair = {
        "PrefixListId": network.prefix_list,
        "TransitGatewayRouteTableId": network.new_transit_table(),
    }
    ec2.prepare(_CREATE, **pair, Blackhole=True)
    ec2.wait_until_steady("the reference", lambda: _read(ec2, pair))
    ec2.wait_for("it as available", lambda: _read(ec2, pair, State="available"))
    return pair


def _read(ec2: Checker, pair: Json, **fields: str) -> Json:
    return reads.entry(ec2, "GetTransitGatewayPrefixListReferences", pair, **fields)
