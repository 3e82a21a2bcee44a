"""Says for how long after a write a read may be stale, and how often to read again."""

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
# A clock that is this close to EC2's is taken to be right.
CLOCK_TOLERANCE_SECONDS = 5.0
# As the time after which a read must have begun, this accepts any read of the run.
ANY_READ = 0.0


def spaced_reads(look: Callable[[float], tuple[T, float]], since: float) -> Iterator[T]:
    """Yield what each of a few reads shows, with a gap between them.

    `look` is given a time. It returns what a read begun after that time saw, and when it began.
    """
    for _ in range(READS):
        seen, began = look(since)
        yield seen
        since = began + READ_GAP_SECONDS


class Age:
    """Tells how far EC2's answers about a write can be believed, from the write's age.

    is_young: a replica may not show the write yet.
    is_new: even another write may not find the entry yet.
    readable_since: only a read that began after this time says anything about the write.
    recently: the same, for a caller that also needs the read to be recent.
    """

    def __init__(self, written_at: float, settle_seconds: float, now: float) -> None:
        self.is_young = now < written_at + settle_seconds
        # A write time in the future comes from a clock that was ahead. Nothing waits for that time
        # to come. Two clocks that each pass for right can still differ by twice the tolerance.
        is_misdated = written_at > now + 2 * CLOCK_TOLERANCE_SECONDS
        self.is_new = self.is_young and not is_misdated and now < written_at + NEW_SECONDS
        if written_at > now:
            self.readable_since = 0.0
        elif self.is_young:
            self.readable_since = written_at
        else:
            # A shared read that began while the write was young cannot speak against it later.
            self.readable_since = written_at + settle_seconds
        self.recently = max(self.readable_since, now - RECENT_SECONDS)
