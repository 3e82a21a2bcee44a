"""Spaces out the calls of one action, from the first time that EC2 throttles it."""

from threading import Lock

from routekeeper.timing.operation import Operation

# These are EC2's documented refill rates, in calls a second.
WRITE_REFILL = 5.0
READ_REFILL = 20.0
# Probe upward in case the account's limit was raised, and fall back when throttled again.
_SPEED_UP = 1.01
_SLOW_DOWN = 0.8


class Pacer:
    """Keeps the calls of one action near the rate that EC2 allows."""

    def __init__(self, refill: float) -> None:
        self._refill = refill
        self._rate: float | None = None  # None until the first throttle
        self._next_turn = 0.0
        self._queue = Lock()

    def wait_for_turn(self, op: Operation) -> None:
        if self._rate is None:
            return
        # Turns are not booked ahead, or a hundred callers would be spaced by a rate long refuted.
        with self._queue:
            now = op.clock.now()
            seconds_to_turn = max(self._next_turn - now, 0)
            op.clock.sleep(min(seconds_to_turn, op.seconds_left))
            # A sleep that overran does not delay the turns after it.
            this_turn = max(now, min(self._next_turn, op.clock.now()))
            self._next_turn = this_turn + 1 / self._rate
            self._rate *= _SPEED_UP

    def throttled(self) -> None:
        """Slow down, because EC2 has throttled a call."""
        # The floor keeps a burst of throttles from stalling us; backoff covers the rest.
        self._rate = _SLOW_DOWN * max(self._refill, self._rate or 0)
