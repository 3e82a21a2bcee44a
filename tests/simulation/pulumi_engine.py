"""Pulumi's engine: it checks and writes in dependency order, and deletes last."""

from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from types import SimpleNamespace

from pulumi_routekeeper.plugin.config import StackConfig
from pulumi_routekeeper.plugin.inline import child_name
from pulumi_routekeeper.plugin.roll_call import (
    Answer,
    declaring,
    showing,
)
from pulumi_routekeeper.plugin.words import WORDS
from pulumi_routekeeper.provider import Provider, handlers_for
from routekeeper.ec2.connection import AwsConfig
from routekeeper.errors import RoutekeeperError
from routekeeper.model.settings import Settings
from routekeeper.model.tags import IgnoredTags
from tests.simulation.program import MAP
from tests.simulation.world import (
    ASSOCIATION,
    ENDPOINT,
    MAIN,
    PROPAGATION,
    PULUMI,
    REFERENCE,
    ROUTE,
    TABLE,
    TABLES,
    TRANSIT,
    TRANSIT_ASSOCIATION,
    TRANSIT_PROPAGATION,
    TRANSIT_TABLE,
    entry_slot,
    scenery,
)

_TABLE, _ATTACHMENT = "transitGatewayRouteTableId", "transitGatewayAttachmentId"
# By kind: the provider's name for it, and the properties for its place, its key and its target.
_KINDS = {
    ROUTE: ("route", "routeTableId", "destination", "target"),
    PROPAGATION: ("propagation", "routeTableId", "gatewayId", None),
    ENDPOINT: ("endpoint_association", "routeTableId", "vpcEndpointId", None),
    ASSOCIATION: ("association", "subnetId", None, "routeTableId"),
    MAIN: ("main_association", "vpcId", None, "routeTableId"),
    TABLE: ("route_table", "vpcId", None, None),
    TRANSIT: ("transit_gateway_route", _TABLE, "destinationCidrBlock", _ATTACHMENT),
    REFERENCE: ("prefix_list_reference", _TABLE, "prefixListId", _ATTACHMENT),
    TRANSIT_PROPAGATION: ("transit_gateway_propagation", _TABLE, _ATTACHMENT, None),
    TRANSIT_ASSOCIATION: ("transit_gateway_association", _ATTACHMENT, None, _TABLE),
    TRANSIT_TABLE: ("transit_gateway_route_table", "transitGatewayId", None, None),
}


def call_the_roll(provider, answered, skipped):
    """The program's half of the roll call, which needs a real engine. Tells if it then fails."""
    provider.read("?", declaring(answered))
    return bool(skipped)


@dataclass(eq=False)
class _Saved:
    name: str
    id: str
    inputs: dict
    outputs: dict
    holds: dict  # targets by slot, as its ID and its arguments give them
    needs: list
    deleted_with: str | None
    is_replaced: bool = False  # and waits for its delete


class _Provider(Provider):
    """The shipped provider, with handlers on this command's clock and connection."""

    def __init__(self, command):
        settings = Settings(timeout_seconds=command.timeout_seconds)
        config = StackConfig(settings, AwsConfig(), IgnoredTags())
        run = command.new_run(settings, config.ignored_tags, WORDS)
        self._handlers = handlers_for(config, run)

    def _handler(self, props):
        return self._handlers[props["routekeeper"]["kind"]]


