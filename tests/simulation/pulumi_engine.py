"""Models Pulumi's engine, which checks and writes in dependency order, and deletes last."""

from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from pulumi_routekeeper.plugin.call import Call, Failed
from pulumi_routekeeper.plugin.config import StackConfig
from pulumi_routekeeper.plugin.dispatch import Plugin
from pulumi_routekeeper.plugin.markers import MARKER
from pulumi_routekeeper.plugin.stack_state import MARKERS_DUE, marker_id
from pulumi_routekeeper.plugin.terms import TERMS
from pulumi_routekeeper.sdk import without_secret_marks
from routekeeper.ec2.connection import AwsConfig
from routekeeper.model.settings import Settings
from routekeeper.model.tags import IgnoredTags
from tests.simulation import pulumi_values as values
from tests.simulation.program import MAPS, Resource
from tests.simulation.pulumi_program import PulumiProgram
from tests.simulation.verdicts import Broken, Promise
from tests.simulation.world import PULUMI, TABLES


@dataclass(eq=False)
class _Saved:
    """Holds one resource in state."""

    unit: Resource
    urn: str
    id: str
    inputs: dict
    outputs: dict = field(default_factory=dict)
    holds: dict = field(default_factory=dict)  # targets by slot
    dropped: dict = field(default_factory=dict)  # a pack's, as targets by slot for each marker
    needs: list = field(default_factory=list)
    is_replaced: bool = False  # and waits for its delete
    has_failed: bool = False  # it was stored with an error, so the next run updates it

    @property
    def name(self):
        return self.unit.name

    @property
    def owner(self):
        return self.name.partition("/")[0]

    @property
    def call(self):
        return Call(self.urn, self.id, self.inputs)


