"""Creates, updates, reads and deletes one slot of any kind, trusting writes and doubting reads."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from routekeeper.ec2.kind import Kind
from routekeeper.errors import RoutekeeperError
from routekeeper.model.outcome import Ending, Occupancy
from routekeeper.model.secrets import shown
from routekeeper.model.slots import UNCONFIRMED, Desired, Details, Occupant, Record, Slot
from routekeeper.rules.intent import Previous
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.slot_write import TRIED, SlotWrite, Unconfirmed, adoption_message
from routekeeper.rules.write_times import WriteTimes
from routekeeper.timing.doubt import ANY_READ, spaced_reads
from routekeeper.timing.operation import Operation


class Written(NamedTuple):
    """Holds the result of a create or an update."""

    record: Record
    displaced_target: str | None = None  # what the slot held, if the write took it over


class SlotLifecycle:
    """Runs the steps that every kind of slot shares, with the calls that each kind supplies."""

    def __init__(
        self, kinds: Mapping[str, Kind], ledger: Ledger, times: WriteTimes, location: str
    ) -> None:
        """Take `location` as the region and account in words, for errors to name."""
        self.kinds = kinds
        self._ledger = ledger
        self._times = times
        self._location = location

    def create(
        self,
        desired: Desired,
        previous: Previous | None,
        op: Operation,
        identical: Occupant | None = None,
    ) -> Written:
        """Fill the slot, or adopt what is in it. `identical` is what a read has shown there."""
        slot, table = desired.slot, self._ledger.table(desired.slot.place)
        # An ignored target excuses another occupant only if that is known to be the user's.
        ignore_target = table.is_inherited and desired.ignore_target and not desired.take_over
        desired = replace(desired, ignore_target=ignore_target)
        earlier = previous.record if previous else None
        # Reads may not show a young entry that is being handed over, so it is written as our own.
        if previous and previous.is_released and not self.is_settled(previous.record, op):
            return self._write(desired, op, own=earlier)
        # The entry came with its table from another provider, and such a move writes nothing.
        if identical and table.is_inherited and not (previous or desired.take_over):
            self._ledger.held.add(slot)
            target, now = desired.target, self._times.now(op)
            return Written(Record(slot, target, target, now, identical.state, adopted=True))
        try:
            written = self._write(desired, op, previous=earlier)
        except Unconfirmed as error:
            error.record = replace(error.record, adopted=identical is not None)
            raise
        if identical and not written.record.adopted:
            op.say(adoption_message(desired, identical))
            return written._replace(record=replace(written.record, adopted=True))
        return written

    def update(self, record: Record, desired: Desired, op: Operation) -> Written:
        """Retarget the entry in place, or write an unconfirmed one again."""
        take_over = desired.take_over and record.ending is Ending.UNKNOWN
        return self._write(replace(desired, take_over=take_over), op, own=record)

    def read(self, record: Record, op: Operation, *, ignore_target: bool = False) -> Record | None:
        """Return the record as EC2 now has it, or None if the entry is really gone."""
        kind, slot, began = self.kinds[record.slot.kind], record.slot, op.clock.now()
        since = self._times.age(record, began).readable_since
        record = self.resolve_unanswered_change(record, since, op)
        target, occupant = record.target, None
        for occupant in spaced_reads(lambda after: kind.read(slot, target, after, op), since):
            if occupant and occupant.is_left_by(occupant.target if ignore_target else target):
                return replace(self._as_read(record, occupant, began), ending=Ending.DONE)
        if occupant and occupant.failure:
            op.say(f"The {slot} failed: {occupant.failure}")
        if self._times.age(record, began).is_young:
            return replace(record, state=UNCONFIRMED)
        if occupant and occupant.is_static and record.ending is Ending.DONE:
            return replace(self._as_read(record, occupant, began), target=occupant.target)
        return None

    def delete(self, record: Record, op: Operation) -> bool:
        """Empty the slot, and tell whether EC2 had an entry there. Ask `deletion.py` first."""
        kind = self.kinds[record.slot.kind]
        for _ in op.rounds():
            outcome = kind.delete(record, op).raise_unless(Occupancy.EMPTY)
            tried = record.details.get(TRIED)
            if outcome.occupancy and kind.deletes_by_target and tried:
                outcome = kind.delete(replace(record, written=tried), op).raise_unless(
                    Occupancy.EMPTY
                )
            if not outcome.occupancy or not self._may_be_too_new_to_find(record, op):
                return outcome.ending is not Ending.REFUSED
        raise RoutekeeperError(
            f"EC2 cannot find the {record.slot}, but it is too new to be sure that it is gone, so "
            f"it stays in state. Run again in a few minutes, or raise {op.terms.timeout}."
        )

    def inherit(self, slot: Slot, target: str, details: Details, op: Operation) -> Record:
        """Make a record of an entry in another provider's state, without writing to EC2."""
        kind = self.kinds[slot.kind]
        table_id = kind.table_of(slot, target)
        # In the wrong region or account, a later refresh would take the entry for deleted.
        if not op.waits_for((self._location, table_id), lambda: kind.is_visible(table_id, op)):
            raise RoutekeeperError(
                f"Cannot take over the {slot}: {shown(table_id)} is not visible in "
                f"{self._location}. {op.terms.placement}"
            )
        # It counts as settled: we wrote nothing, so another target is a failover and not lag.
        record = Record(slot, target, target, written_at=0, adopted=True, details=details)
        if self.occupant_seen(slot, target, op):
            return record
        # Its old provider may have only just written it.
        return replace(record, written_at=self._times.now(op), ending=Ending.UNKNOWN)

    def resolve_unanswered_change(self, record: Record, since: float, op: Operation) -> Record:
        """Read whether a retarget whose reply was lost has landed, and update the record."""
        # Otherwise our own change would pass for someone's takeover, and never be deleted.
        if not (tried := record.details.get(TRIED)):
            return record
        occupant = self.kinds[record.slot.kind].read(record.slot, tried, since, op).occupant
        details = {name: value for name, value in record.details.items() if name != TRIED}
        if occupant and occupant.is_left_by(tried):
            details_now = occupant.details_over(details)
            return replace(
                record, target=tried, written=tried, details=details_now, preexisting=False
            )
        return replace(record, details=details) if self.is_settled(record, op) else record

    def occupant_seen(self, slot: Slot, target: str, op: Operation) -> Occupant | None:
        """Return what any read of this run shows in the slot, where `target` is expected."""
        return self.kinds[slot.kind].read(slot, target, ANY_READ, op).occupant

    def is_settled(self, record: Record, op: Operation) -> bool:
        return not self._times.age(record, op.clock.now()).is_young

    def table_of(self, slot: Slot, target: str) -> str:
        """Return the table that an entry is in, or that an association points to."""
        return self.kinds[slot.kind].table_of(slot, target)

    def _write(
        self,
        desired: Desired,
        op: Operation,
        own: Record | None = None,
        previous: Record | None = None,
    ) -> Written:
        kind = self.kinds[desired.slot.kind]
        write = SlotWrite(kind, desired, self._ledger, self._times, op, own=own, previous=previous)
        return Written(write.run(), write.displaced_target)

    def _may_be_too_new_to_find(self, record: Record, op: Operation) -> bool:
        """Tell whether "no such entry" may only mean that EC2's writes cannot see it yet."""
        age = self._times.age(record, op.clock.now())
        if self._ledger.table(record.slot.place).is_deleted or not age.is_young:
            return False
        if age.is_new:
            return True
        occupant = self.kinds[record.slot.kind].occupant(record.slot, op)
        return occupant is not None and occupant.is_left_by(record.written)

    def _as_read(self, record: Record, occupant: Occupant, began: float) -> Record:
        details = occupant.details_over(record.details)
        # A young write's reply outranks a read, as a stale read shows an association's old ID.
        if self._times.age(record, began).is_young:
            details = {**details, **record.details}
        return replace(record, state=occupant.state, details=details)
