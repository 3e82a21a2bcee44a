"""The raw measurements of a benchmark, from which every published figure is worked out."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self, TypedDict


class Cost(TypedDict):
    seconds: float
    calls: int
    throttled: int
    state_bytes: int
    peak_mb: dict[str, int]


class AuditCost(TypedDict):
    seconds: float
    calls: int
    state_mb: int
    peak_mb: int


class Overhead(TypedDict):
    callers: int
    median_ms: float
    p99_ms: float
    cpu_ms: float


# The cost of each command on one fresh stack.
Run = dict[str, Cost]


@dataclass
class Results:
    machine: str = ""
    overhead: dict[str, Overhead] = field(default_factory=dict)
    provider_start: dict[str, list[float]] = field(default_factory=dict)  # CPU seconds, by part
    runs: dict[str, dict[str, list[Run]]] = field(default_factory=dict)  # by work and tool
    cases: dict[str, dict[str, str]] = field(default_factory=dict)  # by case and tool
    audits: dict[str, list[AuditCost]] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_text()))

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1))

    def costs(self, work: str, tool: str, command: str = "up") -> list[Cost]:
        """One for each run. A KeyError means that it was not measured."""
        return [run[command] for run in self.runs[work][tool]]

    def seconds(self, work: str, tool: str, command: str = "up") -> list[float]:
        return [cost["seconds"] for cost in self.costs(work, tool, command)]
