"""Carries out what `deletion.py` decides for each thing that a resource gives up."""

from dataclasses import replace

from routekeeper.errors import Conflict, RoutekeeperError
from routekeeper.model.outcome import Ending
from routekeeper.model.slots import Record, Slot
from routekeeper.model.tables import TableRecord, table_slot
from routekeeper.rules.deletion import MOVED_TO, Action, Decision, Deletion, NewTable, left_as_found
from routekeeper.rules.intent import TablePlan
from routekeeper.rules.moves import MoveOrder
from routekeeper.rules.ownership import as_ours
from routekeeper.rules.plan import Declared
from routekeeper.rules.step import Step
from routekeeper.rules.table_delete import TableDelete
from routekeeper.rules.table_users import TableUsers


class Removals:
    """Removes one resource's entries and table. Errors go into the step's result."""

    def __init__(self, step: Step) -> None:
        self._step, self._result, self._deletion = step, step.result, Deletion(step)
        self._slots, self._ledger, self._op = step.slots, step.ledger, step.op
        self._left_as_found: list[Slot] = []

    def remove_undeclared(self, declared: Declared) -> None:
        """Remove the entries that the resource has and no longer declares."""
        targets = self._result.in_own_table(declared.targets)
        undeclared = [slot for slot in self._result.records if slot not in targets]
        place = declared.place or next((slot.place for slot in targets if slot.key), None)
        moved_to = NewTable(place, declared.is_set) if place else None
        self._step.for_each(undeclared, lambda slot: self._remove_entry(slot, moved_to))
        self._name_what_was_left()

    def remove_all(self) -> None:
        """Remove the table and every entry."""
        result = self._result
        # The table goes first and takes its entries along, so a subnet that blocks it keeps them.
        if result.table:
            with result.collecting():
                for slot in result.records:
                    self._move_users_first(slot)
                self._remove_table(result.table)
        # No replacement follows an error, so what would be handed over to one has to go last.
        for is_declared in (False, True):
            slots = [s for s in result.records if self._deletion.is_declared(s) == is_declared]
            if not result.errors:
                self._step.for_each(slots, self._remove_entry)
        self._name_what_was_left()

    def after_leaving(self, slot: Slot, old_target: str) -> None:
        """Finish what an entry's old table was waiting for, such as the move of its last user."""
        self._ledger.former_targets.setdefault(slot, set()).add(old_target)
        table_id = self._slots.table_of(slot, old_target)
        if table_id != slot.place:
            TableDelete(table_id, self._step).after_move_of(slot.place)
        # For a route this matters if the last user moved while the route was being decided on.
        self._remove_kept_entries(table_id)

    def _move_users_first(self, slot: Slot) -> None:
        """Make the planned moves off the entry's table, if the entry is to be deleted."""
        if not slot.key or self._deletion.is_declared(slot):
            return
        for record in MoveOrder(self._step).move_users_before_deleting(slot):
            for old_table in sorted({record.written, record.target}):
                self.after_leaving(record.slot, old_table)

    def _remove_entry(self, slot: Slot, moved_to: NewTable | None = None) -> None:
        record = self._result.records[slot]
        self._move_users_first(slot)
        with self._ledger.locks[slot]:
            decision = self._announce(self._deletion.decide_entry(record, moved_to))
            match decision.action:
                case Action.DELETE:
                    self._delete_entry(as_ours(record) if self._step.delete_adopted else record)
                case Action.HAND_OVER:
                    self._ledger.release(record)
                case Action.GO_WITH_TABLE:
                    self._ledger.table(slot.place).kept_entries.append(as_ours(record))
                case Action.LEAVE_ALONE | Action.LEAVE_AS_FOUND:
                    table_id = self._slots.table_of(slot, decision.present_target)
                    self._ledger.table(table_id).users_left_alone.add(slot.place)
                case Action.POSTPONE:
                    assert moved_to
                    details = {**record.details, MOVED_TO: moved_to.id}
                    self._result.records[slot] = replace(record, details=details)
                    return
        del self._result.records[slot]
        if decision.action is Action.LEAVE_AS_FOUND:
            self._left_as_found.append(slot)
        if decision.action is not Action.HAND_OVER:
            self.after_leaving(slot, record.written)

    def _remove_kept_entries(self, table_id: str) -> None:
        """Delete the entries that were kept for a table's users, if the table may outlive them."""
        changes, intent = self._ledger.table(table_id), self._step.intent
        if not (changes.kept_entries and intent.moves_from(table_id).to_another_table):
            return
        with self._ledger.locks[table_slot(table_id)]:
            is_leaving = changes.is_retired or intent.table(table_id) is TablePlan.LEAVES
            if is_leaving or changes.is_deleted or TableUsers(table_id, self._step).yet_to_move():
                return
            for record in list(changes.kept_entries):
                try:
                    with self._ledger.locks[record.slot]:
                        decision = self._announce(self._deletion.decide_entry(record))
                        if decision.action is Action.DELETE:
                            self._delete_entry(record)
                    changes.kept_entries.remove(record)
                except RoutekeeperError as error:
                    # The move itself succeeded, and must reach state.
                    self._op.say(
                        f"The {record.slot} has left state. If its table stays, delete it "
                        f"yourself. {error}"
                    )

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
            TableDelete(table.id, self._step),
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
                        self._step.tables.disown(table, self._op)
                # The entries of a table that stays are decided on one by one.
                if action not in (Action.HAND_OVER, Action.DISOWN):
                    self._result.records.clear()
                    kept_entries.clear()
            except Exception as error:
                delete.recover_from(error)
                raise
            finally:
                # Their own resources have left state, so the table's resource keeps them now.
                self._result.records |= {record.slot: record for record in kept_entries}

    def _name_what_was_left(self) -> None:
        """Name the entries that were there before Routekeeper, in one message however many."""
        if self._left_as_found:
            listed = ", ".join(f"the {slot}" for slot in sorted(self._left_as_found))
            self._op.say(left_as_found(listed, self._op.terms))

    def _announce(self, decision: Decision) -> Decision:
        """Raise a refusal, and tell the user of any other decision that has a message."""
        if decision.action is Action.REFUSE:
            raise Conflict(decision.message)
        if decision.message:
            self._op.say(decision.message)
        return decision
