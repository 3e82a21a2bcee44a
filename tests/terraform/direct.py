"""One resource, taken through Terraform's calls in this process and on a virtual clock."""

from functools import partial

from routekeeper.run import Run
from routekeeper.sandbox import Sandbox, VirtualClock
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
        return Provider(self.settings, new_run, self._folder)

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
        self._direct, self._type, self._say = direct, type_, direct.said.append

    def import_(self, import_id):
        self.state = self._direct.provider().find(self._type, import_id, self._say)
        self.refresh()

    def refresh(self):
        """The attributes that `plan -refresh-only` would show as changed."""
        provider = self._direct.provider()
        before = provider.upgrade(self._type, self.state)
        self.state = saved(provider.read(self._type, before, self._say))
        return _changed(before, self.state)

    def plan(self, **edits):
        """The new value of each attribute that changes. The configuration keeps the edits."""
        return _changed(self.state or {}, self._plan(edits))

    def apply(self, *, fails=False, **edits):
        planned = self._plan(edits)
        state, errors = self._direct.provider().write(self._type, self.state, planned, self._say)
        assert bool(errors) == fails, errors
        if not fails:
            require_consistent(planned, state)
        self.state = saved(state)

    def _plan(self, edits):
        self.config |= edits
        if self.state:
            self.refresh()
        config = dict.fromkeys(RESOURCES[self._type].schema) | self.config
        proposed = proposal(self._type, config, self.state)
        planned = self._direct.provider().plan(self._type, self.state, proposed, config, b"")
        assert not planned.replaced_by
        return planned.state


def _changed(before, after):
    return {name: value for name, value in after.items() if value != before.get(name)}
