"""Routes that pass from one resource's state to another's within an apply.

The ledger keeps such a route in EC2. This keeps it in some state, even if its new owner fails.
"""

from collections.abc import Iterable
from dataclasses import replace
from threading import Lock

from routekeeper.errors import Conflict
from routekeeper.model.slots import UNCONFIRMED, Record, Slot
from routekeeper.rules.ledger import Ledger
from terraform_routekeeper.state import Records


class Handovers:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._lock = Lock()
        self._given: Records = {}
        self._declined: set[Slot] = set()

    def give(self, record: Record) -> None:
        with self._lock:
            if record.slot in self._declined:
                raise Conflict(
                    f"The {record.slot} was not deleted: another resource declares it, but could "
                    "not be created. Fix that resource's error and apply again."
                )
            self._given[record.slot] = record

    def give_if_held(self, record: Record) -> None:
        if self._ledger.is_held(record.slot):
            self.give(record)

    def receive(self, slots: Iterable[Slot]) -> Records:
        """Those of `slots` that were given, unconfirmed so that a create writes them in place."""
        return {s: replace(self._given[s], state=UNCONFIRMED) for s in slots if s in self._given}

    def keep_or_decline(self, slot: Slot) -> bool:
        """Whether a failed create keeps a slot that it adopted. If not, no one may give it now."""
        with self._lock:
            if slot not in self._given:
                self._declined.add(slot)
            return slot in self._given
