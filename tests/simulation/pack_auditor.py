"""What a pack promises beyond a single route, and a count of what befalls packs."""

from tests.simulation.command import Crash
from tests.simulation.program import ROUTES
from tests.simulation.verdicts import Broken, Promise


class PackAuditor:
    def __init__(self, audit, counts):
        self._audit, self._counts = audit, counts
        self._deployed = {}  # the declarer of each route, if the last run left none in doubt
        self._resting = set()  # the routes that this run has no cause to write
        self._removers = {}  # by slot, the pack whose delete was the last to change it

    def begin(self):
        declared = self._audit.declared()
        self._resting = {s for s in self._deployed if s in declared and self._rests(s, declared[s])}

    def notice(self, slot, change, step):
        self._resting.discard(slot)
        self._removers.pop(slot, None)
        if step and step.is_pack and step.verb == "delete" and change.after is None:
            self._removers[slot] = step.name

    def after_step(self, step):
        if step.verb != "read":
            self._check_left_alone(step)
            self._count_mishaps(step)

    def end(self):
        command = self._audit.command
        routes = {slot: r for slot, r in self._audit.declared().items() if slot.kind in ROUTES}
        if command.is_complete:
            self._check_put_back(routes)
            self._count_changes(routes)
        is_sure = command.is_complete and not any(step.went_unanswered for step in command.steps)
        self._deployed = routes if is_sure else {}

    def _rests(self, slot, now):
        """Whether it stays as it is, in a component that has a pack or had one."""
        audit, was = self._audit, self._deployed[slot]
        if was.name != now.name or not (was.is_pack or now.is_pack) or slot not in audit.ours:
            return False
        targets = {was.entries[slot.key], now.entries[slot.key], audit.facts.live.get(slot)}
        may_look_changed = audit.command.options.refresh and audit.facts.former(slot, audit.horizon)
        return len(targets) == 1 and not may_look_changed

    def _check_left_alone(self, step):
        """Neither a change to a pack's other routes nor a turn of `packed` is a cause to write."""
        if step.resource and step.name == self._audit.command.forced:
            self._resting -= step.resource.wants(self._audit.engine.table_ids()).keys()
        for slot in sorted(self._resting & self._audit.declared().keys()):
            for call in step.calls:
                if call.is_write and {slot.place, slot.key} <= set(map(str, call.params.values())):
                    how = f"the {step.verb} of {step.name} sent {call.action} for {slot}"
                    raise Broken(Promise.NEVER_WAITS, how)

    def _check_put_back(self, routes):
        """State does not say how far a pack's delete got, and no refresh is needed to mend that."""
        for slot, declarer in routes.items():
            if self._removers.get(slot, "").partition("/")[0] == declarer.name:
                raise Broken(Promise.CONVERGES, f"{self._removers[slot]} did not put back {slot}")

    def _count_mishaps(self, step):
        if not step.is_pack:
            return
        has_written = any(call.is_write and not call.error for call in step.calls)
        if step.error and has_written:
            how = "killed" if isinstance(step.error, Crash) else "failed"
            self._counts[f"pack: {how} in mid-{step.verb}"] += 1
        if step.name == self._audit.command.forced:
            self._counts["pack: replaced by force"] += 1

    def _count_changes(self, routes):
        """Of those between two whole runs."""
        order = [s.name.partition("/")[0] for s in self._audit.command.steps if s.verb == "plan"]
        by_name = {each.name: each for each in self._audit.command.resources}
        for slot, was in self._deployed.items():
            now, kept = routes.get(slot), by_name.get(was.name)
            if now and now.name != was.name and (was.is_pack or now.is_pack):
                event = f"route passed from {_form(was)} to {_form(now)}"
                if was.name in order:
                    is_first = order.index(was.name) < order.index(now.name)
                    event += ", giver first" if is_first else ", taker first"
            elif now and was.is_pack != now.is_pack and slot in self._resting:
                event = f"turned {'on' if now.is_pack else 'off'} with no write"
            elif not (was.is_pack and kept and kept.is_pack):
                continue
            elif kept.table != was.table:
                event = "changed table"
            elif not now:
                event = "lost a route"
            elif now.entries[slot.key] != was.entries[slot.key]:
                event = "retargeted a route"
            elif now.entries.keys() - was.entries.keys():
                event = "gained a route"
            else:
                continue
            self._counts[f"pack: {event}"] += 1


def _form(resource):
    return "pack" if resource.is_pack else "single"
