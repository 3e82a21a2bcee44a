"""The one lifecycle of every slot: trust writes, doubt reads."""

from collections.abc import Mapping
from dataclasses import replace
from math import inf

from routekeeper.ec2.kind import Kind
from routekeeper.errors import Conflict, RoutekeeperError
from routekeeper.model.outcome import Ending, Found
from routekeeper.model.slots import UNCONFIRMED, Details, Occupant, Record, Slot, Want
from routekeeper.rules.ledger import Ledger
from routekeeper.timing.doubt import LOOK_GAP_SECONDS, LOOKS, Age, looks
from routekeeper.timing.operation import Operation


class Lifecycle:
    def __init__(self, kinds: Mapping[str, Kind], ledger: Ledger, settle_seconds: float) -> None:
        self.kinds = kinds
        self._ledger = ledger
        self._settle_seconds = settle_seconds

    def create(self, want: Want, owner: str, op: Operation) -> Record:
        """Write the entry and return at once; if the slot is taken, adopt, take over or refuse."""
        take_over = (
            want.take_over
            or self.kinds[want.slot.kind].always_occupied
            or self._ledger.is_owned_by(want.slot, owner)
        )
        # An ignored target excuses another occupant only if that is known to be the user's.
        inherited = want.slot.place in self._ledger.inherited_tables
        ignore_target = inherited and want.ignore_target and not take_over
        return self._claim(replace(want, take_over=take_over, ignore_target=ignore_target), op)

    def read(self, record: Record, op: Operation, *, ignore_target: bool = False) -> Record | None:
        """The record as EC2 now has it, or None if the entry is really gone."""
        kind = self.kinds[record.slot.kind]
        age = self._age(record, op)
        occupant = None
        for occupant in looks(
            lambda since: kind.look(record.slot, record.target, since, op), age.readable_since
        ):
            if occupant and _agrees(occupant, record.target, ignore_target):
                return replace(_seen(record, occupant), ending=Ending.DONE)
        if age.is_young:
            return replace(record, state=UNCONFIRMED)
        if occupant is None or occupant.reserved_for or record.ending is Ending.UNKNOWN:
            return None
        return replace(_seen(record, occupant), target=occupant.target)

    def update(self, record: Record, want: Want, op: Operation) -> Record:
        """Retarget in place, or write an unconfirmed entry again."""
        # A blind replace would undo a failover, or overwrite an entry that was never ours.
        if want.ignore_target or record.ending is Ending.UNKNOWN:
            take_over = want.take_over and record.ending is Ending.UNKNOWN
            return self._claim(replace(want, take_over=take_over), op)
        with self._ledger.locks[want.slot]:
            updated = self._replace(want, record.details, op)
        updated = updated or self._claim(replace(want, take_over=True), op)
        return replace(updated, adopted=record.adopted)

    def delete(self, record: Record, owner: str, op: Operation) -> None:
        kind, slot = self.kinds[record.slot.kind], record.slot
        with self._ledger.locks[slot]:
            if not self._ledger.release(slot, owner):
                self._ledger.give(record)
                return
            age = self._age(record, op)
            # While an entry is young, another target may only be its own past.
            if not age.is_young or record.ending is Ending.UNKNOWN:
                occupant = kind.look(slot, record.written, age.recently, op).occupant
                if occupant and not occupant.points_to(record.written):
                    op.say(f"Left the {slot} alone: it now points to {occupant.target}.")
                    return
            kind.delete(record, op).unless(Found.EMPTY)

    def inherit(self, slot: Slot, target: str, details: Details, op: Operation) -> Record:
        """Take on an entry from another provider's state, once sure that we reach its table."""
        kind = self.kinds[slot.kind]
        if not any(kind.table_is_visible(slot, target, op) for _ in op.rounds()):
            raise RoutekeeperError(
                f"Cannot take over the {slot}: its table is not visible in this account and "
                "region. Give the resource the region and access that its old provider had."
            )
        record = Record(slot, target, target, written_at=0, adopted=True, details=details)
        # We wrote nothing, so another target is a failover and not lag.
        if kind.look(slot, target, 0, op).occupant:
            return record
        # Its old provider may have only just written it.
        return replace(record, written_at=op.clock.now(), ending=Ending.UNKNOWN)

    def _claim(self, want: Want, op: Operation) -> Record:
        # Every round writes first: a read alone may show an entry that has since gone.
        kind, slot = self.kinds[want.slot.kind], want.slot
        maybe_ours, rival, patience_ends = False, None, inf
        for _ in op.rounds():
            with self._ledger.locks[slot]:
                outcome = kind.create(slot, want.target, op).unless(Found.TAKEN)
                if outcome.ending is Ending.DONE:
                    return self._hold(want, outcome.reply, op)
                maybe_ours |= outcome.ending is Ending.UNKNOWN
                if occupant := kind.occupant(slot, op):
                    if record := self._settle_with(occupant, want, op):
                        return record
                    rival = rival if want.take_over else occupant
            # The rival may be a stale view of our own entry, most of all after a lost reply.
            if rival and not maybe_ours:
                now = op.clock.now()
                patience_ends = min(patience_ends, now + LOOK_GAP_SECONDS * (LOOKS - 1))
                if now >= patience_ends:
                    break
        if rival:
            raise Conflict(
                f"The {slot} points to {rival.target}, not {want.target}. To take it over in "
                f'place, set on_conflict="replace". To keep it, declare {rival.target} or remove '
                "this declaration. If it is yours under an old name, add an alias or moved block."
            )
        if maybe_ours:
            op.say(f"EC2's reply for the {slot} was lost. It is kept in state as unconfirmed.")
            return replace(self._hold(want, {}, op), ending=Ending.UNKNOWN, state=UNCONFIRMED)
        raise RoutekeeperError(
            f"The {slot} is taken, but no read showed by what within {op.timeout_seconds:g} s. "
            "Run again once EC2's reads have caught up, or raise the timeout."
        )

    def _settle_with(self, occupant: Occupant, want: Want, op: Operation) -> Record | None:
        """Take over or adopt what is in the slot, if we may."""
        if occupant.reserved_for:
            raise Conflict(
                f"The {want.slot} belongs to {occupant.reserved_for}, so it can be neither "
                "adopted nor replaced. Remove this declaration, or use another destination."
            )
        identical = _agrees(occupant, want.target, want.ignore_target)
        if want.take_over:
            # Written even if it looks identical, because the read may be stale.
            record = self._replace(want, occupant.details, op)
        else:
            record = _seen(self._hold(want, {}, op), occupant) if identical else None
        if record and identical:
            op.say(f"Adopted the existing {want.slot}, which points to {occupant.target}.")
        elif record:
            op.say(f"Took over the {want.slot}: it pointed to {occupant.target}.")
        return record and replace(record, adopted=identical)

    def _replace(self, want: Want, details: Details, op: Operation) -> Record | None:
        kind = self.kinds[want.slot.kind]
        outcome = kind.replace(want.slot, want.target, details, op).unless(Found.EMPTY)
        return None if outcome.found else self._hold(want, outcome.reply, op)

    def _hold(self, want: Want, details: Details, op: Operation) -> Record:
        self._ledger.hold(want.slot)
        return Record(want.slot, want.target, want.target, op.clock.now(), details=details)

    def _age(self, record: Record, op: Operation) -> Age:
        return Age(record.written_at, self._settle_seconds, op.clock.now())


def _agrees(occupant: Occupant, target: str, ignore_target: bool) -> bool:
    return occupant.points_to(occupant.target if ignore_target else target)


def _seen(record: Record, occupant: Occupant) -> Record:
    # What a write told us outranks a read: a stale one shows an association's former ID.
    return replace(record, state=occupant.state, details={**occupant.details, **record.details})
