"""What the sandbox's history says: what is in each slot, what was, and who put it there."""

from collections import defaultdict
from math import inf

from tests.simulation.world import (
    ASSOCIATION,
    MAIN,
    OWNER_TAG,
    TAG,
    TRANSIT_ASSOCIATION,
    TRANSIT_PROPAGATION,
    Slot,
    entry_slot,
    scenery,
)


class Chronicle:
    def __init__(self, world):
        self.live = {Slot(MAIN, scenery().vpc): world.first_main_table}
        for attachment in scenery().attachments:
            self.live[use_of(attachment)] = scenery().default_table
            self.live[Slot(TRANSIT_PROPAGATION, scenery().default_table, attachment)] = "enabled"
        self._first_main_table = world.first_main_table
        self._sandbox, self._read = world.sandbox, 0
        self._changes = defaultdict(list)

    def news(self):
        """Each change not given yet. It is `live` when it is given, and `last` only afterwards."""
        history = self._sandbox.history
        while self._read < len(history):
            change = history[self._read]
            slot, self._read = Slot(change.kind, change.place, change.key), self._read + 1
            if change.after is None:
                self.live.pop(slot, None)
            else:
                self.live[slot] = change.after
            yield slot, change
            self._changes[slot].append(change)

    def coming(self, slot):
        """Its changes that have happened, and are yet to be given."""
        return [c for c in self._sandbox.history[self._read :] if (c.kind, c.place, c.key) == slot]

    def last(self, slot):
        return self._changes[slot][-1] if self._changes.get(slot) else None

    def is_theirs(self, slot):
        """Whether someone else gave the slot its present target."""
        return next(
            (c.call is None for c in self._changes[slot][::-1] if c.before != c.after), True
        )

    def was_meddled_with(self, slot, since):
        changes = self._changes.get(slot, ())
        return any(change.at > since and change.call is None for change in changes)

    def their_main_tables(self):
        changes = self._changes[Slot(MAIN, scenery().vpc)]
        return {self._first_main_table, *(each.after for each in changes if each.call is None)}

    def former(self, slot, since):
        """The values that it has lost since then, which a lagging read may still show."""
        return [change.before for change in self._changes.get(slot, ()) if change.at >= since]

    def changed_at(self):
        return max((changes[-1].at for changes in self._changes.values() if changes), default=-inf)

    def owner(self, table):
        return self.live.get(Slot(TAG, table, OWNER_TAG))

    def tags(self, table):
        found = {s.key: value for s, value in self.live.items() if s[:2] == (TAG, table)}
        return {key: value for key, value in found.items() if not key.startswith("routekeeper:")}

    def users(self, table):
        return [slot for slot in uses() if self.live.get(slot) == table]

    def moves(self, table, since=-inf):
        """Each change of what uses the table, in order."""
        changes = (change for slot in uses() for change in self._changes.get(slot, ()))
        found = (c for c in changes if c.at >= since and table in (c.before, c.after))
        return sorted(found, key=lambda change: change.at)

    def table_of(self, user):
        """None for an attachment that has no table."""
        main = self.live[Slot(MAIN, scenery().vpc)] if user in scenery().subnets else None
        return self.live.get(use_of(user), main)

    def reaches(self, user, key):
        return entry_slot(self.table_of(user) or "", key) in self.live


def uses():
    """Each slot that can hold a table."""
    return [Slot(kind, user) for kind, users in scenery().users.items() for user in users]


def use_of(user):
    return Slot(ASSOCIATION if user in scenery().subnets else TRANSIT_ASSOCIATION, user)
