"""Names and finds a table's inline children.

The engine forgets them together with their table, and never asks for their deletes.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from hashlib import sha256
from itertools import count
from typing import NamedTuple

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.stack_state import StackState, StoredResource
from pulumi_routekeeper.plugin.state import RETAINED
from routekeeper.model.slots import Slot
from routekeeper.model.values import prefix_of

_SECRET = "secret-"
_NUMBERED = re.compile(rf".*-{_SECRET}(\d{{1,4}})")


def child_name(parent: str, key: str) -> str:
    """Return a child's name, which state stores. A URN's parts are joined by "::", so colons go."""
    return f"{parent}-{key.replace(':', '_')}"


class InlineKey(NamedTuple):
    """Holds what an inline entry is named after: its destination, or its gateway."""

    text: str
    is_secret: bool


class ChildNames(NamedTuple):
    """Holds a child's name, and the other name that state has for it, if there is one."""

    name: str
    old_name: str | None


def name_children(
    parent: str, keys: Sequence[InlineKey], numbers: Mapping[str, int], stack: StackState
) -> list[ChildNames]:
    """Name a table's inline entries so that no name shows a secret, as Pulumi encrypts no name.

    A gateway's ID is too long to guess from its digest. A block is not, so those are numbered.
    `numbers` are the ones that state has.
    """
    # A new route takes no number that state has, or it would replace another route.
    unused = (number for number in count() if number not in numbers.values())
    found = []
    for text, is_secret in keys:
        plain = child_name(parent, text)
        if prefix_of(text.lower()) == "vgw":
            hidden = sha256(text.encode()).hexdigest()[:16]
        elif text in numbers or is_secret:
            hidden = str(numbers[text] if text in numbers else next(unused))
        else:
            found.append(ChildNames(plain, None))
            continue
        secret = child_name(parent, _SECRET + hidden)
        name, other = (secret, plain) if is_secret else (plain, secret)
        # A saved plan shows aliases, so the plain name is one only if state shows it already.
        found.append(ChildNames(name, other if stack.named([other]) else None))
    return found


def stored_numbers(
    table_id: str | None, keys: Sequence[InlineKey], stack: StackState
) -> dict[str, int]:
    """Return the number that each of a table's secret routes has in state, by destination."""
    by_table: dict[str, dict[str, int]] = defaultdict(dict)
    for each in stack.slots_and_packs:
        if each.is_slot and (match := _NUMBERED.fullmatch(each.name)):
            [slot] = each.records
            by_table[slot.place][slot.key] = int(match[1])
    if table_id:
        return by_table[table_id]
    # The table is new, or a distant ancestor's alias has renamed it together with its children.
    return max(by_table.values(), key=lambda its: sum(key.text in its for key in keys), default={})


def is_named_as_inline(resource: StoredResource, slot: Slot) -> bool:
    """Tell whether a table's child has a name that an entry of the table's lists would get."""
    has_such_a_name = resource.name.endswith(child_name("", slot.key)) or _SECRET in resource.name
    return resource.parent_types.endswith("routekeeper:RouteTable") and has_such_a_name


def children_of(table_name: str, table_id: str, stack: StackState) -> list[StoredResource]:
    """Return the resources in state that came from this table's lists, and are not retained."""

    def is_child(resource: StoredResource) -> bool:
        [slot] = resource.records
        has_its_name = resource.name == child_name(table_name, slot.key)
        has_secret_name = resource.name.startswith(child_name(table_name, _SECRET))
        return slot.place == table_id and (has_its_name or has_secret_name)

    return [
        each
        for each in stack.slots_and_packs
        if each.is_slot and each.parent_types.endswith("routekeeper:RouteTable")
        if is_child(each) and not state.flag(each.outputs, RETAINED)
    ]
