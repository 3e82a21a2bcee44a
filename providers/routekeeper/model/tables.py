"""A route table, whose ID comes from EC2 and so cannot name a slot in advance."""

from dataclasses import dataclass
from hashlib import sha256

from routekeeper.model.slots import PENDING, Slot
from routekeeper.model.tags import Tags

TABLE = "route_table"
# Stands in for the ID of a table that is not known yet.
SOME_TABLE = "rtb-0"


@dataclass(frozen=True)
class TableWant:
    vpc_id: str
    tags: Tags
    owner_tag: str
    adopt_id: str | None = None


@dataclass(frozen=True)
class TableRecord:
    id: str
    vpc_id: str
    tags: Tags
    owner_tag: str  # as we wrote it
    written_at: float
    account_id: str
    state: str = PENDING
    adopted: bool = False


def table_slot(table_id: str) -> Slot:
    return Slot(TABLE, table_id)


def owner_tag(name: str, vpc_id: str) -> str:
    """A digest, as an engine's name for a resource can outgrow a tag."""
    return sha256(f"{name}\n{vpc_id}".encode()).hexdigest()[:32]
