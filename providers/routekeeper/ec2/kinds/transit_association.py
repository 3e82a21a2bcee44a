"""Which table routes what a transit gateway attachment sends.

EC2 has no replace for it. A move is a disassociation, which names the table and so is conditional,
and then an association, which EC2 refuses until the first has finished.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from routekeeper.ec2.client import Json, filters
from routekeeper.ec2.codes import NO_ATTACHMENT, NO_TABLE, Codes
from routekeeper.ec2.kind import Kind, Look
from routekeeper.ec2.tables.transit import ASSOCIATED, DEFAULT_ASSOCIATION, attached_resource
from routekeeper.errors import Ec2Error, RoutekeeperError
from routekeeper.model.forms import Form
from routekeeper.model.outcome import Ending, Found, Outcome
from routekeeper.model.slots import Details, Held, Occupant, Record, Slot
from routekeeper.model.values import id_of
from routekeeper.timing.operation import Operation

TRANSIT_ASSOCIATION = Form(
    "transit_gateway_association",
    places={"transit_gateway_attachment_id": id_of("tgw-attach")},
    targets={"transit_gateway_route_table_id": id_of("tgw-rtb")},
    argument_for=lambda _: "transit_gateway_route_table_id",
    take_over_flag="replace_existing_association",
    outputs=("resource_id", "resource_type"),
    gap=(
        "EC2 cannot move an attachment atomically: what it sends is dropped from when it leaves "
        "one table until it has joined the other, which can take half a minute or more."
    ),
)

_TAKEN, _BUSY = "Resource.AlreadyAssociated", "IncorrectState"
_ASSOCIATE = Codes(
    taken=_TAKEN,
    not_yet=f"{NO_TABLE}|{NO_ATTACHMENT}|{_BUSY}",
    advice={_BUSY: "Wait until the table and the attachment are available, then run again."},
)
# While the old association is going, EC2 may give either code.
_REJOIN = Codes(taken=f"{_TAKEN}|{_BUSY}|{NO_TABLE}")
_DISASSOCIATE = Codes(
    empty=f"InvalidAssociation.NotFound|{NO_TABLE}|{NO_ATTACHMENT}", not_yet=_BUSY
)


class TransitAssociation(Kind):
    form = TRANSIT_ASSOCIATION

    def create(self, slot: Slot, target: str, op: Operation) -> Outcome:
        return self._associate(slot, target, _ASSOCIATE, op)

    def replace(self, slot: Slot, target: str, over: Held, op: Operation) -> Outcome:
        # Before anything is taken away, this tries the new table and our right to associate.
        trial = self.create(slot, target, op)
        if trial.found is not Found.TAKEN:
            return trial
        old = over.target
        # EC2's refusal names no table, so a repeat is believed unless a read says otherwise.
        is_repeat = old == target
        if is_repeat and (shown := self.occupant(slot, op)) and shown.is_static:
            old = shown.target
        if old != target:
            moved = self._move(slot, old, target, op)
            if not (is_repeat and moved.found):
                return moved
        return Outcome(Ending.DONE, over.details)

    def delete(self, record: Record, op: Operation) -> Outcome:
        return self._disassociate(record.slot, record.written, op)

    def occupant(self, slot: Slot, op: Operation) -> Occupant | None:
        params = {"Filters": filters({"transit-gateway-attachment-id": slot.place})}
        pages = self._ec2.pages("DescribeTransitGatewayAttachments", params, slot, op)
        described: Json = next((a for page in pages for a in page["TransitGatewayAttachments"]), {})
        association = described.get("Association", {})
        if (state := association.get("State")) not in ASSOCIATED:
            return None
        if not (table_id := association.get("TransitGatewayRouteTableId")):
            policy = association.get("TransitGatewayPolicyTableId", "")
            return Occupant(policy, state, reserved_for=f"the policy table {policy}")
        if (table := self._tables.transit.sighting(table_id, op)) is None:
            return None
        # A new attachment arrives there unasked, so that is nobody's choice.
        yields_to = ("tgw-rtb",) if DEFAULT_ASSOCIATION in table.flags else ()
        return Occupant(table_id, state, attached_resource(described), yields_to=yields_to)

    def look(self, slot: Slot, target: str, since: float, op: Operation) -> Look:
        table, began = self._tables.transit.look(target, since, op)
        if table and (listed := table.associations.get(slot.place)):
            return Look(Occupant(target, listed["State"], attached_resource(listed)), began)
        return Look(self.occupant(slot, op), began)

    def table_of(self, slot: Slot, target: str) -> str:
        return target

    def _move(self, slot: Slot, old: str, new: str, op: Operation) -> Outcome:
        left = self._disassociate(slot, old, op)
        if left.ending is Ending.REFUSED:
            return left
        joined = self._rejoin(slot, new, op.to_the_end())
        if joined.ending is Ending.DONE:
            return joined
        back = self._rejoin(slot, old, op.to_the_end())
        if back.ending is Ending.DONE:
            error = RoutekeeperError(f"{joined.error} {slot.place} was put back in {old}.")
            return Outcome(Ending.REFUSED, error=error)
        error = RoutekeeperError(
            f"{joined.error} {slot.place} could not be put back in {old} either, so it may have no "
            f"table, and drop all that it sends. Run again now. {back.error}"
        )
        return Outcome(Ending.UNKNOWN, error=error)

    def _rejoin(self, slot: Slot, table_id: str, op: Operation) -> Outcome:
        may_have_joined = False
        for _ in op.rounds():
            outcome = self._associate(slot, table_id, _REJOIN, op)
            if not outcome.found:
                break
            # After a lost reply, only a read can tell our own association from the old one.
            may_have_joined |= outcome.ending is Ending.UNKNOWN
            with suppress(Ec2Error):
                shown = self.occupant(slot, op) if may_have_joined else None
                if shown and shown.target == table_id:
                    return Outcome(Ending.DONE, shown.details)
        return outcome

    def _associate(self, slot: Slot, table_id: str, codes: Codes, op: Operation) -> Outcome:
        action = "AssociateTransitGatewayRouteTable"
        return self._write(action, slot, _pair(slot, table_id), codes, op)

    def _disassociate(self, slot: Slot, table_id: str, op: Operation) -> Outcome:
        action = "DisassociateTransitGatewayRouteTable"
        return self._write(action, slot, _pair(slot, table_id), _DISASSOCIATE, op)

    def _details(self, reply: Mapping[str, Any]) -> Details:
        return attached_resource(reply.get("Association", {}))


def _pair(slot: Slot, table_id: str) -> Json:
    return {"TransitGatewayRouteTableId": table_id, "TransitGatewayAttachmentId": slot.place}
