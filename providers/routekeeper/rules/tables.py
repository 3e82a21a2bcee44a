"""The lifecycle of a route table."""

from contextlib import suppress
from dataclasses import replace
from math import ceil

from routekeeper.ec2.tables import Tables
from routekeeper.ec2.tables.base import Table, TableMissing
from routekeeper.errors import Conflict, RoutekeeperError
from routekeeper.model.slots import UNCONFIRMED
from routekeeper.model.tables import DesiredTable, TableRecord, table_slot
from routekeeper.model.tags import OWNER_TAG, RETIRED, IgnoredTags
from routekeeper.rules.ledger import Ledger
from routekeeper.timing.doubt import NEW_SECONDS, Age, spaced_reads
from routekeeper.timing.operation import Operation


class TableLifecycle:
    def __init__(
        self, calls: Tables, ledger: Ledger, settle_seconds: float, ignored: IgnoredTags
    ) -> None:
        self.calls = calls
        self._ledger = ledger
        self._settle_seconds = settle_seconds
        self._ignored = ignored

    def write(self, record: TableRecord | None, want: DesiredTable, op: Operation) -> TableRecord:
        return self._update(record, want, op) if record else self._create(want, op)

    def _create(self, want: DesiredTable, op: Operation) -> TableRecord:
        if want.adopt_id:
            table = self._find(want.adopt_id, want.parent_id, op)
            with self._ledger.locks[table_slot(table.id)]:
                return self._adopt(table, want, op, op.clock.now() + NEW_SECONDS)
        calls = self.calls.of(want.parent_id)
        for table in calls.owned_by(want.owner_tag, want.parent_id, op):
            with self._ledger.locks[table_slot(table.id)], suppress(TableMissing):
                if not self._is_orphan(table, want):
                    continue
                # That read may predate a rename, or an association.
                current = calls.read_for_certain(table.id, op)
                if self._is_orphan(current, want):
                    return self._adopt(current, want, op, patient_until=0)
        tags = {**want.tags, OWNER_TAG: want.owner_tag}
        table = calls.create(want.parent_id, tags, op)
        self._ledger.fate(table.id).is_new = True
        return self._hold(table, want, op)

    def inherit(self, table_id: str, parent_id: str | None, op: Operation) -> TableRecord:
        """Take on a table that another provider's state holds. It writes nothing."""
        table = self._find(table_id, parent_id, op)
        self._ledger.fate(table.id).is_inherited = True
        tags, mark = self._ignored.removed_from(table.tags), table.tags.get(OWNER_TAG, "")
        return _record(table, DesiredTable(table.parent_id, tags, mark), op)

    def read(self, record: TableRecord, op: Operation) -> TableRecord | None:
        age = Age(record.written_at, self._settle_seconds, op.clock.now())
        written = self._ignored.removed_from(record.tags).items()
        table = None
        for table in spaced_reads(
            lambda since: self.calls.of(record.id).read(record.id, since, op), age.readable_since
        ):
            if table and written <= table.tags.items():
                break
        else:
            if age.is_young:
                return replace(record, state=UNCONFIRMED)
        if table is None:
            return None
        # A delete that failed may have left the mark, and a table that stays must lose it.
        state = UNCONFIRMED if table.tags.get(OWNER_TAG) == RETIRED else "active"
        return replace(
            record, state=state, tags=self._ignored.removed_from(table.tags), flags=table.flags
        )

    def _update(self, record: TableRecord, want: DesiredTable, op: Operation) -> TableRecord:
        try:
            self._tag(record.id, want, op, record.written_at + NEW_SECONDS)
        except TableMissing:
            wait = ceil(record.written_at + self._settle_seconds - op.clock.now())
            when = f"in {wait} s or later" if wait > 0 else "now"
            raise RoutekeeperError(
                f"{record.id} no longer exists. {op.terms.refresh} {when} drops it from state, "
                "and a new table is then created."
            ) from None
        self.calls.of(record.id).untag(
            record.id, self._ignored.removed_from(record.tags).keys() - want.tags.keys(), op
        )
        return replace(self._hold(record, want, op), adopted=record.adopted)

    def is_taken_over(self, record: TableRecord, op: Operation) -> bool:
        """Whether another resource has adopted it. While it is young, a read cannot tell."""
        age = Age(record.written_at, self._settle_seconds, op.clock.now())
        since = max(age.recently, self._ledger.deletes_began(op.clock.now()))
        table = None if age.is_young else self.calls.of(record.id).read(record.id, since, op)[0]
        return bool(table and table.tags.get(OWNER_TAG) not in (None, RETIRED, record.owner_tag))

    def _is_orphan(self, table: Table, want: DesiredTable) -> bool:
        """Only a crash leaves a table both ours and unused; any other is not ours to take."""
        ours = table.tags.get(OWNER_TAG) == want.owner_tag
        return ours and table.is_unused and not self._ledger.is_held(table_slot(table.id))

    def _find(self, table_id: str, parent_id: str | None, op: Operation) -> Table:
        calls = self.calls.of(table_id)
        table: Table = calls.wait_for(table_id, op)
        if parent_id not in (None, table.parent_id):
            raise Conflict(
                f"{table_id} is in {table.parent_id}, not {parent_id}. Correct "
                f"{calls.signature.parent} or adopt_id."
            )
        return table

    def _adopt(
        self, table: Table, want: DesiredTable, op: Operation, patient_until: float
    ) -> TableRecord:
        if extra := self._ignored.removed_from(table.tags).keys() - want.tags.keys():
            self.calls.of(table.id).untag(table.id, extra, op, patient_until)
            op.say(f"Removed undeclared tags from {table.id}: {', '.join(sorted(extra))}.")
        # The write proves the table alive: the read may show one that is gone.
        self._tag(table.id, want, op, patient_until)
        op.say(f"Adopted the existing route table {table.id}.")
        return replace(self._hold(table, want, op), adopted=True)

    def _tag(self, table_id: str, want: DesiredTable, op: Operation, patient_until: float) -> None:
        self.calls.of(table_id).tag(
            table_id, {**want.tags, OWNER_TAG: want.owner_tag}, op, patient_until
        )

    def _hold(self, table: Table | TableRecord, want: DesiredTable, op: Operation) -> TableRecord:
        self._ledger.hold(table_slot(table.id))
        return _record(table, want, op)


def _record(table: Table | TableRecord, want: DesiredTable, op: Operation) -> TableRecord:
    written = want.parent_id, want.tags, want.owner_tag, op.clock.now()
    return TableRecord(table.id, *written, table.account_id, flags=table.flags)
