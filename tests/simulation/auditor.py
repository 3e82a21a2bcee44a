"""The five promises and traffic, judged by the sandbox's history and the engine's state."""

from typing import NamedTuple

from routekeeper.model.values import APPLIANCES, prefix_of
from tests.simulation import limits
from tests.simulation.chronicle import use_of
from tests.simulation.command import Crash, Step
from tests.simulation.limits import Limit
from tests.simulation.ownership import Finds
from tests.simulation.pack_auditor import PackAuditor
from tests.simulation.program import MAPS, TRANSIT_MAP
from tests.simulation.verdicts import Broken, Promise
from tests.simulation.world import (
    ASSOCIATION,
    ENDPOINT,
    LATENCY_SECONDS,
    MAIN,
    OWNER_TAG,
    REFERENCE,
    ROUTE,
    TABLE,
    TABLES,
    TAG,
    TERRAFORM,
    TRANSIT,
    TRANSIT_ASSOCIATION,
    TRANSIT_PROPAGATION,
    TRANSIT_TABLE,
    Slot,
    scenery,
)

_TABLE_DELETES = ("DeleteRouteTable", "DeleteTransitGatewayRouteTable")
_ROUTES = (ROUTE, ENDPOINT, TRANSIT, REFERENCE, TRANSIT_PROPAGATION)


class Ours(NamedTuple):
    """What we last wrote to a slot, or adopted in it."""

    target: str
    since: float
    step: Step


