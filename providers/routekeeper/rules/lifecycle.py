"""The one lifecycle of every slot: trust writes, doubt reads."""

from collections.abc import Mapping
from dataclasses import replace

from routekeeper.ec2.kind import Kind
from routekeeper.errors import RoutekeeperError
from routekeeper.model.outcome import Ending, Occupancy
from routekeeper.model.slots import UNCONFIRMED, Desired, Details, Occupant, Record, Slot
from routekeeper.rules.claim import TRIED, Claim, Unconfirmed, adoption
from routekeeper.rules.ledger import Ledger
from routekeeper.timing.doubt import Age, spaced_reads
from routekeeper.timing.operation import Operation


class Lifecycle:
    def __init__(
        self, kinds: Mapping[str, Kind], ledger: Ledger, settle_seconds: float, home: str
    ) -> None:
        """`home` says where EC2 is read."""
        self.kinds = kinds
        self._ledger = ledger
        self._settle_seconds = settle_seconds
        self._home = home

    def create(
        self, want: Desired, owner: str, op: Operation, *, look_first: bool = False
    ) -> Record:
        """EC2 may accept a create that repeats what is there. Only `look_first` can tell."""
        kind, slot, ledger = self.kinds[want.slot.kind], want.slot, self._ledger
        fate, before = ledger.fate(slot.place), ledger.predecessor(slot)
        # An engine that deletes last has not shown whether the occupant is its former name's.
        takes_any = kind.always_occupied and ledger.deletes_last
        take_over = want.take_over or takes_any or ledger.is_owned_by(slot, owner)
        # An ignored target excuses another occupant only if that is known to be the user's.
        ignore_target = fate.is_inherited and want.ignore_target and not take_over
        want = replace(want, take_over=take_over, ignore_target=ignore_target)
        # Reads may not show a young entry that is passing to us, so it is written as our own.
        if before and ledger.is_given(slot) and self._age(before, op).is_young:
            return Claim(kind, want, before, ledger, op).make()
        was_there = look_first and not fate.is_new and kind.read(slot, want.target, 0, op).occupant
        twin = was_there if was_there and was_there.points_to(want.target) else None
        # It came with its table from another provider, so the move itself writes nothing.
        if twin and fate.is_inherited and not (before or take_over):
            ledger.hold(slot)
            return Record(slot, want.target, want.target, op.clock.now(), twin.state, adopted=True)
        try:
            record = Claim(kind, want, None, ledger, op).make()
        except Unconfirmed as error:
            error.record = replace(error.record, adopted=twin is not None)
            raise
        if twin and not record.adopted:
            op.say(adoption(want, twin))
            return replace(record, adopted=True)
        return record

    def update(self, record: Record, want: Desired, op: Operation) -> Record:
        """Retarget in place, or write an unconfirmed entry again."""
        want = replace(want, take_over=want.take_over and record.ending is Ending.UNKNOWN)
        return Claim(self.kinds[want.slot.kind], want, record, self._ledger, op).make()

    def read(self, record: Record, op: Operation, *, ignore_target: bool = False) -> Record | None:
        """The record as EC2 now has it, or None if the entry is really gone."""
        kind, slot, age = self.kinds[record.slot.kind], record.slot, self._age(record, op)
        record, occupant = self._with_what_landed(record, age.readable_since, op), None
        for occupant in spaced_reads(
            lambda t: kind.read(slot, record.target, t, op), age.readable_since
        ):
            if occupant and occupant.is_left_by(
                occupant.target if ignore_target else record.target
            ):
                return replace(_seen(record, occupant, age), ending=Ending.DONE)
        if occupant and occupant.failure:
            op.say(f"The {slot} failed: {occupant.failure}")
        if age.is_young:
            return replace(record, state=UNCONFIRMED)
        if occupant and occupant.is_static and record.ending is Ending.DONE:
            return replace(_seen(record, occupant, age), target=occupant.target)
        return None

    def delete(self, record: Record, op: Operation) -> bool:
        """Tell whether EC2 had it. An entry that someone has taken over stays."""
        kind, slot, age = self.kinds[record.slot.kind], record.slot, self._age(record, op)
        since = max(age.recently, self._ledger.deletes_began(op.clock.now()))
        record = self._with_what_landed(record, since, op)
        # While an entry is young, another target may only be its own past.
        if not age.is_young or (record.ending is Ending.UNKNOWN and not kind.deletes_by_target):
            occupant = kind.read(slot, record.written, since, op).occupant
            if occupant and age.is_young and occupant.yields(record.written):
                occupant = None  # the default that our unanswered write was to replace
            present = occupant.target if occupant and not occupant.failure else record.target
            if present != record.written and not (occupant and occupant.is_left_by(record.written)):
                op.say(f"Left the {slot} alone: it now points to {present}.")
                self._ledger.fate(kind.table_of(slot, present)).staying.add(slot.place)
                return False
        for _ in op.rounds():
            outcome = kind.delete(record, op).unless(Occupancy.EMPTY)
            if (
                outcome.occupancy
                and kind.deletes_by_target
                and (tried := record.details.get(TRIED))
            ):
                outcome = kind.delete(replace(record, written=tried), op).unless(Occupancy.EMPTY)
            if not outcome.occupancy or not self._may_be_unseen(record, op):
                return outcome.ending is not Ending.REFUSED
        raise RoutekeeperError(
            f"EC2 cannot find the {slot}, but it is too new to be sure that it is gone, so it "
            f"stays in state. Run again in a few minutes, or raise {op.terms.timeout}."
        )

    def inherit(self, slot: Slot, target: str, details: Details, op: Operation) -> Record:
        """Take on an entry from another provider's state, once sure that we reach its table."""
        kind = self.kinds[slot.kind]
        table_id = kind.table_of(slot, target)
        if not op.waits_for(table_id, lambda: kind.is_visible(table_id, op)):
            raise RoutekeeperError(
                f"Cannot take over the {slot}: {table_id} is not visible in {self._home}. "
                f"{op.terms.placement}"
            )
        record = Record(slot, target, target, written_at=0, adopted=True, details=details)
        # We wrote nothing, so another target is a failover and not lag.
        if kind.read(slot, target, 0, op).occupant:
            return record
        # Its old provider may have only just written it.
        return replace(record, written_at=op.clock.now(), ending=Ending.UNKNOWN)

    def is_settled(self, record: Record, op: Operation) -> bool:
        return not self._age(record, op).is_young

    def _with_what_landed(self, record: Record, since: float, op: Operation) -> Record:
        """Or our own unanswered change would pass for a takeover, and never be deleted."""
        if not (tried := record.details.get(TRIED)):
            return record
        occupant = self.kinds[record.slot.kind].read(record.slot, tried, since, op).occupant
        decided = replace(record, details={k: v for k, v in record.details.items() if k != TRIED})
        if occupant and occupant.is_left_by(tried):
            details = occupant.details_over(decided.details)
            return replace(record, target=tried, written=tried, details=details)
        return record if self._age(record, op).is_young else decided

    def _may_be_unseen(self, record: Record, op: Operation) -> bool:
        """Whether "no such entry" may only mean that writes cannot see it yet."""
        if self._ledger.fate(record.slot.place).is_deleted:
            return False
        age = self._age(record, op)
        if age.is_new or not age.is_young:
            return age.is_new
        occupant = self.kinds[record.slot.kind].occupant(record.slot, op)
        return occupant is not None and occupant.is_left_by(record.written)

    def _age(self, record: Record, op: Operation) -> Age:
        return Age(record.written_at, self._settle_seconds, op.clock.now())


def _seen(record: Record, occupant: Occupant, age: Age) -> Record:
    details = occupant.details_over(record.details)
    # What a young write told us outranks a read: a stale one shows an association's former ID.
    known = record.details if age.is_young else {}
    return replace(record, state=occupant.state, details={**details, **known})
