"""Mappings that remember their past, so that a replica can be any distance behind."""

from math import inf
from typing import Generic, TypeVar

T = TypeVar("T")


class Timeline(Generic[T]):
    def __init__(self) -> None:
        self._versions: dict[str, list[tuple[float, T | None]]] = {}
        self._changed_at = -inf
        self.now: dict[str, T] = {}

    def put(self, key: str, value: T | None, time: float) -> None:
        """Set `key`, or with None remove it."""
        self._versions.setdefault(key, []).append((time, value))
        self._changed_at = max(self._changed_at, time)
        if value is None:
            self.now.pop(key, None)
        else:
            self.now[key] = value

    def at(self, time: float) -> dict[str, T]:
        if time >= self._changed_at:
            return dict(self.now)
        latest = (
            (key, next((value for when, value in reversed(versions) if when <= time), None))
            for key, versions in self._versions.items()
        )
        return {key: value for key, value in latest if value is not None}