class Auditor:
    def __init__(self, world, facts, engine, counts):
        self.facts, self.engine, self.is_terraform = facts, engine, engine.name == TERRAFORM
        self.ours = {}
        self.last_tries = {}  # as `ours`, but with what has gone since, or may never have landed
        self.unanswered = set()  # each slot and target of a step that failed without knowing
        self.orphaned = {}  # as `ours`, the dropped routes whose marker an unfinished destroy took
        self._world, self._counts = world, counts
        self._makers = {}  # by table, the step that made it
        self._left = {}  # by moving attachment, the table that it left and the step
        self._retaken = set()  # the tables that a later create adopted
        self._flows = set()
        self._killed_calls = []  # each was the last of a step that crashed
        self.tag_writers = {}  # by tag, the last step that wrote it
        self.finds = Finds(self)
        self._packs = PackAuditor(self, counts)

    def begin(self, command):
        self.notice()
        self.command, self.weather = command, self._world.sandbox.weather
        self.began = self._world.clock.now()
        # No read in this run can show a time before this.
        lag = max(self.weather.replica_lag_seconds) + self.weather.pending_seconds
        self.horizon = self.began - lag
        self._is_calm = self.facts.changed_at() < self.horizon
        self.held_before = self.engine.held()
        self.shown_before = self.held_before if self.is_terraform else self.engine.shown()
        self._last_steps, self._was_throttled = {}, False
        self._flows = {flow for flow in self._declared_flows() if self.facts.reaches(*flow)}
        self._counts["check: flows watched"] += len(self._flows)
        self._packs.begin()

    def notice(self, step=None):
        """Judge each new change, as the work of `step` if one of its calls made it."""
        for slot, change in self.facts.news():
            if step and any(call is change.call for call in step.calls):
                self._last_steps[slot] = step
                self._check_change(slot, change, step)
                self._packs.notice(slot, change, step)
                self.finds.notice(slot, change)
                continue
            self._packs.notice(slot, change, None)
            self.finds.notice(slot, change)
            self._is_calm = False
            if change.call and change.before != change.after:
                limit = Limit.LATE_WRITE if change.call.lands_at else None
                self.excuse(limit, Promise.NEVER_LOST, f"{slot} changed after its step had ended")
                self.ours.pop(_subject(slot), None)
            self._flows = {flow for flow in self._flows if self.facts.reaches(*flow)}

    def after_step(self, step):
        if step.verb != "plan":
            self._counts[f"step: {self.engine.name} {step.verb} {_kind_of(step)}"] += 1
            wants = self._wants(step)
            if isinstance(step.error, Crash):
                self._killed_calls.append(step.calls[-1])
            was_new = not any(self.facts.last(slot) for slot in wants)
            self._packs.after_step(step)
            self.finds.before_step(step, wants)
            self.notice(step)
            self._last_steps |= dict.fromkeys((*step.had, *wants), step)
            self._was_throttled |= any(call.error == "RequestLimitExceeded" for call in step.calls)
            if step.verb == "delete":
                self._check_puts_back(step)
            elif step.resource and step.error:
                self._check_kept_only_its_own(step, wants)
            elif step.resource:
                self._check_claims(step, wants)
                if step.verb == "create" and was_new and step.resource.kind not in (*TABLES, MAIN):
                    self._check_no_waiting(step, wants)

    def end(self):
        self.notice()
        held, self._flows = self.engine.held(), set()
        self._note_orphans()
        for slot, ours in list(self.ours.items()):
            if slot in held or self._is_retiring(slot):
                continue
            if self._is_live(slot, ours) and not self._is_as_found(slot):
                limit = limits.on_losing(self, slot, self._last_steps.get(slot))
                self.excuse(limit, Promise.NEVER_LOST, f"{slot} is in EC2 but not in state")
            del self.ours[slot]
        if self.command.is_complete and self.command.options.refresh and self._is_calm:
            self._check_converged()
        self._packs.end()

    def declared(self):
        """The resource that declares each slot. A table that is to be destroyed has none."""
        ids = {
            n: id_ for n, id_ in self.engine.table_ids().items() if id_ not in self.command.doomed
        }
        return {slot: each for each in self.command.resources for slot in each.wants(ids)}

    def is_shared_table(self, table_id):
        return any(table_id in tables for tables in self._world.shared_tables.values())

    def place(self, step):
        return self.engine.table_ids().get(step.resource.table, step.resource.table)

    def step_of(self, change):
        """The step of this run that made it, if one did."""
        steps = self.command.steps
        return next((s for s in steps if any(call is change.call for call in s.calls)), None)

    def was_unanswered(self, call):
        is_killed = any(call is each for each in self._killed_calls)
        return is_killed or call.reply_lost or call.reply_garbled

    def was_given_up(self, slot):
        """Whether a step let go of it in this run, while the program declares it."""
        gave = any(slot in s.had and s.verb != "read" for s in self.command.steps)
        return gave and slot in self.declared()

    def _note_orphans(self):
        command = self.command
        if command.resources or command.is_complete:
            return
        for step in command.steps:
            if step.is_marker and step.verb == "delete" and not step.error:
                self.orphaned |= {slot: self.ours[slot] for slot in step.had if slot in self.ours}

    def _check_change(self, slot, change, step):
        if step.verb == "read":
            raise Broken(Promise.NEVER_SOMEONE_ELSES, f"a refresh changed {slot}")
        if slot.kind == TAG and step.verb == "create" and change.call.action == "CreateTags":
            self._retaken.add(slot.place)
        if slot.kind == TAG:
            self.tag_writers[slot] = step
        if slot.key == OWNER_TAG and change.after and (ours := self.ours.get(_subject(slot))):
            self.ours[_subject(slot)] = ours._replace(step=step)
        # A table takes its routes with it, whoever added them.
        if slot.kind == TAG or (change.call.action in _TABLE_DELETES and slot.kind not in TABLES):
            return
        if slot.kind == TRANSIT_ASSOCIATION and step.resource:
            self._check_move(slot, change, step)
            return
        origins = {scenery().default_table, *self.finds.targets[slot]}
        is_dropped = not slot.key and step.verb == "delete" and slot in step.had
        is_return = is_dropped and change.after in origins
        is_removal = (
            change.after is None or is_return or (slot.kind == MAIN and step.verb == "delete")
        )
        limit = None
        if is_removal and slot in self.finds.surely and change.before != change.after:
            raise Broken(Promise.REVERTS, f"{_of(step)} removed {slot}, which was there before")
        if is_removal and change.before and slot in self.declared():
            limit = limits.on_deleting_declared(self, slot)
            self.excuse(limit, Promise.NEVER_AN_OUTAGE, f"{_of(step)} removed {slot}")
            self._is_calm = False
        if change.before not in (None, change.after):
            self._check_right_to_change(slot, change, step, is_removal)
        self._check_traffic(slot, step, limit)
        if is_removal:
            self.ours.pop(slot, None)
        elif change.before != change.after or slot in self.ours:
            self._own(slot, change.after, step)
        if slot.kind in TABLES and change.after:
            self._check_no_spare_table(step)
            self._makers[slot] = step

    def _check_move(self, slot, change, step):
        """An attachment leaves one table, and then joins another or is put back."""
        if change.after is None:
            if change.before != scenery().default_table:
                self._check_right_to_change(slot, change, step, is_removal=False)
            self._left[slot] = change.before, step
            joined = next(iter(self.facts.coming(slot)), None)
            limit = limits.on_leaving_a_table(self, change, joined, step)
            self.excuse(limit, Promise.NEVER_AN_OUTAGE, f"{_of(step)} left {slot} with no table")
            if not joined:
                self.ours.pop(slot, None)
                self._flows = {flow for flow in self._flows if self.facts.reaches(*flow)}
        elif self._left.pop(slot, None) == (change.after, step) and step.error:
            self._counts["run: put an attachment back"] += 1
        else:
            self._check_traffic(slot, step, None)
            self._own(slot, change.after, step)

    def _check_right_to_change(self, slot, change, step, is_removal):
        ours, how = self.ours.get(slot), f"{_of(step)} changed {slot}, which had {change.before}"
        if slot.kind in TABLES:
            mark = Slot(TAG, slot.place, OWNER_TAG)
            if self.facts.last(mark).before == "theirs":
                limit = limits.on_deleting_theirs(self, slot, mark, change)
                self.excuse(limit, Promise.NEVER_SOMEONE_ELSES, how)
        elif not self.facts.is_theirs(slot) or (ours and ours.target == change.before):
            return
        elif is_removal:
            limit = limits.on_deleting_theirs(self, slot, slot, change)
            self.excuse(limit, Promise.NEVER_SOMEONE_ELSES, how)
        # To correct a slot that is ours is what the user asks for. So is any main association.
        elif not (ours or self._had(slot, step) or step.resource.take_over or slot.kind == MAIN):
            limit = limits.on_overwriting_theirs(self, slot, change)
            self.excuse(limit, Promise.NEVER_SOMEONE_ELSES, how)

    def _check_traffic(self, slot, step, limit):
        for user, key in sorted(self._flows):
            if not self.facts.reaches(user, key):
                self._flows.remove((user, key))
                why = limit or limits.on_a_gap(self, user, key, slot, step)
                how = f"{_of(step)} changed {slot}, and {user} lost {key}"
                self.excuse(why, Promise.TRAFFIC, how)

    def _declared_flows(self):
        """Each subnet or attachment, with the key of each entry that the program gives it."""
        wants = {slot: t for each in self.command.resources for slot, t in each.wants().items()}
        for user in (*scenery().subnets, *scenery().attachments):
            own = use_of(user)
            follows_main = own.kind == ASSOCIATION and own not in self.facts.live
            table = wants.get(own, wants.get(Slot(MAIN, scenery().vpc)) if follows_main else None)
            yield from ((user, slot.key) for slot in wants if slot.key and slot.place == table)

    def _check_claims(self, step, wants):
        """A create or an update that succeeds has made its word true."""
        for slot, target in wants.items():
            found = self.facts.live.get(slot)
            if found == target:
                is_written = step.calls if slot.kind in TABLES else step.has_written(slot)
                if is_written or slot not in self.ours or step.had.get(slot) != target:
                    self._own(slot, target, step)
            elif step.had.get(slot, "") not in (target, None):
                limit = limits.on_claiming(self, slot, target, step)
                how = f"{_of(step)} claimed {slot}, which has {found}"
                self.excuse(limit, Promise.NEVER_SOMEONE_ELSES, how)
                self._own(slot, target, step)

    def _check_puts_back(self, step):
        """A table that is in use, and so stays, gets back what this run took from it."""
        has_tried = any(call.action in _TABLE_DELETES for call in step.calls)
        if not has_tried or isinstance(step.error, Crash):
            return
        for slot in self._last_steps:
            is_emptied = slot.kind in _ROUTES and slot not in self.facts.live
            if not (is_emptied and step.had_table(slot.place) and self.facts.users(slot.place)):
                continue
            removal = self.facts.last(slot)
            if removal and self.step_of(removal) and not step.writes_to(slot):
                limit = limits.on_not_putting_back(self, slot, step)
                self.excuse(limit, Promise.PUTS_BACK, f"{_of(step)} did not put back {slot}")

    def _check_kept_only_its_own(self, step, wants):
        """Undoing a failed change deletes what it left in state, so that must be ours."""
        held = self.engine.held()
        for slot, target in wants.items():
            if step.went_unanswered:
                self.unanswered.add((slot, target))
                self.last_tries[slot] = Ours(target, self._world.clock.now(), step)
            if self.facts.live.get(slot) != target:
                continue
            if slot in step.had and step.has_written(slot):
                self._own(slot, target, step)
            is_new = slot in held and slot not in self.held_before and slot not in self.ours
            # A route that changes table is adopted before its old one's delete can fail.
            if (
                is_new
                and slot in self.finds.seemingly
                and step.verb == "update"
                and step.resource.kind in _ROUTES
            ):
                self._own(slot, target, step)
            elif is_new and self.facts.is_theirs(slot):
                how = f"{_of(step)} failed, yet kept {slot}"
                limit = limits.on_keeping_theirs(self, slot, step)
                self.excuse(limit, Promise.NEVER_SOMEONE_ELSES, how)
                self._own(slot, target, step)

    def _own(self, slot, target, step):
        self.ours[slot] = self.last_tries[slot] = Ours(target, self._world.clock.now(), step)

    def _check_no_waiting(self, step, wants):
        """Unless EC2 was difficult, a write for each entry, and one read of another's table."""
        is_cut_off = self.weather.search_cut_off and step.resource.kind in (TRANSIT, TRANSIT_MAP)
        has_failed = any(c.error or c.reply_lost or c.reply_garbled for c in step.calls)
        if self._was_throttled or is_cut_off or has_failed:
            return
        self._counts["check: no waiting"] += 1
        # An attachment's table is read in two calls.
        reads = sum(1 + (kind == TRANSIT_ASSOCIATION) for kind in {slot.kind for slot in wants})
        may_read = step.resource.kind in MAPS or self._may_be_adopted(self.place(step))
        most = len(wants) + reads * may_read
        if self.engine.name == TERRAFORM and step.resource.kind == ROUTE:
            most += any(prefix_of(target) in APPLIANCES for target in wants.values())
        seconds = self._world.clock.now() - step.began
        if seconds > (most + 0.5) * LATENCY_SECONDS:
            how = f"{_of(step)} took {len(step.calls)} calls and {seconds:.1f} s"
            raise Broken(Promise.NEVER_WAITS, how)

    def _may_be_adopted(self, table_id):
        """Tell whether the provider may not know that this stack created the table."""
        maker = self._makers.get(Slot(TRANSIT_TABLE if "tgw" in table_id else TABLE, table_id))
        is_unknown = self.is_terraform and self.command.options.lose_notes
        return bool(is_unknown or not maker or maker.error or table_id in self._retaken)

    def _check_no_spare_table(self, step):
        """After a crash, a create takes back the table that it made."""
        held = self.engine.held()
        for slot, maker in self._makers.items():
            # A step's own spares are judged when the run ends.
            table, is_rerun = slot.place, maker.name == step.name and maker is not step
            if is_rerun and slot in self.facts.live and slot not in held:
                mark = Slot(TAG, table, OWNER_TAG)
                is_as_made = self.facts.last(mark).before is None and not self.facts.users(table)
                if is_as_made and not any(
                    s.place == table and s.kind in _ROUTES for s in self.facts.live
                ):
                    limit = limits.on_a_second_table(self, slot)
                    self.excuse(limit, Promise.NEVER_LOST, f"{_of(step)} left {table} behind")

    def _check_converged(self):
        self._counts["check: converged"] += 1
        ids = self.engine.table_ids()
        for resource in self.command.resources:
            for slot, target in resource.wants(ids).items():
                if (found := self.facts.live.get(slot)) != target:
                    limit = limits.on_missing_a_move(self, slot)
                    self.excuse(limit, Promise.CONVERGES, f"{slot} has {found}, not {target}")
            if resource.kind in TABLES:
                self._check_tags(ids[resource.name], resource.tags)
        for slot in self._leftovers():
            limit = limits.on_remaining(self, slot, self._last_steps.get(slot))
            self.excuse(limit, Promise.CONVERGES, f"{slot} is no longer declared, but remains")

    def _check_tags(self, table, declared):
        """A table has its declared tags, and no other that we wrote."""
        live = self.facts.tags(table)
        if not declared.items() <= live.items():
            raise Broken(Promise.CONVERGES, f"the tags of {table} are not as declared")
        for slot in (Slot(TAG, table, key) for key in live.keys() - declared.keys()):
            if not self.facts.is_theirs(slot):
                limit = limits.on_a_stray_tag(self, slot)
                self.excuse(limit, Promise.CONVERGES, f"{slot} is no longer declared, but remains")

    def _is_as_found(self, slot):
        """Tell whether it is someone else's entry that we adopted, or is back at its default."""
        is_default = self.facts.live.get(slot) == scenery().default_table
        return is_default or (slot in self.finds.seemingly and self.facts.is_theirs(slot))

    def _leftovers(self):
        """What is ours and live, though the program does not declare it."""
        declared = self.declared()
        return [s for s, ours in self.ours.items() if self._is_live(s, ours) and s not in declared]

    def _wants(self, step):
        if step.resource is None or (step.resource.kind in TABLES and step.error and not step.had):
            return {}
        return step.resource.wants(self.engine.table_ids())

    def _had(self, slot, step):
        """Whether its resource had the slot, before this step or before being replaced."""
        return slot in step.replaces or any(
            slot in s.had for s in self.command.steps if s.name == step.name and s.verb != "read"
        )

    def _is_live(self, slot, ours):
        """And still ours: an adopted table takes its routes, and a VPC always has a main table."""
        is_adopted = self.facts.owner(slot.place) == "theirs"
        is_as_found = slot.kind == MAIN and ours.target in self.facts.their_main_tables()
        is_theirs = is_adopted or is_as_found or self.facts.was_meddled_with(slot, ours.since)
        return self.facts.live.get(slot) == ours.target and not is_theirs

    def _is_retiring(self, slot):
        """Terraform has let go of its table, which is marked to go with its last association."""
        return self.facts.owner(slot.place) == "retired" and self.facts.users(slot.place)

    def excuse(self, limit, promise, how):
        if not limit:
            raise Broken(promise, how)
        self.command.say(f"    excused as {limit}: {how}")
        self._counts[f"limit on {self.engine.name}: {limit}"] += 1


def _subject(slot):
    """An owner tag stands for its table, which is lost to a state that has another tag."""
    if slot.key != OWNER_TAG:
        return slot
    return Slot(TRANSIT_TABLE if slot.place.startswith("tgw-") else TABLE, slot.place)


def _of(step):
    return f"the {step.verb} of {'deposed ' * step.is_deposed}{step.name}"


def _kind_of(step):
    if step.is_marker:
        return "marker"
    if step.is_pack:
        return "transit pack" if step.name.startswith("transit") else "pack"
    kind = "propagation" if step.name.endswith("/propagation") else step.owner
    return kind.rstrip("0123456789").replace("_", " ")
