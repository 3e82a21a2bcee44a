"""Creates, adopts, updates and reads a route table. `table_delete.py` deletes one."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from math import ceil

from routekeeper.ec2.tables import Tables
from routekeeper.ec2.tables.base import Table, TableMissing
from routekeeper.errors import Conflict, RoutekeeperError
from routekeeper.model.secrets import shown
from routekeeper.model.slots import PENDING, UNCONFIRMED
from routekeeper.model.tables import DesiredTable, TableRecord, table_slot
from routekeeper.model.tags import OWNER_TAG, RETIRED, IgnoredTags, Tags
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

    def create(self, desired: DesiredTable, op: Operation) -> TableRecord:
        """Create a table, unless a crashed run has left one for this resource."""
        calls = self.calls.of(desired.parent_id)
        for table in calls.owned_by(desired.owner_tag, desired.parent_id, op):
            with self._ledger.locks[table_slot(table.id)], suppress(TableMissing):
                if not self._is_orphan(table, desired):
                    continue
                # That read may predate a rename, or an association.
                current = calls.read_for_certain(table.id, op)
                if self._is_orphan(current, desired):
                    self._ledger.table(table.id).is_taken_back = True
                    return self._adopt(self._as_seen(current, op), desired, op, patient_until=0)
        tags = {**desired.tags, OWNER_TAG: desired.owner_tag}
        table = calls.create(desired.parent_id, tags, op)
        self._ledger.table(table.id).is_new = True
        return self._hold(replace(self._as_seen(table, op), adopted=False), desired, op)

    def adopt(
        self, table_id: str, desired: DesiredTable, earlier: TableRecord | None, op: Operation
    ) -> TableRecord:
        """Take on an existing table. `earlier` is another resource's record of it, if any."""
        table = self._find(table_id, desired.parent_id, op)
        if earlier:
            self._ledger.table(table.id).is_taken_back = not earlier.adopted
            record = replace(earlier, adopted=True, flags=table.flags)
            record = self._with_tags_added_since(record, desired, op)
        else:
            found = self._ignored.removed_from(table.tags)
            # Another stack may hold the table too, and its tag must be there again afterwards.
            if table.tags.get(OWNER_TAG) not in (None, RETIRED, desired.owner_tag):
                found[OWNER_TAG] = table.tags[OWNER_TAG]
            record = replace(self._as_seen(table, op), preexisting=True, found_tags=found)
        with self._ledger.locks[table_slot(table.id)]:
            return self._adopt(record, desired, op, op.clock.now() + NEW_SECONDS)

    def inherit(
        self, table_id: str, parent_id: str | None, own_keys: Collection[str] | None, op: Operation
    ) -> TableRecord:
        """Make a record of a table that is imported or moved here, without writing to EC2.

        `own_keys` name the tags that its old provider wrote. An import has None, and its tags stay.
        """
        table = self._find(table_id, parent_id, op)
        self._ledger.table(table.id).is_inherited = True
        tags, record = self._ignored.removed_from(table.tags), self._as_seen(table, op)
        if own_keys is None:
            return replace(record, tags=tags, found_tags=tags)
        return replace(record, tags={key: tags[key] for key in own_keys if key in tags})

    def update(self, record: TableRecord, desired: DesiredTable, op: Operation) -> TableRecord:
        """Give the table its declared tags."""
        try:
            record = self._with_tags_added_since(record, desired, op)
            return self._retag(record, desired, op, self._times.new_until(record))
        except TableMissing:
            wait = ceil(self._times.settles_at(record) - op.clock.now())
            when = f"in {wait} s or later" if wait > 0 else "now"
            raise RoutekeeperError(
                f"{shown(record.id)} no longer exists. {op.terms.refresh} {when} drops it from "
                "state, and a new table is then created."
            ) from None

    def disown(self, record: TableRecord, op: Operation) -> None:
        """Take our owner tag off a table that stays, and give an adopted one its old tags back."""
        written = self._managed(record) if record.preexisting else {}
        with suppress(TableMissing):
            self._take_back(record, {**written, OWNER_TAG: record.owner_tag}, op, patient_until=0)

    def read(self, record: TableRecord, op: Operation) -> TableRecord | None:
        """Return the record as EC2 now has it, or None if the table is really gone."""
        began, calls = op.clock.now(), self.calls.of(record.id)
        since = self._times.age(record, began).readable_since
        written = self._managed(record)
        table = None
        for table in spaced_reads(lambda after: calls.read(record.id, after, op), since):
            if table and written.items() <= table.tags.items():
                break
        else:
            if self._times.age(record, began).is_young:
                return replace(record, state=UNCONFIRMED)
        if table is None:
            return None
        # A delete that failed may have tagged it as retired, and an update must undo that.
        state = UNCONFIRMED if table.tags.get(OWNER_TAG) == RETIRED else "active"
        # Any other tag is someone else's, and no drift.
        live = {key: table.tags[key] for key in written if key in table.tags}
        unwritten = {key: record.tags[key] for key in record.unwritten_keys if key in record.tags}
        return replace(record, state=state, tags=live | unwritten, flags=table.flags)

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
        self, record: TableRecord, desired: DesiredTable, op: Operation, patient_until: float
    ) -> TableRecord:
        # The write proves the table alive: the read may show one that is gone.
        record = self._retag(record, desired, op, patient_until)
        op.say(f"Adopted the existing route table {shown(record.id)}.")
        return record

    def _with_tags_added_since(
        self, record: TableRecord, desired: DesiredTable, op: Operation
    ) -> TableRecord:
        """Note the values that an adopted table has for tags that we have not written yet."""
        new_keys = desired.tags.keys() - record.written_tags.keys()
        if not (record.preexisting and new_keys):
            return record
        live = self.calls.of(record.id).wait_for(record.id, op).tags
        found = {key: live[key] for key in new_keys if key in live}
        return replace(record, found_tags={**record.found_tags, **found})

    def _retag(
        self, record: TableRecord, desired: DesiredTable, op: Operation, patient_until: float
    ) -> TableRecord:
        """Write the declared tags, and take back those that we wrote and are no longer declared."""
        found = record.found_tags if record.preexisting else {}
        unwritten = sorted(key for key in desired.default_keys if key in found)
        tags = {key: value for key, value in desired.tags.items() if key not in unwritten}
        dropped = {key: value for key, value in self._managed(record).items() if key not in tags}
        # If this came second and failed, state would not know of the tags that were just written.
        self._take_back(record, dropped, op, patient_until)
        tags[OWNER_TAG] = desired.owner_tag
        self.calls.of(record.id).tag(record.id, tags, op, patient_until)
        return self._hold(replace(record, unwritten_keys=unwritten), desired, op)

    def _take_back(
        self, record: TableRecord, written: Tags, op: Operation, patient_until: float
    ) -> None:
        """Remove tags that we wrote. One that the table had before gets its old value again."""
        calls, found = self.calls.of(record.id), record.found_tags
        if overwritten := {k: found[k] for k in written if found.get(k, written[k]) != written[k]}:
            calls.tag(record.id, overwritten, op, patient_until)
        calls.untag(record.id, written.keys() - found.keys(), op, patient_until)

    def _managed(self, record: TableRecord) -> dict[str, str]:
        """Return the tags that we wrote, and have not been told to ignore."""
        return self._ignored.removed_from(record.written_tags)

    def _hold(self, record: TableRecord, desired: DesiredTable, op: Operation) -> TableRecord:
        """Return the record after a write, and note that this run's deletes must keep the table."""
        now, owner = self._times.now(op), desired.owner_tag
        record = replace(record, tags=desired.tags, owner_tag=owner, written_at=now, state=PENDING)
        self._ledger.held.add(table_slot(record.id))
        self._ledger.table(record.id).record = record
        return record

    def _as_seen(self, table: Table, op: Operation) -> TableRecord:
        """Return the record of a table to which we have written nothing yet."""
        owner, now = table.tags.get(OWNER_TAG, ""), self._times.now(op)
        return TableRecord(
            table.id,
            table.parent_id,
            {},
            owner,
            now,
            table.account_id,
            adopted=True,
            flags=table.flags,
        )
