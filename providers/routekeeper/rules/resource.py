"""Apply, refresh and delete: the same for one route as for a table with a thousand."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from routekeeper.model.slots import Record, Slot, Want
from routekeeper.model.tables import TableRecord
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.lifecycle import Lifecycle
from routekeeper.rules.plan import Declared, Plan, Stored
from routekeeper.rules.tables import TableLifecycle
from routekeeper.timing.operation import Operation

# In a record's details: the table that its set has moved to.
_LEFT_FOR = "left_for"


@dataclass
class Result:
    """What is ours in EC2, however many of the writes failed, and why they did."""

    records: dict[Slot, Record]
    table: TableRecord | None
    errors: list[Exception] = field(default_factory=list)

    @property
    def stored(self) -> Stored:
        return Stored(self.records, self.table)


@dataclass(frozen=True)
class Keeper:
    """The rules, at work in one account and region."""

    region: str
    account_id: str
    ledger: Ledger
    slots: Lifecycle
    tables: TableLifecycle
    writes_at_once: int

    def apply(self, plan: Plan, owner: str, op: Operation) -> Result:
        """Never raises after its first write, and removes nothing unless every write succeeded."""
        declared = plan.declared
        stored = plan.stored or Stored(
            self.ledger.receive(e.slot for e in declared.entries if e.slot)
        )
        result = Result(dict(stored.records), stored.table)
        if declared.table and plan.writes_table:
            result.table = self.tables.write(stored.table, declared.table, op)
        targets = _in_table(declared.targets, result.table)

        def write(slot: Slot) -> None:
            want = Want(slot, targets[slot], declared.take_over, bool(declared.ignore_target))
            record = result.records.get(slot)
            result.records[slot] = (
                self.slots.update(record, want, op)
                if record
                else self.slots.create(want, owner, op)
            )

        writes = _in_table(dict(plan.writes), result.table)
        for slot in targets.keys() - writes.keys():
            self.ledger.hold(slot)
        self._for_each(writes, write, result, op)
        # What leaves may carry traffic until its successors exist, as when a /16 is split in two.
        if not result.errors:
            removals = [slot for slot in result.records if slot not in targets]
            self._for_each(
                removals, lambda s: self._leave(s, declared, result, owner, op), result, op
            )
        elif plan.stored is None:
            # Destroying a failed create must not take what was there before it.
            for slot, record in list(result.records.items()):
                if record.adopted and not self.ledger.keep_or_decline(slot):
                    del result.records[slot]
        return result

    def refresh(self, stored: Stored, op: Operation, *, ignore_target: bool = False) -> Stored:
        """Without what is really gone."""
        table = stored.table and self.tables.read(stored.table, op)
        if stored.table and not table:
            return Stored()
        seen = (
            self.slots.read(r, op, ignore_target=ignore_target) for r in stored.records.values()
        )
        return Stored({record.slot: record for record in seen if record}, table)

    def delete(
        self, stored: Stored, owner: str, op: Operation, successor: Collection[str] = ()
    ) -> Result:
        """In a replacement, the slots whose IDs the `successor` declares stay, for its create."""
        if stored.table:
            # Its routes go with it. Deleted first, they would be lost to a subnet that blocks this.
            self.tables.delete(stored.table, owner, op)
            return Result({}, None)
        result = Result(dict(stored.records), None)
        leaving = [slot for slot in stored.records if slot.id not in successor]
        self._for_each(leaving, lambda slot: self._remove(slot, result, owner, op), result, op)
        # After an error no create follows, so they have to stay in this state.
        while result.records and not result.errors:
            self.ledger.give(result.records.popitem()[1])
        return result

    def _leave(
        self, slot: Slot, declared: Declared, result: Result, owner: str, op: Operation
    ) -> None:
        record = result.records[slot]
        # Subnets follow a set to its new table later in this run, so the old one keeps its routes
        # until the next. Only until then, or a subnet that stays would keep them for ever.
        if declared.place and declared.place not in (slot.place, record.details.get(_LEFT_FOR)):
            old_table, _ = self.tables.calls.look(slot.place, 0, op)
            if old_table and old_table.associations:
                op.say(f"Kept the {slot}, as that table is still in use. The next run deletes it.")
                details = {**record.details, _LEFT_FOR: declared.place}
                result.records[slot] = replace(record, details=details)
                return
        self._remove(slot, result, owner, op)

    def _remove(self, slot: Slot, result: Result, owner: str, op: Operation) -> None:
        self.slots.delete(result.records[slot], owner, op)
        del result.records[slot]

    def _for_each(
        self, slots: Collection[Slot], act: Callable[[Slot], None], result: Result, op: Operation
    ) -> None:
        def attempt(slot: Slot) -> None:
            try:
                op.clock.sleep(0)  # a clock that was interrupted refuses, so nothing new begins
                act(slot)
            except Exception as error:
                result.errors.append(error)

        with ThreadPoolExecutor(self.writes_at_once) as pool:
            list((pool.map if min(len(slots), self.writes_at_once) > 1 else map)(attempt, slots))


def _in_table(targets: dict[Slot, str], table: TableRecord | None) -> dict[Slot, str]:
    """Inline entries are planned before their table has an ID."""
    return {s._replace(place=table.id): t for s, t in targets.items()} if table else targets
