"""The targets, and whether the measurements meet them. Each compares medians of one benchmark."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple, Protocol

from benchmarks.results import Cost, Results
from benchmarks.workloads import (
    ADD,
    BUCKET_REFILL,
    BUCKET_SIZE,
    IDLE,
    LAGGING,
    LARGE_TRANSIT,
    PACKED,
    PEER,
    PREVIEW,
    START_UP,
    TERRAFORM_MAPS,
    THOUSAND,
    THROTTLED,
    TOFU_MAPS,
    TRANSIT,
    UNPACKED,
    UP,
    Tool,
    Work,
)

MET, MISSED = "met", "**missed**"
_BUCKET_SECONDS = (THROTTLED.routes - BUCKET_SIZE) / BUCKET_REFILL


class Verdict(NamedTuple):
    work: str
    tool: str
    target: str
    result: str
    verdict: str


class Target(Protocol):
    def judge(self, results: Results) -> Verdict: ...


class Command(NamedTuple):
    work: Work
    tool: Tool
    name: str = UP

    def costs(self, results: Results) -> list[Cost]:
        return results.costs(self.work.name, self.tool.name, self.name)

    def seconds(self, results: Results) -> float:
        return median(cost["seconds"] for cost in self.costs(results))

    def net_seconds(self, results: Results) -> float | None:
        """None where what is left is no more than the spread of the start-up."""
        start_ups = results.seconds(START_UP.name, self.tool.name)
        net = self.seconds(results) - median(start_ups)
        return net if net > max(start_ups) - min(start_ups) else None

    def verdict(self, target: str, result: str, is_met: bool) -> Verdict:
        return Verdict(self.work.name, self.tool.name, target, result, MET if is_met else MISSED)


@dataclass(frozen=True)
class Faster:
    """Than the peer. The whole commands decide."""

    command: Command
    times: float

    def judge(self, results: Results) -> Verdict:
        ours, peer = self.command, self.command._replace(tool=PEER)
        whole = peer.seconds(results) / ours.seconds(results)
        result = f"{whole:.2f}"
        with suppress(KeyError):  # `--only` may have left the start-ups out
            our_net, peer_net = ours.net_seconds(results), peer.net_seconds(results)
            net = f"{peer_net / our_net:.2f}" if our_net and peer_net else "too short to tell"
            result += f"; net of start-up, {net}"
        target = f"{ours.name} at {self.times} times the peer's speed"
        return ours.verdict(target, result, whole >= self.times)


@dataclass(frozen=True)
class Within:
    command: Command
    times: float
    of_what: str
    baseline_seconds: Callable[[Results], float]

    def judge(self, results: Results) -> Verdict:
        ratio = self.command.seconds(results) / self.baseline_seconds(results)
        target = f"{self.command.name} in at most {self.times} times {self.of_what}"
        return self.command.verdict(target, f"{ratio:.2f}", ratio <= self.times)


@dataclass(frozen=True)
class Under:
    command: Command
    limit: int
    unit: str
    figure: Callable[[Cost], float]
    inclusive: bool = False

    def judge(self, results: Results) -> Verdict:
        found = median(map(self.figure, self.command.costs(results)))
        target = f"{'at most' if self.inclusive else 'under'} {self.limit:,} {self.unit}"
        is_met = found <= self.limit if self.inclusive else found < self.limit
        return self.command.verdict(target, f"{int(found):,}", is_met)


def _like_one_route(name: str) -> Within:
    small = Command(START_UP, PACKED, name)
    return Within(Command(THOUSAND, PACKED, name), 1.5, "a one-route stack's time", small.seconds)


def _like_the_bucket(tool: Tool) -> Within:
    of_what = f"the bucket's own {_BUCKET_SECONDS:.0f} s"
    return Within(Command(THROTTLED, tool), 1.15, of_what, lambda _: _BUCKET_SECONDS)


def _small(part: str) -> Under:
    return Under(_LARGE, 300, f"MB in the {part}", lambda cost: cost["peak_mb"][part])


_LARGE = Command(LARGE_TRANSIT, PACKED)
TARGETS: tuple[Target, ...] = (
    Faster(Command(THOUSAND, PACKED), 8),
    Under(Command(THOUSAND, PACKED), 1020, "calls", lambda cost: cost["calls"], inclusive=True),
    *map(_like_one_route, (PREVIEW, ADD)),
    Within(
        Command(THOUSAND, UNPACKED), 1.25, "idle resources' time", Command(THOUSAND, IDLE).seconds
    ),
    *(Faster(Command(THOUSAND, tool), 8) for tool in (TOFU_MAPS, TERRAFORM_MAPS)),
    Faster(Command(LAGGING, PACKED), 25),
    *map(_like_the_bucket, (PACKED, UNPACKED)),
    Within(_LARGE, 12, "the time of 1,000", Command(TRANSIT, PACKED).seconds),
    *map(_small, ("provider", "program", "engine")),
    Under(
        _LARGE,
        400,
        "bytes of state a route",
        lambda cost: cost["state_bytes"] / LARGE_TRANSIT.routes,
    ),
)


def verdicts(results: Results) -> Iterator[Verdict]:
    """Of each target whose commands were all measured."""
    for target in TARGETS:
        with suppress(KeyError):
            yield target.judge(results)
