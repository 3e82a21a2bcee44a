"""Check an attachment's association and propagations. AWS charges for the attachment."""

from routekeeper.contract import reads
from routekeeper.contract.assumption import assumes
from routekeeper.contract.assumptions.association import TAKEN
from routekeeper.contract.assumptions.transit_table import BUSY
from routekeeper.contract.checker import Checker
from routekeeper.contract.client import ACCEPTED, Json, filters
from routekeeper.contract.resource_types import ATTACHMENT
from routekeeper.contract.rows import if_matching
from routekeeper.contract.scratch_network import VPC_BLOCK, ScratchNetwork

NO_ASSOCIATION = "InvalidAssociation.NotFound"
NO_ATTACHMENT = "InvalidTransitGatewayAttachmentID.NotFound"
DUPLICATE = "TransitGatewayRouteTablePropagation.Duplicate"
NO_PROPAGATION = "TransitGatewayRouteTablePropagation.NotFound"
_ASSOCIATE, _DISASSOCIATE = (
    "AssociateTransitGatewayRouteTable",
    "DisassociateTransitGatewayRouteTable",
)
_ENABLE = "EnableTransitGatewayRouteTablePropagation"
_DISABLE = "DisableTransitGatewayRouteTablePropagation"
_PROPAGATIONS = "GetTransitGatewayRouteTablePropagations"
_TABLE, _ID = "TransitGatewayRouteTableId", "TransitGatewayAttachmentId"


@assumes("A new attachment joins its gateway's default table, and propagates to it.", paid=True)
def arrival(ec2: Checker, network: ScratchNetwork) -> None:
    table_id = network.default_transit_table
    pair = _pair(network, table_id)
    ec2.wait_for("the association", lambda: _is_associated(ec2, pair))
    ec2.wait_for("the propagation", lambda: reads.entry(ec2, _PROPAGATIONS, pair, State="enabled"))
    found = ec2.wait_for("its route", lambda: reads.search(ec2, table_id, {"type": "propagated"}))
    blocks = [route.get("DestinationCidrBlock") for route in found]
    ec2.require("the VPC's block", "propagated" if VPC_BLOCK in blocks else "absent", "propagated")


@assumes(f"Associating it with the same table again is accepted, or gives {TAKEN}.", paid=True)
def identical(ec2: Checker, network: ScratchNetwork) -> None:
    ec2.expect(f"{ACCEPTED}|{TAKEN}", _ASSOCIATE, **_current_association(ec2, network))


@assumes(f"It is refused a second table with {TAKEN}.", paid=True)
def taken(ec2: Checker, network: ScratchNetwork) -> None:
    _current_association(ec2, network)
    ec2.expect(TAKEN, _ASSOCIATE, **_pair(network, network.transit_table))


@assumes(f"Disassociating it from a table that it lacks gives {NO_ASSOCIATION}.", paid=True)
def disassociate_is_conditional(ec2: Checker, network: ScratchNetwork) -> None:
    _current_association(ec2, network)
    ec2.expect(NO_ASSOCIATION, _DISASSOCIATE, **_pair(network, network.new_transit_table()))


@assumes(
    f"While it leaves a table, joining another gives {TAKEN} or {BUSY}. Once it has left, it can "
    "join one.",
    paid=True,
)
def move(ec2: Checker, network: ScratchNetwork) -> None:
    new = _pair(network, network.transit_table)
    ec2.expect(ACCEPTED, _DISASSOCIATE, **_current_association(ec2, network))
    began = ec2.client.clock.now()
    ec2.expect_eventually(_ASSOCIATE, new, during=f"{TAKEN}|{BUSY}", until=ACCEPTED)
    ec2.notes.append(f"no table for {ec2.client.clock.now() - began:.0f} s")
    network.attachment_table = network.transit_table
    ec2.wait_until_steady(
        "the association", lambda: _association(ec2, network.attachment).get(_TABLE) == new[_TABLE]
    )


