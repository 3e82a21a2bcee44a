"""How far a read is believed."""

from collections.abc import Callable, Iterator
from typing import TypeVar

T = TypeVar("T")

# One read that disagrees may come from one slow replica; three spread over 5 s seldom all do.
READS = 3
READ_GAP_SECONDS = 2.5
# For this long after a write, "no such thing" from another write may mean "not yet".
NEW_SECONDS = 30.0
# A delete checks for a takeover against a read this recent, so a destroy shares its reads.
RECENT_SECONDS = 60.0


def spaced_reads(look: Callable[[float], tuple[T, float]], since: float) -> Iterator[T]:
    """What a few spaced reads show. `look` gives what a read begun after a time saw, and when."""
    for _ in range(READS):
        seen, began = look(since)
        yield seen
        since = began + READ_GAP_SECONDS


class Age:
    """Whether every replica has had time to show a write."""

    def __init__(self, written_at: float, settle_seconds: float, now: float) -> None:
        self.is_young = now < written_at + settle_seconds
        self.is_new = self.is_young and now < written_at + NEW_SECONDS
        # A shared read that began while the write was young cannot speak against it later.
        self.readable_since = written_at if self.is_young else written_at + settle_seconds
        self.recently = max(self.readable_since, now - RECENT_SECONDS)
