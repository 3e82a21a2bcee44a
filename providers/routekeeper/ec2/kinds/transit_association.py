"""Writes and reads the association that says which table routes an attachment's traffic.

EC2 has no call that replaces such an association, so a move takes two. The disassociation names the
old table, and so is conditional. EC2 refuses the new association until the old one has gone.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from routekeeper.ec2.client import Json, filters
from routekeeper.ec2.codes import NO_ATTACHMENT, NO_TABLE, Codes
from routekeeper.ec2.kind import Kind, Reading
from routekeeper.ec2.tables.transit import ASSOCIATED, DEFAULT_ASSOCIATION, attached_resource
from routekeeper.errors import RoutekeeperError
from routekeeper.model.outcome import Ending, Occupancy, Outcome
from routekeeper.model.secrets import shown
from routekeeper.model.signatures import Signature
from routekeeper.model.slots import UNCONFIRMED, Current, Details, Occupant, Record, Slot
from routekeeper.model.values import id_of
from routekeeper.timing.doubt import ANY_READ, NEW_SECONDS
from routekeeper.timing.operation import Operation

TRANSIT_ASSOCIATION = Signature(
    "transit_gateway_association",
    pulumi_type="TransitGatewayRouteTableAssociation",
    pulumi_aws_type="aws:ec2transitgateway/routeTableAssociation:RouteTableAssociation",
    terraform_type="routekeeper_transit_gateway_route_table_association",
    aws_type="aws_ec2_transit_gateway_route_table_association",
    import_id="tgw-rtb-1_tgw-attach-1",
    places={"transit_gateway_attachment_id": id_of("tgw-attach")},
    targets={"transit_gateway_route_table_id": id_of("tgw-rtb")},
    argument_for=lambda _: "transit_gateway_route_table_id",
    take_over_flag="replace_existing_association",
    outputs=("resource_id", "resource_type"),
    working_state="associated",
    gap=(
        "EC2 cannot move an attachment atomically: what it sends is dropped from when it leaves "
        "one table until it has joined the other, which can take half a minute or more."
    ),
)

_TAKEN = "Resource.AlreadyAssociated"
_BUSY = "IncorrectState"
_ASSOCIATE = Codes(
    taken=_TAKEN,
    not_yet=f"{NO_TABLE}|{NO_ATTACHMENT}|{_BUSY}",
    advice={_BUSY: "Wait until the table and the attachment are available, then run again."},
)
# While the old association is going, EC2 may give either code.
_REJOIN = Codes(taken=f"{_TAKEN}|{_BUSY}")
_RETURN = replace(_REJOIN, empty=f"{NO_TABLE}|{NO_ATTACHMENT}")
_DISASSOCIATE = Codes(
    empty=f"InvalidAssociation.NotFound|{NO_TABLE}|{NO_ATTACHMENT}", not_yet=_BUSY
)
_LEAVE = replace(_DISASSOCIATE, is_repeatable=False)
_TABLE = "TransitGatewayRouteTableId"
_POLICY = "TransitGatewayPolicyTableId"
# The slot is not as believed, and an unanswered write may be why. The rules go on to read it.
_UNCLEAR = Outcome(Ending.UNKNOWN, occupancy=Occupancy.EMPTY)


class TransitAssociation(Kind):
    """Makes the calls for an attachment's association."""

    signature = TRANSIT_ASSOCIATION
    deletes_by_target = True

    def create(self, slot: Slot, target: str, op: Operation) -> Outcome:
        return self._associate(slot, target, _ASSOCIATE, op)

    def replace(self, slot: Slot, target: str, over: Current, op: Operation) -> Outcome:
        # Before anything is taken away, this tries the new table and our right to associate.
        trial = self.create(slot, target, op)
        if trial.occupancy is not Occupancy.TAKEN:
            return trial
        if over.target == target:
            outcome = self._repeat(slot, target, over.details, op)
        else:
            outcome = self._move(slot, over.target, target, op)
        is_unsure = trial.ending is Ending.UNKNOWN and outcome.occupancy
        return _UNCLEAR if is_unsure else outcome

    def delete(self, record: Record, op: Operation) -> Outcome:
        slot, table_id = record.slot, record.written

        def is_final(outcome: Outcome) -> bool:
            # An association that a failed move put back is newer than its record, so the write may
            # not find it yet, though a read does.
            if not _is_refused_for_occupancy(outcome):
                return True
            return _association(self._attachment(slot, op)).get(_TABLE) != table_id

        def vacate() -> Outcome:
            if record.returns_to and self.is_visible(record.returns_to, op):
                return self._return(slot, table_id, record.returns_to, op)
            return self._disassociate(slot, table_id, _DISASSOCIATE, op)

        # An unanswered move may have returned it already.
        if table_id == record.returns_to:
            return Outcome(Ending.DONE)
        return op.with_timeout(min(NEW_SECONDS, op.seconds_left)).retry(vacate, until=is_final)

    def occupant(self, slot: Slot, op: Operation) -> Occupant | None:
        return self._occupant(self._attachment(slot, op), op)

    def read(self, slot: Slot, target: str, since: float, op: Operation) -> Reading:
        table, began = self._tables.transit.read(target, since, op)
        if table and (listed := table.associations.get(slot.place)):
            return Reading(Occupant(target, listed["State"], attached_resource(listed)), began)
        described = self._attachment(slot, op)
        # This may be a stale view of a move that failed, after which it was put back.
        if _is_leaving(described, target):
            return Reading(Occupant(target, UNCONFIRMED), began)
        return Reading(self._occupant(described, op), began)

    def entry_in_table(self, slot: Slot, target: str, op: Operation) -> Occupant | None:
        table, _ = self._tables.transit.read(target, ANY_READ, op)
        listed = table.associations.get(slot.place) if table else None
        return Occupant(target, listed["State"], attached_resource(listed)) if listed else None

    def table_of(self, slot: Slot, target: str) -> str:
        return target

    def _repeat(self, slot: Slot, target: str, details: Details, op: Operation) -> Outcome:
        """Finish writing an association again, after EC2 said that the attachment has a table.

        EC2's refusal names no table, so it is taken to mean `target` unless a read shows another.
        """
        described = self._attachment(slot, op)
        association = _association(described)
        if _POLICY in association or _is_leaving(described, target):
            return Outcome(Ending.REFUSED, occupancy=Occupancy.EMPTY)
        if (table_id := association.get(_TABLE, target)) != target:
            outcome = self._move(slot, table_id, target, op)
            if _is_refused_for_occupancy(outcome):
                # Either that read was stale, or its table has only now let go.
                outcome = self.create(slot, target, op)
            if outcome.occupancy is not Occupancy.TAKEN:
                return outcome
        return Outcome(Ending.DONE, details)

    def _return(self, slot: Slot, table_id: str, default: str, op: Operation) -> Outcome:
        """Move the attachment from `table_id` back to `default`, or finish doing so."""
        # This proves our right to associate. And a delete that was cut short has left no table.
        trial = self._associate(slot, default, _RETURN, op)
        if trial.occupancy is not Occupancy.TAKEN:
            return trial
        moved = self._move(slot, table_id, default, op)
        if not _is_refused_for_occupancy(moved):
            return moved
        # It may have been in the middle of leaving.
        trial = self._associate(slot, default, _RETURN, op)
        return moved if trial.occupancy else trial

    def _move(self, slot: Slot, old: str, new: str, op: Operation) -> Outcome:
        """Move the attachment from `old` to `new`. If `new` refuses it, put it back in `old`."""
        with op.finishing(
            f"Finishing the move of {shown(slot.place)} to its new table, which can take half a "
            "minute or more. Please wait: a second Ctrl-C would leave it with no table, and all "
            "that it sends would be dropped until you run again."
        ):
            return self._leave_and_join(slot, old, new, op)

    def _leave_and_join(self, slot: Slot, old: str, new: str, op: Operation) -> Outcome:
        left = self._disassociate(slot, old, _LEAVE, op)
        if left.ending is Ending.REFUSED:
            return left
        has_left = (
            self._wait_until_left(slot, old, op.uninterruptible()) or left.ending is Ending.DONE
        )
        joined = self._rejoin(slot, new, op.uninterruptible(), insist=has_left)
        if joined.ending is Ending.DONE:
            return joined
        if joined.occupancy and (joined.ending is Ending.UNKNOWN or not has_left):
            return _UNCLEAR
        back = self._rejoin(slot, old, op.uninterruptible(), insist=has_left)
        attachment, table = shown(slot.place), shown(old)
        if back.ending is Ending.DONE:
            error = RoutekeeperError(f"{joined.error} {attachment} was put back in {table}.")
            return Outcome(Ending.REFUSED, error=error)
        error = RoutekeeperError(
            f"{joined.error} EC2 did not confirm putting {attachment} back in {table} either, so "
            f"it may have no table, and drop all that it sends. Run again now. {back.error}"
        )
        return Outcome(Ending.UNKNOWN, error=error)

    def _wait_until_left(self, slot: Slot, table_id: str, op: Operation) -> bool:
        """Repeat a disassociation until EC2 finds none, and tell whether it accepted a repeat.

        Unlike a read, that answer cannot be stale.
        """
        endings: list[Ending] = []

        def disassociate() -> Ending:
            endings.append(self._disassociate(slot, table_id, _DISASSOCIATE, op).ending)
            return endings[-1]

        op.retry(disassociate, until=lambda ending: ending is not Ending.DONE)
        return Ending.DONE in endings

    def _rejoin(self, slot: Slot, table_id: str, op: Operation, *, insist: bool) -> Outcome:
        """Associate the attachment. With `insist`, retry while its old association remains."""
        # After a lost reply the new association itself may be in the way, so that is not retried.
        return op.retry(
            lambda: self._associate(slot, table_id, _REJOIN, op),
            until=lambda outcome: not (insist and _is_refused_for_occupancy(outcome)),
        )

    def _attachment(self, slot: Slot, op: Operation) -> Json:
        """Read the attachment's description, which is empty if the read does not show it."""
        params = {"Filters": filters({"transit-gateway-attachment-id": slot.place})}
        pages = self._ec2.pages("DescribeTransitGatewayAttachments", params, slot, op)
        return next((each for page in pages for each in page["TransitGatewayAttachments"]), {})

    def _occupant(self, described: Json, op: Operation) -> Occupant | None:
        association = _association(described)
        if (state := association.get("State")) not in ASSOCIATED:
            return None
        if not (table_id := association.get(_TABLE)):
            policy = association.get(_POLICY, "")
            return Occupant(policy, state, reserved_for=f"the policy table {shown(policy)}")
        if (table := self._tables.transit.sighting(table_id, op)) is None:
            return None
        # A new attachment arrives there unasked, so that is nobody's choice.
        yields_to = ("tgw-rtb",) if DEFAULT_ASSOCIATION in table.flags else ()
        return Occupant(table_id, state, attached_resource(described), yields_to=yields_to)

    def _associate(self, slot: Slot, table_id: str, codes: Codes, op: Operation) -> Outcome:
        action = "AssociateTransitGatewayRouteTable"
        return self._write(action, slot, _params(slot, table_id), codes, op)

    def _disassociate(self, slot: Slot, table_id: str, codes: Codes, op: Operation) -> Outcome:
        action = "DisassociateTransitGatewayRouteTable"
        return self._write(action, slot, _params(slot, table_id), codes, op)

    def _details(self, reply: Mapping[str, Any]) -> Details:
        return attached_resource(_association(reply))


def _is_refused_for_occupancy(outcome: Outcome) -> bool:
    """Tell whether no attempt was applied, because EC2 found the slot taken or empty."""
    return outcome.ending is Ending.REFUSED and outcome.occupancy is not None


def _association(described: Mapping[str, Any]) -> Json:
    return dict(described.get("Association", {}))


def _is_leaving(described: Json, table_id: str) -> bool:
    association = _association(described)
    return (association.get(_TABLE), association.get("State")) == (table_id, "disassociating")


def _params(slot: Slot, table_id: str) -> Json:
    return {_TABLE: table_id, "TransitGatewayAttachmentId": slot.place}
