"""A slot holds a target. Routes, associations and propagations are all slots."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from routekeeper.rules.operation import Operation

PENDING = "pending"
UNCONFIRMED = "unconfirmed"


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


@dataclass(frozen=True)
class Want:
    slot: Slot
    target: str
    owner: str  # the engine's name for the declaring resource
    take_over: bool = False
    ignore_target: bool = False


@dataclass(frozen=True)
class Occupant:
    """What one read showed in a slot."""

    target: str
    state: str
    details: Details = field(default_factory=dict)
    also_known_as: str = ""  # the instance behind an interface
    reserved_for: str = ""  # who manages it, if it is not a static entry

    def points_to(self, target: str) -> bool:
        return not self.reserved_for and target in (self.target, self.also_known_as)


@dataclass(frozen=True)
class Record:
    """What state keeps about a slot."""

    slot: Slot
    target: str  # as last written or believed
    written: str  # what we put there, which no read changes; empty if we cannot tell that we did
    written_at: float
    state: str = PENDING
    adopted: bool = False
    details: Details = field(default_factory=dict)


class Look(NamedTuple):
    occupant: Occupant | None
    began: float


class SlotTaken(Exception):
    def __init__(self, *, maybe_by_us: bool = False) -> None:
        self.maybe_by_us = maybe_by_us


class SlotEmpty(Exception):
    """The entry that a replace meant to change is not there."""


class Kind(Protocol):
    """EC2's calls for one kind of slot. Each is safe to repeat."""

    always_occupied: bool

    def create(self, slot: Slot, target: str, op: Operation) -> Details:
        """Fill an empty slot, or raise SlotTaken."""

    def replace(self, slot: Slot, target: str, details: Details, op: Operation) -> Details:
        """Retarget atomically, or raise SlotEmpty."""

    def delete(self, record: Record, op: Operation) -> None:
        """Empty the slot. Absent means done."""

    def occupant(self, slot: Slot, op: Operation) -> Occupant | None:
        """Read the slot, with a call that begins now."""

    def look(self, slot: Slot, target: str, since: float, op: Operation) -> Look:
        """Read the slot as of a time after `since`, sharing the call with its table."""

    def table_is_visible(self, slot: Slot, target: str, op: Operation) -> bool: ...
