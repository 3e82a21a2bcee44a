"""Defines the clock, which is passed in so that a simulation can control time."""

import time
from threading import Event
from typing import Protocol

from routekeeper.errors import RoutekeeperError


class Clock(Protocol):
    """Tells the time, and lets time pass."""

    def now(self) -> float:
        """Return the seconds since the epoch, because write times are compared across runs."""

    def sleep(self, seconds: float) -> None: ...


class SystemClock:
    """Uses this machine's time."""

    def now(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class InterruptibleClock(SystemClock):
    """Ends every sleep with an error after Ctrl-C. A call that is in flight still finishes."""

    def __init__(self) -> None:
        self._interrupted = Event()
        self.uninterrupted: Clock = SystemClock()  # for work that must not be left half done

    def interrupt(self) -> None:
        self._interrupted.set()

    def raise_if_cancelled(self) -> None:
        if self._interrupted.is_set():
            raise RoutekeeperError("Interrupted. Run again to finish.")

    def sleep(self, seconds: float) -> None:
        self._interrupted.wait(seconds)
        self.raise_if_cancelled()
