"""Run the benchmark, and write its tables and its chart into docs/."""

import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import (
    audit,
    chart,
    founding_cases,
    machine,
    measure,
    overhead,
    provider_start,
    report,
)
from benchmarks.results import Results
from benchmarks.workloads import WORKS

MEASUREMENTS = Path(__file__).parent / "measurements.json"
PAGE = Path(__file__).parent.parent / "docs/benchmarks.md"


def take(results: Results, only: str) -> Iterator[str]:
    """Add each measurement whose name has `only` in it, and say what it was."""

    def is_wanted(name: str) -> bool:
        return only.lower() in name.lower()

    if is_wanted(overhead.NAME):
        with measure.fresh_sandbox() as (sandbox, _):
            results.overhead = overhead.measure(sandbox)
        yield overhead.NAME
    if is_wanted(provider_start.NAME):
        results.provider_start = provider_start.measure()
        yield provider_start.NAME
    for work in WORKS:
        for tool in (tool for tool in work.commands if is_wanted(f"{work.name}: {tool.name}")):
            for run in measure.repeated(partial(measure.run, work, tool)):
                results.runs.setdefault(work.name, {}).setdefault(tool.name, []).append(run)
                times = (f"{command} {cost['seconds']:.1f} s" for command, cost in run.items())
                yield f"{work.name}: {tool.name}: {', '.join(times)}"
    for case, outcomes in founding_cases.outcomes(list(filter(is_wanted, founding_cases.CASES))):
        results.cases[case] = outcomes
        yield case
    if is_wanted(audit.NAME):
        with measure.fresh_sandbox() as (sandbox, folder):
            for name, costs in audit.measure(sandbox, folder):
                results.audits[name] = costs
                yield f"{audit.NAME}: {name}"


def run(only: str) -> Results:
    results, began = Results(machine="" if only else machine.describe()), time.monotonic()
    for step in take(results, only):
        minutes, seconds = divmod(int(time.monotonic() - began), 60)
        print(f"{minutes:2}:{seconds:02}  {step}", file=sys.stderr)
        if not only:
            results.save(MEASUREMENTS)
    return results


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--only", default="", metavar="TEXT", help="print the rows with this text; write nothing"
    )
    choice.add_argument("--render", action="store_true", help="use the saved measurements")
    options = parser.parse_args()
    if options.render and not MEASUREMENTS.exists():
        parser.error("Nothing has been measured. Run `make bench` first.")
    results = Results.load(MEASUREMENTS) if options.render else run(options.only)
    if results == Results():
        parser.error(f"No row's name has {options.only!r} in it.")
    print(*filter(None, report.blocks(results).values()), sep="\n\n")
    if not options.only:
        PAGE.write_text(report.rewritten(PAGE.read_text(), results))
        if results.runs:
            chart.draw(results, PAGE.parent / report.CHART)


if __name__ == "__main__":
    main()
