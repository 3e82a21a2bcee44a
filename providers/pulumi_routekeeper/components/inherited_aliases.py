"""Passes a component's aliases on to its children.

The engine does that only while state lacks the component's new URN. But a run that stops for a
missing alias has stored that URN already, and the alias would then make every table anew.
"""

from collections.abc import Sequence
from typing import Any

import pulumi
from pulumi import Alias, Output


def old_urns(
    aliases: Sequence[Any], name: str, type_: str, parent: pulumi.Resource | None
) -> list[Output[str]]:
    """Return the URN that each of a component's aliases stands for."""

    def urn_of(alias: str | Alias) -> str | Output[str]:
        if isinstance(alias, str):
            return alias
        given = {field: value for field, value in vars(alias).items() if value is not ...}
        present: dict[str, Any] = {"name": name, "type_": type_, "parent": parent}
        return pulumi.create_urn(**present | given)

    return [Output.from_input(alias).apply(urn_of) for alias in aliases]


def child_alias(old_urn: Output[str], suffix: str) -> Output[Alias]:
    """Return the alias of the child whose name is its component's, followed by `suffix`."""
    return old_urn.apply(lambda urn: Alias(name=urn.split("::", 3)[3] + suffix, parent=urn))
