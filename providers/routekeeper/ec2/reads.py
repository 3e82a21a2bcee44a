"""Lets all the resources in a table share their reads of it."""

from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from routekeeper.timing.doubt import READ_GAP_SECONDS, READS
from routekeeper.timing.locks import Locks
from routekeeper.timing.operation import Operation

T = TypeVar("T")

# A read that began at the very moment asked for could not be shared as one that began after it.
_TICK_SECONDS = 0.001


class SharedReads(Generic[T]):
    """Remembers the last few results of `fetch` for each table, with the time that each began."""

    def __init__(self, fetch: Callable[[str, Operation], T]) -> None:
        self._fetch = fetch
        self._locks = Locks()
        self._reads: dict[str, deque[tuple[T, float]]] = {}

    def after(self, table_id: str, since: float, op: Operation) -> tuple[T, float]:
        """Return the first read that began after `since`, and when it began. Read if need be.

        Taking the first lets a hundred doubted routes replay the same spaced reads, where each
        would otherwise wait for its own.
        """
        with self._locks[table_id]:
            reads = self._reads.setdefault(table_id, deque(maxlen=2 * READS))
            for seen, began in reads:
                if began > since:
                    return seen, began
            wait = since - op.clock.now()
            # Another machine's clock may have stamped the write, so a wait is never unbounded.
            if wait >= 0:
                pause = min(wait, READ_GAP_SECONDS) + _TICK_SECONDS
                op.clock.sleep(min(pause, op.seconds_left))
            began = op.clock.now()
            reads.append((self._fetch(table_id, op), began))
            return reads[-1]

    def sighting(self, table_id: str, op: Operation) -> T:
        """Return the table from an earlier read of this run. If that missed it, read again."""
        seen, _began = self.after(table_id, 0, op)
        if seen is None:
            seen, _began = self.after(table_id, op.clock.now(), op)
        return seen
