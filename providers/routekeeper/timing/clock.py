"""Defines the clock, which is passed in so that a simulation can control time."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Lock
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

    def __init__(self, announce: Callable[[str], None] = lambda _message: None) -> None:
        """Take `announce` as a way to tell the user something at once."""
        self._announce, self._lock = announce, Lock()
        self._interrupted = Event()
        self._unfinished: list[str] = []
        self.uninterrupted: Clock = SystemClock()  # for work that must not be left half done

    def interrupt(self) -> None:
        """End every sleep, and announce each piece of work that goes on regardless."""
        with self._lock:
            messages = [] if self._interrupted.is_set() else list(self._unfinished)
            self._interrupted.set()
        for message in messages:
            self._announce(message)

    @contextmanager
    def finishing(self, message: str) -> Iterator[None]:
        """Announce `message` if Ctrl-C comes during the block. After Ctrl-C, do not begin it."""
        with self._lock:
            self.raise_if_cancelled()
            self._unfinished.append(message)
        try:
            yield
        finally:
            with self._lock:
                self._unfinished.remove(message)

    def raise_if_cancelled(self) -> None:
        if self._interrupted.is_set():
            raise RoutekeeperError("Interrupted. Run again to finish.")

    def sleep(self, seconds: float) -> None:
        self._interrupted.wait(seconds)
        self.raise_if_cancelled()
