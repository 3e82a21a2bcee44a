"""Creates, adopts, updates and reads a route table. `table_delete.py` deletes one."""

from contextlib import suppress
from dataclasses import replace
from math import ceil

from routekeeper.ec2.tables import Tables
from routekeeper.ec2.tables.base import Table, TableMissing
from routekeeper.errors import Conflict, RoutekeeperError
from routekeeper.model.secrets import shown
from routekeeper.model.slots import UNCONFIRMED
from routekeeper.model.tables import DesiredTable, TableRecord, table_slot
from routekeeper.model.tags import OWNER_TAG, RETIRED, IgnoredTags
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.write_times import WriteTimes
from routekeeper.timing.doubt import NEW_SECONDS, spaced_reads
from routekeeper.timing.operation import Operation


class TableLifecycle:
    """Runs the steps that a VPC's table and a transit gateway's share."""

    def __init__(
        self, calls: Tables, ledger: Ledger, times: WriteTimes, ignored: IgnoredTags
    ) -> None:
        self.calls = calls
        self._ledger = ledger
        self._times = times
        self._ignored = ignored

    def write(
        self, record: TableRecord | None, desired: DesiredTable, op: Operation
    ) -> TableRecord:
        """Update the table that `record` names. With no record, create a table or adopt one."""
        return self._update(record, desired, op) if record else self._create(desired, op)

    def _create(self, desired: DesiredTable, op: Operation) -> TableRecord:
        if desired.adopt_id:
            table = self._find(desired.adopt_id, desired.parent_id, op)
            with self._ledger.locks[table_slot(table.id)]:
                return self._adopt(table, desired, op, op.clock.now() + NEW_SECONDS)
        calls = self.calls.of(desired.parent_id)
        for table in calls.owned_by(desired.owner_tag, desired.parent_id, op):
            with self._ledger.locks[table_slot(table.id)], suppress(TableMissing):
                if not self._is_orphan(table, desired):
                    continue
                # That read may predate a rename, or an association.
                current = calls.read_for_certain(table.id, op)
                if self._is_orphan(current, desired):
                    return self._adopt(current, desired, op, patient_until=0)
        tags = {**desired.tags, OWNER_TAG: desired.owner_tag}
        table = calls.create(desired.parent_id, tags, op)
        self._ledger.table(table.id).is_new = True
        self._ledger.table(table.id).parent_id = desired.parent_id
        return self._hold(table, desired, op)

    def inherit(self, table_id: str, parent_id: str | None, op: Operation) -> TableRecord:
        """Make a record of a table in another provider's state, without writing to EC2."""
        table = self._find(table_id, parent_id, op)
        self._ledger.table(table.id).is_inherited = True
        tags, owner = self._ignored.removed_from(table.tags), table.tags.get(OWNER_TAG, "")
        return self._record(table, DesiredTable(table.parent_id, tags, owner), op)

    def read(self, record: TableRecord, op: Operation) -> TableRecord | None:
        """Return the record as EC2 now has it, or None if the table is really gone."""
        began, calls = op.clock.now(), self.calls.of(record.id)
        since = self._times.age(record, began).readable_since
        written = self._ignored.removed_from(record.tags).items()
        table = None
        for table in spaced_reads(lambda after: calls.read(record.id, after, op), since):
            if table and written <= table.tags.items():
                break
        else:
            if self._times.age(record, began).is_young:
                return replace(record, state=UNCONFIRMED)
        if table is None:
            return None
        # A delete that failed may have tagged it as retired, and an update must undo that.
        state = UNCONFIRMED if table.tags.get(OWNER_TAG) == RETIRED else "active"
        return replace(
            record, state=state, tags=self._ignored.removed_from(table.tags), flags=table.flags
        )

    def _update(self, record: TableRecord, desired: DesiredTable, op: Operation) -> TableRecord:
        try:
            self._tag(record.id, desired, op, self._times.new_until(record))
        except TableMissing:
            wait = ceil(self._times.settles_at(record) - op.clock.now())
            when = f"in {wait} s or later" if wait > 0 else "now"
            raise RoutekeeperError(
                f"{shown(record.id)} no longer exists. {op.terms.refresh} {when} drops it from "
                "state, and a new table is then created."
            ) from None
        self.calls.of(record.id).untag(
            record.id, self._ignored.removed_from(record.tags).keys() - desired.tags.keys(), op
        )
        return replace(self._hold(record, desired, op), adopted=record.adopted)

    def _is_orphan(self, table: Table, desired: DesiredTable) -> bool:
        """Tell whether a crashed run left the table: it has our owner tag, and is unused."""
        ours = table.tags.get(OWNER_TAG) == desired.owner_tag
        return ours and table.is_unused and table_slot(table.id) not in self._ledger.held

    def _find(self, table_id: str, parent_id: str | None, op: Operation) -> Table:
        calls = self.calls.of(table_id)
        table: Table = calls.wait_for(table_id, op)
        if parent_id and parent_id != table.parent_id:
            raise Conflict(
                f"{shown(table_id)} is in {shown(table.parent_id)}, not {shown(parent_id)}. "
                f"Correct {calls.signature.parent} or adopt_id."
            )
        return table

    def _adopt(
        self, table: Table, desired: DesiredTable, op: Operation, patient_until: float
    ) -> TableRecord:
        if extra := self._ignored.removed_from(table.tags).keys() - desired.tags.keys():
            self.calls.of(table.id).untag(table.id, extra, op, patient_until)
            op.say(f"Removed undeclared tags from {shown(table.id)}: {', '.join(sorted(extra))}.")
        # The write proves the table alive: the read may show one that is gone.
        self._tag(table.id, desired, op, patient_until)
        op.say(f"Adopted the existing route table {shown(table.id)}.")
        return replace(self._hold(table, desired, op), adopted=True)

    def _tag(
        self, table_id: str, desired: DesiredTable, op: Operation, patient_until: float
    ) -> None:
        self.calls.of(table_id).tag(
            table_id, {**desired.tags, OWNER_TAG: desired.owner_tag}, op, patient_until
        )

    def _hold(
        self, table: Table | TableRecord, desired: DesiredTable, op: Operation
    ) -> TableRecord:
        self._ledger.held.add(table_slot(table.id))
        return self._record(table, desired, op)

    def _record(
        self, table: Table | TableRecord, desired: DesiredTable, op: Operation
    ) -> TableRecord:
        written = desired.parent_id, desired.tags, desired.owner_tag, self._times.now(op)
        return TableRecord(table.id, *written, table.account_id, flags=table.flags)
