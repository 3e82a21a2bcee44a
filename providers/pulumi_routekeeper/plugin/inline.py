"""Names and finds a table's inline children.

The engine forgets them together with their table, and never asks for their deletes.
"""

import re
from hashlib import sha256
from itertools import count

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.stack_state import StackState, StoredResource
from pulumi_routekeeper.plugin.state import RETAINED

_SECRET = "secret-"


def child_name(parent: str, key: str) -> str:
    """Return a child's name, which state stores. A URN's parts are joined by "::", so colons go."""
    return f"{parent}-{key.replace(':', '_')}"


def secret_gateway_name(parent: str, gateway_id: str) -> str:
    """Name the propagation of a secret gateway, whose ID is too long to guess from its digest."""
    return child_name(parent, _SECRET + sha256(gateway_id.encode()).hexdigest()[:16])


def secret_route_names(parent: str, destinations: list[str], stack: StackState) -> dict[str, str]:
    """Number the routes with a secret destination, since a digest would give a block away.

    A route keeps the number that it has in state, also if its table is being renamed.
    """
    stored: dict[str, int] = {}
    own_last = sorted(stack.slots_and_packs, key=lambda each: each.name.startswith(f"{parent}-"))
    for each in own_last:
        if each.is_slot and (match := re.search(rf"-{_SECRET}(\d{{1,4}})$", each.name)):
            stored[min(each.records).key] = int(match[1])
    # A new route takes no number that state has, or it would replace another route.
    unused = (number for number in count() if number not in stored.values())
    numbers: dict[str, int] = {}
    for destination in destinations:
        keeps_number = destination in stored and stored[destination] not in numbers.values()
        numbers[destination] = stored[destination] if keeps_number else next(unused)
    return {key: child_name(parent, f"{_SECRET}{number}") for key, number in numbers.items()}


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
