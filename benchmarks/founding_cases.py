"""The five failures that started the project, and what each tool leaves behind."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from benchmarks.contenders import Contender, Factory, OnOpenTofu, OnPulumi, Peer
from benchmarks.declared import Declared, IdOf, block, singles
from benchmarks.measure import fresh_sandbox
from benchmarks.meter import fresh_processes
from benchmarks.workloads import CLEAR
from routekeeper.sandbox import Network, Sandbox

TOOLS: dict[str, Factory] = {
    "Routekeeper on Pulumi": OnPulumi,
    "Routekeeper on OpenTofu": OnOpenTofu,
    "The peer": Peer,
}


class Trial:
    def __init__(self, sandbox: Sandbox, tool: Contender) -> None:
        self.sandbox, self.tool = sandbox, tool
        self.network: Network = sandbox.network()
        self.table = sandbox.new_table(self.network.vpc_id)
        self._steps: list[str] = []
        self.lag(0)

    def lag(self, *seconds: float) -> None:
        self.sandbox.weather = replace(CLEAR, replica_lag_seconds=seconds)

    def do(self, command: str) -> None:
        is_ok = self.tool.run(command).failure is None
        self._steps.append(f"{command} {'ok' if is_ok else '**fails**'}")

    def declare_routes(self, numbers: range, timeout_seconds: int | None = None) -> None:
        routes = dict.fromkeys(map(block, numbers), self.network.peering_id)
        self.tool.declare(singles({self.table: routes}), timeout_seconds)

    def outcome(self, in_ec2: int) -> str:
        deletes = sum(action.startswith("Delete") for action in self.sandbox.writes)
        in_state = self.tool.count_in_state()
        counts = f"{in_state} in state, {in_ec2} in EC2"
        left = counts if in_state == in_ec2 else f"**{counts}**"
        return f"{', '.join(self._steps)}; {left}" + (
            f"; {deletes} deleted on the way" if deletes else ""
        )

    def routes_outcome(self) -> str:
        return self.outcome(len(self.sandbox.truth.routes(self.table)))


def inserted_first(trial: Trial) -> str:
    for numbers in (range(1, 6), range(6)):
        trial.declare_routes(numbers)
        trial.do("up")
    return trial.routes_outcome()


def invisible_past_the_timeout(trial: Trial) -> str:
    trial.declare_routes(range(1), timeout_seconds=10)
    trial.lag(3600)
    trial.do("up")
    trial.do("up")
    return trial.routes_outcome()


def first_read_is_stale(trial: Trial) -> str:
    trial.declare_routes(range(1))
    trial.lag(2)
    trial.do("up")
    return trial.routes_outcome()


def slow_replica(trial: Trial) -> str:
    table, attachment = trial.network.new_transit_table(), trial.network.new_attachment()
    shared = {"transit_gateway_route_table_id": table, "transit_gateway_attachment_id": attachment}
    trial.tool.declare(
        [
            Declared(
                "transit_gateway_route", f"r{n}", shared | {"destination_cidr_block": block(n)}
            )
            for n in range(10)
        ]
    )
    trial.lag(0, 90)
    trial.do("up")
    trial.do("refresh")
    return trial.outcome(len(trial.sandbox.truth.routes(table)))


def hit_then_miss(trial: Trial) -> str:
    vpc, truth = trial.network.vpc_id, trial.sandbox.truth
    before = len(truth.tables(vpc))
    resources = [Declared("route_table", f"t{n}", {"vpc_id": vpc}) for n in range(3)]
    for n in range(6):
        pair: dict[str, str | IdOf] = {
            "route_table_id": IdOf(f"t{n % 3}"),
            "subnet_id": trial.network.new_subnet(),
        }
        resources.append(Declared("route_table_association", f"a{n}", pair))
    trial.tool.declare(resources)
    trial.lag(0, 90)
    trial.do("up")
    trial.do("refresh")
    return trial.outcome(len(truth.tables(vpc)) - before + len(truth.associations(vpc)))


CASES: dict[str, Callable[[Trial], str]] = {
    "A sixth route is inserted before five named by index": inserted_first,
    "A new route is invisible for longer than a 10 s timeout": invisible_past_the_timeout,
    "The first reads after a create are stale (2 s)": first_read_is_stale,
    "Ten transit gateway routes; one of two replicas 90 s behind": slow_replica,
    "Three tables, six associations; one of two replicas 90 s behind": hit_then_miss,
}


def outcomes(cases: list[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Nothing here is timed, and much of it is waiting, so the trials overlap."""
    with fresh_processes(len(TOOLS)) as pool:
        trials = {case: {tool: pool.submit(_try, case, tool) for tool in TOOLS} for case in cases}
        for case, by_tool in trials.items():
            yield case, {tool: trial.result() for tool, trial in by_tool.items()}


def _try(case: str, tool: str) -> str:
    # A sandbox each, so that every tool meets the same sequence of replicas.
    with fresh_sandbox() as (sandbox, folder):
        return CASES[case](Trial(sandbox, TOOLS[tool](sandbox, folder)))
