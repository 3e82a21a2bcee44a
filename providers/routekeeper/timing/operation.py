"""Holds the deadline of one create, read, update or delete, and retries within it."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from random import Random
from typing import TypeVar

from routekeeper.model.terms import EngineTerms
from routekeeper.timing.clock import Clock, InterruptibleClock
from routekeeper.timing.doubt import READ_GAP_SECONDS, READS
from routekeeper.timing.retries import Retries

T = TypeVar("T")

# Most lag is over in well under a second, so the first pause is short.
FIRST_PAUSE_SECONDS = 0.25
# A cleared obstacle is noticed this soon, however long it stood.
LONGEST_PAUSE_SECONDS = 5.0
# The pause stops doubling here, long before the number could overflow.
_MOST_DOUBLINGS = 16
# These two apply to work during which traffic is dropped.
_URGENT_PAUSE_SECONDS = 0.5
_URGENT_TIMEOUT_SECONDS = 180.0


@dataclass
class Operation:
    """Gives one create, read, update or delete its deadline, and a way to talk to the user.

    An obstacle is any value that names what an operation waits for, such as a missing table.
    Operations that wait for the same obstacle share one timeout. Twenty routes in a mistyped table
    then cost one timeout, however few of them the engine runs at a time.
    """

    timeout_seconds: float
    clock: Clock
    random: Random
    say: Callable[[str], None]
    terms: EngineTerms
    waits: dict[Hashable, float]  # when the run began to wait for each obstacle
    longest_pause_seconds: float = LONGEST_PAUSE_SECONDS
    report: Callable[[int, int], None] = lambda _done, _total: None
    _deadline: float = field(init=False)

    def __post_init__(self) -> None:
        self._deadline = self.clock.now() + self.timeout_seconds

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._deadline - self.clock.now())

    def advance(self, done: int, total: int) -> None:
        """Report one more entry as done, and restart the timeout, as a set may be of any size."""
        self._deadline = self.clock.now() + self.timeout_seconds
        self.report(done, total)

    def raise_if_cancelled(self) -> None:
        """Raise if the user has pressed Ctrl-C, so that nothing new begins."""
        if isinstance(self.clock, InterruptibleClock):
            self.clock.raise_if_cancelled()

    def finishing(self, message: str) -> AbstractContextManager[None]:
        """Mark work that Ctrl-C does not stop. `message` is what the user is told at Ctrl-C."""
        clock = self.clock
        return clock.finishing(message) if isinstance(clock, InterruptibleClock) else nullcontext()

    def with_timeout(self, seconds: float) -> "Operation":
        """Return a copy whose deadline is `seconds` from now."""
        return replace(self, timeout_seconds=seconds)

    def restarted(self) -> "Operation":
        """Return a copy that has the whole timeout again."""
        return self.with_timeout(self.timeout_seconds)

    def uninterruptible(self) -> "Operation":
        """Return a copy for work that must not be left half done.

        The copy has a deadline of its own, pauses only briefly, and ignores Ctrl-C.
        """
        clock = self.clock
        return replace(
            self,
            timeout_seconds=max(self.timeout_seconds, _URGENT_TIMEOUT_SECONDS),
            clock=clock.uninterrupted if isinstance(clock, InterruptibleClock) else clock,
            waits={},
            longest_pause_seconds=_URGENT_PAUSE_SECONDS,
        )

    def retry(self, attempt: Callable[[], T], *, until: Callable[[T], object]) -> T:
        """Repeat `attempt` until `until` accepts its result, or until the deadline.

        Attempts are made at once, after growing pauses, and a last time at the deadline. The last
        result is returned even if it was not accepted. An exception is never retried.
        """
        return self._until_the_deadline().run(attempt, until)

    def rounds(self) -> Iterator[int]:
        """Yield 1, 2, 3 and so on, at the times when `retry` would make its attempts."""
        return self._until_the_deadline().numbers()

    def retry_a_few_times(self, attempt: Callable[[], T], *, until: Callable[[T], object]) -> T:
        """Do as `retry` does, but only as often and as far apart as a doubted read is repeated."""
        retries = Retries(
            sleep=self.clock.sleep,
            seconds_after=lambda _number: min(READ_GAP_SECONDS, self.seconds_left),
            stops_after=lambda number: number >= READS,
        )
        return retries.run(attempt, until)

    def waits_for(self, obstacle: Hashable, look: Callable[[], T]) -> T | None:
        """Repeat `look` until it finds something, or return None when the obstacle's time is up."""
        found = self.retry(look, until=lambda found: found or not self.is_patient_with(obstacle))
        if not found:
            return None
        self.got_past([obstacle])
        return found

    def is_patient_with(self, obstacle: Hashable) -> bool:
        """Start the obstacle's timeout if need be, and tell whether there is time left to wait.

        None stands for an obstacle that no other operation shares.
        """
        now = self.clock.now()
        since = now if obstacle is None else self.waits.setdefault(obstacle, now)
        return now < min(self._deadline, since + self.timeout_seconds)

    def got_past(self, obstacles: Iterable[Hashable]) -> None:
        """Forget these obstacles, so that a later wait for one of them gets a full timeout."""
        for obstacle in obstacles:
            self.waits.pop(obstacle, None)

    def _until_the_deadline(self) -> Retries:
        return Retries(
            sleep=self.clock.sleep,
            seconds_after=self._pause_after,
            stops_after=lambda _number: not self.seconds_left,
        )

    def _pause_after(self, attempt_number: int) -> float:
        """Return a random pause that doubles with each attempt, and ends by the deadline."""
        if not self.seconds_left:
            return 0.0
        doublings = min(attempt_number - 1, _MOST_DOUBLINGS)
        longest = min(self.longest_pause_seconds, FIRST_PAUSE_SECONDS * 2.0**doublings)
        return min(self.seconds_left, self.random.uniform(longest / 2, longest))
