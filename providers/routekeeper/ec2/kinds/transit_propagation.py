"""Writes and reads an attachment's propagation into a transit gateway's table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from routekeeper.ec2.client import Ec2, Json
from routekeeper.ec2.codes import NO_ATTACHMENT, NO_TABLE, Codes
from routekeeper.ec2.kind import Kind, Reading
from routekeeper.ec2.reads import SharedReads
from routekeeper.ec2.tables import Tables
from routekeeper.ec2.tables.transit import attached_resource
from routekeeper.model.outcome import Ending, Occupancy, Outcome
from routekeeper.model.signatures import PROPAGATING, Signature
from routekeeper.model.slots import Current, Details, Occupant, Record, Slot
from routekeeper.model.values import id_of
from routekeeper.timing.operation import Operation

TRANSIT_PROPAGATION = Signature(
    "transit_gateway_propagation",
    pulumi_type="TransitGatewayRouteTablePropagation",
    pulumi_aws_type="aws:ec2transitgateway/routeTablePropagation:RouteTablePropagation",
    terraform_type="routekeeper_transit_gateway_route_table_propagation",
    aws_type="aws_ec2_transit_gateway_route_table_propagation",
    import_id="tgw-rtb-1_tgw-attach-1",
    places={"transit_gateway_route_table_id": id_of("tgw-rtb")},
    keys={"transit_gateway_attachment_id": id_of("tgw-attach")},
    outputs=("resource_id", "resource_type"),
    working_state="enabled",
)

_ENABLE = Codes(
    taken="TransitGatewayRouteTablePropagation.Duplicate",
    not_yet=f"{NO_TABLE}|{NO_ATTACHMENT}|IncorrectState",
    advice={
        "IncorrectState": "Wait until the table and the attachment are available, then run again.",
        ".*[Pp]eering": "A peering attachment takes static routes only.",
    },
)
_DISABLE = Codes(
    empty=f"TransitGatewayRouteTablePropagation.NotFound|{NO_TABLE}|{NO_ATTACHMENT}",
    not_yet="IncorrectState",
)


class TransitPropagation(Kind):
    """Makes the calls for an attachment's propagation."""

    signature = TRANSIT_PROPAGATION

    def __init__(self, ec2: Ec2, tables: Tables) -> None:
        super().__init__(ec2, tables)
        self._reads = SharedReads(self.listing)

    def create(self, slot: Slot, target: str, op: Operation) -> Outcome:
        action = "EnableTransitGatewayRouteTablePropagation"
        outcome = self._write(action, slot, _params(slot), _ENABLE, op)
        # The slot has only one possible target, so a duplicate needs no read.
        return Outcome(Ending.DONE) if outcome.occupancy is Occupancy.TAKEN else outcome

    def replace(self, slot: Slot, target: str, over: Current, op: Operation) -> Outcome:
        outcome = self.create(slot, target, op)
        return replace(outcome, reply={**over.details, **outcome.reply})

    def delete(self, record: Record, op: Operation) -> Outcome:
        action = "DisableTransitGatewayRouteTablePropagation"
        return self._write(action, record.slot, _params(record.slot), _DISABLE, op)

    def read(self, slot: Slot, target: str, since: float, op: Operation) -> Reading:
        # A search of routes proves nothing: a static route hides a propagated one.
        listing, began = self._reads.after(slot.place, since, op)
        return Reading(listing.get(slot.key), began)

    def listing(self, table_id: str, op: Operation) -> dict[str, Occupant]:
        """Read the table's live propagations, by attachment."""
        action = "GetTransitGatewayRouteTablePropagations"
        key = "TransitGatewayRouteTablePropagations"
        return {
            each["TransitGatewayAttachmentId"]: Occupant(
                PROPAGATING, each["State"], attached_resource(each)
            )
            for each in self._tables.transit.listed(action, key, table_id, op) or ()
            if each["State"] in ("enabling", "enabled")
        }

    def _details(self, reply: Mapping[str, Any]) -> Details:
        return attached_resource(reply.get("Propagation", {}))


def _params(slot: Slot) -> Json:
    return {"TransitGatewayRouteTableId": slot.place, "TransitGatewayAttachmentId": slot.key}
