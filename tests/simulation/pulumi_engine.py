"""Pulumi's engine: it checks and writes in dependency order, and deletes last."""

import asyncio
from dataclasses import dataclass, replace
from types import SimpleNamespace
from unittest.mock import patch

from pulumi_routekeeper.plugin import handler, pack_state
from pulumi_routekeeper.plugin.config import StackConfig
from pulumi_routekeeper.plugin.inline import child_name
from pulumi_routekeeper.plugin.roll_call import (
    Answer,
    declaring,
    showing,
)
from pulumi_routekeeper.plugin.terms import TERMS
from pulumi_routekeeper.provider import Provider, handlers_for
from pulumi_routekeeper.resources import briefing, engine
from routekeeper.ec2.connection import AwsConfig
from routekeeper.errors import RoutekeeperError
from routekeeper.model.settings import Settings
from routekeeper.model.tags import IgnoredTags
from tests.simulation.program import MAP, MAPS, ROUTES, TRANSIT_MAP, Resource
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

_SEAL = "seal"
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
    MAP: ("packed_routes", "routeTableId", None, None),
    TRANSIT_MAP: ("packed_transit_gateway_routes", _TABLE, None, None),
}
# The types that the program looks for in state.
_TYPES = {
    ROUTE: "Route",
    TRANSIT: "TransitGatewayRoute",
    REFERENCE: "TransitGatewayPrefixListReference",
    _SEAL: "RoutesWritten",
    **dict.fromkeys(MAPS, "PackedRoutes"),
}


def call_the_roll(provider, answered, skipped):
    """The program's half of the roll call, which needs a real engine. Tells if it then fails."""
    provider.read("?", declaring(answered))
    return bool(skipped)


def is_stopped_by_a_pack(steps):
    """The program fails if a pack's write did, whatever became of its seal."""
    return any(step.hid_its_error for step in steps)


@dataclass(eq=False)
class _Saved:
    unit: Resource
    id: str
    inputs: dict
    outputs: dict
    holds: dict  # targets by slot, as its ID and its arguments give them
    needs: list
    deleted_with: str | None
    is_replaced: bool = False  # and waits for its delete

    @property
    def name(self):
        return self.unit.name


