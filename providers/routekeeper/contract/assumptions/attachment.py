"""An attachment's association and propagations. AWS charges for the attachment."""

from routekeeper.contract import reads, sorts
from routekeeper.contract.assumption import assumes
from routekeeper.contract.assumptions.association import TAKEN
from routekeeper.contract.assumptions.transit_table import BUSY
from routekeeper.contract.calls import ACCEPTED, Json, filters
from routekeeper.contract.lab import VPC_BLOCK, Lab
from routekeeper.contract.probe import Probe

NO_ASSOCIATION = "InvalidAssociation.NotFound"
NO_ATTACHMENT = "InvalidTransitGatewayAttachmentID.NotFound"
DUPLICATE = "TransitGatewayRouteTablePropagation.Duplicate"
NO_PROPAGATION = "TransitGatewayRouteTablePropagation.NotFound"
_JOIN, _LEAVE = "AssociateTransitGatewayRouteTable", "DisassociateTransitGatewayRouteTable"
_ENABLE = "EnableTransitGatewayRouteTablePropagation"
_DISABLE = "DisableTransitGatewayRouteTablePropagation"
_PROPAGATIONS = "GetTransitGatewayRouteTablePropagations"
_TABLE, _ID = "TransitGatewayRouteTableId", "TransitGatewayAttachmentId"


@assumes("A new attachment joins its gateway's default table, and propagates to it.", paid=True)
def arrival(ec2: Probe, lab: Lab) -> None:
    table_id = lab.default_transit_table
    pair = _pair(lab, table_id)
    ec2.first("the association", lambda: _is_associated(ec2, pair))
    ec2.first("the propagation", lambda: reads.entry(ec2, _PROPAGATIONS, pair, State="enabled"))
    found = ec2.first("its route", lambda: reads.search(ec2, table_id, {"type": "propagated"}))
    blocks = [route.get("DestinationCidrBlock") for route in found]
    ec2.require("the VPC's block", "propagated" if VPC_BLOCK in blocks else "absent", "propagated")


@assumes(f"Associating it with the same table again is accepted, or gives {TAKEN}.", paid=True)
def identical(ec2: Probe, lab: Lab) -> None:
    ec2.expect(f"{ACCEPTED}|{TAKEN}", _JOIN, **_held(ec2, lab))


@assumes(f"It is refused a second table with {TAKEN}.", paid=True)
def taken(ec2: Probe, lab: Lab) -> None:
    _held(ec2, lab)
    ec2.expect(TAKEN, _JOIN, **_pair(lab, lab.transit_table))


@assumes(f"Disassociating it from a table that it lacks gives {NO_ASSOCIATION}.", paid=True)
def disassociate_is_conditional(ec2: Probe, lab: Lab) -> None:
    _held(ec2, lab)
    ec2.expect(NO_ASSOCIATION, _LEAVE, **_pair(lab, lab.new_transit_table()))


@assumes(
    f"While it leaves a table, joining another gives {TAKEN} or {BUSY}. Once it has left, it can "
    "join one.",
    paid=True,
)
def move(ec2: Probe, lab: Lab) -> None:
    new = _pair(lab, lab.transit_table)
    ec2.expect(ACCEPTED, _LEAVE, **_held(ec2, lab))
    began = ec2.calls.clock.now()
    ec2.repeat(_JOIN, new, during=f"{TAKEN}|{BUSY}", until=ACCEPTED)
    ec2.notes.append(f"no table for {ec2.calls.clock.now() - began:.0f} s")
    lab.moved_to = lab.transit_table
    ec2.shows(
        "the association", lambda: _association(ec2, lab.attachment).get(_TABLE) == new[_TABLE]
    )


