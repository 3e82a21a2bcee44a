"""`RoutesReady`: its wait, which the program makes as a rule, and its verdict."""

from collections.abc import Callable, Sequence
from functools import reduce

from pulumi_routekeeper.plugin.config import StackConfig
from pulumi_routekeeper.plugin.handler import driver_for
from pulumi_routekeeper.plugin.state import Props, ignores_target, load_record, pinned, redacted
from pulumi_routekeeper.plugin.stateless import StatelessHandler
from pulumi_routekeeper.plugin.terms import TERMS
from routekeeper.errors import RoutekeeperError
from routekeeper.model.arguments import Arguments
from routekeeper.model.slots import Desired
from routekeeper.rules.readiness import wait_until_ready
from routekeeper.run import Run

GATE = "gate"
_MOST_NAMED = 20


class GateHandler(StatelessHandler):
    def __init__(self, config: StackConfig) -> None:
        self._config = config

    def check(self, olds: Props, news: Props, arguments: Arguments) -> Props:
        verdict = news.get("verdict", {})
        if failure := verdict.get("failure"):
            raise RoutekeeperError(failure)
        # Left to us by a program that could not tell `up --target` from a destroy.
        if stored := verdict.get("unwaited"):
            wait(self._config, stored, verdict.get("seconds"), print)
        return {}


def wait(
    config: StackConfig, stored: Sequence[Props], seconds: float | None, say: Callable[[str], None]
) -> None:
    """Returns once every slot in `stored` is at work, or raises."""

    def without_secrets(message: str) -> str:
        return reduce(redacted, stored, message)

    run, wants = Run(config.settings, terms=TERMS), []
    for props in stored:
        record, driver = load_record(props), driver_for(config, run, props, pinned(props))
        want = Desired(record.slot, record.target, ignore_target=ignores_target(props))
        wants.append((driver.slots.kinds[record.slot.kind], want))
    op = run.operation(lambda progress: say(without_secrets(progress)), seconds)
    if problems := wait_until_ready(wants, op):
        more = f"; and {len(problems) - _MOST_NAMED} more" if len(problems) > _MOST_NAMED else ""
        named = without_secrets("; ".join(problems[:_MOST_NAMED]))
        raise RoutekeeperError(
            f"Not ready after {op.timeout_seconds:g} s: {named}{more}. Every route stays in "
            "state. Repair the target, or run again to wait longer."
        )
