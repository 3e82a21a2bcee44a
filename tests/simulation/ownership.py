"""Follows which entries were there before Routekeeper, and which may only look as if they were."""

from collections import defaultdict

from tests.simulation.world import TABLES


class Finds:
    """Knows, from the sandbox's history, what each create found in its slot."""

    def __init__(self, audit):
        self._audit = audit
        self.surely = set()  # hand-made entries that were adopted, and that a delete must leave
        self.targets = defaultdict(set)  # by slot, what such a create found there
        self.seemingly = set()  # entries that their create may have taken for hand-made

    def before_step(self, step, wants):
        """Look at the slots of a create or an update, before its own changes are noticed."""
        audit, facts = self._audit, self._audit.facts
        for slot, target in wants.items():
            is_there = facts.live.get(slot) == target
            if not is_there:
                self.surely.discard(slot)
            if slot.kind in TABLES or slot in step.had:
                continue
            is_in_state = slot in audit.held_before or slot in audit.last_tries
            was_raced = any(change.call is None for change in facts.coming(slot))
            looks_there = is_there or was_raced or target in facts.former(slot, audit.horizon)
            if (looks_there or self._read_failed()) and not self._is_handed_over(slot):
                self.seemingly.add(slot)
                self.targets[slot].add(target)
            is_in_shared_table = audit.is_shared_table(slot.place if slot.key else target)
            is_long_there = is_there and not (was_raced or facts.former(slot, audit.horizon))
            if is_long_there and facts.is_theirs(slot) and is_in_shared_table and not is_in_state:
                self.surely.add(slot)

    def notice(self, slot, change):
        if change.before != change.after:
            self.surely.discard(slot)

    def _read_failed(self):
        """Tell whether a read of some write step has failed, as the one before a create may."""
        calls = (c for step in self._audit.command.steps if step.resource for c in step.calls)
        return any(not c.is_write and (c.error or c.reply_lost or c.reply_garbled) for c in calls)

    def _is_handed_over(self, slot):
        """Tell whether the provider was shown a record of the slot, which says whose it is."""
        audit = self._audit
        is_hidden = audit.command.options.lose_notes or audit.command.options.target
        return slot in audit.shown_before and not (audit.is_terraform and is_hidden)
