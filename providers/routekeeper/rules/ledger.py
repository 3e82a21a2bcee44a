"""Remembers what this run has done so far.

A rename is a create, which adopts the live route, and a delete. The ledger is how that delete
knows of the create. Only the rules write to it. What the program wants is in `intent.py`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from routekeeper.model.outcome import Ending
from routekeeper.model.slots import Record, Slot
from routekeeper.model.tables import TableRecord
from routekeeper.timing.locks import Locks


@dataclass
class TableChanges:
    """Holds what this run has done to one table."""

    record: TableRecord | None = None  # as this run wrote it
    is_new: bool = False
    is_taken_back: bool = False  # an earlier run of this stack created it, and this run adopted it
    is_unreadable: bool = False  # the read before its first create failed
    is_inherited: bool = False  # it has just come from another provider's state
    is_deleted: bool = False
    is_retired: bool = False  # it has left state, and is deleted once nothing uses it
    users_moved_out: set[str] = field(default_factory=set)
    users_left_alone: set[str] = field(default_factory=set)  # someone had moved them here
    blocking_users: set[str] | None = None  # those that stay on it, once that has been checked
    written_keys: set[str] = field(default_factory=set)
    failed_keys: set[str] = field(default_factory=set)
    deleted_entries: list[Record] = field(default_factory=list)
    kept_entries: list[Record] = field(default_factory=list)  # live, to be deleted with the table


class Ledger:
    """Holds one run's writes, handovers and deletes, for all of its resources."""

    def __init__(self) -> None:
        self.locks = Locks()
        # The slots that a declared resource has written, or has kept, in this run.
        self.held: set[Slot] = set()
        # The slots whose new resource failed before it had a record to keep.
        self.not_taken_over: set[Slot] = set()
        # The slots that the plan declared with an unknown target, which turned out to be unset.
        self.withdrawn: set[Slot] = set()
        # The subnets, gateways and attachments whose move to another table failed.
        self.failed_moves: set[str] = set()
        # The associations that a delete has moved, before their own resources' turn.
        self.early_moves: dict[Slot, Record] = {}
        # For each slot, the targets that this run's writes have replaced.
        self.former_targets: dict[Slot, set[str]] = {}
        self._waiting_steps: list[int] = []
        self._released: dict[Slot, Record] = {}
        self._deletes: dict[tuple[Slot, float], Ending] = {}
        self._tables: dict[str, TableChanges] = {}
        self._deletes_began: float | None = None

    def table(self, table_id: str) -> TableChanges:
        return self._tables.setdefault(table_id, TableChanges())

    @contextmanager
    def waiting(self, step: object) -> Iterator[None]:
        """Note that a step of the engine waits for another step, until the block ends."""
        self._waiting_steps.append(id(step))
        try:
            yield
        finally:
            self._waiting_steps.remove(id(step))

    @property
    def steps_waiting(self) -> int:
        # A step that has many entries waits in several threads.
        return len(set(self._waiting_steps))

    def release(self, record: Record) -> None:
        """Note that a resource has dropped `record` and left its entry for another to keep."""
        # A confirmed record knows more than one whose write went unanswered.
        if record.ending is Ending.DONE or record.slot not in self._released:
            self._released[record.slot] = record

    def released(self, slot: Slot) -> Record | None:
        """Return the record that was left for the slot's next resource, if there is one."""
        return self._released.get(slot)

    def withdraw(self, slot: Slot) -> Record | None:
        """Note that nothing wants the slot after all, and return any record left for it."""
        with self.locks[slot]:
            self.withdrawn.add(slot)
            return self._released.pop(slot, None)

    def note_delete(self, record: Record, ending: Ending) -> None:
        """Note how the delete of this record's entry ended."""
        self._deletes[record.slot, record.written_at] = ending

    def delete_of(self, record: Record) -> Ending | None:
        """Return how the delete of this record's entry ended, or None if there was none."""
        return self._deletes.get((record.slot, record.written_at))

    def deletes_began(self, now: float) -> float:
        """Return when the first delete began. An earlier read is too old for a delete to trust."""
        self._deletes_began = self._deletes_began or now
        return self._deletes_began
