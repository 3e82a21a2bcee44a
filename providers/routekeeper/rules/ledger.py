"""Who declares and who holds each slot in this run.

A rename is a create, which adopts the live route, and a delete. Without this record the delete
would remove the route.
"""

from collections.abc import Iterable
from dataclasses import replace

from routekeeper.errors import Conflict
from routekeeper.model.slots import UNCONFIRMED, Record, Slot
from routekeeper.timing.locks import Locks


class Ledger:
    def __init__(self, *, deletes_last: bool = True) -> None:
        """Pulumi deletes last. Terraform may run a slot's delete before or beside its create."""
        self.deletes_last = deletes_last
        self.locks = Locks()
        self.inherited_tables: set[str] = set()  # taken on from another provider in this run
        self._declarers: dict[Slot, str] = {}
        self._owners: dict[Slot, str] = {}
        self._held: set[Slot] = set()
        self._given: dict[Slot, Record] = {}
        self._declined: set[Slot] = set()

    def declare(self, slot: Slot, owner: str, *, owned: bool = False) -> None:
        """Note that the program wants `slot`; `owned` if `owner` has it from an earlier run."""
        first = self._declarers.setdefault(slot, owner)
        if first != owner:
            by = f"by {first} and by {owner}" if self.deletes_last else "here and elsewhere"
            raise Conflict(f"The {slot} is declared twice: {by}. Keep one.")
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
        declarer = self._declarers.get(slot) if self.deletes_last else None
        if declarer == owner:
            # Delete-before-replace: its own create comes next.
            self._owners[slot] = owner
            return False
        if slot in self._declined or (declarer and not self.is_held(slot)):
            raise Conflict(
                f"The {slot} was not deleted: {declarer or 'another resource'} declares it, but "
                "has not taken it over. Fix that resource's error and run again."
            )
        return not self.is_held(slot)

    def give(self, record: Record) -> None:
        """Pass an entry on, so that it stays in some state even if its new owner fails."""
        self._given[record.slot] = record

    def receive(self, slots: Iterable[Slot]) -> dict[Slot, Record]:
        """Those of `slots` that were given, unconfirmed so that they are written in place."""
        return {s: replace(self._given[s], state=UNCONFIRMED) for s in slots if s in self._given}

    def keep_or_decline(self, slot: Slot) -> bool:
        """Whether a failed create keeps a slot that it adopted. If not, no one may give it now."""
        with self.locks[slot]:
            if slot not in self._given:
                self._declined.add(slot)
            return slot in self._given