class Pulumi:
    """Holds a stack's state, and runs commands on it."""

    name = PULUMI

    def __init__(self):
        self._state = []
        self._components = {}  # by name, the URN and the outputs that state has
        self._former_names = defaultdict(list)

    def held(self):
        """Return the target of each slot in state, with the dropped routes that are yet to go."""
        markers = {marker_id(s.outputs) for s in self._state if s.unit.kind == MARKER}
        due = {id_ for _, each in self._components.values() for id_ in each.get(MARKERS_DUE, ())}
        held = {}
        for saved in self._state:
            for id_, routes in saved.dropped.items():
                if id_ in markers or id_ not in due:
                    held |= routes
        return held | self._listed()

    def shown(self):
        """Return the slots whose records a program can read. A replaced resource is hidden."""
        return {slot for saved in self._state if not saved.is_replaced for slot in saved.holds}

    def _listed(self):
        return {slot: target for saved in self._state for slot, target in saved.holds.items()}

    def table_ids(self):
        return {s.name: s.id for s in self._state if not s.is_replaced}

    def rename(self, old, new):
        """Add an alias, which children inherit. A URN changes only when a run registers it."""
        self._former_names[new] = [old, *self._former_names[old]]
        if old in self._components:
            self._components[new] = self._components.pop(old)
        for saved in self._state:
            if saved.owner == old:
                saved.unit = replace(saved.unit, name=new + saved.name.removeprefix(old))

    def run(self, command):
        self._command, self._plugin = command, _new_plugin(command)
        # The program is shown state from before the refresh, unless that was its own command.
        stored = self._stored()
        if command.options.refresh:
            self._refresh()
            if command.random.random() < 0.5:
                command.counts["run: refreshed apart"] += 1
                self._plugin, stored = _new_plugin(command), self._stored()
        if not command.failures:
            self._up(PulumiProgram(self._plugin, stored, self._store_component))

    def _stored(self):
        resources = {saved.urn: saved.outputs for saved in self._state if not saved.is_replaced}
        return resources | dict(self._components.values())

    def _store_component(self, component, outputs):
        self._components[component.name] = values.component_urn(component), outputs

    def _refresh(self):
        for saved in list(self._state):
            with self._step("read", saved.unit, saved.holds):
                seen = self._plugin.read(saved.call, saved.outputs)
                if not seen.id:
                    self._state.remove(saved)
                    continue
                saved.outputs, saved.has_failed = without_secret_marks(seen.outs), False
                saved.inputs = seen.inputs or saved.inputs
                if saved.unit.is_pack:
                    listed = values.holds(saved.unit, saved.outputs, {})
                    saved.holds = {s: t for s, t in saved.holds.items() if s in listed}
                    saved.dropped = values.dropped_routes(saved.outputs)

    def _up(self, program):
        """Run the program and then the deletes. A destroy has no resources, and so no program."""
        command, options = self._command, self._command.options
        units = {unit.name: unit for each in command.resources for unit in values.units_of(each)}
        needs = {
            name: [other.name for other in units.values() if values.depends_on(unit, other)]
            for name, unit in units.items()
        }
        chosen = {*units, *(saved.name for saved in self._state)}
        if options.target:
            target = command.pick(chosen)
            chosen = {target, *needs.get(target, ())}
        command.forced = command.pick(units) if options.replace else None
        # Even a step that fails with new dependencies keeps its old ones alive for this run.
        self._spared = set()
        if command.resources and not self._run_program(program, units, needs, chosen):
            return
        if not command.resources and self.held().keys() - self._listed().keys():
            command.counts["pack: destroyed before its dropped route had gone"] += 1
        leaving = [s for s in self._state if s.is_replaced or s.name not in units]
        self._delete([saved for saved in leaving if saved.name in chosen])
        if not options.target:
            owners = {each.name for each in command.resources} | {s.owner for s in self._state}
            self._components = {n: each for n, each in self._components.items() if n in owners}
        command.is_complete = not command.failures and not options.target

    def _run_program(self, program, units, needs, chosen):
        """Register each unit, and tell whether the run goes on to its deletes."""
        command = self._command
        components = {values.pack_name(r): r for r in command.resources if r.is_component}
        program.begin(components.values(), self._former_names)
        for pack_name, component in components.items():
            _, outputs = self._components.get(component.name, (None, {}))
            self._store_component(component, outputs)
            if pack_name not in units:
                program.finish_component(component, None)
        stopped = set()
        for name in command.walk(needs):
            unit = units[name]
            if stopped.intersection(needs[name]):
                stopped.add(name)
                self._skip(unit, program)
            elif name not in chosen:
                self._leave_out(name)
            elif not self._register(unit, needs[name]):
                if not command.options.keep_going:
                    return False
                stopped.add(name)
                if unit.kind != MARKER:
                    program.note_failure()
            saved = None if name in stopped else self._current(name)
            if name not in stopped and unit.kind != MARKER:
                inputs = values.inputs(unit, self.table_ids())
                # The engine gives back what state has, or the inputs if state has nothing.
                outputs = saved.outputs | {"id": saved.id} if saved else inputs | {"id": None}
                program.report(unit, inputs, outputs)
            if name in components:
                program.finish_component(components[name], saved and saved.outputs)
        has_succeeded = program.end()
        if not (has_succeeded or stopped or command.options.target):
            raise Broken(Promise.CONVERGES, "the program failed, though every resource succeeded")
        command.counts["run: stopped for an old target"] += not (has_succeeded or stopped)
        return has_succeeded

    def _register(self, unit, needs):
        """Check, diff and write one unit, and tell whether all of that succeeded."""
        plugin, old, urn = self._plugin, self._current(unit.name), values.urn(unit)
        # A forced replacement is checked as new, and is not diffed.
        is_diffed = old and unit.name != self._command.forced
        with self._step("plan", unit) as step:
            news = values.inputs(unit, self.table_ids())
            inputs = plugin.check(Call(urn), old.inputs if is_diffed else {}, news)
            diff = is_diffed and plugin.diff(Call(urn, old.id), old.outputs, inputs)
            if diff and diff.replaces:
                inputs = plugin.check(Call(urn), {}, news)
        old_needs = old.needs if old else []
        needs = [self._current(name) for name in needs]
        if step.error:
            pass
        elif not diff or diff.replaces:
            step = self._create(unit, old, inputs, needs)
        elif diff.changes or old.has_failed:
            step = self._update(unit, old, inputs, needs)
        else:
            old.inputs, old.needs = inputs, needs
            self._take_urn(unit)
        if step.error:
            self._spared.update(old_needs)
        return not step.error

    def _create(self, unit, old, inputs, needs):
        def store(id_, outputs, *, has_failed):
            if old:
                old.is_replaced = True
            self._state.append(_Saved(unit, values.urn(unit), id_, inputs))
            self._store(self._state[-1], unit, outputs, needs, has_failed)

        had = self._inherited(unit, None if unit.name == self._command.forced else old)
        with self._step("create", unit, had) as step:
            step.replaces = old.holds if old else {}
            try:
                made = self._plugin.create(Call(values.urn(unit)), inputs)
            except Failed as failure:
                if failure.outputs is not None:
                    store(failure.id, failure.outputs, has_failed=True)
                raise
            store(made.id, made.outs, has_failed=False)
        return step

    def _update(self, unit, old, inputs, needs):
        with self._step("update", unit, old.holds) as step:
            try:
                made = self._plugin.update(Call(values.urn(unit), old.id), old.outputs, inputs)
            except Failed as failure:
                # The engine keeps the old inputs.
                if failure.outputs is not None:
                    self._store(old, unit, failure.outputs, needs, has_failed=True)
                raise
            old.inputs = inputs
            self._store(old, unit, made.outs, needs, has_failed=False)
        return step

    def _store(self, saved, unit, outputs, needs, has_failed):
        saved.unit, saved.needs, saved.has_failed = unit, needs, has_failed
        saved.outputs = without_secret_marks(outputs)
        saved.holds = values.holds(unit, saved.outputs, self.table_ids())
        saved.dropped = values.dropped_routes(saved.outputs) if unit.is_pack else {}
        self._take_urn(unit)
        self._command.counts["run: stored a failed resource"] += has_failed

    def _take_urn(self, unit):
        urn = values.urn(unit)
        for saved in self._state:
            if saved.name == unit.name and saved.urn != urn:
                self._command.counts["pack: renamed"] += unit.is_pack
                saved.urn = urn

    def _inherited(self, unit, old):
        """Return what a pack's replacement, or a turn of `packed`, takes over from state."""
        formers = [
            saved
            for saved in self._state
            if saved.owner == unit.name.partition("/")[0]
            and not saved.is_replaced
            and (saved.unit.is_pack != unit.is_pack or (saved is old and unit.is_pack))
        ]
        wants = unit.wants(self.table_ids())
        return {slot: t for each in formers for slot, t in each.holds.items() if slot in wants}

    def _skip(self, unit, program):
        self._command.counts["run: skipped a resource"] += 1
        self._leave_out(unit.name)
        # A marker does not report itself.
        if unit.kind != MARKER:
            program.note_failure()

    def _leave_out(self, name):
        """Keep a unit as it is. It names a pack by URN, so it now needs that pack's successor."""
        if saved := self._current(name):
            saved.needs = [
                (each.unit.kind in (*MAPS, MARKER) and self._current(each.name)) or each
                for each in saved.needs
            ]

    def _delete(self, leaving):
        """Delete these resources, except those that a resource which stays still needs."""
        command = self._command
        users = {saved: [s for s in self._state if saved in s.needs] for saved in self._state}
        # The engine deletes in waves, so a marker also goes before a pack that has been replaced.
        markers = {
            saved: [each for each in users if each.name == values.marker_name(saved.name)]
            for saved in users
        }
        going = []
        for saved in command.walk({saved: users[saved] + markers[saved] for saved in users}):
            is_free = saved not in self._spared and all(user in going for user in users[saved])
            if saved in leaving and is_free:
                going.append(saved)
        names = {saved.name for saved in going}
        tables = [saved for saved in self._state if saved.unit.kind in TABLES]
        command.doomed = {s.id for s in tables} - {s.id for s in tables if s not in going}
        for saved in going:
            if any(user in self._state for user in users[saved]):
                continue
            goes_with_table = values.is_inline(saved.unit) and not saved.unit.adopts
            verb = "forget" if goes_with_table and saved.owner in names else "delete"
            with self._step(verb, saved.unit, self._given_up_by(saved)) as step:
                if verb == "delete":
                    self._plugin.delete(saved.call, saved.outputs)
                self._state.remove(saved)
            if step.error and not command.options.keep_going:
                return

    def _given_up_by(self, saved):
        """Return what a delete lets go of. A marker's takes the routes that its pack dropped."""
        if saved.unit.kind == MARKER:
            lists = [each.dropped.get(marker_id(saved.outputs), {}) for each in self._state]
        else:
            lists = saved.dropped.values()
        held = self.held()
        return {s: t for routes in lists for s, t in routes.items() if s in held} | saved.holds

    @contextmanager
    def _step(self, verb, unit, had=None):
        declared = unit if verb in ("plan", "create", "update") else None
        with self._command.step(verb, unit.name, declared, had, is_pack=unit.is_pack) as step:
            yield step
        # The product reports its own bugs as errors, and those must stop the simulation.
        assert "This is a bug" not in str(step.error), step.error

    def _current(self, name):
        return next((s for s in self._state if s.name == name and not s.is_replaced), None)


def _new_plugin(command):
    """Start the shipped plugin, as a new provider process does, on this command's clock."""
    settings = Settings(timeout_seconds=command.timeout_seconds)
    config = StackConfig(settings, AwsConfig(), IgnoredTags())
    run = command.new_run(settings, config.ignored_tags, TERMS)
    return Plugin(config, run, lambda message: command.say(f"    {message}"))
