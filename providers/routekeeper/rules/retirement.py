"""Deleting a table without cutting off a subnet that still uses it.

Both engines delete a table's routes before the table. Terraform also deletes the table before it
moves the subnets, so that delete is handed over to the last move.
"""

from dataclasses import replace

from routekeeper.ec2.tables.base import Table, TableMissing
from routekeeper.errors import Conflict, Ec2Error, RoutekeeperError
from routekeeper.model.outcome import Occupancy
from routekeeper.model.slots import Current, Record, Slot
from routekeeper.model.tables import TableRecord, table_slot
from routekeeper.model.tags import OWNER_TAG, RETIRED
from routekeeper.model.values import prefix_of
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.lifecycle import Lifecycle
from routekeeper.rules.tables import TableLifecycle
from routekeeper.timing.doubt import NEW_SECONDS
from routekeeper.timing.operation import Operation

# For this long, a read that shows a stranger on the table may only be behind.
_DOUBT_SECONDS = 15.0


class Retirement:
    def __init__(self, ledger: Ledger, slots: Lifecycle, tables: TableLifecycle) -> None:
        self._ledger, self._slots, self._tables = ledger, slots, tables
        self._calls = tables.calls.of
        self._gone: set[tuple[Slot, float]] = set()  # after a failed run, two resources have each

    def delete_entry(self, record: Record, op: Operation) -> None:
        """Unless its table is leaving while still in use: then it goes with the table."""
        table_id = record.slot.place
        fate = self._ledger.fate(table_id)
        if fate.is_deleted:
            return  # it went with its table
        if fate.is_leaving and not self._ledger.is_wanted(table_slot(table_id)):
            since = self._ledger.deletes_began(op.clock.now())
            table = (
                None if fate.awaits_moves else self._calls(table_id).read(table_id, since, op)[0]
            )
            if fate.awaits_moves or (self._strangers(table) and not _is_default(table)):
                if not fate.awaits_moves:
                    op.say(f"Left the {record.slot} to go with its table, which is still in use.")
                fate.spared.append(record)
                return
        if stranded := self._stranded_on(table_id, op):
            raise Conflict(
                f"The {record.slot} was not deleted: {min(stranded)} still uses that table, as its "
                "move to another failed or was left out. Run again with that association, once "
                "any error of its own is fixed."
            )
        if (stamp := (record.slot, record.written_at)) in self._gone:
            return
        if self._slots.delete(record, op):
            self._gone.add(stamp)
            fate.deleted.append(record)

    def delete_table(self, record: TableRecord, op: Operation) -> None:
        try:
            self._retire(record, op)
        except Ec2Error:
            has_lost_routes = self._ledger.fate(record.id).deleted
            if has_lost_routes and self._strangers(
                self._calls(record.id).fetch(record.id, replace(op))
            ):
                self._restore(record.id, op)
            raise

    def left_behind(self, slot: Slot, op: Operation) -> Record | None:
        """An association with a retired table, which a failed apply may have dropped from state."""
        kind = self._slots.kinds[slot.kind]
        if self._ledger.deletes_last or not (occupant := kind.occupant(slot, op)):
            return None
        table_id = kind.table_of(slot, occupant.target)
        is_retired = table_id != slot.place and self._is_retired(table_id, op)
        return Record(slot, table_id, table_id, written_at=0) if is_retired else None

    def _retire(self, record: TableRecord, op: Operation) -> None:
        fate = self._ledger.fate(record.id)
        if self._tables.is_taken_over(record, op):
            op.say(f"Left {record.id} alone: another resource has adopted it.")
        elif record.flags and _is_default(self._calls(record.id).fetch(record.id, op)):
            self._calls(record.id).untag(record.id, [OWNER_TAG], op)
            op.say(f"Left {record.id} in place: EC2 never deletes a gateway's default table.")
        elif fate.awaits_moves and not self._certain_strangers(record.id, op):
            # State may be wrong about who uses it, and then no move would finish this.
            if not self._try_to_delete(record.id, record.written_at + NEW_SECONDS, op):
                self._hand_over(record, fate.moving_out - fate.moved_out, op)
        elif not self._delete(record.id, record.written_at + NEW_SECONDS, op):
            self._restore(record.id, op)
            users = self._strangers(self._calls(record.id).fetch(record.id, op))
            if not (fate.moves_are_unknown and users - {record.parent_id}):
                calls = self._calls(record.id)
                raise Conflict(
                    f"{calls.delete_action} for {record.id} failed with {calls.in_use}: "
                    f"{_blockers(users, record.parent_id)}. It keeps its routes. "
                    + op.terms.table_in_use
                )
            self._hand_over(record, users, op)

    def note_move(self, user: str, table_id: str, op: Operation) -> None:
        """`user` has left the table. If that was handed over, now or in an earlier run, finish."""
        fate = self._ledger.fate(table_id)
        with self._ledger.locks[table_slot(table_id)]:
            fate.moved_out.add(user)
            is_kept = self._ledger.is_wanted(table_slot(table_id))
            if self._ledger.deletes_last or fate.awaits_moves or is_kept:
                return
            try:
                is_due = fate.is_handed_over or (
                    not fate.is_leaving and self._is_retired(table_id, op)
                )
                # If strangers show, more moves may follow, and this one should not wait for them.
                if is_due and self._delete(table_id, 0, op, stop_for_strangers=True):
                    op.say(f"Deleted the retired table {table_id}, as nothing uses it any more.")
                elif is_due:
                    op.say(f"The retired table {table_id} is still in use, so it stays for now.")
            except RoutekeeperError as error:
                # The move itself succeeded.
                op.say(f"Could not finish with {table_id}. Delete it if it is retired. {error}")

    def _delete(
        self,
        table_id: str,
        patient_until: float,
        op: Operation,
        *,
        stop_for_strangers: bool = False,
    ) -> bool:
        """Tell whether it is gone, and not in use."""
        calls, fate, began = self._calls(table_id), self._ledger.fate(table_id), op.clock.now()
        for _ in op.rounds():
            if self._try_to_delete(table_id, patient_until, op):
                fate.is_handed_over = False
                return True
            waited = op.clock.now() - began
            is_final = stop_for_strangers or _DOUBT_SECONDS <= waited < calls.linger_seconds
            if (fate.deleted or is_final) and self._strangers(calls.fetch(table_id, op)):
                self._restore(table_id, op)
                if is_final:
                    break
            if op.clock.now() >= began + calls.linger_seconds:
                break
        return False

    def _try_to_delete(self, table_id: str, patient_until: float, op: Operation) -> bool:
        is_gone = self._calls(table_id).delete(table_id, op, patient_until)
        self._ledger.fate(table_id).is_deleted |= is_gone
        return is_gone

    def _hand_over(self, record: TableRecord, users: set[str], op: Operation) -> None:
        self._restore(record.id, op)
        self._calls(record.id).tag(
            record.id, {OWNER_TAG: RETIRED}, op, record.written_at + NEW_SECONDS
        )
        self._ledger.fate(record.id).is_handed_over = True
        op.say(
            f"{', '.join(sorted(users))} still uses {record.id}, so that table keeps its routes, "
            "and is deleted when Routekeeper has moved its last association. If that never "
            f"happens, delete it yourself: its tag {OWNER_TAG} is {RETIRED!r}."
        )

    def _restore(self, table_id: str, op: Operation) -> None:
        """Put back the entries that this run deleted before it knew the table to be in use."""
        fate = self._ledger.fate(table_id)
        while fate.deleted:
            record = fate.deleted.pop()
            kind = self._slots.kinds[record.slot.kind]
            # With the time that the table's own delete had: its traffic is waiting.
            outcome = kind.create(record.slot, record.written, replace(op))
            if outcome.occupancy and self._may_have_reverted(record, replace(op)):
                over = Current(record.written, record.details)
                outcome = kind.replace(record.slot, record.written, over, replace(op))
            if outcome.error and outcome.occupancy is not Occupancy.TAKEN:
                op.say(f"Could not put back the {record.slot}. {outcome.error}")
            else:
                op.say(f"Put back the {record.slot}, as its table is still in use.")
                fate.spared.append(replace(record, written_at=op.clock.now()))

    def _may_have_reverted(self, record: Record, op: Operation) -> bool:
        """A deleted local route leaves its default, which a stale read may not show yet."""
        shown = self._slots.kinds[record.slot.kind].occupant(record.slot, op)
        return not shown or shown.yields(record.written) or shown.is_left_by(record.written)

    def _stranded_on(self, table_id: str, op: Operation) -> set[str]:
        if not self._ledger.stranded or not prefix_of(table_id).endswith("rtb"):
            return set()
        table, _ = self._calls(table_id).read(
            table_id, self._ledger.deletes_began(op.clock.now()), op
        )
        return table.users & self._ledger.stranded if table else set()

    def _is_retired(self, table_id: str, op: Operation) -> bool:
        def says_so(table: Table | None) -> bool:
            return table is not None and table.tags.get(OWNER_TAG) == RETIRED

        # A stale read could show the mark on a table that has been adopted since.
        return says_so(self._calls(table_id).read(table_id, 0, op)[0]) and says_so(
            self._certain(table_id, op)
        )

    def _certain_strangers(self, table_id: str, op: Operation) -> set[str]:
        shown = self._strangers(self._calls(table_id).fetch(table_id, op))
        return shown and self._strangers(self._certain(table_id, op))

    def _certain(self, table_id: str, op: Operation) -> Table | None:
        try:
            table: Table = self._calls(table_id).read_for_certain(table_id, op)
        except TableMissing:
            return None
        return table

    def _strangers(self, table: Table | None) -> set[str]:
        """What uses the table, and is not taken off it by this run."""
        if table is None:
            return set()
        fate = self._ledger.fate(table.id)
        return table.users - ((fate.moved_out | fate.moving_out) - fate.staying)


def _is_default(table: Table | None) -> bool:
    return table is not None and bool(table.flags)


def _blockers(users: set[str], parent_id: str) -> str:
    role = "the main table" if prefix_of(parent_id) == "vpc" else "a default table"
    named = (f"it is {role} of {u}" if u == parent_id else f"{u} uses it" for u in sorted(users))
    return "; ".join(named) or "it has an association that reads do not show yet"
