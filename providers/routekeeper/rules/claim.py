"""Making a slot hold its target: write first, and if it is taken, adopt, take over or refuse."""

from dataclasses import replace
from math import inf

from routekeeper.ec2.client import MAY_BE_LIVE
from routekeeper.ec2.kind import Kind
from routekeeper.errors import Conflict, RoutekeeperError
from routekeeper.model.outcome import Ending, Occupancy, Outcome
from routekeeper.model.signatures import PROPAGATING
from routekeeper.model.slots import UNCONFIRMED, Current, Desired, Details, Occupant, Record
from routekeeper.rules.ledger import Ledger
from routekeeper.timing.doubt import READ_GAP_SECONDS, READS
from routekeeper.timing.operation import Operation

# In a record's details: the target of a change that went unanswered.
TRIED = "tried"


class Unconfirmed(RoutekeeperError):
    """A write failed, but may have been applied. State should keep `record`."""

    def __init__(self, error: RoutekeeperError, record: Record) -> None:
        super().__init__(str(error) if MAY_BE_LIVE in str(error) else f"{error} {MAY_BE_LIVE}")
        self.record = record


class Claim:
    def __init__(
        self, kind: Kind, want: Desired, before: Record | None, ledger: Ledger, op: Operation
    ) -> None:
        """`before` is our own earlier entry in the slot."""
        self._kind, self._want, self._before = kind, want, before
        self._ledger, self._op = ledger, op
        # A blind replace would undo a failover, or overwrite an entry that was never ours.
        is_ours = before and before.ending is Ending.DONE and not want.ignore_target
        self._ours = before if is_ours else None
        self._ending = Ending.REFUSED
        self._details: Details = {}

    def make(self) -> Record:
        try:
            record = self._insist()
        except RoutekeeperError as error:
            if self._ending is not Ending.UNKNOWN or isinstance(error, Conflict):
                raise
            raise Unconfirmed(error, self._unconfirmed()) from None
        # Until the write is known to have landed, the slot's former resource must keep it.
        if record.ending is Ending.DONE:
            self._ledger.hold(record.slot)
        return replace(record, adopted=self._ours.adopted) if self._ours else record

    def _insist(self) -> Record:
        # Every round writes first: a read alone may show an entry that has since gone.
        want, op, slot = self._want, self._op, self._want.slot
        rival, patience_ends, may_have_created = None, inf, False
        for _ in op.rounds():
            with self._ledger.locks[slot]:
                if self._ours and (
                    record := self._replace(Current(self._ours.target, self._ours.details))
                ):
                    return record
                outcome = self._noted(self._kind.create(slot, want.target, op), Occupancy.TAKEN)
                if outcome.ending is Ending.DONE:
                    return self._done(outcome.reply)
                may_have_created = self._ending is Ending.UNKNOWN
                occupant = self._kind.occupant(slot, op)
                if occupant and not occupant.failure:
                    if record := self._settle_with(occupant):
                        return record
                    rival = None if self._may_replace(occupant) else occupant
            # The rival may be a stale view of our own entry, most of all after a lost reply.
            if rival and not may_have_created:
                patience_ends = min(patience_ends, op.clock.now() + READ_GAP_SECONDS * (READS - 1))
                if op.clock.now() >= patience_ends:
                    break
        if rival:
            raise Conflict(
                f"The {slot} points to {rival.target}, not {want.target}. {op.terms.if_ours} If "
                "it is someone else's, remove this declaration. To overwrite it, whoever made it, "
                f"{op.terms.take_over}."
            )
        # An engine that deletes last cannot store a record beside an error. The other can, and
        # must be stopped from going on to what depends on this.
        if may_have_created and not self._ours and self._ledger.deletes_last:
            op.say(f"EC2's reply for the {slot} was lost. It is kept in state as unconfirmed.")
            return self._unconfirmed()
        raise RoutekeeperError(
            f"The {slot} is taken, but no read showed by what within {op.timeout_seconds:g} s. "
            f"Run again once EC2's reads have caught up, or raise {op.terms.timeout}."
        )

    def _settle_with(self, occupant: Occupant) -> Record | None:
        """Take over or adopt what is in the slot, if we may."""
        want = self._want
        if occupant.reserved_for and not occupant.yields(want.target):
            raise Conflict(
                f"The {want.slot} belongs to {occupant.reserved_for}, so it can be neither "
                "adopted nor replaced. Remove this declaration, or use another destination."
            )
        is_identical = want.ignore_target or occupant.points_to(want.target)
        # After a lost reply it is most likely our own write.
        is_adopted = is_identical and self._ending is not Ending.UNKNOWN
        is_due = self._kind.always_occupied if is_identical else self._may_replace(occupant)
        if want.take_over or self._ours or is_due:
            # Written even if it looks identical, because the read may be stale.
            record = self._replace(Current(occupant.target, occupant.details_over({})))
        elif is_identical:
            record = replace(self._done(occupant.details_over({})), state=occupant.state)
        else:
            return None
        if record and is_adopted:
            self._op.say(adoption(want, occupant))
        elif record and not is_identical:
            self._ledger.displaced[want.slot] = occupant.target
            self._op.say(f"Took over the {want.slot}: it pointed to {occupant.target}.")
        return record and replace(record, adopted=is_adopted)

    def _may_replace(self, occupant: Occupant) -> bool:
        before = self._before or self._ledger.predecessor(self._want.slot)
        was_ours = before is not None and occupant.is_left_by(before.written)
        is_asked = self._want.take_over or self._ours is not None
        return was_ours or is_asked or self._kind.gives_way(occupant, self._want.target)

    def _replace(self, over: Current) -> Record | None:
        want, self._details = self._want, over.details
        outcome = self._kind.replace(want.slot, want.target, over, self._op)
        return (
            None if self._noted(outcome, Occupancy.EMPTY).occupancy else self._done(outcome.reply)
        )

    def _noted(self, outcome: Outcome, answer: Occupancy) -> Outcome:
        if outcome.ending is Ending.UNKNOWN:
            self._ending = Ending.UNKNOWN
        return outcome.unless(answer)

    def _done(self, details: Details) -> Record:
        slot, target = self._want.slot, self._want.target
        return Record(slot, target, target, self._op.clock.now(), details=details)

    def _unconfirmed(self) -> Record:
        record = self._ours or replace(self._done(self._details), ending=Ending.UNKNOWN)
        # An earlier entry that is in doubt is as likely to be there as this one.
        if (before := self._before) and before.ending is Ending.UNKNOWN:
            record = replace(record, target=before.written, written=before.written)
        return after_trying(record, self._want.target, self._op.clock.now())


def after_trying(record: Record, target: str, now: float) -> Record:
    """`record`, once a write of `target` has gone unanswered."""
    tried = {} if target == record.written else {TRIED: target}
    return replace(record, state=UNCONFIRMED, written_at=now, details={**record.details, **tried})


def adoption(want: Desired, occupant: Occupant) -> str:
    way = "" if occupant.target == PROPAGATING else f", which points to {occupant.target}"
    return f"Adopted the existing {want.slot}{way}."
