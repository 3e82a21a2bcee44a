"""Provide a clock that lets tests wait without spending real time."""


class VirtualClock:
    """A VirtualClock advances only when something sleeps."""

    def __init__(self, start: float = 1_000_000.0) -> None:
        self._now = start

    def now(self) -> float:
        return self._now

    def sleep(self, seconds: float) -> None:
        self._now += seconds
