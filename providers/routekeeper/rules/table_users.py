"""Works out who still uses a table. A user is a subnet, a gateway, an attachment or a VPC."""

from contextlib import suppress

from routekeeper.ec2.tables.base import Table, TableMissing
from routekeeper.rules.step import Step
from routekeeper.rules.waiting import wait_for_other_steps
from routekeeper.timing.doubt import READ_GAP_SECONDS
from routekeeper.timing.operation import Operation

# Another provider may delete an association beside our routes, and this is ample time for that.
_OTHERS_SECONDS = 60.0


class TableUsers:
    """Sets what EC2 shows of one table against the moves of this run."""

    def __init__(self, table_id: str, step: Step) -> None:
        self._table_id, self._calls = table_id, step.tables.calls.of(table_id)
        self._ledger, self._changes = step.ledger, step.ledger.table(table_id)
        self._step, self._moves = step, step.intent.moves_from(table_id)

    def yet_to_move(self) -> frozenset[str]:
        """Return the users that this run is still to move to another table."""
        moved = self._changes.users_moved_out | self._moves.to_no_table
        return self._moves.to_another_table - moved

    def stuck(self, op: Operation) -> set[str]:
        """Return the users whose move to another table failed, or was left out of this run."""
        not_moved = self._ledger.failed_moves | self._moves.left_out
        table = self.read_for_deletes(op) if not_moved else None
        return table.users & not_moved if table else set()

    def staying_in(self, table: Table | None) -> set[str]:
        """Return the users in one read of the table that this run does not take off it."""
        leaving = self._changes.users_moved_out | self._moves.to_another_table
        leaving = (leaving | self._moves.to_no_table) - self._changes.users_left_alone
        return table.users - leaving if table else set()

    def undeclared_in(self, table: Table | None) -> set[str]:
        """Return the users in one read of the table that nothing of ours keeps there or moves."""
        return self.staying_in(table) - self._moves.staying

    def blocking(self, op: Operation) -> set[str]:
        """Return the users that stay on a leaving table, once other providers have had time."""
        table = self.read_for_deletes(op) if self._moves.others_may_move else None
        # A gateway's default table is never deleted, so nothing can block that.
        if not table or table.flags or not self.staying_in(table):
            return set()

        def seems_unused() -> bool:
            recently = op.clock.now() - READ_GAP_SECONDS
            return not self.staying_in(self._calls.read(self._table_id, recently, op)[0])

        wait_for_other_steps(
            self._step,
            lambda: self._changes.blocking_users is not None or seems_unused(),
            min(_OTHERS_SECONDS, op.seconds_left),
        )
        # All of the table's routes share one answer.
        with self._ledger.locks["users", self._table_id]:
            if self._changes.blocking_users is None:
                self._changes.blocking_users = self.certainly_staying(op.restarted())
            return self._changes.blocking_users

    def staying(self, op: Operation) -> set[str]:
        """Return those users by a read that begins now, which may be stale."""
        return self.staying_in(self._calls.fetch(self._table_id, op))

    def certainly_staying(self, op: Operation) -> set[str]:
        """Return those users, and if there seem to be any, wait for a read that cannot be stale."""
        with suppress(TableMissing):
            if self.staying(op):
                return self.staying_in(self._calls.read_for_certain(self._table_id, op))
        return set()

    def read_for_deletes(self, op: Operation) -> Table | None:
        """Return the table from the one read that all of this run's deletes share."""
        since = self._ledger.deletes_began(op.clock.now())
        table: Table | None = self._calls.read(self._table_id, since, op)[0]
        return table