class _Provider(Provider):
    """The shipped provider, with handlers on this command's clock and connection."""

    def __init__(self, command):
        settings = Settings(timeout_seconds=command.timeout_seconds)
        config = StackConfig(settings, AwsConfig(), IgnoredTags())
        run = command.new_run(settings, config.ignored_tags, TERMS)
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
            if parent == old:
                saved.unit = replace(saved.unit, name=new + slash + key)
            saved.deleted_with = new if saved.deleted_with == old else saved.deleted_with

    def run(self, command):
        self._command, self._provider = command, _Provider(command)
        # Only the provider's output: `say` may be `print`.
        output = SimpleNamespace(write=lambda text: command.say(f"    {text.rstrip()}"))
        with patch.object(handler, "sys", SimpleNamespace(stdout=output)):
            # The program is shown state from before the refresh, unless that was its own command.
            stored = self._stored()
            if command.options.refresh:
                self._refresh()
                if command.random.random() < 0.5:
                    command.counts["run: refreshed apart"] += 1
                    self._provider, stored = _Provider(command), self._stored()
            if not command.failures:
                self._brief(stored)
                self._up()

    def _stored(self):
        return {_urn(saved.unit): saved.outputs for saved in self._state if not saved.is_replaced}

    def _refresh(self):
        for saved in list(self._state):
            with self._command.step(
                "read", saved.name, had=saved.holds, is_pack=saved.unit.is_pack
            ):
                seen = self._provider.read(saved.id, saved.outputs)
                saved.outputs, saved.inputs = seen.outs, seen.inputs or saved.inputs
                if not seen.id:
                    self._state.remove(saved)
                elif saved.unit.is_pack:
                    saved.holds = {s: t for s, t in saved.holds.items() if s in _listed(seen.outs)}

    def _brief(self, stored):
        """The program's own code, with this state and provider in place of the engine's."""

        async def given(value):
            return value

        async def tell(message):
            self._provider.read("?", message)

        async def program():
            for each in filter(lambda r: r.is_component, self._command.resources):
                formers = _route_names(replace(each, packed=not each.packed))
                briefing.brief(self, given(formers), _route_names(each))
                await briefing.heard(self)

        ends = {"stored_outputs": lambda: given(stored), "tell_provider": tell}
        with patch.multiple(engine, is_mocked=lambda: False, **ends):
            asyncio.run(program())

    def _up(self):
        command, options = self._command, self._command.options
        units = {unit.name: unit for each in command.resources for unit in _units(each)}
        needs = {n: [o.name for o in units.values() if _needs(u, o)] for n, u in units.items()}
        chosen = {*units, *(saved.name for saved in self._state)}
        if options.target:
            target = command.pick(chosen)
            chosen = {target, *needs.get(target, ())}
        command.forced = command.pick(units) if options.replace else None
        failed, skipped = set(), set()
        for name in command.walk(needs):
            if (failed | skipped).intersection(needs[name]):
                skipped.add(name)
                command.counts["run: skipped a resource"] += 1
            elif name in chosen:
                self._register(units[name], needs[name], name == command.forced)
                if command.steps[-1] in command.failures:
                    failed.add(name)
                    if not options.keep_going:
                        return
            else:
                self._leave_out(name)
        if is_stopped_by_a_pack(command.steps):
            sealed = all(_seal_of(s.name) in chosen for s in command.steps if s.hid_its_error)
            command.counts["pack: failed without its seal"] += not sealed
            return
        # A seal takes no part in the roll call.
        seals = {name for name, unit in units.items() if unit.kind == _SEAL}
        absent, skipped = failed | skipped | seals, skipped - seals
        answered = [self._answer(u) for n, u in units.items() if n not in absent]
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
        inputs, saved = self._inputs(unit), self._current(unit.name)
        return Answer(saved.outputs | {"id": saved.id} if saved else inputs | {"id": None}, inputs)

    def _inputs(self, unit):
        if unit.kind != _SEAL:
            return _props(unit, self.table_ids())
        pack = self._current(unit.name.removesuffix(briefing.SEAL_SUFFIX))
        ours = {"kind": _SEAL, "pack": _urn(pack.unit)}
        table_id = pack.inputs[pack_state.table_property(pack.inputs)]
        return {
            "routekeeper": ours,
            "table": table_id,
            "failures": pack_state.failures(pack.outputs),
        }

    def _register(self, unit, needs, is_forced):
        command, provider = self._command, self._provider
        old, table_ids = self._current(unit.name), self.table_ids()
        if old and unit.is_pack:
            command.counts["pack: renamed"] += old.inputs["routekeeper"]["urn"] != _urn(unit)
        with command.step("plan", unit.name, unit) as step:
            news = self._inputs(unit)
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
            with command.step("update", unit.name, unit, old.holds, is_pack=unit.is_pack) as step:
                old.outputs = provider.update(old.id, old.outputs, inputs).outs
                old.inputs, old.needs, old.holds = inputs, needs, unit.wants(table_ids)
                _look_inside(old, step)
        else:
            had = self._inherited(unit, None if is_forced else old)
            with command.step("create", unit.name, unit, had, is_pack=unit.is_pack) as step:
                made = provider.create(inputs)
                holds = unit.wants(table_ids | {unit.name: made.id})
                is_inline = unit.name.startswith(f"{unit.table}/") and not unit.in_component
                parent = unit.table if is_inline else None
                self._state.append(_Saved(unit, made.id, inputs, made.outs, holds, needs, parent))
                _look_inside(self._state[-1], step)
                if old:
                    old.is_replaced = True

    def _inherited(self, unit, old):
        """A pack's replacement, or a turn of `packed`, carries on from state as an update does."""
        formers = [
            saved
            for saved in self._state
            if saved.name.partition("/")[0] == unit.name.partition("/")[0]
            and not saved.is_replaced
            and (saved.unit.is_pack != unit.is_pack or (saved is old and unit.is_pack))
        ]
        wants = unit.wants(self.table_ids())
        return {slot: t for each in formers for slot, t in each.holds.items() if slot in wants}

    def _leave_out(self, name):
        """It is saved again. It names a pack by URN, so it now depends on that one's successor."""
        if saved := self._current(name):
            saved.needs = [
                (each.unit.kind in (*MAPS, _SEAL) and self._current(each.name)) or each
                for each in saved.needs
            ]

    def _delete(self, leaving):
        """What a resource that stays still needs, stays too."""
        command = self._command
        users = {saved: [s for s in self._state if saved in s.needs] for saved in self._state}
        # It deletes in waves, so a seal also goes before a pack that its own has replaced.
        seals = {saved: [s for s in users if s.name == _seal_of(saved.name)] for saved in users}
        going = []
        for saved in command.walk({saved: users[saved] + seals[saved] for saved in users}):
            if saved in leaving and all(user in going for user in users[saved]):
                going.append(saved)
        names = {saved.name for saved in going}
        tables = [saved for saved in self._state if saved.unit.kind in TABLES]
        command.doomed = {s.id for s in tables} - {s.id for s in tables if s not in going}
        for saved in going:
            if any(user in self._state for user in users[saved]):
                continue
            verb = "forget" if saved.deleted_with in names else "delete"
            with command.step(
                verb, saved.name, had=saved.holds, is_pack=saved.unit.is_pack
            ) as step:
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


