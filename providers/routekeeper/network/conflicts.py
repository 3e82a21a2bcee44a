"""Finds in a snapshot the slots that a write would find taken."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from routekeeper.model.slots import Slot
from routekeeper.model.snapshot import LOCAL, Origin, RouteTable, Snapshot
from routekeeper.model.tags import ORIGINAL_MAIN_TAG
from routekeeper.model.values import APPLIANCES, is_destination, is_prefix_list, prefix_of


class Taken(NamedTuple):
    """A slot that holds another target than the one to be written."""

    slot: Slot
    target: str  # what it holds now; for an association, a table
    is_reserved: bool = False  # it is the VPC's or an endpoint's own route, and cannot be replaced


def taken_slots(snapshot: Snapshot, entries: Mapping[Slot, str]) -> Iterator[Taken]:
    """Yield each slot of `entries` that holds another target, unless that is only a default."""
    for slot, target in entries.items():
        if not slot.key:
            table = snapshot.associations.get(slot.place)
            if table and table.id != target and not _is_default_for(slot.place, table):
                yield Taken(slot, table.id)
        elif is_destination(slot.key) and (taken := _taken_route(snapshot, slot, target)):
            yield taken


def _is_default_for(user: str, table: RouteTable) -> bool:
    """Tell whether `table` is a gateway's default table, or a VPC's original main table."""
    if user == table.parent_id:
        return table.tags.get(ORIGINAL_MAIN_TAG, table.id) == table.id
    return table.is_default


def _taken_route(snapshot: Snapshot, slot: Slot, target: str) -> Taken | None:
    if slot.key in snapshot.local_blocks and prefix_of(target) not in APPLIANCES:
        return Taken(slot, LOCAL, is_reserved=True)
    table = snapshot.tables.get(slot.place)
    route = table.preferred.get(slot.key) if table else None
    if route is None or route.leads_to(target):
        return None
    if route.origin is Origin.SERVICE and is_prefix_list(slot.key):
        return Taken(slot, route.target, is_reserved=True)
    return Taken(slot, route.target) if route.is_chosen else None
