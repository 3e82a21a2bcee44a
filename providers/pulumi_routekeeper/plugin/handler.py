"""The engine's calls, as the rules' plan, apply, refresh and delete."""

import sys
from abc import ABC, abstractmethod
from dataclasses import replace

from pulumi.dynamic import CreateResult, DiffResult, ReadResult, UpdateResult

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.config import StackConfig
from pulumi_routekeeper.plugin.state import OURS, Props
from routekeeper.model.arguments import Arguments
from routekeeper.rules.plan import Declared, Plan, Stored, plan
from routekeeper.rules.resource import Keeper
from routekeeper.rules.result import Result
from routekeeper.run import Run
from routekeeper.timing.operation import Operation


class Handler(ABC):
    """A subclass translates between properties and what the rules declare and store."""

    def __init__(self, config: StackConfig, run: Run) -> None:
        self._config = config
        self._run = run

    @abstractmethod
    def check(self, olds: Props, news: Props, arguments: Arguments) -> Props: ...

    @abstractmethod
    def declared(self, props: Props) -> Declared: ...

    @abstractmethod
    def _replaced_by(self, id_: str, olds: Props, news: Props) -> list[str]: ...

    @abstractmethod
    def _inherit(self, id_: str, olds: Props, news: Props, keeper: Keeper, op: Operation) -> Stored:
        """From pulumi-aws's state."""

    @abstractmethod
    def _drifted(self, inputs: Props, before: Stored, seen: Stored) -> Props | None:
        """`inputs` as they would have to be to give what was seen, if that has changed."""

    def diff(self, id_: str, olds: Props, news: Props) -> DiffResult:
        was, wanted = state.pinned(olds)[0], news.get("region")
        leaves_region = was and isinstance(wanted, str) and wanted != was
        if replaces := ["region"] if leaves_region else self._replaced_by(id_, olds, news):
            return DiffResult(changes=True, replaces=replaces)
        return DiffResult(
            changes=state.is_from_pulumi_aws(olds)
            or state.has_changed(olds, news)
            or not self._plan(news, state.load(id_, olds)).is_empty
        )

    def create(self, props: Props) -> CreateResult:
        keeper, op = self.keeper(props), self._operation("create", props)
        stored = _whole(keeper.apply(self._plan(props, None), props[OURS]["urn"], op))
        id_ = stored.table.id if stored.table else state.redacted(min(stored.records).id, props)
        return CreateResult(id_, state.dump(props, stored, keeper))

    def read(self, id_: str, props: Props) -> ReadResult:
        keeper, op = self.keeper(props, props), self._operation("read", props)
        before, inputs = state.load(id_, props), state.inputs_of(props)
        seen = keeper.refresh(before, op, ignore_target=state.ignores_target(props))
        if seen == Stored():
            return ReadResult("", {})
        drifted = self._drifted(inputs, before, seen)
        return ReadResult(id_, state.dump(drifted or inputs, seen, keeper), inputs=drifted)

    def update(self, id_: str, olds: Props, news: Props) -> UpdateResult:
        keeper, op = self.keeper(news, olds), self._operation("update", news)
        moves_over = state.is_from_pulumi_aws(olds)
        before = self._inherit(id_, olds, news, keeper, op) if moves_over else state.load(id_, olds)
        stored = _whole(keeper.apply(self._plan(news, before), news[OURS]["urn"], op))
        return UpdateResult(state.dump(news, stored, keeper))

    def delete(self, id_: str, props: Props) -> None:
        keeper, op = self.keeper(props, props), self._operation("delete", props)
        _whole(keeper.delete(state.load(id_, props), props[OURS]["urn"], op))

    def keeper(self, props: Props, olds: Props | None = None) -> Keeper:
        """For where `props` point, pinned to the region and account in `olds`."""
        region, account_id = state.pinned(olds) if olds else (None, None)
        aws = self._config.aws_for(region or state.region_of(props), props.get("access"))
        return self._run.keeper(aws, account_id)

    def _plan(self, props: Props, stored: Stored | None) -> Plan:
        declared = self.declared(props)
        known = self._run.ledger.known(declared.targets, stored.records if stored else {})
        if stored or known:
            stored = replace(stored or Stored(), records=known)
        return plan(declared, stored, self._run.ignored_tags)

    def _operation(self, verb: str, props: Props) -> Operation:
        def say(message: str) -> None:
            # The engine shows a provider's output to the user.
            sys.stdout.write(f"{state.redacted(message, props)}\n")

        return self._run.operation(say, props[OURS].get("timeouts", {}).get(verb))


def _whole(result: Result) -> Stored:
    """A dynamic provider cannot return state together with an error."""
    if result.errors:
        raise result.errors[0]
    return result.stored
