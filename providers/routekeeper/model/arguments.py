"""Reading a set of arguments so that every problem is reported at once."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from routekeeper.errors import BadInput, Problem
from routekeeper.model.values import UNKNOWN, Parser, is_unset

T = TypeVar("T")


class Arguments:
    def __init__(self, given: Mapping[str, Any]) -> None:
        self.given = {name: value for name, value in given.items() if not is_unset(value)}
        self.problems: list[Problem] = []

    def optional(self, name: str, parse: Callable[[Any], T]) -> T | None:
        """The parsed value, or None if it is unset, unknown or bad."""
        value = self.given.get(name, UNKNOWN)
        if value is UNKNOWN:
            return None
        try:
            return parse(value)
        except ValueError as error:
            self.complain(name, str(error))
            return None

    def one_of(self, choices: Mapping[str, Parser]) -> tuple[str, str | None]:
        """Which one of `choices` was given, and its value unless that is unknown or bad."""
        given = [name for name in choices if name in self.given]
        # An unknown may turn out to be unset, so only known values can clash.
        known = [name for name in given if self.given[name] is not UNKNOWN]
        parsed = [self.optional(name, choices[name]) for name in known]
        name = (known or given or list(choices))[0]
        if not given:
            self.complain(name, f"missing. Set {' or '.join(choices)}")
        elif len(known) > 1:
            self.complain(name, f"{' and '.join(known)} exclude each other. Keep one")
        return name, parsed[0] if len(parsed) == 1 else None

    def complain(self, name: str, message: str) -> None:
        self.problems.append(Problem(name, message))

    def raise_problems(self) -> None:
        if self.problems:
            raise BadInput(self.problems)
