"""Define the sandbox's records: each call that it was sent, and each change that it made."""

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
    """A Call records one routing call and its outcome.

    It is not frozen, because a late write gets its `error` or `applied` only when it lands.
    """

    action: str
    params: dict[str, Any]
    at: float
    error: str | None = None  # EC2's code, whether or not the caller heard it
    reply_lost: bool = False
    reply_garbled: bool = False
    applied: bool = False  # EC2 has accepted this write
    lands_at: float | None = None  # when a late write reaches EC2

    @property
    def is_write(self) -> bool:
        return not self.action.startswith(_READS)


@dataclass(frozen=True, slots=True)
class Change:
    """A Change records one real change to routing, whatever the replicas show.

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

    A table's deletion is recorded after the removal of all that it holds. Replacing an association
    with the same table is recorded, because its ID changes. Defaults, such as a VPC's main table,
    and propagated routes are not recorded. A table from `new_table` has `at` set to -inf.
    """

    at: float
    kind: Kind
    place: str
    key: str
    before: str | None  # None means that there was no entry
    after: str | None
    call: Call | None  # None if `act` made the change, or if it followed from a deletion in moto
