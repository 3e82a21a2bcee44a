"""The engine's calls, as the rules' plan, apply, refresh and delete."""

import sys
from abc import ABC, abstractmethod
from dataclasses import replace

from pulumi.dynamic import CreateResult, DiffResult, ReadResult, UpdateResult

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.carrier import Carrier
from pulumi_routekeeper.plugin.config import StackConfig
from pulumi_routekeeper.plugin.state import METADATA, Location, Props
from routekeeper.model.arguments import Arguments
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Declared, Plan, Stored, plan
from routekeeper.rules.result import Result
from routekeeper.run import Run
from routekeeper.timing.operation import Operation


def driver_for(config: StackConfig, run: Run, props: Props, pin: Location | None) -> Driver:
    """For where `props` point, unless `pin` holds it to a region and an account."""
    region, account_id = pin or (None, None)
    aws = config.aws_for(region or state.region_of(props), props.get("access"))
    return run.driver(aws, account_id)


class Handler(ABC):
    """A subclass translates between properties and what the rules declare and store."""

    def __init__(self, config: StackConfig, run: Run, carrier: Carrier) -> None:
        self._config, self._run, self._carrier = config, run, carrier

    @abstractmethod
    def check(self, olds: Props, news: Props, arguments: Arguments) -> Props: ...

    @abstractmethod
    def declared(self, props: Props) -> Declared: ...

    def driver(self, props: Props, olds: Props | None = None) -> Driver:
        pin = state.pinned(olds) if olds else self._carrier.pin_of(props)
        return driver_for(self._config, self._run, props, pin)

    def _takes_over(self, props: Props) -> bool:
        return bool(props.get("onConflict", self._run.settings.on_conflict) == "replace")

    def _note_delete(self, table_id: str, props: Props) -> None:
        # The engine gives no sign of a delete to come. But a component's table is leaving if
        # an association has left it, and the program has not declared the table.
        fate = self._run.ledger.fate(table_id)
        fate.is_leaving |= bool(fate.moved_out) and state.is_of_a_layout(props)

    def _plan(self, props: Props, stored: Stored | None) -> Plan:
        declared = self.declared(props)
        known = self._run.ledger.known(declared.targets, stored.records if stored else {})
        if stored or known:
            stored = replace(stored or Stored(), records=known)
        return plan(declared, stored, self._run.ignored_tags)

    def _operation(self, verb: str, props: Props) -> Operation:
        redacted = state.redactor(state.secrets_of(props), self._carrier.secrets)

        def say(message: str) -> None:
            # The engine shows a provider's output to the user.
            sys.stdout.write(f"{redacted(message)}\n")

        return self._run.operation(say, props[METADATA].get("timeouts", {}).get(verb))


class SingleHandler(Handler):
    """For one slot or one table, whose write succeeds or fails as a whole."""

    @abstractmethod
    def _replaced_by(self, id_: str, olds: Props, news: Props) -> list[str]: ...

    @abstractmethod
    def _inherit(self, id_: str, olds: Props, news: Props, driver: Driver, op: Operation) -> Stored:
        """From pulumi-aws's state."""

    @abstractmethod
    def _drifted(self, inputs: Props, before: Stored, seen: Stored) -> Props | None:
        """`inputs` as they would have to be to give what was seen, if that has changed."""

    def diff(self, id_: str, olds: Props, news: Props) -> DiffResult:
        leaves_region = state.leaves_region(olds, news)
        if replaces := ["region"] if leaves_region else self._replaced_by(id_, olds, news):
            return DiffResult(changes=True, replaces=replaces)
        return DiffResult(
            changes=state.is_from_pulumi_aws(olds)
            or state.has_changed(olds, news)
            or not self._plan(news, state.load(id_, olds)).is_empty
        )

    def create(self, props: Props) -> CreateResult:
        driver, op = self.driver(props), self._operation("create", props)
        driver.warn_of_unseen_drift(planned := self._plan(props, None), op)
        stored = _whole(driver.apply(planned, props[METADATA]["urn"], op))
        id_ = stored.table.id if stored.table else state.redacted(min(stored.records).id, props)
        return CreateResult(id_, state.dump(props, stored, state.pin_of(driver)))

    def read(self, id_: str, props: Props) -> ReadResult:
        driver, op = self.driver(props, props), self._operation("read", props)
        before, inputs = state.load(id_, props), state.inputs_of(props)
        seen = driver.refresh(before, op, ignore_target=state.ignores_target(props))
        if seen == Stored():
            return ReadResult("", {})
        drifted = self._drifted(inputs, before, seen)
        outputs = state.dump(drifted or inputs, seen, state.pin_of(driver))
        return ReadResult(id_, outputs, inputs=drifted)

    def update(self, id_: str, olds: Props, news: Props) -> UpdateResult:
        driver, op = self.driver(news, olds), self._operation("update", news)
        moves_over = state.is_from_pulumi_aws(olds)
        before = self._inherit(id_, olds, news, driver, op) if moves_over else state.load(id_, olds)
        stored = _whole(driver.apply(self._plan(news, before), news[METADATA]["urn"], op))
        return UpdateResult(state.dump(news, stored, state.pin_of(driver)))

    def delete(self, id_: str, props: Props) -> None:
        driver, op = self.driver(props, props), self._operation("delete", props)
        _whole(driver.delete(state.load(id_, props), props[METADATA]["urn"], op))


def _whole(result: Result) -> Stored:
    """A dynamic provider cannot return state together with an error."""
    if result.errors:
        raise result.errors[0]
    return result.stored