@assumes(
    f"While it leaves a table, leaving again is accepted or gives {BUSY}, and then gives "
    f"{NO_ASSOCIATION}. Its new table is refused a delete with {BUSY}.",
    paid=True,
)
def leave_again(ec2: Probe, lab: Lab) -> None:
    table_id, old = lab.new_transit_table(), _held(ec2, lab)
    ec2.expect(ACCEPTED, _LEAVE, **old)
    ec2.repeat(_LEAVE, old, during=f"{ACCEPTED}|{BUSY}", until=NO_ASSOCIATION)
    ec2.repeat(_JOIN, _pair(lab, table_id), during=f"{TAKEN}|{BUSY}", until=ACCEPTED)
    lab.moved_to = table_id
    _held(ec2, lab)
    ec2.expect(BUSY, "DeleteTransitGatewayRouteTable", **{_TABLE: table_id})


@assumes(
    f"A propagation's repeat is accepted or gives {DUPLICATE}. The repeat of its removal is "
    f"accepted or gives {NO_PROPAGATION}.",
    paid=True,
)
def propagation(ec2: Probe, lab: Lab) -> None:
    pair = _pair(lab, lab.transit_table)
    ec2.expect(ACCEPTED, _ENABLE, **pair)
    ec2.shows("the propagation", lambda: reads.entry(ec2, _PROPAGATIONS, pair))
    ec2.expect(f"{ACCEPTED}|{DUPLICATE}", _ENABLE, **pair)
    ec2.expect(ACCEPTED, _DISABLE, **pair)
    gone = (None, "disabling", "disabled")
    ec2.shows("its end", lambda: reads.entry(ec2, _PROPAGATIONS, pair).get("State") in gone)
    ec2.expect(f"{ACCEPTED}|{NO_PROPAGATION}", _DISABLE, **pair)


@assumes("A propagation goes with its table.", paid=True)
def propagation_goes_with_its_table(ec2: Probe, lab: Lab) -> None:
    pair = _pair(lab, lab.new_transit_table())
    ec2.prepare(_ENABLE, **pair)
    ec2.expect(ACCEPTED, "DeleteTransitGatewayRouteTable", **{_TABLE: pair[_TABLE]})


@assumes(
    "A route whose attachment is deleted stays, as a blackhole. The removal of the attachment's "
    "association or propagation then finds none.",
    paid=True,
)
def deleted(ec2: Probe, lab: Lab) -> None:
    slot, pair = lab.new_transit_slot(), _pair(lab, lab.transit_table)
    ec2.prepare("CreateTransitGatewayRoute", **slot, **{_ID: lab.attachment})
    lab.delete(sorts.ATTACHMENT, lab.attachment)
    ec2.shows("a blackhole", lambda: reads.transit_route(ec2, slot, State="blackhole"))
    ec2.expect(f"{ACCEPTED}|{NO_ATTACHMENT}|{NO_ASSOCIATION}", _LEAVE, **pair)
    ec2.expect(f"{ACCEPTED}|{NO_ATTACHMENT}|{NO_PROPAGATION}", _DISABLE, **pair)


def _pair(lab: Lab, table_id: str) -> Json:
    return {_TABLE: table_id, _ID: lab.attachment}


def _held(ec2: Probe, lab: Lab) -> Json:
    """The attachment and its table, once their association has finished."""
    pair = _pair(lab, lab.moved_to or lab.default_transit_table)
    with ec2.preparing():
        ec2.first("the association", lambda: _is_associated(ec2, pair))
    return pair


def _is_associated(ec2: Probe, pair: Json) -> bool:
    """Routekeeper reads it from both sides."""
    state = {"State": "associated"}
    return bool(
        reads.having(_association(ec2, pair[_ID]), **{_TABLE: pair[_TABLE]}, **state)
        and reads.entry(ec2, "GetTransitGatewayRouteTableAssociations", pair, **state)
    )


def _association(ec2: Probe, attachment_id: str) -> Json:
    params = {"Filters": filters({"transit-gateway-attachment-id": attachment_id})}
    rows = ec2.calls.rows("DescribeTransitGatewayAttachments", "TransitGatewayAttachments", params)
    return next((row.get("Association", {}) for row in rows if row[_ID] == attachment_id), {})
