"""What an apply or a delete leaves to be stored, and what went wrong."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from routekeeper.model.slots import Record, Slot
from routekeeper.model.tables import TableRecord
from routekeeper.rules.claim import Unconfirmed
from routekeeper.rules.plan import Stored


@dataclass
class Result:
    """What is ours in EC2, however many of the writes failed, and why they did."""

    records: dict[Slot, Record]
    table: TableRecord | None
    failed: dict[Slot | None, Exception] = field(default_factory=dict)  # None for the whole

    @property
    def stored(self) -> Stored:
        return Stored(self.records, self.table)

    @property
    def errors(self) -> list[Exception]:
        return list(self.failed.values())

    @property
    def reasons(self) -> list[str]:
        """One for each cause, which names every entry that it stopped."""
        alike: dict[str, list[Slot]] = defaultdict(list)
        for slot in sorted(filter(None, self.failed)):
            alike[str(self.failed[slot]).replace(slot.key, "")].append(slot)
        whole = [str(self.failed[None])] if None in self.failed else []
        return whole + [_reason(self.failed[slots[0]], slots) for slots in alike.values()]

    @contextmanager
    def collecting(self, slot: Slot | None = None) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.failed[slot] = error
            if isinstance(error, Unconfirmed):
                self.records[error.record.slot] = error.record


def _reason(error: Exception, slots: list[Slot]) -> str:
    others = [slot.key for slot in slots if slot is not slots[0] or slot.key not in str(error)]
    also = "This also goes for" if len(others) < len(slots) else "This goes for"
    return f"{error} {also} {', '.join(others)}." if others else str(error)
