"""Reads a component's `child_aliases`, and finds the names in aliases."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any, TypeAlias

import pulumi
from pulumi import Alias, Output

from pulumi_routekeeper.components.names import Children
from pulumi_routekeeper.layout.arguments import ArgumentReader
from pulumi_routekeeper.resources.options import is_urn
from routekeeper.model import values
from routekeeper.model.arguments import at

# A URN, the name of a resource that had no parent, or an Alias.
ChildAlias: TypeAlias = str | Alias

# This is more than any component has children.
_MOST_ALIASES = 20_000
# Each guess compares a name with every child's.
_MOST_GUESSES = 5
_IS_PACKED = (
    "a packed route is no resource of its own, so it can take no other's place. Run once with "
    "packed=False. Then remove this alias, and set packed=True"
)


def read_child_aliases(
    reader: ArgumentReader, given: object, children: Children
) -> dict[str, list[ChildAlias]]:
    entries = reader.mapping("child_aliases", given, _MOST_ALIASES)
    unpacked_names = children.names_of_routes(packed=False) if entries else ()
    # An alias that applies to nothing would let the old resource be deleted.
    for count, unknown in enumerate(key for key in entries if key not in children.all):
        if unknown in unpacked_names:
            reader.complain(at("child_aliases", unknown), _IS_PACKED)
            continue
        candidates = children.all if count < _MOST_GUESSES else ()
        guess = get_close_matches(str(unknown)[:256], candidates, n=1)
        hint = f"Did you mean {guess[0]!r}?" if guess else "See the names in pulumi preview"
        reader.complain(at("child_aliases", unknown), f"there is no such child. {hint}")
    aliases = {}
    for child, one_or_many in entries.items():
        listed = one_or_many if isinstance(one_or_many, list | tuple) else [one_or_many]
        parsed = (reader.plain(at("child_aliases", child), each, _parse_alias) for each in listed)
        aliases[child] = [alias for alias in parsed if alias]
    return aliases


async def names_in(aliases: Sequence[Any], present_name: str) -> set[str]:
    """Return a resource's present name, and each name that its aliases give it."""
    names = {present_name}
    for each in aliases:
        alias = await Output.from_input(each).future()
        name = alias.name if isinstance(alias, Alias) else str(alias).split("::", 3)[-1]
        if isinstance(name, str):
            names.add(name)
    return names


def _parse_alias(given: object) -> ChildAlias:
    if isinstance(given, Alias):
        return given
    text = values.text(given) if isinstance(given, str) else ""
    if is_urn(text):
        return text
    if not text or text.lower().startswith("urn:"):
        raise ValueError("expected a whole URN, a name or an Alias. See pulumi stack --show-urns")
    return Alias(name=text, parent=pulumi.ROOT_STACK_RESOURCE)
