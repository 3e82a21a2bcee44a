"""Carry out the steps of one command, and keep the state that results."""

from collections import Counter
from dataclasses import dataclass, replace
from threading import RLock
from uuid import uuid4

from pulumi.automation import EngineEvent, OpType, ResourcePreEvent, StepEventMetadata

from tests.in_process.errors import CallFailed, NotModelled
from tests.in_process.provider import Provider
from tests.in_process.state import PROVIDER_TYPE, Resource
from tests.in_process.values import from_struct, is_secret, secret, with_secrets_of

DYNAMIC_PROVIDER = f"{PROVIDER_TYPE}pulumi-python"


@dataclass
class Step:
    """One operation on one resource. `op` has Pulumi's own name for it."""

    op: str
    old: Resource | None = None
    new: Resource | None = None
    makes_way: bool = False  # This delete comes before the resource's replacement.

    @property
    def resource(self):
        return self.new or self.old


class Executor:
    """The state and the providers of one command. Several threads may apply steps at once."""

    def __init__(self, resources, options):
        self.olds = [replace(each) for each in resources]
        self.news = {}  # by URN, in the order in which their steps ended
        self.changes = Counter()
        self.deleting = set()  # the URNs that this command deletes
        self.has_failed = False
        self.has_saved = False
        self._options = options
        self._superseded = set()
        self._providers, self._started = {}, []
        self._lock = RLock()

    def report(self, message, resource=None):
        """Print an error, which fails the command."""
        self.has_failed = True
        heading = f"{resource.type} ({resource.name}):\n" if resource else ""
        print(f"{heading}error: {message}")

    def snapshot(self, renamed):
        """List what state now holds. `renamed` maps each old URN to its new one."""

        def current(urn):
            return renamed.get(urn, urn)

        with self._lock:
            remaining = [each for each in self.olds if each not in self._superseded]
            resources = [*self.news.values(), *remaining]
        return [replace(each.with_references(current), urn=current(each.urn)) for each in resources]

    def provider_of(self, resource):
        """Return the resource's provider, which starts with the config that state has for it."""
        with self._lock:
            if resource.provider not in self._providers:
                known = (*self.news.values(), *self.olds)
                stored = next(each for each in known if each.urn == resource.provider_urn)
                if stored.type != DYNAMIC_PROVIDER:
                    raise NotModelled(f"the plugin for {resource.type}")
                self._started.append(Provider(stored.inputs))
                self._providers[resource.provider] = self._started[-1]
            return self._providers[resource.provider]

    def close(self):
        for provider in self._started:
            provider.close()

    def apply(self, step):
        """Carry out `step`, and say whether it succeeded."""
        resource = step.resource
        is_shown = not (resource.is_provider and resource.name.startswith("default"))
        if is_shown and self._options.on_event:
            metadata = StepEventMetadata(OpType(step.op), resource.urn, resource.type, "")
            self._options.on_event(EngineEvent(0, 0, resource_pre_event=ResourcePreEvent(metadata)))
        if step.op != "same" or (step.old.urn, step.old.inputs) != (resource.urn, resource.inputs):
            self.has_saved = True
        try:
            if step.op == "same":
                step.new.id, step.new.outputs = step.old.id, step.old.outputs
                self._store(step)
            elif step.op in ("create", "create-replacement", "update"):
                self._write(step)
            elif step.op != "replace":
                self._delete(step)
        except CallFailed as failure:
            self.report(failure, resource)
            return False
        if is_shown and step.op in ("same", "create", "update", "replace", "delete"):
            self.count(step.op)
        return True

    def count(self, op):
        with self._lock:
            self.changes[op] += 1

    def refreshed(self, old):
        """Return `old` as its provider now finds it, or None if it is gone, and the operation."""
        if not old.is_managed or old.pending_replacement:
            return old, "same"
        provider = self.provider_of(old)
        try:
            reply, problems = provider.read(old), []
        except CallFailed as failure:
            if not failure.partial:
                self.report(failure, old)
                return old, "same"
            reply, problems = failure.partial, list(failure.partial.reasons)
            print(f"warning: Refreshed resource is in an unhealthy state:\n* {failure}")
        if not reply.id:
            return None, "delete"
        outputs = with_secrets_of(old.outputs, from_struct(reply.properties))
        new = replace(old, id=reply.id, outputs=outputs, init_errors=problems)
        if reply.HasField("inputs"):
            new.inputs = with_secrets_of(old.inputs, from_struct(reply.inputs))
        _mark_secret_outputs(new)
        try:
            diff = provider.diff(new, new, old.inputs)
        except CallFailed as failure:
            self.report(failure, old)
            return old, "same"
        return new, "update" if diff.changes == diff.DIFF_SOME else "same"

    def _write(self, step):
        old, new = step.old, step.new
        if step.op == "update":
            new.id = old.id
        if new.is_provider:
            new.id, new.outputs = new.id or str(uuid4()), new.inputs
            # A provider whose config changed gets a new process.
            self._providers.pop(f"{new.urn}::{new.id}", None)
        elif new.custom and self._options.is_preview:
            new.outputs = new.inputs
        elif new.custom:
            provider = self.provider_of(new)
            try:
                reply = provider.update(old, new) if step.op == "update" else provider.create(new)
            except CallFailed as failure:
                if failure.partial:
                    _take_reply(new, failure.partial)
                    new.init_errors = list(failure.partial.reasons)
                    new.inputs = old.inputs if step.op == "update" else new.inputs
                    self._store(step)
                raise
            _take_reply(new, reply)
        self._store(step)

    def _store(self, step):
        _mark_secret_outputs(step.new)
        with self._lock:
            self.news[step.new.urn] = step.new
            if step.op == "create-replacement" and not step.old.pending_replacement:
                step.old.delete = True
            elif step.old:
                self._superseded.add(step.old)

    def _delete(self, step):
        old = step.old
        if old.protect and step.op == "delete":
            raise CallFailed(f'resource "{old.urn}" cannot be deleted\nbecause it is protected.')
        is_spared = old.retain_on_delete or old.deleted_with in self.deleting
        is_real = old.is_managed and not (old.pending_replacement or self._options.is_preview)
        if is_real and not is_spared:
            self.provider_of(old).delete(old)
        with self._lock:
            if step.makes_way:
                old.pending_replacement = True
            else:
                self._superseded.add(old)


def _take_reply(new, reply):
    new.id = new.id or reply.id
    if not new.id:
        raise CallFailed(f"plugin returned empty resource.ID from create '{new.urn}'")
    new.outputs = with_secrets_of(new.inputs, from_struct(reply.properties))
    _mark_secret_outputs(new)


def _mark_secret_outputs(resource):
    def is_marked(key):
        return key in resource.additional_secret_outputs or is_secret(resource.inputs.get(key))

    resource.outputs = {
        key: secret(value) if is_marked(key) else value for key, value in resource.outputs.items()
    }
