"""Try assumptions in order, and give each a verdict."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from routekeeper.contract.assumption import Assumption
from routekeeper.contract.errors import NotHeld, RunStopped, reason_for
from routekeeper.contract.scratch_network import ScratchNetwork


class Verdict(StrEnum):
    """A Verdict says whether an assumption held, or why that is not known."""

    HELD = "held"
    NOT_HELD = "not held"
    NOT_TRIED = "not tried"  # something got in the way
    LEFT_OUT = "left out"  # it costs money, and the user did not agree to pay


@dataclass(frozen=True)
class Result:
    """A Result is one assumption's verdict, with what its check saw."""

    name: str
    claim: str
    verdict: Verdict
    reason: str = ""
    saw: tuple[str, ...] = ()
    lag_seconds: float | None = None  # None if it timed no read


def try_each(
    assumptions: Iterable[Assumption], network: ScratchNetwork, *, may_pay: bool
) -> Iterator[Result]:
    """Yield each assumption's result. Once the run has stopped, the rest are not tried."""
    ec2, has_stopped = network.ec2, False
    for each in assumptions:
        ec2.notes, ec2.lags = [], []
        verdict, reason = Verdict.HELD, ""
        if each.is_paid and not may_pay:
            verdict, reason = Verdict.LEFT_OUT, "it costs money"
        elif has_stopped:
            verdict, reason = Verdict.NOT_TRIED, "the run had stopped"
        else:
            try:
                each.check(ec2, network)
            except NotHeld as failure:
                verdict, reason = Verdict.NOT_HELD, str(failure)
            except (Exception, RunStopped) as failure:
                verdict, reason = Verdict.NOT_TRIED, reason_for(failure)
                has_stopped = isinstance(failure, RunStopped)
        saw = tuple(dict.fromkeys(ec2.notes))
        yield Result(each.name, each.claim, verdict, reason, saw, max(ec2.lags, default=None))
