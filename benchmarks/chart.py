"""The wall time of each `up` as a bar chart, with a panel for each piece of work."""

from pathlib import Path
from statistics import median

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.results import Results
from benchmarks.workloads import IDLE, PEER

_OURS = "#1f6fb2"
_OTHERS = {PEER.name: "#d9822b", IDLE.name: "#999999"}


def draw(results: Results, path: Path) -> None:
    bars = [len(tools) for tools in results.runs.values()]
    figure = Figure(figsize=(8, 0.7 + 0.35 * len(bars) + 0.24 * sum(bars)), layout="constrained")
    panels = figure.subplots(len(bars), sharex=True, squeeze=False, height_ratios=bars)[:, 0]
    for axes, work in zip(panels, results.runs, strict=True):
        _draw_work(axes, results, work)
    panels[-1].set_xlabel("Seconds for up, on a simulated EC2 at 100 ms a call")
    # A fixed salt and no date, so that the same measurements give the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "routekeeper"}):
        figure.savefig(path, metadata={"Date": None})


def _draw_work(axes: Axes, results: Results, work: str) -> None:
    for tool in results.runs[work]:
        seconds = results.seconds(work, tool)
        middle = median(seconds)
        whisker = [[middle - min(seconds)], [max(seconds) - middle]]
        bar = axes.barh(tool, middle, xerr=whisker, color=_OTHERS.get(tool, _OURS))
        axes.bar_label(bar, fmt="%.1f", fontsize=8, padding=3)
    axes.set_title(work, loc="left", fontsize=10, fontweight="bold")
    axes.set_ylim(len(results.runs[work]) - 0.5, -0.5)
    axes.spines[["top", "right"]].set_visible(False)
