"""Print the benchmark's tables as Markdown, and redraw the chart after a whole run."""

from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks import audit, chart, workloads
from benchmarks.contenders import CONTENDERS, DoingNothing, Factory
from benchmarks.founding_cases import CASES, Trial
from benchmarks.measure import Cost
from benchmarks.workloads import WORKLOADS
from routekeeper.sandbox import Sandbox


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def outcome(case: str, make: Factory, work: str) -> str:
    # A sandbox each, so that every tool meets the same sequence of replicas.
    with Sandbox() as sandbox:
        return CASES[case](Trial(sandbox, make(sandbox, Path(mkdtemp(dir=work)))))


def main(only: str, work: str, sandbox: Sandbox) -> None:
    network = sandbox.network()
    print("Sandbox round trips in ms:", workloads.sandbox_round_trips(sandbox, network))

    print_header("Work", "Tool", "Command", *Cost.__annotations__)
    costs: dict[str, dict[str, dict[str, Cost]]] = {}
    for name in (name for name in WORKLOADS if only in name):
        baseline = {"Idle resource": DoingNothing} if WORKLOADS[name].routes >= 1000 else {}
        for tool, make in {**CONTENDERS, **baseline}.items():
            contender = make(sandbox, Path(mkdtemp(dir=work)))
            measured = workloads.run(WORKLOADS[name], sandbox, network, contender)
            costs.setdefault(name, {})[tool] = measured
            for command, cost in measured.items():
                print_row(name, tool, command, *cost.values())
    if not only:
        chart.draw(costs, Path("docs/benchmark.svg"))

    print_header("Case", *CONTENDERS)
    for name in (name for name in CASES if only in name):
        print_row(name, *(outcome(name, make, work) for make in CONTENDERS.values()))

    if only in "audit":
        print_header(*audit.COLUMNS)
        with Sandbox() as own:
            for row in audit.rows(own, Path(mkdtemp(dir=work))):
                print_row(*row)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the rows whose name has this text")
    only = parser.parse_args().only
    with Sandbox() as sandbox, TemporaryDirectory() as work:
        main(only, work, sandbox)
