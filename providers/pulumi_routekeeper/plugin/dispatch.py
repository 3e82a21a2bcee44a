"""Hands each of the engine's calls to the handler for its kind of resource."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from pulumi.dynamic import CreateResult, DiffResult, ReadResult, UpdateResult

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.access import parse_access
from pulumi_routekeeper.plugin.aws_providers import AwsProvider, settings_in
from pulumi_routekeeper.plugin.call import Call
from pulumi_routekeeper.plugin.config import StackConfig
from pulumi_routekeeper.plugin.context import Context
from pulumi_routekeeper.plugin.gate import GATE, GateHandler
from pulumi_routekeeper.plugin.handler import Handler
from pulumi_routekeeper.plugin.identity import IdentityChecks
from pulumi_routekeeper.plugin.markers import MARKER, MarkerHandler
from pulumi_routekeeper.plugin.pack_state import PACK_KINDS
from pulumi_routekeeper.plugin.packs import PackHandler
from pulumi_routekeeper.plugin.report import REPORT, STOPPED, Report
from pulumi_routekeeper.plugin.secrecy import secrets_in
from pulumi_routekeeper.plugin.slots import SlotHandler
from pulumi_routekeeper.plugin.state import METADATA, PROVIDER_SETTINGS, Props
from pulumi_routekeeper.plugin.tables import TableHandler
from pulumi_routekeeper.plugin.writing import WritingHandler
from routekeeper.ec2.kinds import SIGNATURES
from routekeeper.ec2.tables import TABLE_SIGNATURES
from routekeeper.errors import Conflict
from routekeeper.model import secrets, values
from routekeeper.model.arguments import Arguments
from routekeeper.run import Run

# Every kind of resource takes these.
_COMMON_ARGUMENTS: dict[str, Callable[[Any], object]] = {
    "region": values.region,
    "table_region": values.region,
    "access": parse_access,
    "delete_adopted": values.flag,
}


class Plugin:
    """Serves all the calls of one command, with each resource's secrets kept out of messages."""

    def __init__(self, config: StackConfig, run: Run, say: Callable[[str], None]) -> None:
        self._context = context = Context(config, run, say)
        self._identity = IdentityChecks(context)
        packs = PackHandler(context)
        self._handlers: dict[str, Handler] = {
            **dict.fromkeys(SIGNATURES, SlotHandler(context)),
            **{kind: TableHandler(context, each) for kind, each in TABLE_SIGNATURES.items()},
            **dict.fromkeys(PACK_KINDS, packs),
            MARKER: MarkerHandler(context, packs),
            GATE: GateHandler(context),
        }

    def check(self, call: Call, olds: Props, news: Props) -> Props:
        """Return the inputs in their canonical form, or raise every problem in them."""
        with self._hiding_secrets(olds, news):
            arguments = Arguments(state.arguments_of(news))
            common = {name: _parsed(arguments, name) for name in _COMMON_ARGUMENTS}
            if isinstance(handler := self._handler(news), WritingHandler):
                self._identity.check(call, olds, news)
            checked = handler.check(call, olds, news, arguments)
        self._context.program.checked.add(call.urn)
        given = state.props_of(
            {name: value for name, value in common.items() if value not in (None, {})}
        )
        return {METADATA: news[METADATA]} | checked | given | _settings_of(news)

    def diff(self, call: Call, olds: Props, news: Props) -> DiffResult:
        with self._hiding_secrets(olds, news):
            result = self._handler(news).diff(call, olds, news)
            if not result.replaces:
                self._identity.verify_account(call, olds, news)
            return result

    def create(self, call: Call, props: Props) -> CreateResult:
        with self._hiding_secrets(props):
            return self._handler(props).create(call, props)

    def read(self, call: Call, props: Props) -> ReadResult:
        if props[METADATA]["kind"] == REPORT:
            return ReadResult(call.id if self.receive(Report.from_props(props)) else "", {})
        with self._hiding_secrets(props):
            result = self._handler(props).read(call, self._with_stored_settings(call, props))
        (result.outs or {}).pop(PROVIDER_SETTINGS, None)
        if result.inputs:
            result.inputs |= _settings_of(call.stored_inputs)
        return result

    def update(self, call: Call, olds: Props, news: Props) -> UpdateResult:
        with self._hiding_secrets(olds, news):
            return self._handler(news).update(call, olds, news)

    def delete(self, call: Call, props: Props) -> None:
        self._context.program.deleted.add(call.urn)
        with self._hiding_secrets(props):
            self._handler(props).delete(call, self._with_stored_settings(call, props))

    def receive(self, report: Report) -> bool:
        """Take in a report from the program, and answer its question if it has one."""
        program = self._context.program
        program.receive(report)
        for transfer in report.transfers:
            self._context.transfers.allow(transfer)
        for text in report.providers:
            self._context.providers.note_in_program(AwsProvider.from_text(text))
        if report.aws_tables is not None:
            try:
                self._context.swaps.check_tables(report.aws_tables)
            except Conflict as error:
                raise Conflict(f"{STOPPED}\n{error}") from None
        return any(map(program.declarations.declarer_of, report.were_checked))

    def _with_stored_settings(self, call: Call, outputs: Props) -> Props:
        """Return `outputs` with the provider's settings, which state has only among the inputs."""
        if provider := settings_in(call.stored_inputs):
            self._context.providers.note_in_state(provider)
        return outputs | _settings_of(call.stored_inputs)

    def _handler(self, props: Props) -> Handler:
        return self._handlers[props[METADATA]["kind"]]

    def _hiding_secrets(self, *versions: Props) -> AbstractContextManager[None]:
        """Hide the resource's own secrets, and those of whatever else holds its slots in state."""
        found = {secret for props in versions for secret in secrets_in(props)}
        if (stack := self._context.program.stack).has_secrets:
            handler = self._handler(versions[-1])
            found |= stack.secrets_about(handler.slots_of(versions[-1]))
        return secrets.hiding(found)


def _settings_of(inputs: Props) -> Props:
    return {PROVIDER_SETTINGS: inputs[PROVIDER_SETTINGS]} if PROVIDER_SETTINGS in inputs else {}


def _parsed(arguments: Arguments, name: str) -> object:
    is_unknown = arguments.given.get(name) is values.UNKNOWN
    return values.UNKNOWN if is_unknown else arguments.optional(name, _COMMON_ARGUMENTS[name])
