"""Waits for `RoutesReady`, and fails it if its routes do not become ready."""

from collections.abc import Sequence

from pulumi_routekeeper.plugin.call import Call
from pulumi_routekeeper.plugin.context import Context
from pulumi_routekeeper.plugin.handler import Handler
from pulumi_routekeeper.plugin.secrecy import secrets_in
from pulumi_routekeeper.plugin.state import Props, ignores_target, load_record
from routekeeper.errors import RoutekeeperError
from routekeeper.model import secrets
from routekeeper.model.arguments import Arguments
from routekeeper.model.slots import Desired
from routekeeper.rules.readiness import wait_until_ready
from routekeeper.run import Run

GATE = "gate"
_MOST_NAMED = 20


class GateHandler(Handler):
    """Fails a gate's check on the program's verdict, or waits here if the program could not."""

    def check(self, call: Call, olds: Props, news: Props, arguments: Arguments) -> Props:
        verdict = news.get("verdict", {})
        if failure := verdict.get("failure"):
            raise RoutekeeperError(failure)
        # The program did not wait, as it could not tell `up --target` from a destroy.
        if slots := verdict.get("unwaited"):
            run = Run(self._context.config.settings, terms=self._context.run.terms)
            context = Context(self._context.config, run, self._context.say)
            context.providers = self._context.providers
            wait(context, slots, verdict.get("seconds"))
        return {}


def wait(context: Context, slots: Sequence[Props], seconds: float | None) -> None:
    """Return once reads show that every one of these stored slots carries traffic, or raise."""
    entries = []
    for props in slots:
        record, driver = load_record(props), context.stored_driver(props)
        desired = Desired(record.slot, record.target, ignore_target=ignores_target(props))
        entries.append((driver.slots.kinds[record.slot.kind], desired))
    op = context.run.operation(context.say, seconds)
    with secrets.hiding(secret for props in slots for secret in secrets_in(props)):
        problems = wait_until_ready(entries, op)
    if problems:
        more = f"; and {len(problems) - _MOST_NAMED} more" if len(problems) > _MOST_NAMED else ""
        raise RoutekeeperError(
            f"Not ready after {op.timeout_seconds:g} s: {'; '.join(problems[:_MOST_NAMED])}{more}. "
            "Every route stays in state. Repair the target, or run again to wait longer."
        )
