"""Terraform's engine: a plan in one provider process, then a walk of its graph in another."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from routekeeper.errors import RoutekeeperError
from routekeeper.model.values import UNKNOWN
from terraform_routekeeper.engine_command import EngineCommand
from terraform_routekeeper.provider import Provider
from tests.simulation import terraform_values as values
from tests.simulation.command import Interrupt
from tests.simulation.program import Resource
from tests.simulation.verdicts import Broken, Promise
from tests.simulation.world import (
    TABLES,
    TERRAFORM,
)

_INLINE_REMOVALS = {"DeleteRoute", "DisableVgwRoutePropagation"}


@dataclass(eq=False)
class _Object:
    name: str
    kind: str
    attributes: dict
    needs: set
    creates_first: bool
    is_tainted: bool = False
    is_deposed: bool = False
    private: bytes = b""

    def __post_init__(self):
        self.store(self.attributes)

    def store(self, attributes, private=b""):
        self.attributes, self.private = values.saved(attributes), private
        self.holds = values.holds(self.kind, attributes)


@dataclass(eq=False)
class _Node:
    """A destroy has no `resource`, and a replacement is a create and a destroy."""

    name: str
    old: _Object | None
    private: bytes
    resource: Resource | None = None
    is_update: bool = False
    planned: dict | None = None


class Terraform:
    name = TERRAFORM

    def __init__(self, folder, clock):
        self._state, self._folder, self._clock = [], folder, clock

    def held(self):
        return {slot: target for each in self._state for slot, target in each.holds.items()}

    def table_ids(self):
        return {each.name: each.attributes["id"] for each in self._state if not each.is_deposed}

    def rename(self, old, new):
        """As a `moved` block does."""
        for each in self._state:
            each.name = new if each.name == old else each.name
            each.needs = {new if name == old else name for name in each.needs}

    def run(self, command):
        self._command, resources = command, command.resources
        self._say = lambda message: command.say(f"    {message}")
        self._needs = {r.name: {o.name for o in resources if r.needs(o)} for r in resources}
        self._creating_first = self._spread_creates_first()
        nodes = self._in_a_process(self._plan)
        if command.failures:
            return
        if command.options.lose_notes:
            shutil.rmtree(self._folder / "routekeeper", ignore_errors=True)
            command.counts["run: lost its notes"] += 1
        self._in_a_process(partial(self._apply, nodes))

    def _in_a_process(self, work):
        config = {"timeout_seconds": self._command.timeout_seconds}
        self._provider = Provider(config, self._command.new_run, self._folder, EngineCommand())
        result = None
        # An interrupted engine still shuts its provider down. One that crashed does not.
        with suppress(Interrupt):
            result = work()
        self._provider.close()
        self._clock.sleep(1)
        return result

    def _spread_creates_first(self):
        """What a create_before_destroy resource depends on becomes one too."""
        declared = {r.name for r in self._command.resources if r.creates_first}
        names = declared | {o.name for o in self._state if o.creates_first}
        for _ in range(2):
            names |= {need for name in names for need in self._all_needs(name)}
        return names

    def _all_needs(self, name):
        stored = (each.needs for each in self._state if each.name == name)
        return self._needs.get(name, set()).union(*stored)

    def _plan(self):
        command, options = self._command, self._command.options
        declared = {resource.name: resource for resource in command.resources}
        chosen = {*declared, *(each.name for each in self._state)}
        if options.target:
            target = command.pick(chosen)
            chosen = {target, *self._needs.get(target, ())}
        forced = command.pick(declared) if options.replace else None
        hidden = command.pick(declared) if options.unknown else None
        for each in [each for each in self._state if each.name in chosen]:
            self._open(each, refresh=options.refresh)
        nodes, table_ids = [], {}
        for each in self._state:
            if each.name in chosen and (each.is_deposed or each.name not in declared):
                nodes.append(_Node(each.name, each, self._plan_destroy(each)))
        for name in command.walk({n: needs for n, needs in self._needs.items() if n in chosen}):
            resource, unknown = declared[name], options.unknown if name == hidden else None
            with command.step("plan", name, resource):
                config = values.config(resource, table_ids, unknown)
                changes = self._plan_one(resource, config, is_forced=name == forced)
                nodes += changes
                # An update has the entry until the apply knows whether it is still declared.
                if name == hidden and all(node.is_update for node in changes):
                    hidden = None
                if resource.kind in TABLES and all(node.is_update for node in changes):
                    table_ids[name] = self._current(name).attributes["id"]
        unseen = declared.keys() - chosen | ({hidden} if options.unknown == "table" else set())
        # So is what lies in a table that is to be replaced, should its replacement adopt it.
        replaced = {r.name for r in command.resources if r.kind in TABLES} - table_ids.keys()
        unseen |= {
            r.name for r in command.resources if r.table in replaced - {r.name} and not r.user
        }
        ids = self.table_ids()
        command.unseen = {s for name in unseen & declared.keys() for s in declared[name].wants(ids)}
        destroyed = {node.old for node in nodes if not node.resource}
        command.doomed = _tables(destroyed) - _tables({*self._state} - destroyed)
        return nodes

    def _open(self, each, *, refresh=False):
        type_ = values.TYPES[each.kind]
        each.attributes = self._provider.upgrade(type_, each.attributes)
        if refresh:
            with self._command.step("read", each.name, had=each.holds):
                if seen := self._provider.read(type_, each.attributes, self._say):
                    each.store(seen, self._provider.mark)
                else:
                    self._state.remove(each)

    def _plan_destroy(self, each):
        type_ = values.TYPES[each.kind]
        return self._provider.plan(type_, each.attributes, None, None, each.private).private

    def _plan_one(self, resource, config, *, is_forced):
        name, old = resource.name, self._current(resource.name)
        plan = partial(self._provider.plan, type_ := values.TYPES[resource.kind])
        # The provider is not shown a tainted object.
        prior = old.attributes if old and not old.is_tainted else None
        self._provider.note_config(config)
        planned = plan(
            prior, values.proposal(type_, config, prior), config, old.private if prior else b""
        )
        if prior and not (planned.replaced_by or is_forced):
            if planned.state == prior:
                old.needs, old.creates_first = self._needs[name], resource.creates_first
                return []
            return [_Node(name, old, planned.private, resource, True, planned.state)]
        if prior:
            planned = plan(None, config, config, planned.private)
        create = _Node(name, old, planned.private, resource, False, planned.state)
        return [create, _Node(name, old, planned.private)] if old else [create]

    def _graph(self, nodes):
        waits_for = {node: [] for node in nodes}
        for node, other in ((a, b) for a in nodes for b in nodes if a is not b):
            if node.resource and other.resource:
                if other.name in self._needs[node.name]:
                    waits_for[node].append(other)
            elif not node.resource and not other.resource:
                if node.name in other.old.needs:
                    waits_for[node].append(other)
            elif node.resource and (
                other.name in (node.name, *self._all_needs(node.name))
                or node.name in other.old.needs
            ):
                if other.old.is_deposed or other.name in self._creating_first:
                    waits_for[other].append(node)
                else:
                    waits_for[node].append(other)
        return waits_for

    def _walk(self, waits_for):
        """A move to a table that the plan did not know may wait for routes, so others go first."""

        def may_wait(node):
            return (
                node.resource
                and node.resource.user
                and node.planned.get("route_table_id") is UNKNOWN
            )

        left = dict(waits_for)
        while left:
            ready = [node for node, first in left.items() if not any(n in left for n in first)]
            node = self._command.random.choice([n for n in ready if not may_wait(n)] or ready)
            del left[node]
            yield node

    def _apply(self, nodes):
        command, failed = self._command, set()
        waits_for = self._graph(nodes)
        for node in self._walk(waits_for):
            if failed.intersection(waits_for[node]):
                command.counts["run: skipped a resource"] += 1
                failed.add(node)
                continue
            step = self._write(node) if node.resource else self._destroy(node)
            self._check_use_of_notes(step)
            if step.error:
                failed.add(node)
        command.is_complete = not failed and not command.options.target

    def _check_use_of_notes(self, step):
        """A run that lost its notes deletes nothing, and any other run finds its own."""
        options, error = self._command.options, str(step.error)
        writes = [call.action for call in step.calls if call.is_write]
        removals = writes if step.verb == "delete" else _INLINE_REMOVALS.intersection(writes)
        if options.lose_notes and removals:
            raise Broken(Promise.NEVER_AN_OUTAGE, f"{step.name} deleted without its plan's notes")
        if "lacks the notes" in error:
            self._command.counts["run: refused a delete without notes"] += 1
            if not options.lose_notes:
                raise Broken(Promise.CONVERGES, f"{step.name} did not find its plan's notes")
        if "which are its own" in error:
            self._command.counts["run: could not tell two plans apart"] += 1
            if options.refresh:
                raise Broken(Promise.CONVERGES, f"{step.name} did not know its plan by its mark")

    def _write(self, node):
        resource, name, old = node.resource, node.name, self._current(node.name)
        type_, prior = values.TYPES[resource.kind], old.attributes if node.is_update else None
        verb, had = ("update", old.holds) if node.is_update else ("create", {})
        with self._command.step(verb, name, resource, had) as step:
            if node.is_update:
                self._open(old)
            config = values.config(resource, self.table_ids())
            proposed = values.proposal(type_, config, prior)
            # The first plan's private data is dropped. Only the object's own is sent.
            private = old.private if node.is_update else b""
            self._provider.note_config(config)
            planned, replaced_by, private, _ = self._provider.plan(
                type_, prior, proposed, config, private
            )
            if replaced_by and not self._command.options.lose_notes:
                raise Broken(Promise.CONVERGES, f"the update of {name} became a replacement")
            if replaced_by:
                raise RoutekeeperError("The engine refuses a change of plan.")
            values.require_consistent(node.planned, planned)
            state, errors, _ = self._provider.write(type_, prior, planned, private, self._say)
            values.require_named(prior, node.planned, step)
            if state and node.is_update:
                old.store(state)
                old.needs = self._needs[name] | (old.needs if errors else set())
            elif state:
                options = self._needs[name], resource.creates_first, bool(errors)
                self._state.append(_Object(name, resource.kind, state, *options))
                self._command.counts["run: tainted a resource"] += bool(errors)
                # A replacement may adopt the table that it was to replace.
                self._command.doomed.discard(state["id"])
                if old:
                    old.is_deposed = old.creates_first = True
            _raise_first(errors)
            values.require_consistent(planned, state)
        return step

    def _destroy(self, node):
        old, type_ = node.old, values.TYPES[node.old.kind]
        with self._command.step(
            "delete", old.name, had=old.holds, is_deposed=old.is_deposed
        ) as step:
            self._open(old)
            private = self._plan_destroy(old) if old.is_deposed else node.private
            state, errors, _ = self._provider.delete(type_, old.attributes, private, self._say)
            if not errors:
                self._state.remove(old)
            elif state:
                old.store(state)
            _raise_first(errors)
        return step

    def _current(self, name):
        return next((o for o in self._state if o.name == name and not o.is_deposed), None)


def _tables(objects):
    return {each.attributes["id"] for each in objects if each.kind in TABLES}


def _raise_first(errors):
    """The product collects its own bugs with its errors, and those must stop the simulation."""
    for error in sorted(errors, key=lambda error: isinstance(error, RoutekeeperError)):
        raise error
