"""How a write ended."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from routekeeper.errors import RoutekeeperError


class Ending(Enum):
    DONE = auto()
    REFUSED = auto()  # no attempt was applied
    UNKNOWN = auto()  # one may have been, whatever EC2 said to a later one


class Occupancy(Enum):
    """What a refusal told of the slot."""

    TAKEN = auto()
    EMPTY = auto()


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    reply: Mapping[str, Any] = field(default_factory=dict)
    error: RoutekeeperError | None = None
    occupancy: Occupancy | None = None

    def unless(self, occupancy: Occupancy | None = None) -> "Outcome":
        """Raise its error, unless that only told us `occupancy`."""
        if self.error and not (occupancy and occupancy is self.occupancy):
            raise self.error
        return self
