"""Wall times as a bar chart."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.measure import Cost

_BARS = {
    "Pulumi": ("Routekeeper on Pulumi", "#1f6fb2"),
    "OpenTofu": ("Routekeeper on OpenTofu", "#7fb8e0"),
    "Peer": ("AWS provider on OpenTofu", "#d9822b"),
}


def draw(costs: Mapping[str, Mapping[str, Mapping[str, Cost]]], path: Path) -> None:
    """`costs` are by workload, tool and command."""
    rows = [(work, command) for work, tools in costs.items() for command in tools["Peer"]]
    figure = Figure(figsize=(8, 1 + 0.6 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for offset, (tool, (label, colour)) in enumerate(_BARS.items()):
        seconds = [costs[work][tool][command]["seconds"] for work, command in rows]
        places = [row + 0.27 * (offset - 1) for row in range(len(rows))]
        bars = axes.barh(places, seconds, height=0.25, label=label, color=colour)
        axes.bar_label(bars, fontsize=8, padding=2)
    axes.set_yticks(range(len(rows)), [f"{work}: {command}" for work, command in rows])
    axes.invert_yaxis()
    axes.set_xlabel("Seconds of wall time, on a simulated EC2 at 100 ms a call")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper right", frameon=False)
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})
