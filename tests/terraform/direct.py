"""One resource, taken through Terraform's calls in this process and on a virtual clock."""

from contextlib import closing
from functools import partial

from routekeeper.run import Run
from routekeeper.sandbox import Sandbox, VirtualClock
from terraform_routekeeper.engine_command import EngineCommand
from terraform_routekeeper.provider import Provider
from terraform_routekeeper.resources import RESOURCES
from tests.simulation.terraform_values import proposal, require_consistent, saved

_ROUTE = dict.fromkeys(RESOURCES["routekeeper_route_table"].schema["route"].type[1][1])


def inline(**arguments):
    return _ROUTE | arguments


class Direct:
    """`settings` is the provider block. Each command has a new provider, as under an engine."""

    def __init__(self, folder):
        self.sandbox, self.settings, self.said = Sandbox(clock=VirtualClock()), {}, []
        self._folder = folder

    def provider(self):
        clock, connect = self.sandbox.clock, self.sandbox.connect
        clock.sleep(1)
        self.sandbox.calls.clear()
        new_run = partial(Run, clock=clock, connect=connect, writes_at_once=1)
        return Provider(self.settings, new_run, self._folder, EngineCommand())

    def settle(self):
        self.sandbox.clock.sleep(601)

    def resource(self, kind, **config):
        return Instance(self, f"routekeeper_{kind}", config)

    def created(self, kind, **config):
        instance = self.resource(kind, **config)
        instance.apply()
        return instance


class Instance:
    def __init__(self, direct, type_, config):
        self.state, self.config = None, config
        self.ignored = {}  # configured values that ignore_changes keeps from the plan
        self._direct, self._type, self._say = direct, type_, direct.said.append

    def import_(self, import_id):
        self.state = self._direct.provider().find(self._type, import_id, self._say)
        self.refresh()

    def refresh(self):
        """Return the attributes that `plan -refresh-only` would show as changed."""
        return self._refresh(self._direct.provider())

    def plan(self, **edits):
        """Return each attribute that changes, and keep the edits in the configuration."""
        self.config |= edits
        planned, _ = self._plan()
        return _changed(self.state or {}, planned)

    def apply(self, *, fails=False, **edits):
        self.config |= edits
        planned, mark = self._plan()
        with closing(self._direct.provider()) as provider:
            private = self._plan_call(provider, mark).private
            state, errors, _ = provider.write(self._type, self.state, planned, private, self._say)
        assert bool(errors) == fails, errors
        if not fails:
            require_consistent(planned, state)
        self.state = saved(state)

    def destroy(self):
        with closing(self._direct.provider()) as provider:
            private = provider.plan(self._type, self.state, None, None, b"").private
        with closing(self._direct.provider()) as provider:
            self.state, errors, _ = provider.delete(self._type, self.state, private, self._say)
        assert not errors

    def _refresh(self, provider):
        before = provider.upgrade(self._type, self.state)
        self.state = saved(provider.read(self._type, before, self._say))
        return _changed(before, self.state)

    def _plan(self):
        with closing(self._direct.provider()) as provider:
            if self.state:
                self._refresh(provider)
            return self._plan_call(provider, provider.mark).state, provider.mark

    def _plan_call(self, provider, mark):
        config = dict.fromkeys(RESOURCES[self._type].schema) | self.config
        proposed = proposal(self._type, config, self.state)
        provider.note_config(config | self.ignored)
        planned = provider.plan(self._type, self.state, proposed, config, mark)
        assert not planned.replaced_by
        return planned


def _changed(before, after):
    return {name: value for name, value in after.items() if value != before.get(name)}
