"""Reads arguments in such a way that every problem is reported at once."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar

from routekeeper.errors import BadInput, Problem
from routekeeper.model.secrets import hiding_everything, is_secret, quoted, shown
from routekeeper.model.values import UNKNOWN, Parser, is_unset

T = TypeVar("T")

_LONGEST_KEY_SHOWN = 80


class Problems:
    """Collects the problems in some input. A label, if given, goes before each argument's name."""

    def __init__(self, label: str = "") -> None:
        self.problems: list[Problem] = []
        self.label = label

    def parsed(self, name: str, given: object, parse: Callable[[Any], T]) -> T | None:
        """Return the parsed value. If the value is bad, note the problem and return None."""
        try:
            if isinstance(given, str) and is_secret(given):
                # The parser may quote a part of the text, such as one field of some JSON.
                with hiding_everything():
                    return parse(given)
            return parse(given)
        except ValueError as error:
            self.complain(name, str(error))
            return None

    def complain(self, name: str, message: str) -> None:
        """Note a problem with the argument `name`."""
        argument = f"{shown(self.label)}, {name}" if self.label else name
        self.problems.append(Problem(argument, message))

    def raise_problems(self) -> None:
        """Raise BadInput with each problem once, if there are any."""
        if self.problems:
            raise BadInput(dict.fromkeys(self.problems))


class Arguments(Problems):
    """Holds the flat arguments of one resource, any of which may be unknown."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        super().__init__()
        self.given = {name: value for name, value in given.items() if not is_unset(value)}

    def optional(self, name: str, parse: Callable[[Any], T]) -> T | None:
        """Return the parsed value, or None if it is unset, unknown or bad."""
        value = self.given.get(name, UNKNOWN)
        return None if value is UNKNOWN else self.parsed(name, value, parse)

    def one_of(self, choices: Mapping[str, Parser]) -> tuple[str, str | None]:
        """Return which one of `choices` was given, and its value unless that is unknown or bad."""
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


@cache
def snake(name: str) -> str:
    """Return an argument's name, given the camelCase form that Pulumi stores."""
    return re.sub(r"[A-Z]", lambda match: f"_{match[0].lower()}", name)


def at(path: str, key: object) -> str:
    """Return the path of the entry `key` in the dict at `path`, for an error to name."""
    if not isinstance(key, str | int | float | tuple | None):
        return f"{path}[an Output]"
    return f"{path}[{quoted(key)[:_LONGEST_KEY_SHOWN]}]"
