"""What the sandbox remembers: each call that it was sent, and each change that it made."""

from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal[
    "route",
    "transit route",
    "association",
    "main association",
    "propagation",
    "table",
    "tag",
    "transit table",
    "transit association",
    "transit propagation",
    "reference",
    "endpoint",
]

_READS = ("Describe", "Get", "Search")


@dataclass
class Call:
    """Not frozen, because a late write learns its `error` or `applied` when it lands."""

    action: str
    params: dict[str, Any]
    at: float
    error: str | None = None  # EC2's code, whether or not the caller heard it
    reply_lost: bool = False
    reply_garbled: bool = False
    applied: bool = False  # EC2 has accepted this write
    lands_at: float | None = None  # of a late write

    @property
    def is_write(self) -> bool:
        return not self.action.startswith(_READS)


@dataclass(frozen=True, slots=True)
class Change:
    at: float
    kind: Kind
    place: str
    key: str
    before: str | None  # None is absent
    after: str | None
    call: Call | None  # None for someone else's
