"""Defines what a kind of table supplies, and the reads and tag calls that all kinds share."""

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
from routekeeper.model.secrets import shown
from routekeeper.model.tables import TableSignature
from routekeeper.model.tags import PROBE_TAG, Tags
from routekeeper.timing.operation import Operation

# Some accounts refuse a describe that is not paginated. Every call takes a page of this size.
PAGE_SIZE = 100


class TableMissing(RoutekeeperError):
    """EC2 has no such table."""


@dataclass
class Table:
    """Describes a table as one read showed it."""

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
    """Makes the calls for one kind of table.

    A write that finds no such table is retried up to the time `patient_until`, as the table may
    only be new.
    """

    signature: ClassVar[TableSignature]
    delete_action: ClassVar[str]
    in_use: ClassVar[str]  # the code with which EC2 refuses to delete a table that is in use
    # EC2 may still give that code for this long after the last association has gone.
    linger_seconds: ClassVar[float]

    def __init__(self, ec2: Ec2, random: Random) -> None:
        self._ec2 = ec2
        self._random = random
        self._reads = SharedReads(self.fetch)

    @abstractmethod
    def fetch(self, table_id: str, op: Operation) -> T | None:
        """Read the table with a call that begins now. Return None if the read does not show it."""

    @abstractmethod
    def owned_by(self, owner_tag: str, parent_id: str, op: Operation) -> list[T]:
        """Return the tables that have this owner tag. Tables that are in use may be left out."""

    @abstractmethod
    def create(self, parent_id: str, tags: Tags, op: Operation) -> T:
        """Create exactly one table, however many replies are lost."""

    @abstractmethod
    def delete(self, table_id: str, op: Operation, patient_until: float) -> bool:
        """Delete the table. Return False if EC2 refuses because the table is in use."""

    def read(self, table_id: str, since: float, op: Operation) -> tuple[T | None, float]:
        """Return the table from a shared read that began after `since`, and when that began."""
        return self._reads.after(table_id, since, op)

    def sighting(self, table_id: str, op: Operation) -> T | None:
        """Return the table from an earlier read of this run. If that missed it, read again."""
        return self._reads.sighting(table_id, op)

    def wait_for(self, table_id: str, op: Operation) -> T:
        """Read until the table shows, and raise TableMissing if it never does."""
        obstacle = (self._ec2, table_id)
        if table := op.waits_for(obstacle, lambda: self.sighting(table_id, op)):
            return table
        raise TableMissing(
            f"No read showed {shown(table_id)} in {shown(self._ec2.region)} within "
            f"{op.timeout_seconds:g} s. Check the ID, the region and the account."
        )

    def read_for_certain(self, table_id: str, op: Operation) -> T:
        """Return the table as it is now. A read that shows a tag just written cannot be stale."""
        probe = self._random.randbytes(8).hex()
        self.tag(table_id, {PROBE_TAG: probe}, op, patient_until=0)

        def fetch_if_fresh() -> T | None:
            table = self.fetch(table_id, op)
            return table if table and table.tags.get(PROBE_TAG) == probe else None

        if table := op.retry(fetch_if_fresh, until=bool):
            self.untag(table_id, [PROBE_TAG], op)
            return table
        raise RoutekeeperError(
            f"No read of {shown(table_id)} within {op.timeout_seconds:g} s was recent enough to "
            "tell whether it is in use. Run again once EC2's reads have caught up, or raise "
            f"{op.terms.timeout}."
        )

    def tag(self, table_id: str, tags: Tags, op: Operation, patient_until: float) -> None:
        params = {"Resources": [table_id], "Tags": tag_list(tags)}
        self._write("CreateTags", table_id, params, op, patient_until).raise_unless()

    def untag(
        self, table_id: str, keys: Collection[str], op: Operation, patient_until: float = 0
    ) -> None:
        # With no keys at all, DeleteTags would remove every tag.
        if keys:
            params = {"Resources": [table_id], "Tags": [{"Key": key} for key in sorted(keys)]}
            self._write("DeleteTags", table_id, params, op, patient_until).raise_unless()

    def _delete(self, table_id: str, params: Json, op: Operation, patient_until: float) -> bool:
        try:
            outcome = self._write(self.delete_action, table_id, params, op, patient_until)
        except TableMissing:
            return True
        return not outcome.raise_unless(Occupancy.TAKEN).occupancy

    def _write(
        self, action: str, table_id: str, params: Json, op: Operation, patient_until: float
    ) -> Outcome:
        codes = Codes(taken=self.in_use, empty=NO_TABLE, not_yet=NO_TABLE)
        about = f"route table {shown(table_id)}"
        outcome = self._ec2.call(action, params, codes, about, op, patient_until)
        # If the timeout cut the wait short, the table may only be new.
        if outcome.occupancy is Occupancy.EMPTY and op.clock.now() >= patient_until:
            raise TableMissing(str(outcome.error))
        return outcome


def tag_list(tags: Tags) -> list[Json]:
    """Return the tags in the form that EC2 takes."""
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def tags_in(described: Mapping[str, Any]) -> Tags:
    """Return the tags in EC2's description of a resource."""
    return {tag["Key"]: tag.get("Value", "") for tag in described.get("Tags", ())}
