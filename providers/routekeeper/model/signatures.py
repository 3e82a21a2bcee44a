"""The arguments of a kind of slot, under the names that both AWS providers use."""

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
    slot: Slot | None  # None while unknown
    target: str | None  # None while unknown, and empty if it turned out unset
    canonical: Mapping[str, Any] = field(default_factory=dict)  # the given arguments, respelled
    take_over: bool = False


@dataclass(frozen=True)
class Signature(TypeNames):
    """Of each group of arguments, a declaration sets exactly one."""

    kind: str
    places: Mapping[str, Parser]
    keys: Mapping[str, Parser] = field(default_factory=dict)
    targets: Mapping[str, Parser] = field(default_factory=dict)
    argument_for: Callable[[str], str] = lambda _: "route_table_id"
    refusal: Callable[[str, str], str | None] = lambda _key, _target: None
    kinds: Mapping[str, str] = field(default_factory=dict)  # by key argument, if not `kind`
    take_over_flag: str = ""  # the AWS providers' word for on_conflict="replace"
    outputs: tuple[str, ...] = ()  # those of a record's details that users see
    working_state: str = "active"  # EC2's word for an entry that carries traffic
    gap: str = ""  # what a change of target does to traffic, unless it is atomic

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.places, *self.keys, *self.targets, *filter(None, [self.take_over_flag]))

    def parse(self, given: Mapping[str, Any]) -> Declaration:
        arguments = Arguments(given)
        declaration = self.read(arguments)
        arguments.raise_problems()
        return declaration

    def read(self, arguments: Arguments) -> Declaration:
        """As `parse`, but leaves the problems in `arguments`."""
        # The AWS providers store blackhole=False beside an attachment.
        for name in (BLACKHOLE, self.take_over_flag):
            if str(arguments.given.get(name)).strip().lower() == "false":
                del arguments.given[name]
        place_name, place = arguments.one_of(self.places)
        key_name, key = arguments.one_of(self.keys) if self.keys else ("", "")
        target_name, target = arguments.one_of(self.targets) if self.targets else ("", PROPAGATING)
        if key and target and (reason := self.refusal(key, target)):
            arguments.complain(target_name, reason)
        parsed = {place_name: place, key_name: key, target_name: target and _spell(target)}
        take_over = arguments.optional(self.take_over_flag, flag)
        parsed[self.take_over_flag] = take_over
        return Declaration(
            slot=Slot(self.kinds.get(key_name, self.kind), place, key)
            if place and key is not None
            else None,
            target=target,
            canonical={
                name: parsed.get(name) or value
                for name, value in arguments.given.items()
                if name in self.names
            },
            take_over=bool(take_over),
        )

    def retarget(self, given: Mapping[str, Any], target: str) -> dict[str, Any]:
        """`given` with another target, under the argument that the user wrote if that fits it."""
        if not self.targets:
            return dict(given)
        name = "target" if given.get("target") else self.argument_for(target)
        return {k: v for k, v in given.items() if k not in self.targets} | {name: _spell(target)}


def _spell(target: str) -> str | bool:
    return True if target == BLACKHOLE else target
