"""Parses the arguments of a kind of slot, under the names that both AWS providers use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from routekeeper.model.arguments import Arguments
from routekeeper.model.slots import Slot
from routekeeper.model.type_names import TypeNames
from routekeeper.model.values import BLACKHOLE, Parser, flag

PROPAGATING = "propagating"


@dataclass(frozen=True)
class Declaration:
    """Holds what one resource's arguments ask for, as far as they are known."""

    slot: Slot | None  # None while unknown
    target: str | None  # None while unknown, and empty if it turned out unset
    canonical: Mapping[str, Any] = field(default_factory=dict)  # the arguments, in canonical form
    take_over: bool = False
    key: str | None = None  # the slot's key, which may be known though its table is not


@dataclass(frozen=True)
class Signature(TypeNames):
    """Describes the arguments and the type names of a kind of slot.

    `places`, `keys` and `targets` each map arguments to their parsers. A declaration sets exactly
    one argument from each, unless the mapping is empty. A route's place is its table, and its key
    is its destination. An association has no key, and a propagation has no target.
    """

    kind: str
    places: Mapping[str, Parser]
    keys: Mapping[str, Parser] = field(default_factory=dict)
    targets: Mapping[str, Parser] = field(default_factory=dict)
    # Returns the argument that takes a given target.
    argument_for: Callable[[str], str] = lambda _: "route_table_id"
    # Returns why EC2 would refuse a key with a target, if it would.
    refusal: Callable[[str, str], str | None] = lambda _key, _target: None
    # Setting one of these key arguments gives the slot another kind than `kind`.
    kinds: Mapping[str, str] = field(default_factory=dict)
    take_over_flag: str = ""  # the AWS providers' word for on_conflict="replace"
    outputs: tuple[str, ...] = ()  # those of a record's details that users see
    working_state: str = "active"  # EC2's word for an entry that carries traffic
    gap: str = ""  # what a change of target does to traffic, unless it is atomic

    @property
    def names(self) -> tuple[str, ...]:
        """Return the name of every argument."""
        flags = [self.take_over_flag] if self.take_over_flag else []
        return (*self.places, *self.keys, *self.targets, *flags)

    def parse(self, given: Mapping[str, Any]) -> Declaration:
        """Parse the arguments, or raise BadInput with every problem."""
        arguments = Arguments(given)
        declaration = self.read(arguments)
        arguments.raise_problems()
        return declaration

    def read(self, arguments: Arguments) -> Declaration:
        """Parse the arguments, and leave any problems in `arguments`."""
        # The AWS providers store blackhole=False beside an attachment.
        for name in (BLACKHOLE, self.take_over_flag):
            if str(arguments.given.get(name)).strip().lower() == "false":
                del arguments.given[name]
        place_name, place = arguments.one_of(self.places)
        key_name, key = arguments.one_of(self.keys) if self.keys else ("", "")
        target_name, target = arguments.one_of(self.targets) if self.targets else ("", PROPAGATING)
        if key and target and (reason := self.refusal(key, target)):
            arguments.complain(target_name, reason)
        take_over = arguments.optional(self.take_over_flag, flag)
        slot = None
        if place and key is not None:
            slot = Slot(self.kinds.get(key_name, self.kind), place, key)
        parsed = {
            place_name: place,
            key_name: key,
            target_name: target and _as_argument(target),
            self.take_over_flag: take_over,
        }
        canonical = {
            name: parsed.get(name) or value
            for name, value in arguments.given.items()
            if name in self.names
        }
        return Declaration(slot, target, canonical, bool(take_over), key)

    def retarget(self, given: Mapping[str, Any], target: str) -> dict[str, Any]:
        """Return the arguments with another target, under `target` if the user wrote that."""
        if not self.targets:
            return dict(given)
        argument = "target" if given.get("target") else self.argument_for(target)
        others = {name: value for name, value in given.items() if name not in self.targets}
        return others | {argument: _as_argument(target)}


def _as_argument(target: str) -> str | bool:
    """Return the target as its argument takes it. A blackhole is written `blackhole=True`."""
    return True if target == BLACKHOLE else target
