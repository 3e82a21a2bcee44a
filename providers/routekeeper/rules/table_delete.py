"""Deletes a table without cutting off a subnet that still uses it.

Both engines delete a table's routes before the table. If the table then proves to be in use, those
routes are put back. Terraform also deletes a table before it moves the subnets off it. Such a
table is retired: it leaves state, its owner tag says "retired", and the last move deletes it.
"""

from contextlib import suppress
from dataclasses import replace

from routekeeper.ec2.tables.base import Table, TableMissing
from routekeeper.errors import Conflict, Ec2Error, RoutekeeperError
from routekeeper.model.outcome import Occupancy
from routekeeper.model.secrets import shown
from routekeeper.model.slots import Current, Record
from routekeeper.model.tables import TableRecord, table_slot
from routekeeper.model.tags import OWNER_TAG, RETIRED
from routekeeper.model.values import prefix_of
from routekeeper.rules.intent import TablePlan
from routekeeper.rules.step import Step
from routekeeper.rules.table_users import TableUsers
from routekeeper.timing.doubt import ANY_READ

# For this long, a read that shows a user on the table may only be behind.
_DOUBT_SECONDS = 15.0


class TableDelete:
    """Carries out the delete or the retirement of one table, once that has been decided."""

    def __init__(self, table_id: str, step: Step) -> None:
        self._id, self._slots, self._calls = table_id, step.slots, step.tables.calls.of(table_id)
        self._ledger, self._changes = step.ledger, step.ledger.table(table_id)
        self._times, self._intent, self._op = step.times, step.intent, step.op
        self._users = TableUsers(table_id, step)

    def delete(self, record: TableRecord) -> None:
        """Delete the table, or raise an error that names who uses it."""
        if self._delete_patiently(self._times.new_until(record)):
            return
        self._put_entries_back()
        users = _describe_users(self._users.staying(self._op), record.parent_id)
        raise Conflict(
            f"{self._calls.delete_action} for {shown(self._id)} failed with {self._calls.in_use}: "
            f"{users}. It keeps its routes. {self._op.terms.table_in_use}"
        )

    def retire(self, record: TableRecord) -> None:
        """Mark the table, so that the move of its last user deletes it."""
        new_until = self._times.new_until(record)
        # State may be wrong about who uses it, and then no move would finish this.
        if self._try_to_delete(new_until):
            return
        self._put_entries_back()
        self._calls.tag(self._id, {OWNER_TAG: RETIRED}, self._op, new_until)
        self._changes.is_retired = True
        users = ", ".join(map(shown, sorted(self._users.yet_to_move())))
        self._op.say(
            f"{users} still uses {shown(self._id)}, so that table keeps its routes, and is deleted "
            "when Routekeeper has moved its last association. If that never happens, delete it "
            f"yourself: its tag {OWNER_TAG} is {RETIRED!r}."
        )

    def recover_from(self, error: Exception) -> None:
        """Put the table's entries back if EC2 failed a call and the table is still in use."""
        has_lost_entries = isinstance(error, Ec2Error) and self._changes.deleted_entries
        # The failed call may have used up the timeout.
        if has_lost_entries and self._users.staying(self._op.restarted()):
            self._put_entries_back()

    def after_move_of(self, user: str) -> None:
        """Note that `user` has left the table, and delete the table if it is retired and unused."""
        slot, op, name = table_slot(self._id), self._op, shown(self._id)
        with self._ledger.locks[slot]:
            self._changes.users_moved_out.add(user)
            table_plan = self._intent.table(self._id)
            stays = table_plan is TablePlan.STAYS or slot in self._ledger.held
            if stays or self._users.yet_to_move():
                return
            try:
                may_be_retired = table_plan is TablePlan.NOT_IN_STATE
                if not (self._changes.is_retired or (may_be_retired and self.is_retired())):
                    return
                # If other users show, more moves may follow, and this one should not wait.
                if self._delete_patiently(0, stop_if_in_use=True):
                    op.say(f"Deleted the retired table {name}, as nothing uses it any more.")
                else:
                    op.say(f"The retired table {name} is still in use, so it stays for now.")
            except RoutekeeperError as error:
                # The move itself succeeded, and must reach state.
                op.say(f"Could not finish with {name}. Delete it if it is retired. {error}")

    def is_retired(self) -> bool:
        """Tell from EC2 whether a run has retired the table."""
        table, _ = self._calls.read(self._id, ANY_READ, self._op)
        # A stale read could show the tag on a table that has been adopted since.
        with suppress(TableMissing):
            return _is_tagged_retired(table) and _is_tagged_retired(
                self._calls.read_for_certain(self._id, self._op)
            )
        return False

    def _delete_patiently(self, new_until: float, *, stop_if_in_use: bool = False) -> bool:
        """Try for as long as EC2 may still count a user that has left. Tell whether it is gone."""
        op, linger_seconds, began = self._op, self._calls.linger_seconds, self._op.clock.now()
        for _ in op.rounds():
            if self._try_to_delete(new_until):
                self._changes.is_retired = False
                return True
            waited = op.clock.now() - began
            trusts_reads = stop_if_in_use or _DOUBT_SECONDS <= waited < linger_seconds
            if (self._changes.deleted_entries or trusts_reads) and self._users.staying(op):
                self._put_entries_back()
                if trusts_reads:
                    break
            if op.clock.now() >= began + linger_seconds:
                break
        return False

    def _try_to_delete(self, new_until: float) -> bool:
        is_gone = self._calls.delete(self._id, self._op, new_until)
        self._changes.is_deleted |= is_gone
        return is_gone

    def _put_entries_back(self) -> None:
        """Write again the entries that this run deleted before it knew the table to be in use."""
        while self._changes.deleted_entries:
            record = self._changes.deleted_entries.pop()
            slot, kind = record.slot, self._slots.kinds[record.slot.kind]
            # Each call gets the whole timeout again, because traffic is waiting for it.
            outcome = kind.create(slot, record.written, self._op.restarted())
            if outcome.occupancy and self._may_hold_its_default(record):
                current = Current(record.written, record.details)
                outcome = kind.replace(slot, record.written, current, self._op.restarted())
            if outcome.error and outcome.occupancy is not Occupancy.TAKEN:
                self._op.say(f"Could not put back the {slot}. {outcome.error}")
                continue
            self._op.say(f"Put back the {slot}, as its table is still in use.")
            self._changes.kept_entries.append(replace(record, written_at=self._times.now(self._op)))

    def _may_hold_its_default(self, record: Record) -> bool:
        """Tell whether the slot may be back at its default, as a deleted local route is."""
        seen = self._slots.kinds[record.slot.kind].occupant(record.slot, self._op.restarted())
        return not seen or seen.yields(record.written) or seen.is_left_by(record.written)


def _is_tagged_retired(table: Table | None) -> bool:
    return table is not None and table.tags.get(OWNER_TAG) == RETIRED


def _describe_users(users: set[str], parent_id: str) -> str:
    role = "the main table" if prefix_of(parent_id) == "vpc" else "a default table"
    reasons = (
        f"it is {role} of {shown(user)}" if user == parent_id else f"{shown(user)} uses it"
        for user in sorted(users)
    )
    return "; ".join(reasons) or "it has an association that reads do not show yet"
