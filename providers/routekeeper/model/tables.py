"""Defines a route table's arguments and record. Unlike a slot, a table gets its ID from EC2."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256

from routekeeper.model.arguments import Arguments
from routekeeper.model.slots import PENDING, Slot
from routekeeper.model.tags import Tags, parse_tags
from routekeeper.model.type_names import TypeNames
from routekeeper.model.values import id_of

TABLE = "route_table"
# These stand in for the ID of a table that is not known yet.
SOME_TABLE, SOME_TRANSIT_TABLE = "rtb-0", "tgw-rtb-0"


@dataclass(frozen=True)
class TableSignature(TypeNames):
    """Describes the arguments and the type names of a kind of table."""

    kind: str
    parent: str  # the argument that names its VPC or transit gateway
    parent_prefix: str  # how the parent's ID begins
    prefix: str  # how the table's ID begins
    # These types of the AWS providers also hold such a table, but cannot be moved to Routekeeper.
    other_aws_types: tuple[str, ...] = ()

    def arn(self, partition: str, region: str, account_id: str, table_id: str) -> str:
        return f"arn:{partition}:ec2:{region}:{account_id}:{self.kind.replace('_', '-')}/{table_id}"

    def read(self, arguments: Arguments) -> tuple[str | None, Tags, str | None]:
        """Return the parent, the tags and the table to adopt, as far as they are known."""
        _name, parent_id = arguments.one_of({self.parent: id_of(self.parent_prefix)})
        tags = arguments.optional("tags", parse_tags) or {}
        adopt_id = arguments.optional("adopt_id", id_of(self.prefix))
        return parent_id, tags, adopt_id


@dataclass(frozen=True)
class DesiredTable:
    """Says what the user wants a table to be."""

    parent_id: str
    tags: Tags
    owner_tag: str
    adopt_id: str | None = None
    # The keys of the tags that are only defaults, and so overwrite no tag of an adopted table.
    default_keys: Collection[str] = ()


@dataclass(frozen=True)
class TableRecord:
    """Holds what state keeps about a table."""

    id: str
    parent_id: str
    tags: Tags
    owner_tag: str  # as Routekeeper wrote it
    written_at: float
    account_id: str
    state: str = PENDING
    adopted: bool = False
    flags: Mapping[str, bool] = field(default_factory=dict)
    preexisting: bool = False  # the table was there before Routekeeper, so a delete leaves it
    found_tags: Tags = field(default_factory=dict)  # the tags that it had then
    unwritten_keys: Sequence[str] = field(default_factory=list)  # defaults that gave way to those

    @property
    def written_tags(self) -> dict[str, str]:
        return {key: value for key, value in self.tags.items() if key not in self.unwritten_keys}


def table_slot(table_id: str) -> Slot:
    """Return the slot that stands for a table whose ID is known."""
    return Slot(TABLE, table_id)


def owner_tag(name: str, parent_id: str) -> str:
    """Return the owner tag's value. It is a digest, as a resource's name can outgrow a tag."""
    return sha256(f"{name}\n{parent_id}".encode()).hexdigest()[:32]
