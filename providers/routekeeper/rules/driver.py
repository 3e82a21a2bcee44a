"""Applies, refreshes and deletes a resource, in the same way for one route as for a thousand."""

from collections.abc import Mapping
from dataclasses import dataclass

from routekeeper.ec2.observer import Observer
from routekeeper.model.slots import Record, Slot
from routekeeper.model.values import BLACKHOLE
from routekeeper.rules.intent import Intent
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.plan import Plan, Stored
from routekeeper.rules.removals import Removals
from routekeeper.rules.result import Result
from routekeeper.rules.slots import SlotLifecycle
from routekeeper.rules.step import Step
from routekeeper.rules.tables import TableLifecycle
from routekeeper.rules.write_times import WriteTimes
from routekeeper.rules.writes import Writes
from routekeeper.timing.operation import Operation


@dataclass(frozen=True)
class Driver:
    """Runs the rules in one account and region. This is what a front end calls."""

    region: str
    account_id: str
    slots: SlotLifecycle
    tables: TableLifecycle
    observer: Observer
    times: WriteTimes
    ledger: Ledger
    writes_at_once: int

    def apply(self, plan: Plan, intent: Intent, op: Operation) -> Result:
        """Make the plan's writes. If all succeed, remove what is stored and no longer declared.

        This never raises. The result holds the errors beside what state must keep.
        """
        stored = plan.stored or Stored()
        step = self._step(stored, intent, op, plan.declared.delete_adopted)
        Writes(stored, step).write(plan)
        # What leaves may carry traffic until its successors exist, as when a /16 is split in two.
        if not step.result.errors:
            Removals(step).remove_undeclared(plan.declared)
        return step.result

    def delete(
        self, stored: Stored, intent: Intent, op: Operation, *, delete_adopted: bool = False
    ) -> Result:
        """Delete a resource's table and entries, as far as `deletion.py` allows.

        This never raises. After an error, the result holds what state must still keep.
        """
        step = self._step(stored, intent, op, delete_adopted)
        Removals(step).remove_all()
        return step.result if step.result.errors else Result({}, None)

    def refresh(self, stored: Stored, op: Operation, *, ignore_target: bool = False) -> Stored:
        """Read the table and each entry from EC2, and drop those that were really deleted."""
        table = stored.table and self.tables.read(stored.table, op)
        if stored.table and not table:
            return Stored()
        records = {}
        for slot, record in stored.records.items():
            if seen := self.slots.read(record, op, ignore_target=ignore_target):
                records[slot] = seen
        for slot in blackholes_in(records):
            op.say(
                f"{op.terms.warning}The {slot} is a blackhole, so its traffic is dropped. Its "
                "target is gone or detached: restore it, or declare another."
            )
        return Stored(records, table)

    def missing(self, stored: Stored, op: Operation) -> set[Slot]:
        """Return the entries that one read of their table does not show. That read may be stale."""

        def is_missing(record: Record) -> bool:
            seen = self.slots.occupant_seen(record.slot, record.target, op)
            # A delete leaves a default in some slots, such as the local route.
            return not seen or (seen.yields(record.target) and not seen.points_to(record.target))

        return {slot for slot, record in stored.records.items() if is_missing(record)}

    def _step(self, stored: Stored, intent: Intent, op: Operation, delete_adopted: bool) -> Step:
        result = Result(dict(stored.records), stored.table)
        return Step(
            self.slots,
            self.tables,
            self.times,
            self.ledger,
            intent,
            op,
            result,
            self.writes_at_once,
            delete_adopted,
        )


def blackholes_in(records: Mapping[Slot, Record]) -> list[Slot]:
    """Return the routes that drop their traffic, though they were not declared as blackholes."""
    return [s for s, each in records.items() if each.state == BLACKHOLE != each.written]
