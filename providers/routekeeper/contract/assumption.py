"""An assumption, and what came of trying it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from routekeeper.contract.calls import Broken, Halted, reason_for
from routekeeper.contract.lab import Lab
from routekeeper.contract.probe import Probe

Trial = Callable[[Probe, Lab], None]


@dataclass(frozen=True)
class Assumption:
    name: str
    claim: str
    trial: Trial
    is_paid: bool


def assumes(claim: str, *, paid: bool = False) -> Callable[[Trial], Assumption]:
    def named(trial: Trial) -> Assumption:
        name = f"{trial.__module__.rpartition('.')[2]}.{trial.__name__}".replace("_", "-")
        return Assumption(name, claim, trial, paid)

    return named


class Verdict(StrEnum):
    HELD = "held"
    NOT_HELD = "not held"
    NOT_TRIED = "not tried"  # though it was meant to be
    LEFT_OUT = "left out"


@dataclass(frozen=True)
class Result:
    name: str
    claim: str
    verdict: Verdict
    reason: str = ""
    saw: tuple[str, ...] = ()
    lag_seconds: float | None = None  # None if it timed no read


def try_each(assumptions: Iterable[Assumption], lab: Lab, *, may_pay: bool) -> Iterator[Result]:
    ec2, has_halted = lab.ec2, False
    for each in assumptions:
        ec2.notes, ec2.lags = [], []
        verdict, reason = Verdict.HELD, ""
        if each.is_paid and not may_pay:
            verdict, reason = Verdict.LEFT_OUT, "it costs money"
        elif has_halted:
            verdict, reason = Verdict.NOT_TRIED, "the run had stopped"
        else:
            try:
                each.trial(ec2, lab)
            except Broken as failure:
                verdict, reason = Verdict.NOT_HELD, str(failure)
            except (Exception, Halted) as failure:
                verdict, reason = Verdict.NOT_TRIED, reason_for(failure)
                has_halted = isinstance(failure, Halted)
        saw = tuple(dict.fromkeys(ec2.notes))
        yield Result(each.name, each.claim, verdict, reason, saw, max(ec2.lags, default=None))
