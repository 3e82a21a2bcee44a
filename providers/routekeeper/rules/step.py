"""Holds what the rules need during one create, update or delete of a resource."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from itertools import count

from routekeeper.model.slots import Slot
from routekeeper.rules.intent import Intent
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.result import Result
from routekeeper.rules.slots import SlotLifecycle
from routekeeper.rules.tables import TableLifecycle
from routekeeper.rules.write_times import WriteTimes
from routekeeper.timing.operation import Operation


@dataclass(frozen=True)
class Step:
    """Gives one step of the engine its ways to EC2, and collects its result."""

    slots: SlotLifecycle
    tables: TableLifecycle
    times: WriteTimes
    ledger: Ledger
    intent: Intent
    op: Operation
    result: Result
    writes_at_once: int
    delete_adopted: bool  # the resource may delete what was there before Routekeeper

    def for_each(self, slots: Collection[Slot], act: Callable[[Slot], None]) -> None:
        """Act on several slots at a time, and collect the error of each in the result."""
        done, context = count(1), copy_context()

        def attempt(slot: Slot) -> None:
            with self.result.collecting(slot):
                self.op.raise_if_cancelled()
                act(slot)
                self.op.advance(next(done), len(slots))

        if min(len(slots), self.writes_at_once) <= 1:
            for slot in slots:
                attempt(slot)
            return
        with ThreadPoolExecutor(self.writes_at_once) as pool:
            # The context says which values are secret.
            list(pool.map(lambda slot: context.copy().run(attempt, slot), slots))
