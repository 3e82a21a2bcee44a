"""A lock for each key, so that work on one table or slot never holds up another."""

from collections.abc import Hashable
from threading import Lock


class Locks:
    def __init__(self) -> None:
        self._locks: dict[Hashable, Lock] = {}

    def __getitem__(self, key: Hashable) -> Lock:
        return self._locks.setdefault(key, Lock())
