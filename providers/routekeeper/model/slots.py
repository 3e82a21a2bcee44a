"""Defines slots and their records. Each route, association and propagation is a slot.

A slot holds a target. A route's slot is its table and destination. An association's slot is its
subnet, gateway, attachment or VPC, and its target is a table.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from routekeeper.model.outcome import Ending
from routekeeper.model.secrets import shown
from routekeeper.model.values import prefix_of

PENDING = "pending"
UNCONFIRMED = "unconfirmed"
# Under this key, the details of a main association name the table that its delete restores.
ORIGINAL_TABLE = "original_route_table_id"


class Slot(NamedTuple):
    """Names a place in EC2 that holds one target. `id` is for state, and `str` for messages."""

    kind: str
    place: str  # the table, or what is associated: a subnet, a gateway or a VPC
    key: str = ""  # the destination, or the gateway that propagates

    @property
    def id(self) -> str:
        return f"{self.place}_{self.key}" if self.key else self.place

    def __str__(self) -> str:
        place = shown(self.place)
        where = f"{shown(self.key)} in {place}" if self.key else f"of {place}"
        return f"{self.kind.replace('_', ' ')} {where}"


# Details are what a kind knows of an entry besides its target, such as an association's ID.
Details = Mapping[str, str]


class Current(NamedTuple):
    """Says what a slot is believed to hold, according to a record or a read."""

    target: str
    details: Details


@dataclass(frozen=True)
class Desired:
    """Says what the user wants a slot to hold."""

    slot: Slot
    target: str
    take_over: bool = False
    ignore_target: bool = False


@dataclass(frozen=True)
class Occupant:
    """Describes the entry that one read showed in a slot."""

    target: str
    state: str
    details: Details = field(default_factory=dict)  # an empty value says that there is none
    guesses: Details = field(default_factory=dict)  # details that a record knows better
    also_known_as: str = ""  # the instance behind an interface
    lost_target: str = ""  # if the entry's target is gone, the start of that target's ID
    reserved_for: str = ""  # who manages it, if it is not a static entry
    failure: str = ""  # why EC2 gave up on it
    yields_to: tuple[str, ...] = ()  # if it is only a default: the kinds of target that may take it

    @property
    def is_static(self) -> bool:
        """Tell whether this is an ordinary entry, neither a service's nor a failed one."""
        return not self.reserved_for and not self.failure

    def points_to(self, target: str) -> bool:
        return self.is_static and target in (self.target, self.also_known_as)

    def yields(self, target: str) -> bool:
        """Tell whether this is only a default, which `target` may replace unasked."""
        return prefix_of(target) in self.yields_to

    def is_left_by(self, written: str) -> bool:
        """Tell whether this entry has the target `written`, or had it until that was deleted."""
        is_lost = bool(self.lost_target) and written.startswith(self.lost_target)
        return is_lost or self.points_to(written)

    def details_over(self, known: Details) -> Details:
        """Merge the details of this read with `known`, which outranks only the guesses."""
        merged = {**self.guesses, **known, **self.details}
        return {name: value for name, value in merged.items() if value}


@dataclass(frozen=True)
class Record:
    """Holds what state keeps about a slot."""

    slot: Slot
    target: str  # as last written or believed
    written: str  # the target that Routekeeper wrote, which no read changes
    written_at: float
    state: str = PENDING
    adopted: bool = False
    details: Details = field(default_factory=dict)
    ending: Ending = Ending.DONE  # how that write ended
    # These say what the create found: see `rules/ownership.py`.
    preexisting: bool = False  # the entry was there before Routekeeper
    returns_to: str = ""  # the table that an association was found in
    in_adopted_table: bool = False  # its table was there before Routekeeper

    @property
    def is_as_found(self) -> bool:
        """Tell whether the slot holds what it held before Routekeeper, so a delete leaves it."""
        return self.preexisting or self.returns_to == self.written
