"""Gives each key a lock, so that work on one table or slot never holds up another."""

from collections.abc import Hashable
from threading import Lock


class Locks:
    """Makes a key's lock when it is first asked for."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, Lock] = {}

    def __getitem__(self, key: Hashable) -> Lock:
        return self._locks.setdefault(key, Lock())