class Pulumi:
    name = PULUMI

    def __init__(self):
        self._state = []

    def held(self):
        return {slot: target for saved in self._state for slot, target in saved.holds.items()}

    def table_ids(self):
        return {s.name: s.id for s in self._state if not s.is_replaced}

    def rename(self, old, new):
        """As an alias does, which children inherit."""
        for saved in self._state:
            parent, slash, key = saved.name.partition("/")
            saved.name = new + slash + key if parent == old else saved.name
            saved.deleted_with = new if saved.deleted_with == old else saved.deleted_with

    def run(self, command):
        self._command, self._provider = command, _Provider(command)
        output = SimpleNamespace(write=lambda text: command.say(f"    {text.rstrip()}"))
        with redirect_stdout(output):
            if command.options.refresh:
                self._refresh()
            if not command.failures:
                self._up()

    def _refresh(self):
        for saved in list(self._state):
            with self._command.step("read", saved.name, had=saved.holds):
                seen = self._provider.read(saved.id, saved.outputs)
                saved.outputs, saved.inputs = seen.outs, seen.inputs or saved.inputs
                if not seen.id:
                    self._state.remove(saved)

    def _up(self):
        command, options = self._command, self._command.options
        units = {unit.name: unit for each in command.resources for unit in _units(each)}
        needs = {n: [o.name for o in units.values() if u.needs(o)] for n, u in units.items()}
        chosen = {*units, *(saved.name for saved in self._state)}
        if options.target:
            target = command.pick(chosen)
            chosen = {target, *needs.get(target, ())}
        forced = command.pick(units) if options.replace else None
        failed, skipped = set(), set()
        for name in command.walk(needs):
            if (failed | skipped).intersection(needs[name]):
                skipped.add(name)
                command.counts["run: skipped a resource"] += 1
            elif name in chosen:
                self._register(units[name], needs[name], name == forced)
                if command.steps[-1].error:
                    failed.add(name)
                    if not options.keep_going:
                        return
        answered = [self._answer(u) for n, u in units.items() if n not in failed | skipped]
        children = [saved.outputs for saved in self._state if saved.deleted_with]
        for table in (self._current(n) for n, unit in units.items() if unit.kind == TABLE):
            if table and table.outputs["adopted"]:
                self._provider.read("?", showing(table.id, children))
        if not call_the_roll(self._provider, answered, skipped):
            leaving = [s for s in self._state if s.is_replaced or s.name not in units]
            self._delete([saved for saved in leaving if saved.name in chosen])
        command.is_complete = not command.failures and not options.target

    def _answer(self, unit):
        """The engine gives the program what state has, or its inputs back if state has nothing."""
        inputs, saved = _props(unit, self.table_ids()), self._current(unit.name)
        return Answer(saved.outputs | {"id": saved.id} if saved else inputs | {"id": None}, inputs)

    def _register(self, unit, needs, is_forced):
        command, provider = self._command, self._provider
        old, table_ids = self._current(unit.name), self.table_ids()
        with command.step("plan", unit.name, unit) as step:
            news = _props(unit, table_ids)
            # A forced replacement is checked as new, and is not diffed.
            inputs = self._check(old.inputs if old and not is_forced else {}, news)
            diff = old and not is_forced and provider.diff(old.id, old.outputs, inputs)
            if diff and diff.replaces:
                inputs = self._check({}, news)
        if step.error:
            return
        needs = [self._current(name) for name in needs]
        if diff and not diff.changes:
            old.inputs, old.needs = inputs, needs
        elif diff and not diff.replaces:
            with command.step("update", unit.name, unit, old.holds):
                old.outputs = provider.update(old.id, old.outputs, inputs).outs
                old.inputs, old.needs, old.holds = inputs, needs, unit.wants(table_ids)
        else:
            with command.step("create", unit.name, unit):
                made = provider.create(inputs)
                holds = unit.wants(table_ids | {unit.name: made.id})
                is_inline = unit.name.startswith(f"{unit.table}/") and not unit.in_component
                parent = unit.table if is_inline else None
                self._state.append(
                    _Saved(unit.name, made.id, inputs, made.outs, holds, needs, parent)
                )
                if old:
                    old.is_replaced = True

    def _delete(self, leaving):
        """What a resource that stays still needs, stays too."""
        command = self._command
        users = {saved: [s for s in self._state if saved in s.needs] for saved in self._state}
        going = []
        for saved in command.walk(users):
            if saved in leaving and all(user in going for user in users[saved]):
                going.append(saved)
        names = {saved.name for saved in going}
        command.doomed = {s.id for s in going} - {s.id for s in self._state if s not in going}
        for saved in going:
            if any(user in self._state for user in users[saved]):
                continue
            verb = "forget" if saved.deleted_with in names else "delete"
            with command.step(verb, saved.name, had=saved.holds) as step:
                if verb == "delete":
                    self._provider.delete(saved.id, saved.outputs)
                self._state.remove(saved)
            if step.error and not command.options.keep_going:
                return

    def _check(self, olds, news):
        checked = self._provider.check(olds, news)
        if checked.failures:
            raise RoutekeeperError(checked.failures[0].reason)
        return checked.inputs

    def _current(self, name):
        return next((s for s in self._state if s.name == name and not s.is_replaced), None)


def _units(resource):
    """A map or a table declares a child for each entry."""
    if resource.kind not in (MAP, TABLE):
        return [replace(resource, in_component=False)]
    parent = replace(resource, in_component=resource.in_component and resource.kind == TABLE)
    children = [
        replace(
            parent,
            name=f"{parent.name}/{key if key[0].isdigit() else 'propagation'}",
            kind=entry_slot(parent.table, key).kind,
            entries={key: target},
        )
        for key, target in parent.entries.items()
    ]
    if parent.kind == MAP:
        return children
    return [replace(parent, entries={}), *children]


def _props(unit, table_ids):
    kind, place, key, way = _KINDS[unit.kind]
    component = "routekeeper:index:VpcRouting$" * unit.in_component
    parent, is_child, _ = unit.name.partition("/")
    name = child_name(parent, *unit.entries) if is_child else parent
    ours = {"routekeeper": {"kind": kind, "urn": f"urn:pulumi:a::a::{component}{kind}::{name}"}}
    if unit.kind in TABLES:
        tags = {"tags": unit.tags} if unit.tags else {}
        return ours | {place: scenery().parents[unit.kind]} | tags
    # A table that the run left out has no ID.
    [(slot, target)] = unit.wants({unit.table: ""} | table_ids).items()
    props = ours | {place: slot.place} | ({key: slot.key} if key else {})
    if way:
        props |= {"blackhole": True} if target == "blackhole" else {way: target}
    return props | ({"onConflict": "replace"} if unit.take_over else {})
