"""Holds what an apply or a delete leaves for state to keep, and what went wrong."""

import traceback
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from routekeeper.errors import RoutekeeperError
from routekeeper.model.secrets import SECRET, shown
from routekeeper.model.slots import Record, Slot
from routekeeper.model.tables import TableRecord
from routekeeper.rules.plan import Stored
from routekeeper.rules.slot_write import Unconfirmed


@dataclass
class Result:
    """Holds the records of all that the resource has in EC2, however many writes failed."""

    records: dict[Slot, Record]
    table: TableRecord | None
    failed: dict[Slot | None, Exception] = field(default_factory=dict)  # None is for the table

    @property
    def stored(self) -> Stored:
        return Stored(self.records, self.table)

    @property
    def errors(self) -> list[Exception]:
        return list(self.failed.values())

    @property
    def reasons(self) -> list[str]:
        """Return one message for each cause of failure, naming every entry that it stopped."""
        by_cause: dict[str, list[Slot]] = defaultdict(list)
        for slot in sorted(filter(None, self.failed)):
            by_cause[str(self.failed[slot]).replace(slot.key, "")].append(slot)
        of_table = [explain(self.failed[None])] if None in self.failed else []
        return of_table + [_reason(self.failed[slots[0]], slots) for slots in by_cause.values()]

    def in_own_table(self, targets: Mapping[Slot, str]) -> Mapping[Slot, str]:
        """Give inline entries their table's ID, which a new table did not have in the plan."""
        if not self.table:
            return targets
        return {slot._replace(place=self.table.id): target for slot, target in targets.items()}

    @contextmanager
    def collecting(self, slot: Slot | None = None) -> Iterator[None]:
        """Catch any error of the block, even a bug, so that earlier writes still reach state."""
        try:
            yield
        except Exception as error:
            self.failed[slot] = error
            if isinstance(error, Unconfirmed):
                self.records[error.record.slot] = error.record


def explain(error: Exception) -> str:
    """Return the message of an error, or the whole traceback if the error is a bug."""
    if isinstance(error, RoutekeeperError):
        return str(error)
    return "This is a bug in Routekeeper.\n" + "".join(traceback.format_exception(error))


def _reason(error: Exception, slots: list[Slot]) -> str:
    message, keys = explain(error), [shown(slot.key) for slot in slots]
    names_the_first = keys[0] in message
    others = keys[1:] if names_the_first else keys
    if not others:
        return message
    listed = f"{len(others)} more" if set(others) == {SECRET} else ", ".join(others)
    return f"{message} This {'also ' if names_the_first else ''}goes for {listed}."
