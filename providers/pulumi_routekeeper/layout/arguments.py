"""Reads the nested arguments of a component, and notes each problem under its path."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeGuard, TypeVar

from pulumi_routekeeper.layout.spec import OutputLike, Value
from routekeeper.model import values
from routekeeper.model.arguments import Problems, at

T = TypeVar("T")

# This stands in for an invalid value, so that reading can go on to the next problem.
INVALID = ""
# Three names and the component's own must fit in a 256-character Name tag.
_LONGEST_NAME = 63
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]*")


class ArgumentReader(Problems):
    """Parses arguments and collects their problems, so that all are reported at once."""

    def plain(self, path: str, given: object, parse: Callable[[Any], T]) -> T | None:
        """Parse a value that decides which resources exist, and so cannot be an Output."""
        if is_deferred(given):
            self.complain(path, "must be a plain value, not an Output: it decides what to declare")
            return None
        return self.parsed(path, given, parse)

    def flag(self, path: str, given: object) -> bool:
        return not values.is_unset(given) and bool(self.plain(path, given, values.flag))

    def optional(self, path: str, given: object, parse: values.Parser) -> Value | None:
        """Return canonical text, or None if unset. An Output is left for its resource to check."""
        if values.is_unset(given):
            return None
        if not is_deferred(given):
            return self.parsed(path, given, parse) or INVALID
        # Many children may take it, and a coroutine can be awaited only once.
        return given if isinstance(given, OutputLike) else asyncio.ensure_future(given)

    def required(self, path: str, given: object, parse: values.Parser) -> Value:
        value = self.optional(path, given, parse)
        if value is None:
            self.complain(path, "is empty. Give it a value")
        return INVALID if value is None else value

    def mapping(self, path: str, given: object, most: int) -> Mapping[Any, Any]:
        """Return a plain dict of at most `most` entries. An unset or invalid one is empty."""
        if values.is_unset(given):
            return {}
        if is_deferred(given):
            self.complain(path, "must be a plain dict, not an Output. Its values may be Outputs")
        elif not isinstance(given, Mapping):
            self.complain(path, f"expected a dict, not a {type(given).__name__}")
        elif len(given) > most:
            self.complain(path, f"has {len(given)} entries; the limit is {most}. Split it up")
        else:
            return given
        return {}

    def named(self, path: str, given: object, most: int) -> dict[str, Any]:
        """Return a dict whose keys are names, sorted so that the user's order never matters."""
        entries = self.mapping(path, given, most)
        for key in entries:
            self.plain(at(path, key), key, parse_name)
        return {str(key): entries[key] for key in sorted(entries, key=str)}


def is_deferred(value: object) -> TypeGuard[OutputLike | Awaitable[Any]]:
    """Tell whether `value` is an Output or an awaitable, whose text comes later."""
    return not isinstance(value, str) and isinstance(value, OutputLike | Awaitable)


def parse_name(value: object) -> str:
    """Check the name of a tier, zone or key. It is not tidied, as outputs use it as a key."""
    if not isinstance(value, str):
        raise ValueError("a name must be text. Put it in quotes")
    if len(value) > _LONGEST_NAME:
        raise ValueError(f"a name takes at most {_LONGEST_NAME} characters. Shorten it")
    if not _NAME.fullmatch(value):
        tidied = "-".join(re.findall("[a-z0-9]+", value.lower())) or "a"
        raise ValueError(
            f"a name takes lowercase letters, digits, '.', '_' and '-'. Write {tidied!r}"
        )
    return value
