"""One create, read, update or delete: its deadline, its waits and its voice."""

from collections.abc import Callable, Iterator
from itertools import count
from random import Random
from typing import TypeVar

import tenacity

from routekeeper.timing.clock import Clock

T = TypeVar("T")

# Most lag is over in well under a second, so the first pause is short.
FIRST_PAUSE_SECONDS = 0.25
# A cleared obstacle is noticed this soon, however long it stood.
LONGEST_PAUSE_SECONDS = 5.0


class Operation:
    def __init__(
        self, timeout_seconds: float, clock: Clock, random: Random, say: Callable[[str], None]
    ) -> None:
        self.timeout_seconds = timeout_seconds
        self.clock = clock
        self.say = say
        self._random = random
        self._deadline = clock.now() + timeout_seconds

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._deadline - self.clock.now())

    def retry(
        self,
        attempt: Callable[[], T],
        when: Callable[[BaseException], bool],
        until: float = float("inf"),
    ) -> T:
        """Repeat `attempt` while `when` accepts its error, up to the deadline or to `until`."""
        # tenacity's own stop and jitter read the real clock and the global random source.
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception(when),
            stop=lambda _: self.clock.now() >= min(until, self._deadline),
            wait=lambda state: self._pause_seconds(state.attempt_number),
            sleep=self.clock.sleep,
            reraise=True,
        )(attempt)

    def rounds(self) -> Iterator[int]:
        """Yield at once, then after growing pauses, and a last time at the deadline."""
        for number in count(1):
            yield number
            if not self.seconds_left:
                return
            self.clock.sleep(self._pause_seconds(number))

    def _pause_seconds(self, attempts: int) -> float:
        ceiling = min(LONGEST_PAUSE_SECONDS, FIRST_PAUSE_SECONDS * 2.0 ** min(attempts - 1, 16))
        return min(self.seconds_left, self._random.uniform(ceiling / 2, ceiling))
