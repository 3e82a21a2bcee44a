"""Refuses two resources that declare one slot, since either one's delete would remove it."""

from routekeeper.errors import Conflict
from routekeeper.model.slots import Slot


class Declarations:
    """Remembers which resource declares each slot in one program or plan."""

    def __init__(self) -> None:
        self._declarers: dict[Slot, tuple[str, str]] = {}

    def add(self, slot: Slot, resource_id: str, name: str = "") -> None:
        """Note that a resource declares `slot`. The error shows `name`, if the engine gives one."""
        first_id, first_name = self._declarers.setdefault(slot, (resource_id, name))
        if first_id != resource_id:
            where = f"by {first_name} and by {name}" if name else "here and elsewhere"
            raise Conflict(f"The {slot} is declared twice: {where}. Keep one.")

    def declarer_of(self, slot: Slot) -> str | None:
        """Return the ID of the resource that declares `slot`, if one does."""
        resource_id, _ = self._declarers.get(slot, (None, ""))
        return resource_id
