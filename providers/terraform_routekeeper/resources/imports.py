"""Finds the entry that an import names."""

from routekeeper.errors import RoutekeeperError
from routekeeper.model.slots import Occupant, Slot
from routekeeper.rules.driver import Driver
from routekeeper.timing.doubt import spaced_reads
from routekeeper.timing.operation import Operation


def find_entry(slot: Slot, target: str | None, driver: Driver, op: Operation) -> Occupant:
    """Read the slot until it shows the entry to import. With no `target`, any static one fits."""
    kind = driver.slots.kinds[slot.kind]
    for found in spaced_reads(lambda since: kind.read(slot, target or "", since, op), 0):
        if found and found.points_to(target or found.target):
            return found
    raise RoutekeeperError(
        f"No read showed a static {slot} in {driver.region} that matches the import ID. Check the "
        "ID and the region, or declare it without an import: the apply adopts what exists."
    )
