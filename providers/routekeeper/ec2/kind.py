"""Defines what a kind of slot must supply, such as a route or a subnet's association.

A kind only makes EC2's calls. The package `rules` decides when to make them, and what to believe.

To add a kind:

1. Give it a file in `kinds/`. `endpoint_association.py` is the shortest one to copy.
2. Write its `Signature`, which holds its arguments, its type names and an example of its import ID.
3. Subclass `Kind`. Give each write a `Codes`, which says what EC2's errors mean for that call.
4. List the class in `KINDS`, in `kinds/__init__.py`.
5. For Pulumi, give it a class in `pulumi_routekeeper/resources/`, and list that in `_exports.py`.
6. For Terraform, describe it in `terraform_routekeeper/descriptions.py`, and give it a construct in
   `cdk.py`. Its resource and its schema follow from the signature.
7. Teach `routekeeper.sandbox` the calls, and add them to the policy in docs/configuration.md.
"""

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
from routekeeper.timing.doubt import ANY_READ
from routekeeper.timing.operation import Operation


class Reading(NamedTuple):
    """Holds what a read showed in a slot, and when that read began."""

    occupant: Occupant | None
    began: float


class Kind(ABC):
    """Makes the calls for one kind of slot. Every method must be safe to repeat.

    A write returns EC2's refusal in its outcome, and does not raise it. The outcome's `reply` holds
    the entry's details. A read that fails raises, so that it never passes for an empty slot.
    Messages pass each of the user's values through `shown`, as any may be secret.
    """

    signature: ClassVar[Signature]
    # This is true of a slot that can never be empty, as a VPC always has a main table.
    always_occupied: ClassVar[bool] = False
    # This is true if EC2's delete names the target, and so cannot remove someone else's entry.
    deletes_by_target: ClassVar[bool] = False

    def __init__(self, ec2: Ec2, tables: Tables) -> None:
        self._ec2 = ec2
        self._tables = tables

    @abstractmethod
    def create(self, slot: Slot, target: str, op: Operation) -> Outcome:
        """Fill the slot. If it is occupied, the outcome's occupancy is TAKEN."""

    @abstractmethod
    def replace(self, slot: Slot, target: str, over: Current, op: Operation) -> Outcome:
        """Change the slot's target from `over`. If the slot is empty, the occupancy is EMPTY.

        The change is atomic, unless the signature has a `gap`.
        """

    @abstractmethod
    def delete(self, record: Record, op: Operation) -> Outcome:
        """Empty the slot, or restore its default. An empty slot gives the occupancy EMPTY."""

    @abstractmethod
    def read(self, slot: Slot, target: str, since: float, op: Operation) -> Reading:
        """Read the slot with a call that began after `since`, which its table's other slots share.

        `target` is what the slot is believed to hold, or empty if nothing is known.
        """

    def occupant(self, slot: Slot, op: Operation) -> Occupant | None:
        """Read the slot, with a call that begins now."""
        return self.read(slot, "", op.clock.now(), op).occupant

    def entry_in_table(self, slot: Slot, target: str, op: Operation) -> Occupant | None:
        """Return the slot's entry if any shared read of `table_of(slot, target)` shows one."""
        return self.read(slot, target, ANY_READ, op).occupant

    def gives_way(self, occupant: Occupant, target: str) -> bool:
        """Tell whether a create may replace the occupant with `target`, without being asked to."""
        return occupant.yields(target)

    def table_of(self, slot: Slot, target: str) -> str:
        """Return the table that the entry belongs to. For an association, that is its target."""
        return slot.place

    def is_visible(self, table_id: str, op: Operation) -> bool:
        """Tell whether a read shows the table."""
        return self._tables.of(table_id).sighting(table_id, op) is not None

    def _write(self, action: str, slot: Slot, params: Json, codes: Codes, op: Operation) -> Outcome:
        """Make the call, and reduce its reply to the entry's details."""
        outcome = self._ec2.call(action, params, codes, slot, op)
        return replace(outcome, reply=self._details(outcome.reply))

    def _details(self, reply: Mapping[str, Any]) -> Details:
        """Return what a record should keep from the reply to a write."""
        return {}
