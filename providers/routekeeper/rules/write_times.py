"""Stamps records with EC2's time, and tells their age.

One machine writes a record and another may read it. Their clocks can be minutes apart, so both
go by the time in EC2's replies.
"""

from dataclasses import dataclass

from routekeeper.ec2.client import Ec2
from routekeeper.model.slots import Record
from routekeeper.model.tables import TableRecord
from routekeeper.timing.doubt import NEW_SECONDS, Age
from routekeeper.timing.operation import Operation


@dataclass(frozen=True)
class WriteTimes:
    """Converts between a record's `written_at` and this machine's clock."""

    ec2: Ec2
    settle_seconds: float

    def now(self, op: Operation) -> float:
        """Return the `written_at` for a write that has just been made."""
        return op.clock.now() + self.ec2.clock_offset_seconds

    def age(self, record: Record | TableRecord, at: float) -> Age:
        """Return how old the record is when this machine's clock shows `at`.

        EC2's time is not known before its first reply, so ask again after a read.
        """
        return Age(self._local_time(record), self.settle_seconds, at)

    def new_until(self, record: Record | TableRecord) -> float:
        """Return until when a write that cannot find this entry or table may only be early."""
        return self._local_time(record) + NEW_SECONDS

    def settles_at(self, record: Record | TableRecord) -> float:
        return self._local_time(record) + self.settle_seconds

    def _local_time(self, record: Record | TableRecord) -> float:
        return record.written_at - self.ec2.clock_offset_seconds
