"""Keep past values, so that a replica can lag by any amount."""

from itertools import pairwise, takewhile
from math import inf
from typing import Generic, TypeVar

T = TypeVar("T")


class Timeline(Generic[T]):
    """A Timeline is a mapping that remembers its past. `now` holds its current contents."""

    def __init__(self) -> None:
        self._versions: dict[str, list[tuple[float, T | None]]] = {}
        self._changed_at = -inf
        self.now: dict[str, T] = {}

    def put(self, key: str, value: T | None, time: float) -> T | None:
        """Set `key`, or remove it if `value` is None. Return the former value."""
        former = self.now.get(key)
        self._versions.setdefault(key, []).append((time, value))
        self._changed_at = max(self._changed_at, time)
        if value is None:
            self.now.pop(key, None)
        else:
            self.now[key] = value
        return former

    def added_at(self, key: str) -> float:
        """Return when a present key was last added. Changes to its value do not count."""
        present = takewhile(lambda version: version[1] is not None, reversed(self._versions[key]))
        return min(when for when, _ in present)

    def recent(self, time: float, seconds: float) -> list[tuple[str, T | None]]:
        """Return the key and the former value of each put in the `seconds` up to `time`."""
        if not seconds:
            return []
        return [
            (key, former)
            for key, versions in self._versions.items()
            for (_, former), (when, _) in pairwise([(-inf, None), *versions])
            if when <= time < when + seconds
        ]

    def at(self, time: float) -> dict[str, T]:
        """Return the contents as they were at `time`."""
        if time >= self._changed_at:
            return dict(self.now)
        found = {}
        for key, versions in self._versions.items():
            latest = next((value for when, value in reversed(versions) if when <= time), None)
            if latest is not None:
                found[key] = latest
        return found
