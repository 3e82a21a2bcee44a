"""Decide the steps for each resource, as the engine's step generator does."""

from dataclasses import replace

from pulumi.runtime import rpc
from pulumi.runtime.proto.provider_pb2 import DiffResponse

from tests.in_process.errors import CallFailed
from tests.in_process.state import STACK_TYPE, with_dependencies
from tests.in_process.steps import Step
from tests.in_process.values import ignoring, revealed


class Planner:
    """Plans one command. A `CallFailed` from here ends it, even with `continue_on_error`."""

    def __init__(self, executor, names, options):
        self._executor, self._names, self._options = executor, names, options
        self._olds = {each.urn: each for each in executor.olds if not each.delete}
        self._registered = set()
        self._kept = set()  # old resources that the program still declares
        self._replaced = set()
        self._made_way = set()  # old resources that were deleted ahead of their replacement
        self.left_out = set()  # URNs that are not in state, and that this command will not create

    def find_old(self, new, aliases):
        """Return what state holds for `new`, under its URN or an alias."""
        previous = self._names.previous
        if new.urn in self._registered:
            raise CallFailed(f"Duplicate resource URN '{new.urn}'; try giving it a unique name")
        if new.urn in previous.values():
            raise CallFailed(f"Duplicate resource URN '{new.urn}' conflicting with an alias")
        self._registered.add(new.urn)
        urns = [new.urn, *self._names.aliases(new, aliases)]
        old = next((self._olds[urn] for urn in urns if urn in self._olds), None)
        if old and old.urn != new.urn:
            if old.urn in self._registered or old.urn in previous.values():
                raise CallFailed(f"Duplicate resource alias '{old.urn}' applied to '{new.urn}'")
            previous[new.urn] = old.urn
        self._kept.add(old)
        return old

    def steps_for(self, old, new, delete_first):
        """List the steps that take `old` to `new`. There are none for a create that is left out."""
        waits_for = self.left_out & {*new.needs, new.parent}
        if self._options.is_destroy and (new.is_managed or waits_for):
            return self._leave_out(old, new)
        if not self._is_targeted(new):
            return self._leave_out(old, new)
        if waits_for:
            raise CallFailed(
                f"Resource '{new.urn}' depends on '{min(waits_for)}' which was was not specified "
                "in --target list."
            )
        declared = new.inputs
        if not old or old in self._made_way or new.urn in self._options.replace:
            self._check(new, declared)
        else:
            self._check(new, ignoring(new.ignore_changes, old.inputs, declared), old)
        if not old:
            return [Step("create", None, new)]
        if old in self._made_way:
            self._executor.deleting.discard(old.urn)
            self._replaced.add(new.urn)
            return [Step("replace", old, new), Step("create-replacement", old, new)]
        diff = self._diff(old, new)
        has_changed = diff.changes == diff.DIFF_SOME
        if not ((has_changed and diff.replaces) or old.pending_replacement):
            return [Step("update" if has_changed or old.init_errors else "same", old, new)]
        if new.urn not in self._options.replace:
            self._check(new, declared)
        delete_first = diff.deleteBeforeReplace if delete_first is None else delete_first
        return self._replacement(old, new, delete_first)

    def deletes(self):
        """List the deletes that follow the program."""
        options, olds = self._options, self._executor.olds
        condemned = [each for each in olds if each.delete or each not in self._kept]
        if options.target:
            allowed = set(options.target)
            for each in olds:
                if allowed & {*each.needs, each.parent}:
                    allowed.add(each.urn)
            condemned = [each for each in condemned if each.urn in allowed]
            if others := {each.urn for each in condemned} - set(options.target):
                raise CallFailed(
                    f"Resource '{min(others)}' will be destroyed but was not specified in "
                    "--target list."
                )
        excluded = [each for each in olds if each.urn in options.exclude]
        spared = {each.urn for each in with_dependencies(excluded, olds)}
        condemned = [each for each in condemned if each.urn not in spared]
        self._executor.deleting.update(each.urn for each in condemned)
        return [Step("delete-replaced" if each.delete else "delete", each) for each in condemned]

    def _is_targeted(self, new):
        if new.is_provider or new.type == STACK_TYPE:
            return True
        return self._options.includes(new.urn)

    def _leave_out(self, old, new):
        if not old:
            self.left_out.add(new.urn)
            return []
        # The resource stays as it is, under its old URN, and so does all that it depends on.
        self._names.previous.pop(new.urn, None)
        self._keep_dependencies(old)
        return [Step("same", old, replace(old))]

    def _keep_dependencies(self, old):
        for urn in self._olds.keys() & {*old.needs, old.parent}:
            if self._olds[urn] not in self._kept:
                self._kept.add(self._olds[urn])
                self._keep_dependencies(self._olds[urn])

    def _check(self, new, inputs, old=None):
        if not new.is_managed:
            new.inputs = inputs
            return
        new.inputs, failures = self._executor.provider_of(new).check(new, inputs, old)
        if failures:
            start = f"{new.type} resource '{new.name}' has a problem:"
            raise CallFailed("\nerror: ".join(f"{start} {each.reason}" for each in failures))

    def _diff(self, old, new):
        triggers = [revealed(each.replacement_trigger) for each in (old, new)]
        is_triggered = rpc.UNKNOWN in triggers or (
            None not in triggers and triggers[0] != triggers[1]
        )
        if is_triggered or new.urn in self._options.replace or new.deleted_with in self._replaced:
            return DiffResponse(changes=DiffResponse.DIFF_SOME, replaces=["id"])
        diff = DiffResponse()
        if new.is_managed:
            diff = self._executor.provider_of(new).diff(new, old, new.inputs)
        if diff.changes == diff.DIFF_UNKNOWN:
            is_same = revealed(old.inputs) == revealed(new.inputs)
            diff.changes = diff.DIFF_NONE if is_same else diff.DIFF_SOME
        return diff

    def _replacement(self, old, new, delete_first):
        if old.protect and new.protect:
            raise _protected(old)
        self._replaced.add(new.urn)
        create, switch = Step("create-replacement", old, new), Step("replace", old, new)
        if not delete_first:
            return [switch, create] if old.pending_replacement else [create, switch]
        doomed = [each for each in self._replaced_with(old) if not each.pending_replacement]
        self._made_way.update(doomed)
        self._executor.deleting.update(each.urn for each in doomed)
        deletes = [Step("delete-replaced", each, makes_way=not each.delete) for each in doomed]
        return [*reversed(deletes), switch, create]

    def _replaced_with(self, root):
        """List `root`, and each dependent that a new `root` would force to be replaced."""
        found, olds = [root], self._executor.olds
        for each in olds[olds.index(root) + 1 :]:
            urns = {one.urn for one in found}
            if not each.is_managed or each in self._made_way or each.urn in self._registered:
                continue
            unknown = {
                key: rpc.UNKNOWN
                for key, sources in each.property_dependencies.items()
                if key in each.inputs and urns.intersection(sources)
            }
            if each.deleted_with in urns or (unknown and self._would_replace(each, unknown)):
                if each.protect:
                    raise _protected(each)
                found.append(each)
        return found

    def _would_replace(self, old, changes):
        return self._executor.provider_of(old).diff(old, old, old.inputs | changes).replaces


def _protected(resource):
    return CallFailed(
        f'unable to replace resource "{resource.urn}"\nas it is currently marked for protection.'
    )
