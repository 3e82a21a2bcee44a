"""The dynamic provider. State holds a pickle of it, so this path and class name are permanent."""

from collections.abc import Callable
from threading import Lock
from typing import Any, TypeVar

from pulumi import dynamic

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.access import parse_access
from pulumi_routekeeper.plugin.cancel import clock_until_cancelled
from pulumi_routekeeper.plugin.config import StackConfig, read_config
from pulumi_routekeeper.plugin.gate import GATE, GateHandler
from pulumi_routekeeper.plugin.pack_state import PACK_FORMS
from pulumi_routekeeper.plugin.packs import PackHandler
from pulumi_routekeeper.plugin.roll_call import ROLL_CALL, RollCallHandler
from pulumi_routekeeper.plugin.seals import SEAL, SealHandler
from pulumi_routekeeper.plugin.slots import SlotHandler
from pulumi_routekeeper.plugin.state import METADATA, Props, redacted
from pulumi_routekeeper.plugin.stateless import StatelessHandler
from pulumi_routekeeper.plugin.tables import TableHandler
from pulumi_routekeeper.plugin.terms import TERMS
from routekeeper.ec2.kinds import SIGNATURES
from routekeeper.ec2.tables import TABLE_SIGNATURES
from routekeeper.errors import BadInput, RoutekeeperError
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.run import Run

T = TypeVar("T")
Handler = SlotHandler | TableHandler | PackHandler | StatelessHandler

# Within one pack. The SDK runs four calls at a time, and EC2's throttles set the pace beyond that.
_WRITES_AT_ONCE = 32

# One set for the process, not for the instance: pickles made by two versions of Python or dill
# become two instances, and a second ledger would let a rename delete its route.
_handlers: dict[str, Handler] = {}
_handlers_lock = Lock()


class Provider(dynamic.ResourceProvider):
    serialize_as_secret_always = False

    def configure(self, req: dynamic.ConfigureRequest) -> None:
        self._lookup = req.config.get

    def check(self, _olds: Props, news: Props) -> dynamic.CheckResult:
        arguments = Arguments(state.arguments_of(news))
        common = {
            "region": _clean(arguments, "region", values.region),
            "table_region": _clean(arguments, "table_region", values.region),
            "access": _clean(arguments, "access", parse_access),
        }
        try:
            checked = self._handler(news).check(_olds, news, arguments)
        except RoutekeeperError as error:
            # With no property named, the engine prints the reason and not a value.
            reasons = str(error).splitlines() if isinstance(error, BadInput) else [str(error)]
            failures = [dynamic.CheckFailure("", redacted(reason, news)) for reason in reasons]
            return dynamic.CheckResult(news, failures)
        given = state.props_of({name: value for name, value in common.items() if value})
        return dynamic.CheckResult(checked | given | {METADATA: news[METADATA]}, [])

    def diff(self, _id: str, _olds: Props, _news: Props) -> dynamic.DiffResult:
        return self._run(_news, lambda handler: handler.diff(_id, _olds, _news))

    def create(self, props: Props) -> dynamic.CreateResult:
        return self._run(props, lambda handler: handler.create(props))

    def read(self, id_: str, props: Props) -> dynamic.ReadResult:
        return self._run(props, lambda handler: handler.read(id_, props))

    def update(self, _id: str, _olds: Props, _news: Props) -> dynamic.UpdateResult:
        return self._run(_news, lambda handler: handler.update(_id, _olds, _news))

    def delete(self, _id: str, _props: Props) -> None:
        self._run(_props, lambda handler: handler.delete(_id, _props))

    def _run(self, props: Props, call: Callable[[Handler], T]) -> T:
        try:
            return call(self._handler(props))
        except RoutekeeperError as error:
            message = redacted(str(error), props)
        # The engine shows the whole traceback, so raise afresh to keep it short.
        raise RoutekeeperError(message)

    def _handler(self, props: Props) -> Handler:
        with _handlers_lock:
            if not _handlers:
                config = read_config(self._lookup)
                run = Run(
                    config.settings,
                    config.ignored_tags,
                    TERMS,
                    clock_until_cancelled(),
                    writes_at_once=_WRITES_AT_ONCE,
                )
                _handlers.update(handlers_for(config, run))
        return _handlers[props[METADATA]["kind"]]


def handlers_for(config: StackConfig, run: Run) -> dict[str, Handler]:
    roll_call = RollCallHandler(run.ledger)
    packs = PackHandler(config, run, roll_call.carrier)
    return {
        **dict.fromkeys(SIGNATURES, SlotHandler(config, run, roll_call.carrier)),
        **dict.fromkeys(PACK_FORMS, packs),
        **{
            kind: TableHandler(signature, config, run, roll_call)
            for kind, signature in TABLE_SIGNATURES.items()
        },
        ROLL_CALL: roll_call,
        SEAL: SealHandler(packs),
        GATE: GateHandler(config),
    }


def _clean(arguments: Arguments, name: str, parse: Callable[[Any], object]) -> object:
    is_unknown = arguments.given.get(name) is values.UNKNOWN
    return values.UNKNOWN if is_unknown else arguments.optional(name, parse)
