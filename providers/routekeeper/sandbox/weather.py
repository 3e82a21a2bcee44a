"""Define the ways in which the sandbox can be as difficult as EC2."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Weather:
    """Weather sets the sandbox's lag, faults and quotas. The default has no lag or faults."""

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
    # Real EC2 sometimes accepts a create that repeats an existing entry, and sometimes refuses.
    identical_create: Literal["refused", "accepted"] = "refused"
    routes_per_table: int = 500
    # How long writes miss a new route or association. A repeated create still sees it.
    new_entry_seconds: float = 0
    # The connection drops first, and the write reaches EC2 that many seconds later.
    late_write_chance: float = 0
    late_write_seconds: float = 0
    # How long reads show an association, a transit table or its entries as coming or going.
    # A pending table takes only tags, and an associating attachment cannot be disassociated.
    pending_seconds: float = 0
    # A call, applied or not, is answered by a server error or by a proxy's page.
    foreign_reply_chance: float = 0
    # The most routes that a transit search gives, with no next page for the rest.
    search_cut_off: int | None = None
    # How long an attachment takes to leave a transit table. Meanwhile it can join no other
    # table, and the table that it is leaving cannot be deleted.
    disassociating_seconds: float = 0
    # Where nobody knows what EC2 answers, give the second of two likely answers.
    other_answers: bool = False
