"""What a kind of slot supplies. The rules order the calls, and each is safe to repeat."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

from routekeeper.ec2.client import Ec2, Json
from routekeeper.ec2.codes import Codes
from routekeeper.ec2.tables import Tables
from routekeeper.model.outcome import Outcome
from routekeeper.model.signatures import Signature
from routekeeper.model.slots import Current, Details, Occupant, Record, Slot
from routekeeper.timing.operation import Operation


class Reading(NamedTuple):
    occupant: Occupant | None
    began: float


class Kind(ABC):
    """The reply in a write's outcome is the entry's details."""

    signature: ClassVar[Signature]
    always_occupied: ClassVar[bool] = False
    deletes_by_target: ClassVar[bool] = False  # so a delete cannot remove someone's takeover

    def __init__(self, ec2: Ec2, tables: Tables) -> None:
        self._ec2 = ec2
        self._tables = tables

    @abstractmethod
    def create(self, slot: Slot, target: str, op: Operation) -> Outcome:
        """Fill the slot, or find it taken."""

    @abstractmethod
    def replace(self, slot: Slot, target: str, over: Current, op: Operation) -> Outcome:
        """Retarget, atomically unless the form has a `gap`, or find the slot empty."""

    @abstractmethod
    def delete(self, record: Record, op: Operation) -> Outcome:
        """Empty the slot, or find it so."""

    @abstractmethod
    def read(self, slot: Slot, target: str, since: float, op: Operation) -> Reading:
        """Read the slot as of a time after `since`, sharing the call with its table."""

    def occupant(self, slot: Slot, op: Operation) -> Occupant | None:
        """Read the slot, with a call that begins now."""
        return self.read(slot, "", op.clock.now(), op).occupant

    def gives_way(self, occupant: Occupant, target: str) -> bool:
        """Whether a create may replace it unasked."""
        return occupant.yields(target)

    def table_of(self, slot: Slot, target: str) -> str:
        return slot.place

    def is_visible(self, table_id: str, op: Operation) -> bool:
        return self._tables.of(table_id).sighting(table_id, op) is not None

    def _write(self, action: str, slot: Slot, params: Json, codes: Codes, op: Operation) -> Outcome:
        outcome = self._ec2.call(action, params, codes, slot, op)
        return replace(outcome, reply=self._details(outcome.reply))

    def _details(self, reply: Mapping[str, Any]) -> Details:
        return {}
