"""The ways in which EC2 can be difficult. The default is a clear day."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Weather:
    # Each read goes to one replica, picked at random.
    replica_lag_seconds: tuple[float, ...] = (0,)
    latency_seconds: float = 0
    throttle_chance: float = 0
    # The size and the refill a second of each write action's token bucket. EC2's is (50, 5).
    write_bucket: tuple[float, float] | None = None
    # The write is applied or refused, and the connection drops before the reply.
    lost_reply_chance: float = 0
    # How long writes answer "no such table" for a new one.
    new_table_seconds: float = 0
    # EC2 gives both answers to a create that repeats what is there.
    identical_create: Literal["refused", "accepted"] = "refused"
    routes_per_table: int = 500
    # How long writes cannot see a new route or association, though a repeated create can.
    new_entry_seconds: float = 0
    # The connection drops first, and the write reaches EC2 that many seconds later.
    late_write_chance: float = 0
    late_write_seconds: float = 0
    # How long reads show an association, a transit table or its entries as coming or going.
    # A pending table refuses all writes but tags, and an associating attachment a disassociate.
    pending_seconds: float = 0
    # A call, applied or not, is answered by a server error or by a proxy's page.
    foreign_reply_chance: float = 0
    # The most routes that a transit search gives, with no next page for the rest.
    search_cut_off: int | None = None
    # How long an attachment really takes to leave a transit table, and can join no other.
    # Meanwhile that table cannot be deleted.
    disassociating_seconds: float = 0
    # Where nobody knows what EC2 answers, give the second of two likely answers.
    other_answers: bool = False


class TokenBucket:
    def __init__(self, size: float, refill: float, now: float) -> None:
        self._size, self._refill = size, refill
        self._tokens, self._counted_at = size, now

    def take(self, now: float) -> bool:
        self._tokens = min(self._size, self._tokens + (now - self._counted_at) * self._refill)
        self._counted_at = now
        if self._tokens < 1:
            return False
        self._tokens -= 1
        return True
