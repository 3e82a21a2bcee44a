"""Mappings that remember their past, so that a replica can be any distance behind."""

from itertools import pairwise, takewhile
from math import inf
from typing import Generic, TypeVar

T = TypeVar("T")


class Timeline(Generic[T]):
    def __init__(self) -> None:
        self._versions: dict[str, list[tuple[float, T | None]]] = {}
        self._changed_at = -inf
        self.now: dict[str, T] = {}

    def put(self, key: str, value: T | None, time: float) -> T | None:
        """Set `key`, or with None remove it. Gives the former value."""
        former = self.now.get(key)
        self._versions.setdefault(key, []).append((time, value))
        self._changed_at = max(self._changed_at, time)
        if value is None:
            self.now.pop(key, None)
        else:
            self.now[key] = value
        return former

    def added_at(self, key: str) -> float:
        """When a key that is present last ceased to be absent."""
        present = takewhile(lambda version: version[1] is not None, reversed(self._versions[key]))
        return min(when for when, _ in present)

    def recent(self, time: float, seconds: float) -> list[tuple[str, T | None]]:
        """The key and the former value of each put in the `seconds` up to `time`."""
        if not seconds:
            return []
        return [
            (key, former)
            for key, versions in self._versions.items()
            for (_, former), (when, _) in pairwise([(-inf, None), *versions])
            if when <= time < when + seconds
        ]

    def at(self, time: float) -> dict[str, T]:
        if time >= self._changed_at:
            return dict(self.now)
        latest = (
            (key, next((value for when, value in reversed(versions) if when <= time), None))
            for key, versions in self._versions.items()
        )
        return {key: value for key, value in latest if value is not None}
