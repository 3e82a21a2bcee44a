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
    """One true change.

    kind                      place               key              before and after
    route, transit route      table               destination      target
    reference                 table               prefix list      target
    association               subnet or the like  ""               table
    main association          VPC                 ""               table
    transit association       attachment          ""               route table or policy table
    (transit) propagation     table               its source       "enabled"
    endpoint                  table               endpoint         "associated"
    (transit) table           table               ""               VPC or gateway
    tag                       table               key              value

    A table's deletion follows the removal of all that it holds. An association replaced with the
    same table counts, as its ID changes. What a thing starts with does not, nor does a propagated
    route. A table from `new_table` dates from -inf.
    """

    at: float
    kind: Kind
    place: str
    key: str
    before: str | None  # None is absent
    after: str | None
    call: Call | None  # None for someone else's, and for what goes with a deleted thing
