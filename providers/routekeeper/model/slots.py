"""A slot holds a target. Routes, associations and propagations are all slots."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from routekeeper.model.outcome import Ending
from routekeeper.model.values import prefix_of

PENDING = "pending"
UNCONFIRMED = "unconfirmed"
# In the details of a main association: the table that its delete restores.
ORIGINAL_TABLE = "original_route_table_id"


class Slot(NamedTuple):
    kind: str
    place: str  # the table, or what is associated: a subnet, a gateway or a VPC
    key: str = ""  # the destination, or the gateway that propagates

    @property
    def id(self) -> str:
        return f"{self.place}_{self.key}" if self.key else self.place

    def __str__(self) -> str:
        where = f"{self.key} in {self.place}" if self.key else f"of {self.place}"
        return f"{self.kind.replace('_', ' ')} {where}"


# What a kind knows of an entry besides its target, such as an association's current ID.
Details = Mapping[str, str]


class Current(NamedTuple):
    """What a slot is believed to hold, by a record or by a read."""

    target: str
    details: Details


@dataclass(frozen=True)
class Desired:
    slot: Slot
    target: str
    take_over: bool = False
    ignore_target: bool = False


@dataclass(frozen=True)
class Occupant:
    """What one read showed in a slot."""

    target: str
    state: str
    details: Details = field(default_factory=dict)  # an empty value says that there is none
    guesses: Details = field(default_factory=dict)  # details that a record knows better
    also_known_as: str = ""  # the instance behind an interface
    lost_target: str = ""  # how the ID that it had begins, if that target is gone
    reserved_for: str = ""  # who manages it, if it is not a static entry
    failure: str = ""  # why EC2 gave up on it
    yields_to: tuple[str, ...] = ()  # if it is only a default: the kinds of target that may take it

    @property
    def is_static(self) -> bool:
        return not self.reserved_for and not self.failure

    def points_to(self, target: str) -> bool:
        return self.is_static and target in (self.target, self.also_known_as)

    def yields(self, target: str) -> bool:
        return prefix_of(target) in self.yields_to

    def is_left_by(self, written: str) -> bool:
        """Whether this is what became of an entry that was written so."""
        is_lost = bool(self.lost_target) and written.startswith(self.lost_target)
        return is_lost or self.points_to(written)

    def details_over(self, known: Details) -> Details:
        return {k: v for k, v in {**self.guesses, **known, **self.details}.items() if v}


@dataclass(frozen=True)
class Record:
    """What state keeps about a slot."""

    slot: Slot
    target: str  # as last written or believed
    written: str  # what we put there, which no read changes
    written_at: float
    state: str = PENDING
    adopted: bool = False
    details: Details = field(default_factory=dict)
    ending: Ending = Ending.DONE  # of that write
