"""Compares the routes that a component declares with those in the stack's state."""

from collections.abc import Collection, Iterable

from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.names import Children
from pulumi_routekeeper.plugin import pack_changes, pack_state, state
from pulumi_routekeeper.plugin.report import Transfer
from pulumi_routekeeper.plugin.stack_state import MARKERS_DUE, StackState
from pulumi_routekeeper.plugin.state import RETAINED
from routekeeper.model import secrets
from routekeeper.model.settings import Settings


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


def removals_with_packs(
    stack: StackState,
    urn: str,
    all_names: Collection[str],
    children: Children,
    settings: Settings,
    *,
    is_retained: bool,
) -> list[str]:
    """Name the routes that go with a pack that the component at `urn` no longer declares.

    The provider cannot name them, as a preview never shows it a resource that is to be deleted.
    """
    types, name = urn.split("::", 3)[2:]
    warnings: list[str] = []
    for owner, routes in children.routes.items():
        if children.is_packed and routes:
            continue
        declared = {route.destination for route in routes}
        is_certain = all(isinstance(destination, str) for destination in declared)
        for pack in stack.named(names.pack(each + owner.removeprefix(name)) for each in all_names):
            if pack.is_pack and pack.parent_types == types:
                leaving = [each for slot, each in pack.records.items() if slot.key not in declared]
                # The engine goes by the option that the pack had in the last run.
                stays = is_retained and state.flag(pack.outputs, RETAINED)
                delete_adopted = state.deletes_adopted(pack.outputs, settings)
                with secrets.hiding(pack.secrets):
                    changes = pack_changes.removals(
                        leaving,
                        is_certain=is_certain,
                        is_retained=stays,
                        delete_adopted=delete_adopted,
                    )
                    warnings += [f"{owner}: {change}" for change in changes]
    return warnings


def markers_due(stack: StackState, urn: str, new: Iterable[str]) -> list[str]:
    """Return the markers that the component at `urn` must go on listing, with the `new` ones."""
    stored = stack.resources.get(urn)
    # Under a new URN it may be any component, as only the engine knows all its aliases.
    earlier = set(stored.outputs.get(MARKERS_DUE, ())) if stored else stack.markers_due
    packs = (each.outputs for each in stack.slots_and_packs if each.is_pack)
    still_listed = {each for pack in packs for each in pack_state.marker_ids(pack)}
    # A pack that this run leaves out may list a marker that a destroy has deleted since.
    known = stack.markers_in_use | stack.markers_due
    return sorted((earlier & still_listed) | known.intersection(new))
