"""Apply, refresh and delete: the same for one route as for a table with a thousand."""

from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count

from routekeeper.ec2.observer import Observer
from routekeeper.errors import Conflict
from routekeeper.model.outcome import Ending
from routekeeper.model.slots import UNCONFIRMED, Desired, Record, Slot
from routekeeper.model.tables import TableRecord, table_slot
from routekeeper.model.values import BLACKHOLE
from routekeeper.rules.claim import after_trying
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.lifecycle import Lifecycle
from routekeeper.rules.plan import Declared, Plan, Stored, doubted, in_doubt
from routekeeper.rules.result import Result
from routekeeper.rules.retirement import Retirement
from routekeeper.rules.tables import TableLifecycle
from routekeeper.timing.operation import Operation

# In a record's details: the table that its set has moved to.
_LEFT_FOR = "left_for"


class Driver:
    """The rules, at work in one account and region."""

    def __init__(
        self,
        region: str,
        account_id: str,
        ledger: Ledger,
        slots: Lifecycle,
        tables: TableLifecycle,
        observer: Observer,
        writes_at_once: int,
    ) -> None:
        self.region, self.account_id = region, account_id
        self.slots, self.tables, self.observer = slots, tables, observer
        self._ledger, self._writes_at_once = ledger, writes_at_once
        self._retirement = Retirement(ledger, slots, tables)

    def apply(self, plan: Plan, owner: str, op: Operation) -> Result:
        """Never raises, and removes nothing unless every write succeeded."""
        declared, stored = plan.declared, plan.stored or Stored()
        result = Result(dict(stored.records), stored.table)
        if declared.table and plan.writes_table:
            with result.collecting():
                result.table = self.tables.write(stored.table, declared.table, op)
        targets = _in_table(declared.targets, result.table)
        writes = _in_table(plan.writes, result.table)
        for slot in targets.keys() - writes.keys():
            self._ledger.hold(slot)
        if stored.table:
            self._ledger.hold(table_slot(stored.table.id))
        for entry in declared.entries:
            if entry.slot and entry.target == "" and (given := self._ledger.withdraw(entry.slot)):
                result.records.setdefault(entry.slot, given)
        if not result.errors:
            self._for_each(
                writes, lambda s: self._write(s, writes[s], declared, result, owner, op), result, op
            )
        self._note_stranded(writes, result)
        if result.errors:
            self._disown_what_was_there(writes.keys() - stored.records.keys(), result, op)
            return result
        # What leaves may carry traffic until its successors exist, as when a /16 is split in two.
        removals = [slot for slot in result.records if slot not in targets]
        self._for_each(removals, lambda s: self._leave(s, declared, result, owner, op), result, op)
        return result

    def refresh(self, stored: Stored, op: Operation, *, ignore_target: bool = False) -> Stored:
        """Without what is really gone."""
        table = stored.table and self.tables.read(stored.table, op)
        if stored.table and not table:
            return Stored()
        records = {}
        for slot, record in stored.records.items():
            if seen := self.slots.read(record, op, ignore_target=ignore_target):
                records[slot] = seen
            self._ledger.note_refresh(record, seen)
        for record in records.values():
            # A transit route whose attachment is gone reads like one that is meant as a blackhole.
            if record.state == BLACKHOLE and record.written != BLACKHOLE:
                op.say(
                    f"{op.terms.warning}The {record.slot} is a blackhole, so its traffic is "
                    "dropped. Its target is gone or detached: restore it, or declare another."
                )
        return Stored(records, table)

    def warn_of_unseen_drift(self, plan: Plan, op: Operation) -> None:
        """In what was carried to it. No preview has shown that, so only a refresh may mend it."""
        ignore_target = bool(plan.declared.ignore_target)
        for slot, record in plan.stored.records.items() if plan.stored else ():
            is_unseen = slot not in plan.writes and self._ledger.may_predate_a_refresh(record)
            if is_unseen and self.slots.is_settled(record, op):
                seen = self.slots.read(record, op, ignore_target=ignore_target)
                if not seen or seen.target != record.target:
                    how = f"points to {seen.target}" if seen else "is missing"
                    op.say(f"{op.terms.warning}The {slot} {how}. Run again with a refresh.")

    def shown(self, stored: Stored, op: Operation) -> Stored:
        """With each entry in doubt that one read of its table does not show."""
        return doubted(
            stored, lambda r: not self.slots.kinds[r.slot.kind].read(r.slot, "", 0, op).occupant
        )

    def delete(self, stored: Stored, owner: str, op: Operation) -> Result:
        """Never raises. What the program still declares stays in EC2."""
        result = Result(dict(stored.records), stored.table)
        if stored.table:
            with result.collecting():
                self._delete_table(stored.table, result, owner, op)
        # After an error no replacement follows, so what passes to one has to go last.
        for passes in (False, True):
            slots = [slot for slot in result.records if self._ledger.is_wanted(slot) == passes]
            if not result.errors:
                self._for_each(
                    slots, lambda slot: self._remove(slot, result, owner, op), result, op
                )
        return result if result.errors else Result({}, None)

    def _write(
        self, slot: Slot, target: str, declared: Declared, result: Result, owner: str, op: Operation
    ) -> None:
        want = Desired(slot, target, declared.takes_over, bool(declared.ignore_target))
        if before := result.records.get(slot):
            result.records[slot] = self.slots.update(before, want, op)
        else:
            # A set can fail in part, and must then know which entries are its own.
            result.records[slot] = self._create(want, owner, op, look_first=declared.is_set)
            before = self._ledger.predecessor(slot)
        known = (before.written, before.target) if before else ()
        for former in sorted({*known, self._ledger.displaced.get(slot, target)} - {target}):
            self._note_move(slot, former, op)

    def _create(self, want: Desired, owner: str, op: Operation, *, look_first: bool) -> Record:
        try:
            return self.slots.create(want, owner, op, look_first=look_first)
        except Conflict:
            if not (ours := self._retirement.left_behind(want.slot, op)):
                raise
        # Not a takeover, as that read may be stale: only this association may be replaced.
        self._ledger.offer(ours)
        return self.slots.create(want, owner, op)

    def _note_stranded(self, writes: Mapping[Slot, str], result: Result) -> None:
        for slot, target in writes.items():
            record = result.records.get(slot)
            has_landed = record and record.written == target and record.state != UNCONFIRMED
            if not has_landed and self._table_of(slot, target) != slot.place:
                self._ledger.stranded.add(slot.place)

    def _disown_what_was_there(self, new: Collection[Slot], result: Result, op: Operation) -> None:
        """Undoing a failed change must not delete what it adopted, nor lose what it was given."""
        disowned = []
        for slot in sorted(new):
            record = result.records.get(slot)
            if record and record.ending is Ending.DONE and not record.adopted:
                continue
            given = self._ledger.keep_or_decline(slot)
            if given and record is None:
                result.records[slot] = replace(given, state=UNCONFIRMED)
            elif given and record and record.ending is Ending.UNKNOWN:
                result.records[slot] = after_trying(given, record.target, record.written_at)
            elif not given and record and record.adopted:
                disowned.append(result.records.pop(slot).slot)
        if disowned:
            op.say(
                f"Left out of state until a run succeeds, as {disowned[0].place} seemed to have "
                f"them already: {', '.join(slot.key for slot in disowned)}."
            )

    def _leave(
        self, slot: Slot, declared: Declared, result: Result, owner: str, op: Operation
    ) -> None:
        record = result.records[slot]
        # Subnets follow a set to its new table later in this run, so the old one keeps its routes
        # until the next. Only until then, or a subnet that stays would keep them for ever.
        fate, has_moved = self._ledger.fate(slot.place), declared.place not in (None, slot.place)
        may_follow = fate.awaits_moves or record.details.get(_LEFT_FOR) != declared.place
        if has_moved and may_follow and not fate.is_leaving and not self._ledger.is_wanted(slot):
            old_table, _ = self.tables.calls.of(slot.place).read(slot.place, 0, op)
            if old_table and old_table.users:
                op.say(f"Kept the {slot}, as that table is still in use. The next run deletes it.")
                details = {**record.details, _LEFT_FOR: str(declared.place)}
                result.records[slot] = replace(record, details=details)
                return
        self._remove(slot, result, owner, op)

    def _remove(self, slot: Slot, result: Result, owner: str, op: Operation) -> None:
        record = result.records[slot]
        with self._ledger.locks[slot]:
            if is_unwanted := self._ledger.release(slot, owner):
                # A delete that raises may have landed.
                self._ledger.note_refresh(record, in_doubt(record))
                self._retirement.delete_entry(record, op)
                self._ledger.note_gone(record)
            else:
                self._ledger.give(record)
        del result.records[slot]
        if is_unwanted:
            self._note_move(slot, record.written, op)

    def _delete_table(self, table: TableRecord, result: Result, owner: str, op: Operation) -> None:
        slot, fate = table_slot(table.id), self._ledger.fate(table.id)
        with self._ledger.locks[slot]:
            try:
                if self._ledger.release(slot, owner):
                    # Its entries go with it. Deleted first, they would be lost to a subnet that
                    # blocks this.
                    self._retirement.delete_table(table, op)
                    result.records.clear()
                    fate.spared.clear()
            finally:
                result.records |= {record.slot: record for record in fate.spared}

    def _note_move(self, slot: Slot, former: str, op: Operation) -> None:
        if (table_id := self._table_of(slot, former)) != slot.place:
            self._retirement.note_move(slot.place, table_id, op)

    def _table_of(self, slot: Slot, target: str) -> str:
        return self.slots.kinds[slot.kind].table_of(slot, target)

    def _for_each(
        self, slots: Collection[Slot], act: Callable[[Slot], None], result: Result, op: Operation
    ) -> None:
        done = count(1)

        def attempt(slot: Slot) -> None:
            with result.collecting(slot):
                op.clock.sleep(0)  # a clock that was interrupted refuses, so nothing new begins
                act(slot)
                op.advance(next(done), len(slots))

        with ThreadPoolExecutor(self._writes_at_once) as pool:
            list((pool.map if min(len(slots), self._writes_at_once) > 1 else map)(attempt, slots))


def _in_table(targets: Mapping[Slot, str], table: TableRecord | None) -> Mapping[Slot, str]:
    """Inline entries are planned before their table has an ID."""
    return {s._replace(place=table.id): t for s, t in targets.items()} if table else targets
