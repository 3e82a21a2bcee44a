"""One tool's runs of one piece of work, each on a fresh sandbox and a fresh stack."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.contenders import Contender
from benchmarks.declared import Routing, block
from benchmarks.results import Cost, Run
from benchmarks.workloads import ADD, IDLE, UP, Tool, Work
from routekeeper.sandbox import Sandbox

RUNS = 3
_LONG_SECONDS = 60


@contextmanager
def fresh_sandbox() -> Iterator[tuple[Sandbox, Path]]:
    with Sandbox() as sandbox, TemporaryDirectory() as folder:
        # A full collection of moto's heap would stall every call in flight.
        gc.collect()
        gc.freeze()
        try:
            yield sandbox, Path(folder)
        finally:
            gc.unfreeze()


def repeated(run_once: Callable[[], Run]) -> Iterator[Run]:
    """Three runs, or one if that took a minute."""
    first = run_once()
    yield first
    if sum(cost["seconds"] for cost in first.values()) < _LONG_SECONDS:
        yield from (run_once() for _ in range(RUNS - 1))


def run(work: Work, tool: Tool) -> Run:
    with fresh_sandbox() as (sandbox, folder):
        tables, target = _tables_and_target(work, sandbox)
        contender, costs, routes = tool.contender(sandbox, folder), {}, work.routes
        sandbox.weather = work.weather
        for command in work.commands[tool]:
            routes += command == ADD
            wanted: Routing = {
                table: {block(number): target for number in range(first, routes, len(tables))}
                for first, table in enumerate(tables)
            }
            contender.declare(tool.layout(wanted))
            costs[command] = _cost(sandbox, contender, UP if command == ADD else command)
            if tool != IDLE and wanted != {table: sandbox.truth.routes(table) for table in tables}:
                raise RuntimeError(f"{tool.name}: after {command}, EC2 has other routes.")
        return costs


def _tables_and_target(work: Work, sandbox: Sandbox) -> tuple[list[str], str]:
    network = sandbox.network()
    if work.is_transit:
        return [network.new_transit_table() for _ in range(work.tables)], network.new_attachment()
    return [sandbox.new_table(network.vpc_id) for _ in range(work.tables)], network.peering_id


def _cost(sandbox: Sandbox, contender: Contender, command: str) -> Cost:
    sandbox.catch_up()
    sandbox.calls.clear()
    usage = contender.run(command)
    if usage.failure is not None:
        raise RuntimeError(f"{command} failed, so its cost means nothing:\n{usage.failure}")
    return Cost(
        seconds=usage.seconds,
        calls=len(sandbox.calls),
        throttled=sum(call.error == "RequestLimitExceeded" for call in sandbox.calls),
        state_bytes=contender.state_file.stat().st_size,
        peak_mb=usage.peak_mb,
    )
