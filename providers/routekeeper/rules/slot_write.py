"""Makes one slot hold its target: write first, and if it is taken, adopt, take over or refuse."""

from dataclasses import replace
from math import inf

from routekeeper.ec2.client import MAY_BE_LIVE
from routekeeper.ec2.kind import Kind
from routekeeper.errors import Conflict, RoutekeeperError
from routekeeper.model.outcome import Ending, Occupancy, Outcome
from routekeeper.model.secrets import shown
from routekeeper.model.slots import UNCONFIRMED, Current, Desired, Details, Occupant, Record
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.write_times import WriteTimes
from routekeeper.timing.doubt import READ_GAP_SECONDS, READS
from routekeeper.timing.operation import Operation

# The key in a record's details for the target of a change that went unanswered.
TRIED = "tried"
# Another target must show for this long before it counts as a conflict, and not as lag.
_CONFLICT_SECONDS = READ_GAP_SECONDS * (READS - 1)


class Unconfirmed(RoutekeeperError):
    """Reports a write that failed but may have been applied, so that state must keep `record`."""

    def __init__(self, error: RoutekeeperError, record: Record) -> None:
        super().__init__(str(error) if MAY_BE_LIVE in str(error) else f"{error} {MAY_BE_LIVE}")
        self.record = record


class SlotWrite:
    """Carries out one create or update of one slot."""

    def __init__(
        self,
        kind: Kind,
        desired: Desired,
        ledger: Ledger,
        times: WriteTimes,
        op: Operation,
        *,
        own: Record | None = None,
        previous: Record | None = None,
    ) -> None:
        """Prepare the write.

        `own` is the record being updated, whose entry is overwritten without a read. `previous` is
        another resource's record, whose entry is overwritten only if a read shows it.
        """
        self._kind, self._desired = kind, desired
        self._ledger, self._times, self._op = ledger, times, op
        self._own, self._earlier = own, own or previous
        # A blind replace would undo a failover, or overwrite an entry that was never ours.
        is_confirmed = own and own.ending is Ending.DONE and not desired.ignore_target
        self._confirmed = own if is_confirmed else None
        self._went_unanswered = False
        self._was_identical = False  # before any of our writes can have landed
        self._details: Details = {}
        self._default_table = ""  # if an association was found there
        self.displaced_target: str | None = None  # what a takeover found in the slot

    def run(self) -> Record:
        """Return the new record. Raise `Unconfirmed` if the write failed but may be live."""
        try:
            record = self._write_until_settled()
        except RoutekeeperError as error:
            if not self._went_unanswered or isinstance(error, Conflict):
                raise
            raise Unconfirmed(error, self._unconfirmed_record()) from None
        self._ledger.held.add(record.slot)
        return replace(record, adopted=self._confirmed.adopted) if self._confirmed else record

    def _write_until_settled(self) -> Record:
        slot, op = self._desired.slot, self._op
        rival, conflict_at = None, inf
        # Every round writes first, because a read alone may show an entry that has since gone.
        for _ in op.rounds():
            with self._ledger.locks[slot]:
                if record := self._overwrite_own() or self._create():
                    return record
                may_be_our_write = self._went_unanswered
                occupant = self._kind.occupant(slot, op)
                if occupant and not occupant.failure:
                    if record := self._adopt_or_replace(occupant):
                        return record
                    rival = None if self._may_replace(occupant) else occupant
            # After a lost reply the rival may be a stale view, so wait for the whole timeout.
            if rival and not may_be_our_write:
                conflict_at = min(conflict_at, op.clock.now() + _CONFLICT_SECONDS)
                if op.clock.now() >= conflict_at:
                    break
        if rival:
            raise Conflict(
                f"The {slot} points to {shown(rival.target)}, not to its declared target. "
                f"{op.terms.if_ours} If it is someone else's, remove this declaration. To "
                f"overwrite it, whoever made it, {op.terms.take_over}."
            )
        raise RoutekeeperError(
            f"The {slot} is taken, but no read showed by what within {op.timeout_seconds:g} s. "
            f"Run again once EC2's reads have caught up, or raise {op.terms.timeout}."
        )

    def _overwrite_own(self) -> Record | None:
        own = self._confirmed
        return self._replace(Current(own.target, own.details)) if own else None

    def _create(self) -> Record | None:
        """Create the entry, or return None if the slot is taken."""
        outcome = self._kind.create(self._desired.slot, self._desired.target, self._op)
        self._raise_unless(outcome, Occupancy.TAKEN)
        return self._record(outcome.reply) if outcome.ending is Ending.DONE else None

    def _replace(self, current: Current) -> Record | None:
        """Retarget the entry, or return None if the slot is empty."""
        self._details = current.details
        outcome = self._kind.replace(self._desired.slot, self._desired.target, current, self._op)
        self._raise_unless(outcome, Occupancy.EMPTY)
        return None if outcome.occupancy else self._record(outcome.reply)

    def _adopt_or_replace(self, occupant: Occupant) -> Record | None:
        """Make the entry that is in the slot this resource's, or return None if it must stay."""
        desired = self._desired
        if occupant.reserved_for and not occupant.yields(desired.target):
            raise Conflict(
                f"The {desired.slot} belongs to {occupant.reserved_for}, so it can be neither "
                "adopted nor replaced. Remove this declaration, or use another destination."
            )
        may_be_our_write = self._went_unanswered and occupant.points_to(desired.target)
        if not desired.slot.key and occupant.yields(desired.target) and not may_be_our_write:
            self._default_table = occupant.target
        is_identical = desired.ignore_target or occupant.points_to(desired.target)
        # After a lost reply, an identical entry is most likely our own write.
        self._was_identical |= is_identical and not self._went_unanswered
        is_adopted = is_identical and self._was_identical
        needs_write = self._kind.always_occupied if is_identical else self._may_replace(occupant)
        if desired.take_over or self._confirmed or needs_write:
            # It is written even if it looks identical, because the read may be stale.
            record = self._replace(Current(occupant.target, occupant.details_over({})))
        elif is_identical:
            record = replace(self._record(occupant.details_over({})), state=occupant.state)
        else:
            return None
        if record and is_adopted:
            self._op.say(adoption_message(desired, occupant))
        elif record and not is_identical:
            self.displaced_target = occupant.target
            self._op.say(f"Took over the {desired.slot}: it pointed to {shown(occupant.target)}.")
        return record and replace(record, adopted=is_adopted)

    def _may_replace(self, occupant: Occupant) -> bool:
        # The slot's previous resource may have released it while this write was waiting.
        earlier = self._own or self._ledger.released(self._desired.slot) or self._earlier
        was_ours = earlier is not None and occupant.is_left_by(earlier.written)
        is_asked_for = self._desired.take_over or self._confirmed is not None
        return was_ours or is_asked_for or self._kind.gives_way(occupant, self._desired.target)

    def _raise_unless(self, outcome: Outcome, expected: Occupancy) -> None:
        self._went_unanswered |= outcome.ending is Ending.UNKNOWN
        outcome.raise_unless(expected)

    def _record(self, details: Details) -> Record:
        slot, target = self._desired.slot, self._desired.target
        now, default = self._times.now(self._op), self._default_table
        return Record(slot, target, target, now, details=details, returns_to=default)

    def _unconfirmed_record(self) -> Record:
        record = self._confirmed or replace(self._record(self._details), ending=Ending.UNKNOWN)
        # An earlier unanswered write is as likely to have landed as this one.
        if self._own and self._own.ending is Ending.UNKNOWN:
            record = replace(record, target=self._own.written, written=self._own.written)
        return after_unanswered_write(record, self._desired.target, self._times.now(self._op))


def after_unanswered_write(record: Record, target: str, written_at: float) -> Record:
    """Return `record` as unconfirmed, noting that the slot may now hold `target`."""
    tried = {} if target == record.written else {TRIED: target}
    details = {**record.details, **tried}
    return replace(record, state=UNCONFIRMED, written_at=written_at, details=details)


def adoption_message(desired: Desired, occupant: Occupant) -> str:
    # The declared target is never named, as Terraform does not say which values are sensitive.
    if occupant.points_to(desired.target):
        return f"Adopted the existing {desired.slot}."
    return f"Adopted the existing {desired.slot}, which points to {shown(occupant.target)}."
