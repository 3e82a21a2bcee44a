"""What a pack promises beyond a single route."""

from tests.simulation import pack_census
from tests.simulation.command import Crash
from tests.simulation.limits import Limit
from tests.simulation.program import ROUTES
from tests.simulation.verdicts import Broken, Promise


class PackAuditor:
    def __init__(self, audit, counts):
        self._audit, self._counts = audit, counts
        self._deployed = {}  # the declarer of each route, if the last run left none in doubt
        self._resting = set()  # the routes that this run has no cause to write
        self._removers = {}  # by slot, the delete of a pack that was the last to change it
        self._failed = {}  # by name, whether a pack's last write failed in part

    def begin(self):
        declared = self._audit.declared()
        self._resting = {s for s in self._deployed if s in declared and self._rests(s, declared[s])}

    def notice(self, slot, change, step):
        self._resting.discard(slot)
        self._removers.pop(slot, None)
        if step and slot.kind in ROUTES and change.after is None:
            self._check_removes_last(slot, step)
            if step.is_pack or step.is_marker:
                self._removers[slot] = step

    def after_step(self, step):
        self._check_leaves_the_rest(step)
        if step.is_pack and step.resource:
            self._check_fails_aloud(step)
        if step.resource:
            self._excuse_stale_reads(step)
        if step.is_pack and step.resource and (step.calls or not step.error):
            self._failed[step.name] = bool(step.error)
        self._counts.update(pack_census.mishaps(step, self._audit.command))

    def end(self):
        command = self._audit.command
        routes = {slot: r for slot, r in self._audit.declared().items() if slot.kind in ROUTES}
        if command.is_complete:
            self._check_takes_back(routes)
            self._counts.update(pack_census.changes(self._deployed, routes, self._resting, command))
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

    def _failed_write(self, owner):
        writes = (step for step in self._audit.command.failures if step.is_pack and step.resource)
        return next((step for step in writes if step.owner == owner), None)

    def _check_removes_last(self, slot, step):
        failed = self._failed_write(step.owner)
        # A single route that is left in a table which its set has moved from waits for nothing.
        is_early = failed and (step.is_pack or self._audit.place(failed) == slot.place)
        if is_early or (step.is_pack and step.verb != "delete"):
            how = f"{step.name} removed {slot} before all its writes had succeeded"
            raise Broken(Promise.REMOVES_LAST, how)

    def _check_leaves_the_rest(self, step):
        """Neither a change to a pack's other routes nor a turn of `packed` is a cause to write."""
        if not step.resource:
            return
        if step.name == self._audit.command.forced:
            self._resting -= step.resource.wants(self._audit.engine.table_ids()).keys()
        for slot in sorted(self._resting):
            if (calls := step.writes_to(slot)) and slot in self._audit.declared():
                how = f"the {step.verb} of {step.name} sent {calls[0].action} for {slot}"
                raise Broken(Promise.LEAVES_THE_REST, how)

    def _check_fails_aloud(self, step):
        if step.went_unanswered or isinstance(step.error, Crash):
            return
        for slot in step.resource.wants(self._audit.engine.table_ids()):
            is_denied = any(c.error == "UnauthorizedOperation" for c in step.writes_to(slot))
            if is_denied and slot.key not in str(step.error):
                raise Broken(Promise.FAILS_ALOUD, f"no error names {slot}, which was denied")

    def _excuse_stale_reads(self, step):
        """A read decides if EC2 says "taken", or if a failure explains the missing seal."""
        audit = self._audit
        for slot in self._removers.keys() & step.resource.wants(audit.engine.table_ids()):
            went_by_a_read = step.writes_to(slot) or self._failed.get(step.name)
            is_hidden = not step.has_written(slot) and audit.facts.former(slot, audit.horizon)
            if went_by_a_read and is_hidden:
                self._counts[f"limit: {Limit.STALE_ADOPTION}"] += 1
                del self._removers[slot]

    def _check_takes_back(self, routes):
        """State does not say how far a pack's delete got, and no refresh is needed to mend that."""
        for slot, declarer in routes.items():
            if (remover := self._removers.get(slot)) and remover.owner == declarer.name:
                raise Broken(Promise.TAKES_BACK, f"{remover.name} did not put back {slot}")
