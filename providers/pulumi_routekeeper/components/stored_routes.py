"""Compares the routes that a component declares with those in the stack's state."""

from collections.abc import Collection, Iterable

import pulumi

from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.names import Children
from pulumi_routekeeper.plugin import pack_changes, pack_state
from pulumi_routekeeper.plugin.report import Transfer
from pulumi_routekeeper.plugin.stack_state import MARKERS_DUE, StackState
from routekeeper.model import secrets


def find_transfer(
    stack: StackState,
    name: str,
    all_names: Collection[str],
    children: Children,
    *,
    ignores_targets: bool,
) -> Transfer | None:
    """Name the resources in state whose records may pass to the component's routes.

    The component is called `name`, and has had each of `all_names`.
    """
    is_packed = children.is_packed
    old_names = children.names_of_routes(packed=not is_packed)
    # A pack that ignores its targets takes them from its own records.
    if is_packed and ignores_targets:
        old_names |= children.names_of_routes(packed=True)
    old_names = {each + old.removeprefix(name) for each in all_names for old in old_names}
    # A table may be renamed in the same run, so the routes of all its tables count.
    prefixes = tuple(f"{each}[" for each in all_names)
    found = [
        each.name
        for each in stack.slots_and_packs
        if each.name in old_names or (each.name.startswith(prefixes) and each.is_pack != is_packed)
    ]
    return Transfer(found, sorted(children.names_of_routes(packed=is_packed))) if found else None


def warn_of_emptied_packs(
    stack: StackState,
    component: pulumi.Resource,
    urn: str,
    children: Children,
    *,
    is_retained: bool,
) -> None:
    """Name the routes of each pack that is deleted, which a preview never shows the provider."""
    emptied = {names.pack(owner): owner for owner, routes in children.routes.items() if not routes}
    for pack in stack.named(emptied):
        if pack.is_pack and pack.parent_types == urn.split("::", 3)[2]:
            with secrets.hiding(pack.secrets):
                records = pack.records.values()
                for change in pack_changes.removals(
                    records, is_certain=True, is_retained=is_retained
                ):
                    pulumi.log.warn(f"{emptied[pack.name]}: {change}", component)


def markers_due(stack: StackState, urn: str, new: Iterable[str]) -> list[str]:
    """Return the markers that the component at `urn` must go on listing, with the `new` ones."""
    stored = stack.resources.get(urn)
    earlier = set(stored.outputs.get(MARKERS_DUE, ())) if stored else set()
    packs = (each.outputs for each in stack.slots_and_packs if each.is_pack)
    still_listed = {each for pack in packs for each in pack_state.marker_ids(pack)}
    return sorted((earlier & still_listed).union(new))
