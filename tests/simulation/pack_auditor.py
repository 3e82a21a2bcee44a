"""Checks what a pack promises beyond a single route, and what Pulumi restores without a refresh."""

from tests.simulation import limits, pack_census
from tests.simulation.command import Crash
from tests.simulation.program import ROUTES
from tests.simulation.verdicts import Broken, Promise


class PackAuditor:
    """Follows each route from run to run, beside the main auditor."""

    def __init__(self, audit, counts):
        self._audit, self._counts = audit, counts
        self._deployed = {}  # the declarer of each route, if the last run left none in doubt
        self._resting = set()  # the routes that this run has no cause to write
        self._newly_held = set()  # the routes that the last run gave to another resource
        self._removers = {}  # by slot, the step of ours whose delete was the last to change it
        self._declarers = {}  # by slot, the unit that declared it in the last run of a program
        self._declared_when_destroyed = {}  # the same, as of a destroy that removed the route

    def begin(self):
        declared = self._audit.declared()
        if self._audit.command.resources:
            self._declarers = {slot: (each.name, each.is_pack) for slot, each in declared.items()}
        self._resting = {s for s in self._deployed if s in declared and self._rests(s, declared[s])}

    def notice(self, slot, change, step):
        self._resting.discard(slot)
        self._removers.pop(slot, None)
        self._declared_when_destroyed.pop(slot, None)
        if step and slot.kind in ROUTES and change.after is None:
            self._check_removes_last(slot, step)
            if not self._audit.is_terraform:
                self._removers[slot] = step
            if not self._audit.command.resources:
                self._declared_when_destroyed[slot] = self._declarers.get(slot)

    def after_step(self, step):
        if step.resource:
            self._check_leaves_the_rest(step)
            self._excuse_stale_adoptions(step)
        if step.is_pack and step.resource:
            self._check_fails_aloud(step)
        self._counts.update(pack_census.mishaps(step, self._audit.command))

    def end(self):
        command = self._audit.command
        routes = {slot: r for slot, r in self._audit.declared().items() if slot.kind in ROUTES}
        if command.is_complete:
            self._check_takes_back(routes)
            self._counts.update(pack_census.changes(self._deployed, routes, self._resting, command))
        is_sure = command.is_complete and not any(step.went_unanswered for step in command.steps)
        self._deployed = routes if is_sure else {}
        self._newly_held = {slot for slot in routes if self._had_two_holders(slot)}

    def _had_two_holders(self, slot):
        return any(slot in step.had and step.verb == "delete" for step in self._audit.command.steps)

    def _rests(self, slot, now):
        """Tell whether the route stays as it is, in a component that has a pack or had one."""
        audit, was = self._audit, self._deployed[slot]
        if was.name != now.name or not (was.is_pack or now.is_pack) or slot not in audit.ours:
            return False
        targets = {was.entries[slot.key], now.entries[slot.key], audit.facts.live.get(slot)}
        may_look_changed = audit.command.options.refresh and audit.facts.former(slot, audit.horizon)
        return len(targets) == 1 and not may_look_changed

    def _check_removes_last(self, slot, step):
        writes = (each for each in self._audit.command.failures if each.is_pack and each.resource)
        failed = next((each for each in writes if each.owner == step.owner), None)
        if step.is_pack and (failed or step.verb != "delete"):
            how = f"{step.name} removed {slot} before all its writes had succeeded"
            raise Broken(Promise.REMOVES_LAST, how)

    def _check_leaves_the_rest(self, step):
        """Neither a change to a pack's other routes nor a turn of `packed` is a cause to write."""
        audit = self._audit
        if step.name == audit.command.forced:
            self._resting -= step.resource.wants(audit.engine.table_ids()).keys()
        for slot in sorted(self._resting):
            if (calls := step.writes_to(slot)) and slot in audit.declared():
                limit = limits.on_writing_again(audit, slot, slot in self._newly_held)
                how = f"the {step.verb} of {step.name} sent {calls[0].action} for {slot}"
                audit.excuse(limit, Promise.LEAVES_THE_REST, how)

    def _check_fails_aloud(self, step):
        if step.went_unanswered or isinstance(step.error, Crash):
            return
        for slot in step.resource.wants(self._audit.engine.table_ids()):
            is_denied = any(c.error == "UnauthorizedOperation" for c in step.writes_to(slot))
            if is_denied and slot.key not in str(step.error):
                raise Broken(Promise.FAILS_ALOUD, f"no error names {slot}, which was denied")

    def _excuse_stale_adoptions(self, step):
        """Stop following a route that EC2 called taken, and that a stale read then showed."""
        audit = self._audit
        for slot in self._removers.keys() & step.resource.wants(audit.engine.table_ids()):
            was_refused = step.writes_to(slot) and not step.has_written(slot)
            if was_refused and not step.error and audit.facts.former(slot, audit.horizon):
                how = f"{step.name} took {slot} to be back"
                audit.excuse(limits.Limit.STALE_ADOPTION, Promise.TAKES_BACK, how)
                del self._removers[slot]

    def _check_takes_back(self, routes):
        """After a whole run, even with no refresh, state trusts no route that we have deleted."""
        for slot in sorted(routes.keys() & self._removers.keys()):
            remover = self._removers.pop(slot)
            now = self._declarers[slot]
            went_back = self._declared_when_destroyed.get(slot, now) != now
            limit = limits.on_trusting_a_deleted_route(self._audit, slot, remover, went_back)
            how = f"{slot} is declared, and still missing after the delete of {remover.name}"
            self._audit.excuse(limit, Promise.TAKES_BACK, how)