@assumes(
    f"While it leaves a table, leaving again is accepted or gives {BUSY}, and then gives "
    f"{NO_ASSOCIATION}. Its new table is refused a delete with {BUSY}.",
    paid=True,
)
def leave_again(ec2: Checker, network: ScratchNetwork) -> None:
    table_id, old = network.new_transit_table(), _current_association(ec2, network)
    ec2.expect(ACCEPTED, _DISASSOCIATE, **old)
    ec2.expect_eventually(_DISASSOCIATE, old, during=f"{ACCEPTED}|{BUSY}", until=NO_ASSOCIATION)
    ec2.expect_eventually(
        _ASSOCIATE, _pair(network, table_id), during=f"{TAKEN}|{BUSY}", until=ACCEPTED
    )
    network.attachment_table = table_id
    _current_association(ec2, network)
    ec2.expect(BUSY, "DeleteTransitGatewayRouteTable", **{_TABLE: table_id})


@assumes(
    f"A propagation's repeat is accepted or gives {DUPLICATE}. The repeat of its removal is "
    f"accepted or gives {NO_PROPAGATION}.",
    paid=True,
)
def propagation(ec2: Checker, network: ScratchNetwork) -> None:
    pair = _pair(network, network.transit_table)
    ec2.expect(ACCEPTED, _ENABLE, **pair)
    ec2.wait_until_steady("the propagation", lambda: reads.entry(ec2, _PROPAGATIONS, pair))
    ec2.expect(f"{ACCEPTED}|{DUPLICATE}", _ENABLE, **pair)
    ec2.expect(ACCEPTED, _DISABLE, **pair)
    gone = (None, "disabling", "disabled")
    ec2.wait_until_steady(
        "its end", lambda: reads.entry(ec2, _PROPAGATIONS, pair).get("State") in gone
    )
    ec2.expect(f"{ACCEPTED}|{NO_PROPAGATION}", _DISABLE, **pair)


@assumes("A propagation goes with its table.", paid=True)
def propagation_goes_with_its_table(ec2: Checker, network: ScratchNetwork) -> None:
    pair = _pair(network, network.new_transit_table())
    ec2.prepare(_ENABLE, **pair)
    ec2.expect(ACCEPTED, "DeleteTransitGatewayRouteTable", **{_TABLE: pair[_TABLE]})


@assumes(
    "A route whose attachment is deleted stays, as a blackhole. The removal of the attachment's "
    "association or propagation then finds none.",
    paid=True,
)
def deleted(ec2: Checker, network: ScratchNetwork) -> None:
    slot, pair = network.new_transit_slot(), _pair(network, network.transit_table)
    ec2.prepare("CreateTransitGatewayRoute", **slot, **{_ID: network.attachment})
    network.delete(ATTACHMENT, network.attachment)
    ec2.wait_until_steady("a blackhole", lambda: reads.transit_route(ec2, slot, State="blackhole"))
    ec2.expect(f"{ACCEPTED}|{NO_ATTACHMENT}|{NO_ASSOCIATION}", _DISASSOCIATE, **pair)
    ec2.expect(f"{ACCEPTED}|{NO_ATTACHMENT}|{NO_PROPAGATION}", _DISABLE, **pair)


def _pair(network: ScratchNetwork, table_id: str) -> Json:
    """Return the parameters that name the attachment and a table."""
    return {_TABLE: table_id, _ID: network.attachment}


def _current_association(ec2: Checker, network: ScratchNetwork) -> Json:
    """Wait until the attachment is associated, and return the pair of it and its table."""
    pair = _pair(network, network.attachment_table or network.default_transit_table)
    with ec2.preparing():
        ec2.wait_for("the association", lambda: _is_associated(ec2, pair))
    return pair


def _is_associated(ec2: Checker, pair: Json) -> bool:
    """Tell whether both the attachment and the table show it, as Routekeeper reads both."""
    state = {"State": "associated"}
    return bool(
        if_matching(_association(ec2, pair[_ID]), **{_TABLE: pair[_TABLE]}, **state)
        and reads.entry(ec2, "GetTransitGatewayRouteTableAssociations", pair, **state)
    )


def _association(ec2: Checker, attachment_id: str) -> Json:
    params = {"Filters": filters({"transit-gateway-attachment-id": attachment_id})}
    rows = ec2.client.rows("DescribeTransitGatewayAttachments", "TransitGatewayAttachments", params)
    return next((row.get("Association", {}) for row in rows if row[_ID] == attachment_id), {})
