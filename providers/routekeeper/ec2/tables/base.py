"""What a kind of table supplies, and the reads and tags that all kinds share."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar, Generic, TypeVar

from routekeeper.ec2.client import Ec2, Json
from routekeeper.ec2.codes import NO_TABLE, Codes
from routekeeper.ec2.reads import SharedReads
from routekeeper.errors import RoutekeeperError
from routekeeper.model.outcome import Occupancy, Outcome
from routekeeper.model.tables import TableSignature
from routekeeper.model.tags import PROBE_TAG, Tags
from routekeeper.timing.operation import Operation

# Some accounts refuse a describe that is not paginated. Every call takes a page of this size.
PAGE_SIZE = 100


class TableMissing(RoutekeeperError):
    """A write found no such table."""


@dataclass
class Table:
    id: str
    parent_id: str  # its VPC or transit gateway
    account_id: str
    tags: Tags
    users: set[str]  # what is associated; for a main or a default table, its parent too
    flags: Mapping[str, bool] = field(default_factory=dict)  # outputs, where they are true

    @property
    def is_unused(self) -> bool:
        return not self.users


T = TypeVar("T", bound=Table)


class TableCalls(ABC, Generic[T]):
    signature: ClassVar[TableSignature]
    delete_action: ClassVar[str]
    in_use: ClassVar[str]  # the code with which that is refused
    # For how long EC2 may still say so after the last association has gone.
    linger_seconds: ClassVar[float]

    def __init__(self, ec2: Ec2, random: Random) -> None:
        self._ec2 = ec2
        self._random = random
        self._reads = SharedReads(self.fetch)

    @abstractmethod
    def fetch(self, table_id: str, op: Operation) -> T | None:
        """With a read that begins now."""

    @abstractmethod
    def owned_by(self, owner_tag: str, parent_id: str, op: Operation) -> list[T]:
        """Those with that tag. It may leave out any that are in use."""

    @abstractmethod
    def create(self, parent_id: str, tags: Tags, op: Operation) -> T:
        """One table, however many replies are lost."""

    @abstractmethod
    def delete(self, table_id: str, op: Operation, patient_until: float) -> bool:
        """Tell whether it is gone. If not, it is in use."""

    def read(self, table_id: str, since: float, op: Operation) -> tuple[T | None, float]:
        return self._reads.after(table_id, since, op)

    def sighting(self, table_id: str, op: Operation) -> T | None:
        return self._reads.sighting(table_id, op)

    def wait_for(self, table_id: str, op: Operation) -> T:
        if table := op.waits_for(table_id, lambda: self.sighting(table_id, op)):
            return table
        raise TableMissing(
            f"No read showed {table_id} in {self._ec2.region} within {op.timeout_seconds:g} s. "
            "Check the ID, the region and the account."
        )

    def read_for_certain(self, table_id: str, op: Operation) -> T:
        """The table as it is now: a read that shows a tag just written cannot be stale."""
        probe = self._random.randbytes(8).hex()
        self.tag(table_id, {PROBE_TAG: probe}, op, patient_until=0)
        for _ in op.rounds():
            table = self.fetch(table_id, op)
            if table and table.tags.get(PROBE_TAG) == probe:
                self.untag(table_id, [PROBE_TAG], op)
                return table
        raise RoutekeeperError(
            f"No read of {table_id} within {op.timeout_seconds:g} s was recent enough to tell "
            f"whether it is in use. Run again once EC2's reads have caught up, or raise "
            f"{op.terms.timeout}."
        )

    def tag(self, table_id: str, tags: Tags, op: Operation, patient_until: float) -> None:
        params = {"Resources": [table_id], "Tags": tag_list(tags)}
        self._write("CreateTags", table_id, params, op, patient_until).unless()

    def untag(
        self, table_id: str, keys: Collection[str], op: Operation, patient_until: float = 0
    ) -> None:
        # With no keys at all, DeleteTags would remove every tag.
        if keys:
            params = {"Resources": [table_id], "Tags": [{"Key": key} for key in sorted(keys)]}
            self._write("DeleteTags", table_id, params, op, patient_until).unless()

    def _delete(self, table_id: str, params: Json, op: Operation, patient_until: float) -> bool:
        try:
            outcome = self._write(self.delete_action, table_id, params, op, patient_until)
        except TableMissing:
            return True
        return not outcome.unless(Occupancy.TAKEN).occupancy

    def _write(
        self, action: str, table_id: str, params: Json, op: Operation, patient_until: float
    ) -> Outcome:
        codes = Codes(taken=self.in_use, empty=NO_TABLE, not_yet=NO_TABLE)
        outcome = self._ec2.call(
            action, params, codes, f"route table {table_id}", op, patient_until
        )
        # If the timeout cut the wait short, the table may only be new.
        if outcome.occupancy is Occupancy.EMPTY and op.clock.now() >= patient_until:
            raise TableMissing(str(outcome.error))
        return outcome


def tag_list(tags: Tags) -> list[Json]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def tags_in(described: Mapping[str, Any]) -> Tags:
    return {tag["Key"]: tag.get("Value", "") for tag in described.get("Tags", ())}
