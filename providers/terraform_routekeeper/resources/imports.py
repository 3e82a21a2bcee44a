"""Finding the entry that an import names."""

from routekeeper.errors import RoutekeeperError
from routekeeper.model.slots import Occupant, Slot
from routekeeper.rules.resource import Keeper
from routekeeper.timing.doubt import looks
from routekeeper.timing.operation import Operation


def found_in(slot: Slot, target: str | None, keeper: Keeper, op: Operation) -> Occupant:
    kind = keeper.slots.kinds[slot.kind]
    for found in looks(lambda since: kind.look(slot, target or "", since, op), 0):
        if found and found.points_to(target or found.target):
            return found
    raise RoutekeeperError(
        f"No read showed a static {slot} in {keeper.region} that matches the import ID. Check the "
        "ID and the region, or declare it without an import: the apply adopts what exists."
    )
