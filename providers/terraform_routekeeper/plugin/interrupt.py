"""Ctrl-C: a call in flight finishes, but nothing new begins and nothing waits."""

from threading import Event

from routekeeper.errors import RoutekeeperError
from routekeeper.timing.clock import SystemClock


class InterruptibleClock(SystemClock):
    """The rules never wait after a write that EC2 accepted, so a wait is a safe place to stop."""

    def __init__(self) -> None:
        self._interrupted = Event()

    def interrupt(self) -> None:
        self._interrupted.set()

    def sleep(self, seconds: float) -> None:
        if self._interrupted.wait(seconds):
            raise RoutekeeperError("Interrupted. Apply again to finish.")
