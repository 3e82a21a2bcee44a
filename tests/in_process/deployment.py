"""One command from start to end: refresh, the program's resources, and then the deletes."""

import json
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from threading import Lock

import grpc

from tests.in_process.aliases import Names
from tests.in_process.errors import CallFailed
from tests.in_process.planner import Planner
from tests.in_process.state import Resource, delete_waves, with_dependencies
from tests.in_process.steps import DYNAMIC_PROVIDER, Executor

PARALLEL = 8
NO_DEFAULT_PROVIDERS = "pulumi:disable-default-providers"


@dataclass
class Options:
    """The kind of command, and those options of the Automation API that are modelled."""

    is_preview: bool = False
    is_destroy: bool = False
    target: Collection[str] = ()
    exclude: Collection[str] = ()
    replace: Collection[str] = ()
    refresh: bool = False
    run_program: bool = False
    continue_on_error: bool = False
    expect_no_changes: bool = False
    parallel: int = PARALLEL
    on_event: Callable | None = None

    def includes(self, urn):
        return urn in self.target if self.target else urn not in self.exclude


class Deployment:
    """Plans one resource at a time and applies steps in parallel, as the engine does."""

    def __init__(self, project, resources, config, options):
        self.options, self.config = options, config
        self.names = Names(project, "test")
        self.executor = Executor(resources, options)
        self.is_cancelled = False
        self._before = resources
        self._planner = Planner(self.executor, self.names, options)
        self._planning, self._starting = Lock(), Lock()
        self._workers = ThreadPoolExecutor(options.parallel)
        self._failed_steps, self._failed_urns = [], set()

    @property
    def state(self):
        """The state that this command would leave if it ended now."""
        if self.options.is_preview:
            return self._before
        return self.executor.snapshot({old: new for new, old in self.names.previous.items()})

    @property
    def saved_state(self):
        """What the backend holds. The engine saves a refresh only with the next step's change."""
        return self.state if self.executor.has_saved else self._before

    @property
    def left_out(self):
        return self._planner.left_out

    def cancel(self, message, resource=None):
        """Fail the command. Steps in progress finish, and no other begins."""
        self.is_cancelled = True
        self.executor.report(message, resource)

    def close(self):
        self._workers.shutdown()
        self.executor.close()

    def refresh(self):
        """Read every resource, and list the operation that each turned out to be."""

        def read(old):
            return self.executor.refreshed(old) if self.options.includes(old.urn) else (old, "same")

        olds = self.executor.olds
        results = list(self._workers.map(read, olds))
        present = [new for new, _ in results if new]
        urns, parents = {each.urn for each in present}, {each.urn: each.parent for each in olds}
        for each in present:
            while each.parent and each.parent not in urns:
                each.parent = parents[each.parent]
        olds[:] = [each.with_references(lambda urn: urn if urn in urns else "") for each in present]
        self._planner = Planner(self.executor, self.names, self.options)
        self.is_cancelled = self.executor.has_failed
        return [op for new, op in results if not (new and new.is_provider)]

    def default_provider(self):
        """Return a reference to the dynamic provider, which is registered on its first use."""
        if {"*", "pulumi-python"} & set(json.loads(self.config.get(NO_DEFAULT_PROVIDERS, "[]"))):
            raise CallFailed("Default provider for 'pulumi-python' disabled.")
        urn = self.names.urn(DYNAMIC_PROVIDER, "default")
        with self._starting:
            if urn not in self.executor.news:
                self.register(Resource(urn, DYNAMIC_PROVIDER, custom=True, inputs=self.config))
        return f"{urn}::{self.executor.news[urn].id}"

    def register(self, new, aliases=(), delete_first=None):
        """Return the resource's new state, and "done", "failed" or "skipped"."""
        with self._planning:
            self._raise_if_cancelled()
            try:
                old = self._planner.find_old(new, aliases)
                if self._failed_urns & {*new.needs, new.parent}:
                    self._failed_urns.add(new.urn)
                    return replace(new, outputs=old.inputs if old else new.inputs), "skipped"
                steps = self._planner.steps_for(old, new, delete_first)
            except CallFailed as failure:
                self.cancel(failure, new)
            self._raise_if_cancelled()
            if not steps:
                return new, "skipped"
            applied = self._workers.submit(self._apply, steps)
        succeeded = applied.result()
        self._raise_if_cancelled()
        return steps[-1].new, "done" if succeeded else "failed"

    def delete_the_rest(self):
        """Delete what the program no longer declares, dependents first."""
        if self.options.is_destroy:
            self.executor.olds, self.executor.news = self.state, {}
            self._planner = Planner(self.executor, self.names, self.options)
        try:
            steps = {step.old: step for step in self._planner.deletes()}
        except CallFailed as failure:
            self.cancel(failure)
            return
        olds = self.executor.olds
        for wave in delete_waves(steps, olds):
            needed = with_dependencies([step.old for step in self._failed_steps], olds)
            chains = [[steps[each]] for each in wave if each not in needed]
            list(self._workers.map(self._apply, chains))

    def _apply(self, steps):
        for step in steps:
            if self.is_cancelled:
                return False
            if not self.executor.apply(step):
                self._failed_steps.append(step)
                self._failed_urns.add(step.resource.urn)
                is_refused = step.op == "delete" and step.old.protect
                if not (self.options.continue_on_error or is_refused):
                    self.is_cancelled = True
                return False
        return True

    def _raise_if_cancelled(self):
        if self.is_cancelled:
            raise CallFailed("resource monitor shut down", grpc.StatusCode.UNAVAILABLE)
