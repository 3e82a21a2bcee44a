"""Defines the questions that the rules ask about the rest of a program or a plan.

An engine shows a provider one resource at a time, but whether a route may be deleted depends on
the other resources. Each front end answers for them, through an `Intent`. No question changes
anything, and an answer of `Unknown` stops any delete that it could make a difference to.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from routekeeper.model.slots import Record, Slot
from routekeeper.model.tables import TableRecord


@dataclass(frozen=True)
class Unknown:
    """Says that the front end cannot answer."""

    reason: str  # whole sentences that tell the user what is missing, and what to do


class Progress(Enum):
    """Says how far the resource that declares a slot has got with it."""

    HAS_IT = auto()  # its state lists the entry
    WILL_WRITE = auto()  # its create or update may still come in this run
    HAS_FAILED = auto()  # its turn in this run is over
    LEFT_OUT = auto()  # this run skips it, as with --target


@dataclass(frozen=True)
class Wanted:
    """Says that a resource still declares the slot."""

    progress: Progress
    by: str = "another resource"


@dataclass(frozen=True)
class NotWanted:
    """Says that no resource declares the slot."""


@dataclass(frozen=True)
class Previous:
    """Holds the record that another resource in state has of the slot, as before a rename."""

    record: Record
    # True once that resource is sure to drop the record, so that the new one has to keep it.
    is_released: bool = False


class TablePlan(Enum):
    """Says what this run means to do with a table."""

    STAYS = auto()
    LEAVES = auto()
    NOT_IN_STATE = auto()  # it is someone else's, or an earlier run retired it


@dataclass(frozen=True)
class Move:
    """Says which table a subnet or a gateway is to move to in this run."""

    record: Record  # of its association, as state has it
    table_id: str
    is_handover: bool = False  # the association also passes to another resource


@dataclass(frozen=True)
class Moves:
    """Says what is declared for the subnets, gateways and attachments that use one table."""

    to_another_table: frozenset[str] = frozenset()  # in this run, perhaps after the deletes
    to_no_table: frozenset[str] = frozenset()  # this run deletes their associations
    left_out: frozenset[str] = frozenset()  # this run skips their associations
    staying: frozenset[str] = frozenset()  # they are declared to keep this table
    known: tuple[Move, ...] = ()  # the moves that a delete may make, ahead of their associations
    # True if another provider may move the table's other users, but only after our deletes.
    others_may_move: bool = False


class Intent(Protocol):
    """Tells what the whole program or plan wants, beyond the resource at hand."""

    def wants(self, slot: Slot) -> Wanted | NotWanted | Unknown:
        """Tell whether another resource, or this one's replacement, declares the slot.

        A table is asked about in the same way, as `table_slot(table_id)`.
        """

    def previous_record(self, slot: Slot) -> Previous | Unknown | None:
        """Return the record of the resource that is handing the slot over to this one."""

    def stored_record(self, slot: Slot) -> Record | None:
        """Return the latest record that any resource in state is known to have of the slot."""

    def stored_table(self, table_id: str) -> TableRecord | None:
        """Return the record of the table, if a resource in state is known to manage it."""

    def table(self, table_id: str) -> TablePlan | Unknown:
        """Tell whether this run deletes the table."""

    def moves_from(self, table_id: str) -> Moves:
        """Return what is declared to leave the table."""

    def writes_before(self, association: Slot, table_id: str) -> frozenset[str] | Unknown:
        """Return the keys of the entries that this run may write in an association's new table."""

    def steps_at_once(self) -> int:
        """Return how many resources the engine works on at a time."""
