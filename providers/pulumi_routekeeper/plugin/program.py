"""Collects what the provider learns of the whole program, and answers the rules from that.

It learns from the engine's checks and diffs, and from the program's reports. Pulumi deletes last,
so all of these have come before the deletes. A `destroy` runs no program, and then nothing is
declared.
"""

from collections import defaultdict
from dataclasses import dataclass
from threading import Lock

from pulumi_routekeeper.plugin.report import Registered, Report
from pulumi_routekeeper.plugin.stack_state import StackState
from routekeeper.ec2.kinds import KINDS
from routekeeper.model.slots import Record, Slot
from routekeeper.model.tables import TABLE, TableRecord, table_slot
from routekeeper.model.values import prefix_of
from routekeeper.rules.declarations import Declarations
from routekeeper.rules.intent import (
    Moves,
    NotWanted,
    Previous,
    Progress,
    TablePlan,
    Unknown,
    Wanted,
)
from routekeeper.rules.ledger import Ledger

_NEVER_EMPTY = {kind.signature.kind for kind in KINDS if kind.always_occupied}
_TABLE_MAY_LEAVE = Unknown(
    "If the table is being deleted too, move what uses it to another table first. If it stays, "
    "run this again."
)


class Program:
    """Holds all that one run has shown the provider of its program and its stack."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.has_run = False
        self.stack = StackState()
        self.declarations = Declarations()  # of the resources that the engine has had checked
        self.checked: set[str] = set()  # their URNs
        self.confirmed: set[Slot] = set()  # their slots that state has a confirmed record of
        self.previous_associations: dict[Slot, Record] = {}  # as components have named them
        self.adopted_tables: set[str] = set()
        self.registered: set[str] = set()  # the URNs that the program has reported
        self.deleted: set[str] = set()  # the URNs whose delete has been asked for
        self.left_out_moves: set[str] = set()
        # By slot and URN, whether the state of that reported resource lists the slot.
        self.reported: dict[Slot, dict[str, bool]] = defaultdict(dict)
        self._lock = Lock()

    def declare(self, slot: Slot, urn: str) -> None:
        """Note that a checked resource declares `slot`, and refuse if another does too."""
        self.declarations.add(slot, urn, name=urn)

    def receive(self, report: Report) -> None:
        with self._lock:
            if report.stack_state is not None:
                self.has_run, self.stack = True, StackState(report.stack_state)
            self.adopted_tables.update(report.adopted_tables)
            for resource in report.registered:
                self._note_registered(resource)

    def reported_declarers(self, slot: Slot) -> dict[str, bool]:
        """Return who was reported to declare `slot`, and whether each has it in state."""
        with self._lock:
            found = dict(self.reported.get(slot, {}))
            # A table that was left out gave its routes no ID, though it may name one to adopt.
            adopters = self.reported.get(Slot(TABLE, slot.place), {})
            if not all(adopters.values()):
                some_table = slot._replace(place=f"{prefix_of(slot.place)}-0")
                found = self.reported.get(some_table, {}) | found
        return found

    def _note_registered(self, resource: Registered) -> None:
        self.registered.add(resource.urn)
        for slot in resource.has:
            self.reported[slot][resource.urn] = True
        # For a checked resource, any difference from state is due to ignore_changes or a transform.
        if resource.urn in self.checked and resource.has:
            return
        for slot in resource.wants:
            self.reported[slot][resource.urn] = False
        if resource.changes_table:
            self.left_out_moves.update(slot.place for slot in resource.has)


@dataclass(frozen=True)
class ProgramIntent:
    """Answers the rules' questions for one resource."""

    program: Program
    urn: str
    is_in_layout: bool = False  # the resource and its table are children of one routing component

    def wants(self, slot: Slot) -> Wanted | NotWanted | Unknown:
        program = self.program
        if declarer := program.declarations.declarer_of(slot):
            if declarer == self.urn:
                return Wanted(Progress.WILL_WRITE, declarer)
            has_it = slot in program.confirmed
            return Wanted(Progress.HAS_IT if has_it else Progress.HAS_FAILED, declarer)
        # `destroy --run-program` reports every resource, and then deletes it.
        others = {
            urn: has_it
            for urn, has_it in program.reported_declarers(slot).items()
            if urn not in program.deleted
        }
        if not others:
            return NotWanted()
        return Wanted(Progress.HAS_IT if any(others.values()) else Progress.LEFT_OUT, min(others))

    def previous_record(self, slot: Slot) -> Previous | None:
        record = self.program.previous_associations.get(slot)
        for holder in self.program.stack.holders_of(slot):
            # A route under another URN may still be declared there, and then it is a conflict.
            # But a VPC's main table cannot be adopted, only taken over.
            if holder.urn == self.urn or slot.kind in _NEVER_EMPTY:
                record = record or holder.records.get(slot)
        return Previous(record, is_released=True) if record else None

    def stored_record(self, slot: Slot) -> Record | None:
        program = self.program
        return program.stack.latest_record(slot) or program.previous_associations.get(slot)

    def stored_table(self, table_id: str) -> TableRecord | None:
        return self.program.stack.tables.get(table_id)

    def table(self, table_id: str) -> TablePlan | Unknown:
        # The engine gives no sign of a delete to come, so this never answers that a table leaves.
        # A table that proves to be in use then gets its routes back: see `table_delete.py`.
        program = self.program
        if not self.is_in_layout or self._is_declared_in_an_up(table_id):
            return TablePlan.STAYS
        # A component's associations go before its routes, so any user that is left is a stranger.
        has_lost_a_user = bool(program.ledger.table(table_id).users_moved_out)
        has_no_association = program.has_run and table_id not in program.stack.tables_in_use
        return _TABLE_MAY_LEAVE if has_lost_a_user or has_no_association else TablePlan.STAYS

    def moves_from(self, table_id: str) -> Moves:
        # Every association that this run acts on has moved before the deletes begin.
        return Moves(left_out=frozenset(self.program.left_out_moves))

    def writes_before(self, association: Slot, table_id: str) -> frozenset[str]:
        # The engine shows each resource only when its turn comes, so none is known to be due.
        return frozenset()

    def steps_at_once(self) -> int:
        return 4  # the threads of the SDK's host

    def _is_declared_in_an_up(self, table_id: str) -> bool:
        program = self.program
        is_being_destroyed = self.urn in program.registered and self.urn not in program.checked
        return not is_being_destroyed and isinstance(self.wants(table_slot(table_id)), Wanted)
