"""Who declares and who holds each slot in this run.

An engine creates a renamed resource before it deletes the old name. The create adopts the
live route, so without this record the delete would remove it.
"""

from routekeeper.errors import Conflict
from routekeeper.model.slots import Slot
from routekeeper.rules.locks import Locks


class Ledger:
    def __init__(self) -> None:
        # Terraform runs a slot's create and delete at the same time.
        self.locks = Locks()
        self._declarers: dict[Slot, str] = {}
        self._held: set[Slot] = set()
        self._owners: dict[Slot, str] = {}

    def declare(self, slot: Slot, owner: str, *, owned: bool = False) -> None:
        """Note that the program wants `slot`; `owned` if `owner` has it from an earlier run."""
        first = self._declarers.setdefault(slot, owner)
        if first != owner:
            raise Conflict(f"The {slot} is declared twice: by {first} and by {owner}. Keep one.")
        if owned:
            self._owners[slot] = owner
            self.hold(slot)

    def hold(self, slot: Slot) -> None:
        self._held.add(slot)

    def is_held(self, slot: Slot) -> bool:
        return slot in self._held

    def is_owned_by(self, slot: Slot, owner: str) -> bool:
        """Whether a create by `owner` only replaces its own earlier entry."""
        return self._owners.get(slot) == owner

    def release(self, slot: Slot, owner: str) -> bool:
        """Let `owner` give up `slot`, and tell whether its entry should leave EC2."""
        declarer = self._declarers.get(slot)
        if declarer == owner:
            # Delete-before-replace: its own create comes next.
            self._owners[slot] = owner
            return False
        if declarer is not None and not self.is_held(slot):
            raise Conflict(
                f"The {slot} was not deleted: {declarer} declares it, but has not taken it over. "
                "Fix that resource's error and run again."
            )
        return not self.is_held(slot)
