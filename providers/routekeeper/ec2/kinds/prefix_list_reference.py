"""Writes and reads a prefix list's routes in a transit gateway's table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from routekeeper.ec2.client import Ec2, Json
from routekeeper.ec2.codes import NO_ATTACHMENT, NO_TABLE, Codes
from routekeeper.ec2.kind import Kind, Reading
from routekeeper.ec2.kinds.transit_route import (
    REFERENCE,
    TRANSIT_ROUTE,
    LostAttachments,
    target_params,
)
from routekeeper.ec2.reads import SharedReads
from routekeeper.ec2.tables import Tables
from routekeeper.errors import Ec2Error
from routekeeper.model.outcome import Occupancy, Outcome
from routekeeper.model.slots import Current, Details, Occupant, Record, Slot
from routekeeper.model.values import BLACKHOLE, id_of
from routekeeper.timing.operation import Operation

_OWNER = "prefix_list_owner_id"
PREFIX_LIST_REFERENCE = replace(
    TRANSIT_ROUTE,
    kind=REFERENCE,
    pulumi_type="TransitGatewayPrefixListReference",
    pulumi_aws_type="aws:ec2transitgateway/prefixListReference:PrefixListReference",
    terraform_type="routekeeper_transit_gateway_prefix_list_reference",
    aws_type="aws_ec2_transit_gateway_prefix_list_reference",
    import_id="tgw-rtb-1_pl-1",
    keys={"prefix_list_id": id_of("pl")},
    outputs=(_OWNER,),
    working_state="available",
)

_NO_LIST = "InvalidPrefixListID.NotFound"
_NOT_YET = f"{NO_TABLE}|{NO_ATTACHMENT}|IncorrectState"
_CREATE = Codes(taken="(?i).*(already|duplicate)", not_yet=f"{_NOT_YET}|{_NO_LIST}")
_MODIFY = Codes(empty=_NO_LIST, not_yet=_NOT_YET)
_DELETE = Codes(empty=f"{_NO_LIST}|{NO_TABLE}", not_yet="IncorrectState")


class PrefixListReference(Kind):
    """Makes the calls for a prefix list reference."""

    signature = PREFIX_LIST_REFERENCE

    def __init__(self, ec2: Ec2, tables: Tables) -> None:
        super().__init__(ec2, tables)
        self._reads = SharedReads(self.listing)
        self._lost = LostAttachments(ec2)

    def create(self, slot: Slot, target: str, op: Operation) -> Outcome:
        params = _slot_params(slot) | target_params(target)
        outcome = self._write("CreateTransitGatewayPrefixListReference", slot, params, _CREATE, op)
        # No source gives the code for a duplicate. So any refusal may be one, if a read agrees.
        error = outcome.error
        may_be_duplicate = isinstance(error, Ec2Error) and error.code.startswith("Invalid")
        if may_be_duplicate and not outcome.occupancy and self.occupant(slot, op):
            return replace(outcome, occupancy=Occupancy.TAKEN)
        return outcome

    def replace(self, slot: Slot, target: str, over: Current, op: Operation) -> Outcome:
        params = _slot_params(slot) | {"Blackhole": False} | target_params(target)
        return self._write("ModifyTransitGatewayPrefixListReference", slot, params, _MODIFY, op)

    def delete(self, record: Record, op: Operation) -> Outcome:
        action = "DeleteTransitGatewayPrefixListReference"
        return self._write(action, record.slot, _slot_params(record.slot), _DELETE, op)

    def read(self, slot: Slot, target: str, since: float, op: Operation) -> Reading:
        listing, began = self._reads.after(slot.place, since, op)
        return Reading(self._lost.mark_if_lost(listing.get(slot.key), target, since, op), began)

    def listing(self, table_id: str, op: Operation) -> dict[str, Occupant]:
        """Read the table's live references, by prefix list."""
        action = "GetTransitGatewayPrefixListReferences"
        key = "TransitGatewayPrefixListReferences"
        listed = self._tables.transit.listed(action, key, table_id, op) or ()
        return {
            each["PrefixListId"]: _occupant(each) for each in listed if each["State"] != "deleting"
        }

    def _details(self, reply: Mapping[str, Any]) -> Details:
        return _details(reply.get("TransitGatewayPrefixListReference", {}))


def _slot_params(slot: Slot) -> Json:
    return {"TransitGatewayRouteTableId": slot.place, "PrefixListId": slot.key}


def _occupant(reference: Json) -> Occupant:
    attachment = reference.get("TransitGatewayAttachment", {}).get("TransitGatewayAttachmentId")
    if reference.get("Blackhole") or not attachment:
        return Occupant(BLACKHOLE, BLACKHOLE, _details(reference))
    return Occupant(attachment, reference["State"], _details(reference))


def _details(reference: Mapping[str, Any]) -> Details:
    return {_OWNER: reference["PrefixListOwnerId"]} if "PrefixListOwnerId" in reference else {}
