"""Makes the writes of one resource, and works out what state must keep if some fail."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

from routekeeper.errors import Conflict
from routekeeper.model.outcome import Ending
from routekeeper.model.secrets import shown
from routekeeper.model.slots import UNCONFIRMED, Desired, Occupant, Record, Slot
from routekeeper.model.tables import DesiredTable, TableRecord, table_slot
from routekeeper.rules.intent import Previous, TablePlan, Unknown
from routekeeper.rules.moves import MoveOrder
from routekeeper.rules.ownership import Ownership
from routekeeper.rules.plan import Declared, Plan, Stored
from routekeeper.rules.removals import Removals
from routekeeper.rules.slot_write import Unconfirmed, after_unanswered_write
from routekeeper.rules.slots import Written
from routekeeper.rules.step import Step
from routekeeper.rules.table_delete import TableDelete


class Writes:
    """Writes one resource's table and entries. Errors go into the step's result."""

    def __init__(self, stored: Stored, step: Step) -> None:
        self._stored, self._step, self._result = stored, step, step.result
        self._slots, self._ledger = step.slots, step.ledger
        self._intent, self._op = step.intent, step.op
        self._ownership = Ownership(step)

    def write(self, plan: Plan) -> None:
        """Write the table, and then each entry that is new or has changed."""
        declared, result = plan.declared, self._result
        if self._stored.inherited_table_id:
            self._ledger.table(self._stored.inherited_table_id).is_inherited = True
        if declared.table and plan.writes_table:
            with result.collecting():
                result.table = self._write_table(declared.table)
        writes = self._result.in_own_table(plan.writes)
        self._ledger.held.update(self._result.in_own_table(declared.targets).keys() - writes.keys())
        if self._stored.table:
            self._ledger.held.add(table_slot(self._stored.table.id))
        for entry in declared.entries:
            # An entry that was left for this resource is now this resource's to remove.
            if entry.slot and entry.target == "" and (left := self._ledger.withdraw(entry.slot)):
                result.records.setdefault(entry.slot, left)
        if not result.errors:
            self._step.for_each(
                writes, lambda slot: self._write_in_order(slot, writes[slot], declared)
            )
        self._note_failed_moves(writes)
        if result.errors:
            self._reconcile_after_failure(writes.keys() - self._stored.records.keys())

    def _write_table(self, desired: DesiredTable) -> TableRecord:
        tables, adopt_id = self._step.tables, desired.adopt_id
        if self._stored.table:
            return tables.update(self._stored.table, desired, self._op)
        if adopt_id:
            return tables.adopt(adopt_id, desired, self._intent.stored_table(adopt_id), self._op)
        return tables.create(desired, self._op)

    def _write_in_order(self, slot: Slot, target: str, declared: Declared) -> None:
        write = partial(self._write_entry, slot, target, declared)
        MoveOrder(self._step).write(slot, target, write)

    def _write_entry(self, slot: Slot, target: str, declared: Declared) -> None:
        desired = Desired(slot, target, declared.takes_over, bool(declared.ignore_target))
        ownership = self._ownership
        earlier = ownership.earlier_record(slot)
        try:
            if before := self._result.records.get(slot):
                written = self._slots.update(before, desired, self._op)
            elif earlier:
                written, before = self._create_entry(desired, None)
            else:
                identical = ownership.identical_entry(desired, is_in_a_set=declared.is_set)
                written, before = self._create_entry(desired, identical)
        except Unconfirmed as error:
            error.record = ownership.noted_in(error.record, earlier, took_over=False)
            raise
        took_over = written.displaced_target is not None
        record = ownership.noted_in(written.record, earlier or before, took_over=took_over)
        self._result.records[slot] = record
        old_targets = {before.written, before.target} if before else set()
        for old in sorted((old_targets | {written.displaced_target or target}) - {target}):
            Removals(self._step).after_leaving(slot, old)

    def _create_entry(
        self, desired: Desired, identical: Occupant | None
    ) -> tuple[Written, Record | None]:
        """Create the entry, and return with it the record of the slot's previous resource."""
        slot, previous = desired.slot, self._previous(desired.slot)
        try:
            written = self._slots.create(desired, previous, self._op, identical)
        except Conflict as conflict:
            if not (left_behind := self._association_with_retired_table(slot)):
                raise self._explained(conflict, slot) from None
            # This is no takeover, as that read may be stale: only that association is replaced.
            return self._slots.create(desired, Previous(left_behind), self._op), left_behind
        previous = self._previous(slot)
        return written, previous.record if previous else None

    def _previous(self, slot: Slot) -> Previous | None:
        if released := self._ledger.released(slot):
            return Previous(released, is_released=True)
        previous = self._intent.previous_record(slot)
        return None if isinstance(previous, Unknown) else previous

    def _explained(self, conflict: Conflict, slot: Slot) -> Conflict:
        """Add to a conflict that it may be a handover, if the front end cannot tell."""
        previous = self._intent.previous_record(slot)
        if not isinstance(previous, Unknown):
            return conflict
        return Conflict(
            f"{conflict} But first rule out that a rename or a replacement is handing it over. "
            f"{previous.reason}"
        )

    def _association_with_retired_table(self, slot: Slot) -> Record | None:
        """Return the slot's entry if it is one that a failed apply may have dropped from state."""
        occupant = None if slot.key else self._slots.kinds[slot.kind].occupant(slot, self._op)
        if not (occupant and occupant.is_static):
            return None
        table_id = occupant.target
        may_be_retired = self._intent.table(table_id) is not TablePlan.STAYS
        if may_be_retired and TableDelete(table_id, self._step).is_retired():
            return Record(slot, table_id, table_id, written_at=0)
        return None

    def _note_failed_moves(self, writes: Mapping[Slot, str]) -> None:
        for slot, target in writes.items():
            record = self._result.records.get(slot)
            has_landed = record and record.written == target and record.state != UNCONFIRMED
            if not has_landed and self._slots.table_of(slot, target) != slot.place:
                self._ledger.failed_moves.add(slot.place)

    def _reconcile_after_failure(self, new: Collection[Slot]) -> None:
        """After a failure, keep what was handed over to this resource, and drop what it adopted.

        Undoing the failed change must neither lose the first nor delete the second.
        """
        records, dropped = self._result.records, []
        for slot in sorted(new):
            record = records.get(slot)
            if record and record.ending is Ending.DONE and not record.adopted:
                continue
            released = self._accept_handover(slot)
            if released and record is None:
                records[slot] = replace(released, state=UNCONFIRMED)
            elif released and record and record.ending is Ending.UNKNOWN:
                records[slot] = after_unanswered_write(released, record.target, record.written_at)
            elif not released and record and record.adopted:
                dropped.append(records.pop(slot).slot)
        if dropped:
            self._op.say(
                f"Left out of state until a run succeeds, as {shown(dropped[0].place)} seemed to "
                f"have them already: {', '.join(shown(slot.key) for slot in dropped)}."
            )

    def _accept_handover(self, slot: Slot) -> Record | None:
        """Return the record released to this resource. If none was, its old resource keeps it."""
        with self._ledger.locks[slot]:
            previous = self._previous(slot)
            released = previous.record if previous and previous.is_released else None
            # An unconfirmed record may not be of the entry that is there.
            if released is None or released.ending is Ending.UNKNOWN:
                self._ledger.not_taken_over.add(slot)
            return released
