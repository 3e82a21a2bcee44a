"""The differences that an audit can report."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from routekeeper.model.slots import Slot
from routekeeper.network.stored import StateResource


class FindingKind(StrEnum):
    """The kinds of finding, with the most serious first. docs/command.md explains each."""

    OVERRIDE = "override"  # a stray that takes traffic from a declared route
    MISSING = "missing"
    BLACKHOLE = "blackhole"
    RETARGETED = "retargeted"
    WRONG_TABLE = "wrong-table"
    STRAY = "stray"  # an entry that no state declares
    DUPLICATE = "duplicate"
    LEAKED = "leaked"
    UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Finding:
    """One difference between state and EC2."""

    kind: FindingKind
    slot: Slot
    message: str
    expected: str = ""
    found: str = ""
    resources: Sequence[StateResource] = ()
    written_at: float = 0

    @property
    def id(self) -> str:
        """Return the ID by which a user accepts this finding."""
        # With the target in the ID, to accept one wrong target is not to accept the next.
        return ",".join(filter(None, [self.kind, self.slot.place, self.slot.key, self.found]))


def most_serious_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda each: (list(FindingKind).index(each.kind), each.id))
