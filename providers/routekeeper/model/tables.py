"""A route table, whose ID comes from EC2 and so cannot name a slot in advance."""

from collections.abc import Mapping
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
    """The arguments of a kind of table."""

    kind: str
    parent: str  # the argument that names its VPC or transit gateway
    parent_prefix: str
    prefix: str
    # Further types of the AWS providers that hold such a table, and that ours cannot take over.
    other_aws_types: tuple[str, ...] = ()

    def arn(self, partition: str, region: str, account_id: str, table_id: str) -> str:
        return f"arn:{partition}:ec2:{region}:{account_id}:{self.kind.replace('_', '-')}/{table_id}"

    def read(self, arguments: Arguments) -> tuple[str | None, Tags, str | None]:
        """The parent, the tags and the table to adopt, as far as they are known."""
        return (
            arguments.one_of({self.parent: id_of(self.parent_prefix)})[1],
            arguments.optional("tags", parse_tags) or {},
            arguments.optional("adopt_id", id_of(self.prefix)),
        )


@dataclass(frozen=True)
class DesiredTable:
    parent_id: str
    tags: Tags
    owner_tag: str
    adopt_id: str | None = None


@dataclass(frozen=True)
class TableRecord:
    id: str
    parent_id: str
    tags: Tags
    owner_tag: str  # as we wrote it
    written_at: float
    account_id: str
    state: str = PENDING
    adopted: bool = False
    flags: Mapping[str, bool] = field(default_factory=dict)


def table_slot(table_id: str) -> Slot:
    return Slot(TABLE, table_id)


def owner_tag(name: str, parent_id: str) -> str:
    """A digest, as an engine's name for a resource can outgrow a tag."""
    return sha256(f"{name}\n{parent_id}".encode()).hexdigest()[:32]
