"""The five promises, checked against true state after every write and every task."""

from collections import Counter
from contextlib import contextmanager
from math import isclose

from routekeeper.ec2.kinds.association import ASSOCIATION_ID
from routekeeper.ec2.kinds.main_association import ORIGINAL_TABLE
from routekeeper.errors import RoutekeeperError
from routekeeper.model.slots import UNCONFIRMED
from routekeeper.model.tables import TABLE, table_slot
from tests.simulation.verdicts import Broken, Crash, Limit, Promise
from tests.simulation.world import MAIN, SETTLE_SECONDS


class Auditor:
    def __init__(self, world, chronicle, state):
        self.excused = Counter()
        self._sandbox, self._facts, self._state = world.sandbox, chronicle, state

    def begin(self, command):
        self._command, self._began, self._was_throttled = command, self._now, False
        # No read in this command can show a time before this.
        self._horizon = self._now - max(self._sandbox.weather.replica_lag_seconds)
        self._reads_have_caught_up = not self._facts.changed_since(self._horizon)
        self._raced = set()  # slots that someone changed in the middle of the command

    @contextmanager
    def watch(self, task):
        self._task, self._calls = task, []
        began, marks = self._now, self._facts.marks
        try:
            yield
        except (RoutekeeperError, Crash) as error:
            task.error = error
            self._check_nothing_lost()
            raise
        if task.verb in ("create", "update"):
            self._check_result()
        if task.verb == "create" and task.slot.kind == TABLE:
            self._check_table_adoption(marks)
        elif task.verb == "create" and task.slot.kind != MAIN:
            self._check_no_waiting(self._now - began)
        # In a delete-before-replace, the create that follows answers for the entry.
        if not (task.verb == "delete" and task.replaces_itself):
            self._check_nothing_lost()

    def check_call(self, call):
        self._calls.append(call)
        self._was_throttled |= call.error == "RequestLimitExceeded"
        if not call.is_write or call.error:
            return
        if self._task.verb == "read":
            raise Broken(Promise.NEVER_SOMEONE_ELSES, f"a refresh called {call.action}")
        changes = self._facts.note_our_write()
        for slot, before in changes.items():
            if before is not None:
                self._check_no_outage(slot)
                # A table takes its routes with it, whoever added them.
                if slot.kind == TABLE or table_slot(slot.place) not in changes:
                    self._check_right_to_change(slot, before)
            if self._task.verb != "delete":
                self._facts.take(slot)

    def note_race(self, slot):
        self._raced.add(slot)

    def check_converged(self):
        """After a successful `up --refresh`. Tell whether the promise applied."""
        if self._raced or not self._reads_have_caught_up:
            return False
        declared = self._command.declared()
        for slot, resource in declared.items():
            found = self._facts.truth.get(slot)
            if found is None or (found != resource.target and not resource.ignore_target):
                raise Broken(Promise.CONVERGES, f"the {slot} has {found}, not {resource.target}")
        if extra := self._facts.ours - declared.keys():
            raise Broken(Promise.CONVERGES, f"the {min(extra)} is no longer declared, but remains")
        return True

    def _check_no_outage(self, slot):
        resource = self._command.declared().get(slot)
        if resource and (slot not in self._facts.truth or self._task.verb == "delete"):
            limit = resource.name in self._command.unchecked and Limit.UNCHECKED
            self._excuse(limit, Promise.NEVER_AN_OUTAGE, f"removed the {slot}")

    def _check_right_to_change(self, slot, before):
        task, resource, limit = self._task, self._task.resource, None
        if task.verb == "delete":
            record = task.entry.record
            allowed = slot not in self._facts.theirs or (
                slot.kind != TABLE and before == record.written
            )
            if self._now < record.written_at + SETTLE_SECONDS:
                limit = Limit.YOUNG_TAKEOVER
            elif self._read_may_show(slot, besides=before if slot.kind != TABLE else None):
                limit = Limit.HIDDEN_TAKEOVER
        elif slot.kind in (TABLE, MAIN):
            allowed = True  # both always replace; see _check_table_adoption
        elif task.verb == "update" and task.entry.record.ending.name == "DONE":
            allowed = not resource.ignore_target
        else:
            allowed = resource.take_over or task.replaces_itself
        if not allowed:
            self._excuse(limit, Promise.NEVER_SOMEONE_ELSES, f"the {slot} had {before}")

    def _check_result(self):
        """A create or an update that succeeds has made its word true."""
        task, slot, target = self._task, self._task.slot, self._task.resource.target
        found = self._facts.truth.get(slot)
        if self._raced & {slot, table_slot(slot.place)}:
            return
        if found == target or (found is not None and slot.kind == TABLE):
            self._facts.take(slot)
            return
        if found and task.verb == "update" and task.resource.ignore_target:
            return
        limit = None
        if task.entry.record.state == UNCONFIRMED:
            limit = self._went_unanswered() and Limit.UNANSWERED
        elif self._facts.changed_since(self._horizon, lambda *held: held == (slot, target)):
            limit = Limit.STALE_ADOPTION
        self._excuse(limit, Promise.NEVER_SOMEONE_ELSES, f"claimed the {slot}, which has {found}")
        self._facts.give_up(slot)

    def _check_table_adoption(self, owners):
        """A create takes the unused table that a crash left it, and no other."""
        task, record = self._task, self._task.entry.record
        if task.resource.slot.place or self._raced:
            return
        in_state = {entry.slot for entry in self._state}
        spare = [
            slot
            for slot, owner in owners.items()
            if owner == record.owner_tag and not self._facts.is_used(slot.place)
        ]
        if record.adopted and task.slot not in spare:
            raise Broken(Promise.NEVER_SOMEONE_ELSES, f"{task.resource.name} took {record.id}")
        left = {slot.place for slot in spare if slot not in in_state}
        if left and not record.adopted:
            since = min(self._horizon, self._began - self._sandbox.weather.new_table_seconds)
            hidden = self._facts.changed_since(since, lambda slot, was: {slot.place, was} & left)
            self._excuse(hidden and Limit.HIDDEN_TABLE, Promise.NEVER_LOST, f"left {min(left)}")

    def _check_no_waiting(self, seconds):
        calls = self._calls
        first_refusal = next((n for n, call in enumerate(calls) if call.error), len(calls))
        if not all(call.is_write for call in calls[: first_refusal + 1]):
            raise Broken(Promise.NEVER_WAITS, "a create read before EC2 refused anything")
        smooth = not (calls[0].error or calls[0].reply_lost or self._was_throttled)
        if smooth and not isclose(seconds, self._sandbox.weather.latency_seconds, abs_tol=1e-6):
            raise Broken(Promise.NEVER_WAITS, f"a create took {len(calls)} calls, {seconds:g} s")

    def _check_nothing_lost(self):
        for slot in sorted(self._facts.ours - {entry.slot for entry in self._state}):
            how = f"the {slot} is in EC2 but not in state"
            self._excuse(self._limit_on_losing(slot), Promise.NEVER_LOST, how)
            self._facts.give_up(slot)

    def _limit_on_losing(self, slot):
        task, facts = self._task, self._facts
        if isinstance(task.error, Crash) or (task.error and task.replaces_itself):
            return Limit.INTERRUPTED
        if task.error:
            return self._went_unanswered() and Limit.UNANSWERED
        if slot != task.slot:
            return None
        record, stale = task.entry.record, self._read_may_show(slot)
        if facts.written_at[slot] > record.written_at:
            moved = slot.kind == TABLE or facts.truth[slot] != record.written
            if stale or (moved and task.verb == "delete"):
                return Limit.OUTDATED_RECORD
        if slot.kind == TABLE or task.verb != "delete":
            return None
        if slot.kind == MAIN and table_slot(record.details[ORIGINAL_TABLE]) not in facts.truth:
            return Limit.NO_ORIGINAL
        if record.ending.name == "UNKNOWN":
            return stale and Limit.UNANSWERED
        renumbered = record.details.get(ASSOCIATION_ID) != facts.marks.get(slot)
        return stale and renumbered and Limit.HIDDEN_ASSOCIATION

    def _went_unanswered(self):
        return any(call.reply_lost for call in self._calls) and not self._task.op.seconds_left

    def _read_may_show(self, slot, besides=None):
        """Whether a read in this command could show an earlier version of the slot."""
        return self._facts.changed_since(
            self._horizon, lambda each, was: each == slot and (besides is None or was != besides)
        )

    def _excuse(self, limit, promise, how):
        if not limit:
            raise Broken(promise, f"{self._task.verb} of {self._task.resource.name}: {how}")
        self.excused[limit] += 1

    @property
    def _now(self):
        return self._sandbox.clock.now()
