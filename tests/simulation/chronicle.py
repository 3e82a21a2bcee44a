"""Who put what in each slot, and when: the facts that the auditor judges by."""

from collections import defaultdict
from math import inf

from routekeeper.model.slots import Slot
from routekeeper.model.tables import TABLE
from tests.simulation.world import MAIN, ROUTE


class Chronicle:
    def __init__(self, world):
        self.truth, self.marks = world.survey()
        self.ours = set()  # what we put in EC2 or adopted, and so must keep in state
        self.theirs = set()  # what someone else changed last
        self.written_at = defaultdict(lambda: -inf)  # by us
        self._world = world
        self._main = Slot(MAIN, world.vpc)
        self._restorable = {self.truth[self._main]}  # tables that were main, but not by our wish
        self._held_until = {}  # by slot and former target

    def note_outsiders(self):
        marks = self.marks
        for slot in self._changes():
            # A table that only has new tags is still ours.
            if slot.kind != TABLE or marks.get(slot) != self.marks.get(slot):
                self.theirs.add(slot)
                self.give_up(slot)

    def note_our_write(self):
        """The former target of each slot that the write changed."""
        changes = self._changes()
        self.written_at.update(dict.fromkeys(changes, self._world.clock.now()))
        return changes

    def take(self, slot):
        self.theirs.discard(slot)
        if slot in self.truth and not self._is_restored(slot):
            self.ours.add(slot)

    def give_up(self, slot):
        self.ours.discard(slot)
        if slot == self._main:
            self._restorable.add(self.truth[slot])

    def changed_since(self, time, matching=lambda slot, former_target: True):
        return any(until > time and matching(*held) for held, until in self._held_until.items())

    def is_used(self, table_id):
        """Whether the table has a route or an association."""
        return any(
            target == table_id or (slot.kind == ROUTE and slot.place == table_id)
            for slot, target in self.truth.items()
        )

    def _changes(self):
        before, marks = self.truth, self.marks
        self.truth, self.marks = self._world.survey()
        changes = {
            slot: before.get(slot)
            for slot in before | self.truth
            if (before.get(slot), marks.get(slot)) != (self.truth.get(slot), self.marks.get(slot))
        }
        self._held_until |= dict.fromkeys(changes.items(), self._world.clock.now())
        self.ours -= {slot for slot in changes if slot not in self.truth or self._is_restored(slot)}
        return changes

    def _is_restored(self, slot):
        return slot == self._main and self.truth[slot] in self._restorable
