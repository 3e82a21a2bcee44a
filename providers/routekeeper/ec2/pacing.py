"""Spacing out one action's calls, from the first time that EC2 throttles it."""

from threading import Lock

from routekeeper.timing.operation import Operation

# EC2's documented refill rates, in calls a second.
WRITE_REFILL = 5.0
READ_REFILL = 20.0
# Probe upward in case the account's limit was raised, and fall back when throttled again.
_SPEED_UP = 1.01
_SLOW_DOWN = 0.8


class Pacer:
    def __init__(self, refill: float) -> None:
        self._refill = refill
        self._rate: float | None = None
        self._next_turn = 0.0
        self._queue = Lock()

    def wait_for_turn(self, op: Operation) -> None:
        if self._rate is None:
            return
        # Turns are not booked ahead, or a hundred callers would be spaced by a rate long refuted.
        with self._queue:
            now = op.clock.now()
            op.clock.sleep(min(max(self._next_turn - now, 0), op.seconds_left))
            self._next_turn = max(now, min(self._next_turn, op.clock.now())) + 1 / self._rate
            self._rate *= _SPEED_UP

    def throttled(self) -> None:
        # The floor keeps a burst of throttles from stalling us; backoff covers the rest.
        self._rate = _SLOW_DOWN * max(self._refill, self._rate or 0)
