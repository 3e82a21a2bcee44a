"""Carries out the writes and removals of one resource, and collects what state must keep."""

from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from itertools import count

from routekeeper.errors import Conflict
from routekeeper.model.outcome import Ending
from routekeeper.model.secrets import shown
from routekeeper.model.slots import UNCONFIRMED, Desired, Record, Slot
from routekeeper.model.tables import TableRecord, table_slot
from routekeeper.model.tags import OWNER_TAG
from routekeeper.rules.deletion import MOVED_TO, Action, Decision, Deletion
from routekeeper.rules.intent import Intent, Previous, TablePlan
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.plan import Declared, Plan, Stored
from routekeeper.rules.result import Result
from routekeeper.rules.slot_write import after_unanswered_write
from routekeeper.rules.slots import SlotLifecycle, Written
from routekeeper.rules.table_delete import TableDelete
from routekeeper.rules.tables import TableLifecycle
from routekeeper.rules.write_times import WriteTimes
from routekeeper.timing.operation import Operation


class Change:
    """Holds one create, update or delete of a resource while it runs. No public method raises."""

    def __init__(
        self,
        stored: Stored,
        slots: SlotLifecycle,
        tables: TableLifecycle,
        ledger: Ledger,
        times: WriteTimes,
        intent: Intent,
        op: Operation,
        writes_at_once: int,
    ) -> None:
        self.result = Result(dict(stored.records), stored.table)
        self._stored, self._slots, self._tables = stored, slots, tables
        self._ledger, self._times, self._intent, self._op = ledger, times, intent, op
        self._writes_at_once = writes_at_once
        self._deletion = Deletion(slots, tables.calls, ledger, times, intent, op)

    def write(self, plan: Plan) -> None:
        """Write the table, and then each entry that is new or has changed."""
        declared, result = plan.declared, self.result
        if self._stored.inherited_table_id:
            self._ledger.table(self._stored.inherited_table_id).is_inherited = True
        if declared.table and plan.writes_table:
            with result.collecting():
                result.table = self._tables.write(self._stored.table, declared.table, self._op)
        writes = self._in_own_table(plan.writes)
        self._ledger.held.update(self._in_own_table(declared.targets).keys() - writes.keys())
        if self._stored.table:
            self._ledger.held.add(table_slot(self._stored.table.id))
        for entry in declared.entries:
            # An entry that was left for this resource is now this resource's to remove.
            if entry.slot and entry.target == "" and (left := self._ledger.withdraw(entry.slot)):
                result.records.setdefault(entry.slot, left)
        if not result.errors:
            self._for_each(writes, lambda slot: self._write_entry(slot, writes[slot], declared))
        self._note_failed_moves(writes)
        if result.errors:
            self._settle_new_records(writes.keys() - self._stored.records.keys())

    def remove_undeclared(self, declared: Declared) -> None:
        """Remove the entries that the resource has and no longer declares."""
        targets = self._in_own_table(declared.targets)
        undeclared = [slot for slot in self.result.records if slot not in targets]
        self._for_each(undeclared, lambda slot: self._remove_entry(slot, declared.place))

    def remove_all(self) -> None:
        """Remove the table and every entry."""
        result = self.result
        # The table goes first and takes its entries along, so a subnet that blocks it keeps them.
        if result.table:
            with result.collecting():
                self._remove_table(result.table)
        # No replacement follows an error, so what would be handed over to one has to go last.
        for is_declared in (False, True):
            slots = [s for s in result.records if self._deletion.is_declared(s) == is_declared]
            if not result.errors:
                self._for_each(slots, self._remove_entry)

    def _write_entry(self, slot: Slot, target: str, declared: Declared) -> None:
        desired = Desired(slot, target, declared.takes_over, bool(declared.ignore_target))
        if before := self.result.records.get(slot):
            written = self._slots.update(before, desired, self._op)
        else:
            # A set can fail in part, and must then know which of its entries were there before.
            written, before = self._create_entry(desired, read_first=declared.is_set)
        self.result.records[slot] = written.record
        old_targets = {before.written, before.target} if before else set()
        for old in sorted((old_targets | {written.displaced_target or target}) - {target}):
            self._after_leaving(slot, old)

    def _create_entry(self, desired: Desired, *, read_first: bool) -> tuple[Written, Record | None]:
        """Create the entry, and return with it the record of the slot's previous resource."""
        slot, previous = desired.slot, self._previous(desired.slot)
        try:
            written = self._slots.create(desired, previous, self._op, read_first=read_first)
        except Conflict:
            if not (left_behind := self._association_with_retired_table(slot)):
                raise
            # This is no takeover, as that read may be stale: only that association is replaced.
            return self._slots.create(desired, Previous(left_behind), self._op), left_behind
        previous = self._previous(slot)
        return written, previous.record if previous else None

    def _previous(self, slot: Slot) -> Previous | None:
        if released := self._ledger.released(slot):
            return Previous(released, is_released=True)
        return self._intent.previous_record(slot)

    def _association_with_retired_table(self, slot: Slot) -> Record | None:
        """Return the slot's entry if it is one that a failed apply may have dropped from state."""
        occupant = None if slot.key else self._slots.kinds[slot.kind].occupant(slot, self._op)
        if not (occupant and occupant.is_static):
            return None
        table_id = occupant.target
        may_be_retired = self._intent.table(table_id) is not TablePlan.STAYS
        if may_be_retired and self._table_delete(table_id).is_retired():
            return Record(slot, table_id, table_id, written_at=0)
        return None

    def _note_failed_moves(self, writes: Mapping[Slot, str]) -> None:
        for slot, target in writes.items():
            record = self.result.records.get(slot)
            has_landed = record and record.written == target and record.state != UNCONFIRMED
            if not has_landed and self._slots.table_of(slot, target) != slot.place:
                self._ledger.failed_moves.add(slot.place)

    def _settle_new_records(self, new: Collection[Slot]) -> None:
        """After a failure, keep what was handed over to this resource, and drop what it adopted.

        Undoing the failed change must neither lose the first nor delete the second.
        """
        records, dropped = self.result.records, []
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

    def _remove_entry(self, slot: Slot, moved_to: str | None = None) -> None:
        record = self.result.records[slot]
        with self._ledger.locks[slot]:
            decision = self._announce(self._deletion.decide_entry(record, moved_to))
            match decision.action:
                case Action.DELETE:
                    self._delete_entry(record)
                case Action.HAND_OVER:
                    self._ledger.release(record)
                case Action.GO_WITH_TABLE:
                    self._ledger.table(slot.place).kept_entries.append(record)
                case Action.LEAVE_ALONE:
                    table_id = self._slots.table_of(slot, decision.present_target)
                    self._ledger.table(table_id).users_left_alone.add(slot.place)
                case Action.POSTPONE:
                    details = {**record.details, MOVED_TO: str(moved_to)}
                    self.result.records[slot] = replace(record, details=details)
                    return
        del self.result.records[slot]
        if decision.action is not Action.HAND_OVER:
            self._after_leaving(slot, record.written)

    def _delete_entry(self, record: Record) -> None:
        since = self._deletion.recent_reads_since(record)
        resolved = self._slots.resolve_unanswered_change(record, since, self._op)
        # A delete that raises may have landed all the same.
        self._ledger.note_delete(record, Ending.UNKNOWN)
        if self._slots.delete(resolved, self._op):
            self._ledger.note_delete(record, Ending.DONE)
            self._ledger.table(record.slot.place).deleted_entries.append(record)

    def _remove_table(self, table: TableRecord) -> None:
        kept_entries, delete = (
            self._ledger.table(table.id).kept_entries,
            self._table_delete(table.id),
        )
        with self._ledger.locks[table_slot(table.id)]:
            try:
                action = self._announce(self._deletion.decide_table(table)).action
                match action:
                    case Action.DELETE:
                        delete.delete(table)
                    case Action.RETIRE:
                        delete.retire(table)
                    case Action.DISOWN:
                        self._tables.calls.of(table.id).untag(table.id, [OWNER_TAG], self._op)
                if action is not Action.HAND_OVER:
                    self.result.records.clear()
                    kept_entries.clear()
            except Exception as error:
                delete.recover_from(error)
                raise
            finally:
                # Their own resources have left state, so the table's resource keeps them now.
                self.result.records |= {record.slot: record for record in kept_entries}

    def _announce(self, decision: Decision) -> Decision:
        """Raise a refusal, and tell the user of any other decision that has a message."""
        if decision.action is Action.REFUSE:
            raise Conflict(decision.message)
        if decision.message:
            self._op.say(decision.message)
        return decision

    def _after_leaving(self, slot: Slot, old_target: str) -> None:
        """If the slot is an association, tell its old table that a user has left."""
        if (table_id := self._slots.table_of(slot, old_target)) != slot.place:
            self._table_delete(table_id).after_move_of(slot.place)

    def _table_delete(self, table_id: str) -> TableDelete:
        calls, ledger = self._tables.calls, self._ledger
        return TableDelete(
            table_id, self._slots, calls, ledger, self._times, self._intent, self._op
        )

    def _in_own_table(self, targets: Mapping[Slot, str]) -> Mapping[Slot, str]:
        """Give inline entries their table's ID, which a new table did not have in the plan."""
        if not (table := self.result.table):
            return targets
        return {slot._replace(place=table.id): target for slot, target in targets.items()}

    def _for_each(self, slots: Collection[Slot], act: Callable[[Slot], None]) -> None:
        """Act on several slots at a time, and collect the error of each."""
        done, context = count(1), copy_context()

        def attempt(slot: Slot) -> None:
            with self.result.collecting(slot):
                self._op.raise_if_cancelled()
                act(slot)
                self._op.advance(next(done), len(slots))

        if min(len(slots), self._writes_at_once) <= 1:
            for slot in slots:
                attempt(slot)
            return
        with ThreadPoolExecutor(self._writes_at_once) as pool:
            # The context says which values are secret.
            list(pool.map(lambda slot: context.copy().run(attempt, slot), slots))
