"""Time, passed in so that a simulation can own it."""

import time
from threading import Event
from typing import Protocol

from routekeeper.errors import RoutekeeperError


class Clock(Protocol):
    def now(self) -> float:
        """Seconds since the epoch: write times are compared across runs."""

    def sleep(self, seconds: float) -> None: ...


class SystemClock:
    def now(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class InterruptibleClock(SystemClock):
    """Ctrl-C: a call in flight finishes, but nothing new begins and nothing waits."""

    def __init__(self) -> None:
        self._interrupted = Event()
        self.uninterrupted: Clock = SystemClock()

    def interrupt(self) -> None:
        self._interrupted.set()

    def sleep(self, seconds: float) -> None:
        if self._interrupted.wait(seconds):
            raise RoutekeeperError("Interrupted. Run again to finish.")
