"""Answers the engine for a resource that is one slot or one table."""

from abc import abstractmethod

from pulumi.dynamic import CreateResult, DiffResult, ReadResult, UpdateResult

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.call import Call, Failed
from pulumi_routekeeper.plugin.secrecy import with_secrets_marked
from pulumi_routekeeper.plugin.state import Props
from pulumi_routekeeper.plugin.writing import WritingHandler, has_drift
from routekeeper.model.secrets import shown
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Plan, Stored
from routekeeper.timing.operation import Operation


class SingleHandler(WritingHandler):
    """Runs the rules for a resource whose write succeeds or fails as a whole."""

    @abstractmethod
    def _replaced_by(self, call: Call, olds: Props, news: Props) -> list[str]:
        """Return the properties whose change needs a new resource."""

    @abstractmethod
    def _inherit(
        self, call: Call, olds: Props, news: Props, driver: Driver, op: Operation
    ) -> Stored:
        """Make a record from pulumi-aws's state."""

    @abstractmethod
    def _inputs_for(self, inputs: Props, stored: Stored) -> Props:
        """Return `inputs` as they would have to be to declare what is in `stored`."""

    def diff(self, call: Call, olds: Props, news: Props) -> DiffResult:
        leaves_region = state.leaves_region(olds, news)
        if replaces := ["region"] if leaves_region else self._replaced_by(call, olds, news):
            return DiffResult(changes=True, replaces=replaces)
        if state.is_from_pulumi_aws(olds):
            return DiffResult(changes=True)
        stored = state.load(call.id, olds)
        planned = self._plan(call, news, olds, stored)
        # A refresh diffs too, without a check. `--expect-no-changes` goes by its answer.
        is_refresh = call.urn not in self._program.checked
        if not is_refresh:
            self._note_confirmed(planned)
        has_changes = state.has_changed(olds, news) or not planned.is_empty
        return DiffResult(changes=has_changes or (is_refresh and has_drift(stored)))

    def create(self, call: Call, props: Props) -> CreateResult:
        driver, op = self._driver(call, props, None), self._context.operation("create", props)
        planned = self._plan(call, props, None, None)
        self._warn_of_unrefreshed_drift(planned, driver, op)
        return CreateResult(*self._apply(call, props, planned, driver, op))

    def read(self, call: Call, props: Props) -> ReadResult:
        driver, op = self._context.stored_driver(props), self._context.operation("read", props)
        before, inputs = state.load(call.id, props), state.inputs_of(props)
        seen = driver.refresh(before, op, ignore_target=state.ignores_target(props))
        self._context.transfers.note_refresh(before.records, seen.records)
        if seen == Stored():
            return ReadResult("", {})
        drifted = self._inputs_for(inputs, seen)
        outputs = _outputs(drifted, inputs, seen, driver)
        new_inputs = state.with_flags_of(call.stored_inputs, drifted) if drifted != inputs else None
        return ReadResult(call.id, outputs, inputs=new_inputs)

    def update(self, call: Call, olds: Props, news: Props) -> UpdateResult:
        driver, op = self._driver(call, news, olds), self._context.operation("update", news)
        if state.is_from_pulumi_aws(olds):
            stored = self._inherit(call, olds, news, driver, op)
        else:
            stored = state.load(call.id, olds)
        _, outputs = self._apply(call, news, self._plan(call, news, olds, stored), driver, op)
        return UpdateResult(outputs)

    def delete(self, call: Call, props: Props) -> None:
        op = self._context.operation("delete", props)
        result = self._context.delete(call, props, state.load(call.id, props), op)
        if result.errors:
            raise Failed(result.reasons)

    def _apply(
        self, call: Call, inputs: Props, planned: Plan, driver: Driver, op: Operation
    ) -> tuple[str, Props]:
        """Return the resource's ID and outputs, or raise them together with the error."""
        result = driver.apply(planned, self._context.intent(call), op)
        self._raise_if_nothing_was_written(call, planned, result)
        stored = result.stored
        id_ = call.id or _id_of(stored)
        if result.errors:
            outputs = _outputs(self._inputs_for(inputs, stored), inputs, stored, driver)
            raise Failed(result.reasons, id_, outputs)
        return id_, _outputs(inputs, inputs, stored, driver)


def _outputs(arguments: Props, declared: Props, stored: Stored, driver: Driver) -> Props:
    outputs = state.dump(arguments, stored, state.location_of(driver))
    return with_secrets_marked(outputs, declared, stored.records.values())


def _id_of(stored: Stored) -> str:
    if stored.table:
        return stored.table.id
    # Pulumi never encrypts an ID.
    slot = min(stored.records)
    return slot._replace(place=shown(slot.place), key=shown(slot.key)).id
