"""Describes how a call to EC2 ended."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from routekeeper.errors import RoutekeeperError


class Ending(Enum):
    """Says whether EC2 applied a write."""

    DONE = auto()
    REFUSED = auto()  # no attempt was applied
    UNKNOWN = auto()  # an attempt may have been applied, whatever EC2 said to a later one


class Occupancy(Enum):
    """Says what EC2's refusal revealed about the slot."""

    TAKEN = auto()
    EMPTY = auto()


@dataclass(frozen=True)
class Outcome:
    """Holds the reply to a call, or its error."""

    ending: Ending
    reply: Mapping[str, Any] = field(default_factory=dict)
    error: RoutekeeperError | None = None
    occupancy: Occupancy | None = None

    def raise_unless(self, occupancy: Occupancy | None = None) -> "Outcome":
        """Raise the error, unless it only revealed `occupancy`. Otherwise return this outcome."""
        is_expected = occupancy is not None and occupancy is self.occupancy
        if self.error and not is_expected:
            raise self.error
        return self