def _look_inside(saved, step):
    """Only a pack's outputs tell which routes it has, and whether its writes failed."""
    if saved.unit.is_pack:
        saved.holds = _listed(saved.outputs)
        if failures := pack_state.failures(saved.outputs):
            step.error, step.hid_its_error = RoutekeeperError("\n".join(failures)), True


def _listed(outputs):
    return {entry_slot(r.slot.place, r.slot.key): r.target for r in pack_state.records_of(outputs)}


def _units(resource):
    """A map or a table declares a child for each entry, or a pack and its seal for its routes."""
    if resource.kind not in (*MAPS, TABLE):
        return [replace(resource, in_component=False)]
    parent = replace(resource, in_component=resource.in_component and resource.kind == TABLE)
    kinds = {key: entry_slot(parent.table, key).kind for key in parent.entries}
    packed = {k: t for k, t in parent.entries.items() if parent.is_pack and kinds[k] in ROUTES}
    children = [
        replace(
            parent,
            name=f"{parent.name}/{key if kinds[key] in ROUTES else 'propagation'}",
            kind=kinds[key],
            entries={key: target},
        )
        for key, target in parent.entries.items()
        if key not in packed
    ]
    if packed:
        name, kind = f"{parent.name}/routes", parent.kind if parent.kind in MAPS else MAP
        children.append(replace(parent, name=name, kind=kind, entries=packed))
        children.append(replace(parent, name=_seal_of(name), kind=_SEAL, entries={}))
    if parent.kind in MAPS:
        return children
    return [replace(parent, entries={}, packed=False), *children]


def _seal_of(pack_name):
    return pack_name + briefing.SEAL_SUFFIX


def _needs(unit, other):
    return unit.needs(other) or unit.name == _seal_of(other.name)


def _route_names(component):
    return {_name(unit) for unit in _units(component) if unit.kind in _TYPES}


def _name(unit):
    parent, _, child = unit.name.partition("/")
    if not child:
        return parent
    return child_name(parent, child if unit.kind in _TYPES else min(unit.entries))


def _urn(unit):
    component = "routekeeper:index:VpcRouting$" * unit.in_component
    type_ = f"pulumi-python:dynamic/routekeeper:{_TYPES.get(unit.kind, unit.kind)}"
    return f"urn:pulumi:a::a::{component}{type_}::{_name(unit)}"


def _props(unit, table_ids):
    kind, place, key, way = _KINDS[unit.kind]
    ours = {"routekeeper": {"kind": kind, "urn": _urn(unit)}}
    if unit.kind in TABLES:
        tags = {"tags": unit.tags} if unit.tags else {}
        return ours | {place: scenery().parents[unit.kind]} | tags
    # A table that the run left out has no ID.
    (slot, target), *_ = unit.wants({unit.table: ""} | table_ids).items()
    props = ours | {place: slot.place} | ({key: slot.key} if key else {})
    if unit.is_pack:
        props |= {"routes": dict(unit.entries)}
    elif way:
        props |= {"blackhole": True} if target == "blackhole" else {way: target}
    return props | ({"onConflict": "replace"} if unit.take_over else {})
