"""Planning and applying a resource's slots together, each through the one lifecycle."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from routekeeper.model.forms import Declaration
from routekeeper.model.slots import Record, Slot, Want
from routekeeper.model.values import UNKNOWN
from routekeeper.rules.lifecycle import needs_write
from terraform_routekeeper.provider import Task
from terraform_routekeeper.state import Records, dump

# Terraform's own default for separate resources.
_AT_ONCE = 10
# Terraform tells a provider no address. The ledger needs one only for slots declared in it.
OWNER = "Terraform"
# In a record's details: the table that its map has moved to.
_LEFT_FOR = "left_for"


def plan_records(records: Records, declarations: Sequence[Declaration]) -> object:
    """The `records` attribute after an apply: unknown where EC2 may be written."""
    planned: dict[str, object] = {}
    for each in declarations:
        # An unknown target may turn out unset, and then its key is absent.
        if each.slot is None or each.target is None:
            return UNKNOWN
        record = records.get(each.slot)
        planned[each.slot.id] = dump(record) if record and _stands(record, each.target) else UNKNOWN
    return planned


def _stands(record: Record, target: str | None) -> bool:
    # Under ignore_changes Terraform passes drift off as the user's wish, so agreement is no write.
    return not needs_write(record, target, ignore_target=target == record.target)


class Entries:
    """`records` always says what is ours in EC2, however many of the writes fail."""

    def __init__(self, records: Records, task: Task) -> None:
        self.records = dict(records)
        self.errors: list[Exception] = []
        self._task = task

    def write(self, targets: Mapping[Slot, str], *, take_over: bool, table_id: str | None) -> None:
        """`table_id` is where the slots now belong, if some may be in another table."""
        self._for_each(targets, lambda slot: self._write(slot, targets[slot], take_over))
        # What leaves may carry traffic until its successors exist, as when a /16 is split in two.
        if not self.errors:
            self._for_each(self.records.keys() - targets.keys(), lambda s: self._leave(s, table_id))

    def hand_over(self, slots: Iterable[Slot]) -> None:
        self._for_each(slots, self._hand_over)

    def delete(self, slots: Iterable[Slot]) -> None:
        self._for_each(slots, self._delete)

    def _write(self, slot: Slot, target: str, take_over: bool) -> None:
        lifecycle, op = self._task.scope.slots, self._task.op
        if record := self.records.get(slot):
            want = Want(slot, target, OWNER, take_over, ignore_target=_stands(record, target))
            self.records[slot] = lifecycle.update(record, want, op)
        else:
            self.records[slot] = lifecycle.create(Want(slot, target, OWNER, take_over), op)

    def _leave(self, slot: Slot, table_id: str | None) -> None:
        record, op = self.records[slot], self._task.op
        # Subnets follow a map to its new table later in this apply, so the old one keeps its
        # routes until the next. Only until then, or a subnet that stays would keep them for ever.
        if table_id and table_id not in (slot.place, record.details.get(_LEFT_FOR)):
            old_table, _ = self._task.scope.tables.calls.look(slot.place, 0, op)
            if old_table and old_table.associations:
                op.say(
                    f"Kept the {slot}, as that table is still in use. The next apply deletes it."
                )
                self.records[slot] = replace(
                    record, details={**record.details, _LEFT_FOR: table_id}
                )
                return
        self._delete(slot)

    def _hand_over(self, slot: Slot) -> None:
        self._task.handovers.give(self.records[slot])
        del self.records[slot]

    def _delete(self, slot: Slot) -> None:
        self._task.scope.slots.delete(self.records[slot], OWNER, self._task.op)
        self._task.handovers.give_if_held(self.records[slot])
        del self.records[slot]

    def _for_each(self, slots: Iterable[Slot], act: Callable[[Slot], None]) -> None:
        def attempt(slot: Slot) -> None:
            try:
                self._task.clock.raise_if_interrupted()
                act(slot)
            except Exception as error:
                self.errors.append(error)

        with ThreadPoolExecutor(_AT_ONCE) as pool:
            pool.map(attempt, slots)
