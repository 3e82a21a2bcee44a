"""One create, read, update or delete: its deadline, its waits and its voice."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from random import Random
from typing import TypeVar

from routekeeper.model.terms import EngineTerms
from routekeeper.timing.clock import Clock, InterruptibleClock

T = TypeVar("T")

# Most lag is over in well under a second, so the first pause is short.
FIRST_PAUSE_SECONDS = 0.25
# A cleared obstacle is noticed this soon, however long it stood.
LONGEST_PAUSE_SECONDS = 5.0
# For work during which traffic is dropped.
_URGENT_PAUSE_SECONDS, _URGENT_TIMEOUT_SECONDS = 0.5, 180.0


@dataclass
class Operation:
    timeout_seconds: float
    clock: Clock
    random: Random
    say: Callable[[str], None]
    terms: EngineTerms
    # Since when the run has waited for each obstacle. Twenty routes in a mistyped table then cost
    # one timeout, however few the engine runs at a time.
    waits: dict[Hashable, float]
    longest_pause_seconds: float = LONGEST_PAUSE_SECONDS
    report: Callable[[int, int], None] = lambda _done, _total: None
    _deadline: float = field(init=False)

    def __post_init__(self) -> None:
        self._deadline = self.clock.now() + self.timeout_seconds

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._deadline - self.clock.now())

    def advance(self, done: int, total: int) -> None:
        """Another entry is done. The timeout starts again, as a large set may need any time."""
        self._deadline = self.clock.now() + self.timeout_seconds
        self.report(done, total)

    def raise_if_cancelled(self) -> None:
        """Raise if the user has pressed Ctrl-C, so that nothing new begins."""
        self.clock.sleep(0)

    def to_the_end(self) -> "Operation":
        """For what must not be left half done: time of its own, short pauses, and no Ctrl-C."""
        clock = self.clock
        return replace(
            self,
            timeout_seconds=max(self.timeout_seconds, _URGENT_TIMEOUT_SECONDS),
            clock=clock.uninterrupted if isinstance(clock, InterruptibleClock) else clock,
            waits={},
            longest_pause_seconds=_URGENT_PAUSE_SECONDS,
        )

    def rounds(self) -> Iterator[int]:
        """Yield at once, then after growing pauses, and a last time at the deadline."""
        for number in count(1):
            yield number
            if not self.seconds_left:
                return
            ceiling = min(
                self.longest_pause_seconds, FIRST_PAUSE_SECONDS * 2.0 ** min(number - 1, 16)
            )
            self.clock.sleep(min(self.seconds_left, self.random.uniform(ceiling / 2, ceiling)))

    def is_patient_with(self, obstacle: Hashable) -> bool:
        """None is an obstacle that no other operation shares."""
        now = self.clock.now()
        since = now if obstacle is None else self.waits.setdefault(obstacle, now)
        return now < min(self._deadline, since + self.timeout_seconds)

    def got_past(self, obstacles: Iterable[Hashable]) -> None:
        for obstacle in obstacles:
            self.waits.pop(obstacle, None)

    def waits_for(self, obstacle: Hashable, look: Callable[[], T]) -> T | None:
        """The first thing that `look` finds."""
        for _ in self.rounds():
            if found := look():
                self.got_past([obstacle])
                return found
            if not self.is_patient_with(obstacle):
                break
        return None
