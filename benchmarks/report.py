"""The measurements as Markdown, and their places in the docs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from statistics import median

from benchmarks.results import Cost, Results
from benchmarks.targets import verdicts
from benchmarks.workloads import START_UP, WORKS

CHART = "benchmark.svg"
_PARTS = ("provider", "program", "engine")
_BLOCK = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
_NOT_MEASURED = "Not measured yet. `make bench` writes this."

Row = Sequence[str]


def blocks(results: Results) -> dict[str, str]:
    """By name. One with nothing measured is empty."""
    others = [work for work in results.runs if work != START_UP.name]
    return {
        "targets": _table(["Work", "Tool", "Target", "Result", "Verdict"], verdicts(results), 2),
        "start-up": _times(results, [work for work in results.runs if work not in others]),
        "provider start": _provider_start(results),
        "times": _times(results, others),
        "sizes": _sizes(results),
        "cases": _cases(results),
        "audit": _audits(results),
        "overhead": _overhead(results),
        "machine": results.machine,
    }


def rewritten(page: str, results: Results) -> str:
    """The page, with the text between each pair of markers made anew."""
    chart = f"![Wall time of each tool's `up`]({CHART})" if results.runs else ""
    texts = blocks(results) | {"chart": chart}
    if missing := texts.keys() - {name for _, name, _ in _BLOCK.findall(page)}:
        raise ValueError(f"The page has no markers for: {', '.join(sorted(missing))}.")
    return _BLOCK.sub(lambda at: f"{at[1]}\n{texts[at[2]] or _NOT_MEASURED}\n\n{at[3]}", page)


def spread(values: Iterable[float], digits: int = 0) -> str:
    """The median, and the least and the most where those differ."""
    ordered = sorted(values)
    least, middle, most = (f"{v:,.{digits}f}" for v in (ordered[0], median(ordered), ordered[-1]))
    return middle if least == most else f"{middle} ({least} to {most})"


def _times(results: Results, works: list[str]) -> str:
    rows = (
        [work, tool, command, *_time_cells(results.costs(work, tool, command))]
        for work in works
        for tool, runs in results.runs[work].items()
        for command in runs[0]
    )
    return _table(["Work", "Tool", "Command", "Seconds", "Calls", "Throttled", "Runs"], rows, 2)


def _provider_start(results: Results) -> str:
    rows = ([part, spread(seconds, 2)] for part, seconds in results.provider_start.items())
    return _table(["Imports of", "CPU seconds"], rows)


def _time_cells(costs: list[Cost]) -> Row:
    return [
        spread((cost["seconds"] for cost in costs), 1),
        spread(cost["calls"] for cost in costs),
        spread(cost["throttled"] for cost in costs),
        str(len(costs)),
    ]


def _sizes(results: Results) -> str:
    rows = (
        [work.name, tool, *_size_cells(results.costs(work.name, tool), work.routes)]
        for work in WORKS
        if work.routes >= 1000
        for tool in results.runs.get(work.name, ())
    )
    memory = (f"{part.title()}, MB" for part in _PARTS)
    return _table(["Work", "Tool", *memory, "Bytes of state a route"], rows, 2)


def _size_cells(costs: list[Cost], routes: int) -> Row:
    peaks = ([c["peak_mb"][part] for c in costs if part in c["peak_mb"]] for part in _PARTS)
    state = spread(cost["state_bytes"] // routes for cost in costs)
    return [*(spread(each) if each else "" for each in peaks), state]


def _cases(results: Results) -> str:
    tools: Mapping[str, str] = next(iter(results.cases.values()), {})
    rows = ([case, *by_tool.values()] for case, by_tool in results.cases.items())
    return _table(["Case", *tools], rows)


def _audits(results: Results) -> str:
    rows = (
        [
            name,
            spread(cost["state_mb"] for cost in costs),
            spread((cost["seconds"] for cost in costs), 1),
            spread(cost["calls"] for cost in costs),
            spread(cost["peak_mb"] for cost in costs),
        ]
        for name, costs in results.audits.items()
    )
    return _table(["State", "Its size, MB", "Seconds", "Calls", "Peak memory, MB"], rows)


def _overhead(results: Results) -> str:
    rows = (
        [
            name,
            str(o["callers"]),
            f"{o['median_ms']:.1f}",
            f"{o['p99_ms']:.1f}",
            f"{o['cpu_ms']:.1f}",
        ]
        for name, o in results.overhead.items()
    )
    added = ["Added ms, median", "Added ms, 99th percentile"]
    return _table(["Load", "Callers", *added, "CPU ms a call"], rows)


def _table(header: Row, rows: Iterable[Row], grouped: int = 0) -> str:
    """In the first `grouped` columns, what repeats the row above is left blank."""
    lines: list[Row] = []
    above: Row = ()
    for row in rows:
        repeats = sum(row[: n + 1] == above[: n + 1] for n in range(grouped))
        lines.append([""] * repeats + list(row[repeats:]))
        above = row
    if not lines:
        return ""
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *lines])
