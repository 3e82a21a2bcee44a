"""A prefix list's routes in a transit gateway's table."""

from routekeeper.contract import reads
from routekeeper.contract.assumption import assumes
from routekeeper.contract.calls import ACCEPTED, Json
from routekeeper.contract.lab import Lab
from routekeeper.contract.probe import Probe

NO_REFERENCE = "InvalidPrefixListID.NotFound"
# Routekeeper takes any other Invalid code for a duplicate too, if a read agrees.
DUPLICATE = r"(?i:.*(already|duplicate))|Invalid(?!\S*NotFound)"
_CREATE = "CreateTransitGatewayPrefixListReference"
_MODIFY = "ModifyTransitGatewayPrefixListReference"
_DELETE = "DeleteTransitGatewayPrefixListReference"


@assumes("An identical create is accepted, or refused as a duplicate or as invalid.")
def identical(ec2: Probe, lab: Lab) -> None:
    ec2.expect(f"{ACCEPTED}|{DUPLICATE}", _CREATE, **_new_blackhole(ec2, lab), Blackhole=True)


@assumes("A create never overwrites another target, and a modify changes it in place.", paid=True)
def retarget(ec2: Probe, lab: Lab) -> None:
    target, pair = {"TransitGatewayAttachmentId": lab.attachment}, _new_blackhole(ec2, lab)
    ec2.expect(DUPLICATE, _CREATE, **pair, **target)
    ec2.expect(ACCEPTED, _MODIFY, **pair, **target, Blackhole=False)

    def is_retargeted() -> bool:
        shown = _read(ec2, pair)
        attachment = reads.having(shown.get("TransitGatewayAttachment", {}), **target)
        return bool(attachment) and not shown.get("Blackhole")

    ec2.shows("the new target", is_retargeted)
    ec2.expect(ACCEPTED, _DELETE, **pair)


@assumes(f"A modify or a delete of a missing reference is refused with {NO_REFERENCE}.")
def missing(ec2: Probe, lab: Lab) -> None:
    pair = {"TransitGatewayRouteTableId": lab.transit_table, "PrefixListId": lab.prefix_list}
    ec2.expect(f"{NO_REFERENCE}|{ACCEPTED}", _DELETE, **pair)
    ec2.expect(NO_REFERENCE, _MODIFY, **pair, Blackhole=True)


@assumes("A search's rows for a reference name its list. A reference goes with its table.")
def search_and_delete(ec2: Probe, lab: Lab) -> None:
    table_id = _new_blackhole(ec2, lab)["TransitGatewayRouteTableId"]
    # A search that shows this later route is recent enough to show the reference.
    later = lab.new_transit_slot(table_id)
    ec2.prepare("CreateTransitGatewayRoute", **later, Blackhole=True)

    def recent_rows() -> list[Json]:
        rows = reads.search(ec2, table_id, {"type": "static"})
        return rows if reads.route_in({"Routes": rows}, later) else []

    rows = ec2.first("a later route", recent_rows)
    unnamed = sum("PrefixListId" not in row for row in rows) - 1
    ec2.require("the number of its rows that do not name it", unnamed, 0)
    ec2.expect(ACCEPTED, "DeleteTransitGatewayRouteTable", TransitGatewayRouteTableId=table_id)


def _new_blackhole(ec2: Probe, lab: Lab) -> Json:
    pair = {"PrefixListId": lab.prefix_list, "TransitGatewayRouteTableId": lab.new_transit_table()}
    ec2.prepare(_CREATE, **pair, Blackhole=True)
    ec2.shows("the reference", lambda: _read(ec2, pair))
    ec2.first("it as available", lambda: _read(ec2, pair, State="available"))
    return pair


def _read(ec2: Probe, pair: Json, **fields: str) -> Json:
    return reads.entry(ec2, "GetTransitGatewayPrefixListReferences", pair, **fields)
