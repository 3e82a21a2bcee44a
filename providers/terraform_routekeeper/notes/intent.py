"""Answers the rules' questions during an apply, from the notes of that apply's own plan."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from threading import Lock
from typing import TypeVar

from routekeeper.model.slots import Record, Slot
from routekeeper.model.tables import SOME_TABLE, TableRecord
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
from routekeeper.rules.plan import Plan
from terraform_routekeeper.notes.changes import Change
from terraform_routekeeper.notes.contents import Notes
from terraform_routekeeper.notes.folder import NotesFolder

Answer = TypeVar("Answer")

_MISSING = (
    "This apply lacks the notes that its plan left in {folder}, so it cannot tell what is still "
    "declared. Plan again. If the new plan is applied elsewhere, carry that folder with it. The "
    "plan must be able to write there."
)
_AMBIGUOUS = (
    "Several plans have left notes in {folder} that fit this change, and this apply cannot tell "
    "which are its own. Plan again, without -refresh=false."
)
# A create has no mark, so for a handover even refreshed plans can be mistaken for each other.
_AMBIGUOUS_HANDOVER = (
    "Several plans have left notes in {folder} that fit this change, and they disagree about "
    "that. Remove that folder, and plan again."
)


class NotesIntent:
    """Finds this apply's notes among those in the folder, and answers from them.

    Each change that the apply makes rules out the plans that lack it. If several plans are left,
    a question has an answer only when they all give the same one.
    """

    def __init__(self, folder: NotesFolder, declarations: Declarations, parallelism: int) -> None:
        self._folder, self._declarations, self._parallelism = folder, declarations, parallelism
        self._lock = Lock()
        # The apply plans each change again. These hold what that showed: by table, whether each
        # entry is to be written, and by key, the IDs of its slots.
        self._is_written: dict[str, dict[Slot, bool]] = defaultdict(dict)
        self._slot_ids: dict[str, set[str]] = defaultdict(set)
        self._candidates: dict[str, Notes | None] = {}
        self._changed_objects: set[str] = set()
        self.is_applying = False

    @cached_property
    def _in_folder(self) -> dict[str, Notes | None]:
        return self._folder.load()

    def note_plan(self, plan: Plan) -> None:
        """Note the entries of one resource, which the apply knows better than the plan did."""
        with self._lock:
            for entry in plan.declared.entries:
                if (slot := entry.slot) and slot.key and slot.place != SOME_TABLE:
                    self._is_written[slot.place][slot] = slot in plan.writes
                    self._slot_ids[slot.key].add(slot.id)

    def narrow_to_plan(self, plan_id: str, object_id: str) -> None:
        """Note that the apply deletes an object, for the plan with this ID."""
        with self._lock:
            self._begin_change(object_id)
            self._candidates = {k: v for k, v in self._candidates.items() if k == plan_id}

    def narrow_to_change(self, change: Change) -> None:
        """Rule out each plan that does not include this change of the apply."""
        with self._lock:
            self._begin_change(change.object_id)
            fitting = {
                plan_id: notes
                for plan_id, notes in self._candidates.items()
                if notes is None or notes.includes(change)
            }
            # Damaged notes may be this apply's own, unless the change names its plan.
            if fitting.get(change.mark or ""):
                fitting = {plan_id: notes for plan_id, notes in fitting.items() if notes}
            self._candidates = fitting

    def discard_used_notes(self) -> None:
        """Remove this apply's notes, and those of the plans that it has made stale."""
        used = []
        for plan_id, notes in self._in_folder.items():
            if notes is None:
                continue
            # Another provider alias may have the same creates, and still need its notes.
            only_creates = not notes.changed_objects and plan_id in self._candidates
            if only_creates or notes.changed_objects & self._changed_objects:
                used.append(plan_id)
        self._folder.discard(used)

    def was_undecided(self, slot: Slot, change: Change) -> bool:
        """Tell whether the plan declared the slot for this change, with an unknown target.

        The apply may ask this before its first write, while it plans the change again.
        """
        fitting = self._notes_that_include(change)
        return bool(fitting) and all(notes.left_undecided(slot, change) for notes in fitting)

    def was_planned(self, change: Change) -> bool:
        """Tell whether a plan made this change, which the apply is now planning again."""
        return bool(self._notes_that_include(change))

    def wants(self, slot: Slot) -> Wanted | NotWanted | Unknown:
        # The apply plans each write again, and may then know a slot that the plan did not.
        is_declared = bool(self._declarations.declarer_of(slot)) or self._ask(
            lambda notes: notes.declares(slot)
        )
        if isinstance(is_declared, Unknown):
            return is_declared
        return Wanted(Progress.WILL_WRITE) if is_declared else NotWanted()

    def previous_record(self, slot: Slot) -> Previous | Unknown | None:
        record = self._ask(lambda notes: notes.previous_record(slot), _AMBIGUOUS_HANDOVER)
        return Previous(record) if isinstance(record, Record) else record

    def stored_record(self, slot: Slot) -> Record | None:
        previous = self.previous_record(slot)
        return previous.record if isinstance(previous, Previous) else None

    def stored_table(self, table_id: str) -> TableRecord | None:
        # Whose a table is does not depend on the plan, so plans cannot disagree about that.
        found = (notes.table_record(table_id) for notes in self._candidates.values() if notes)
        return max(filter(None, found), key=lambda record: record.written_at, default=None)

    def table(self, table_id: str) -> TablePlan | Unknown:
        # `moves_from` cannot answer Unknown, so doubt about the moves is reported here.
        moves = self._ask(lambda notes: notes.moves_from(table_id))
        if isinstance(moves, Unknown):
            return moves
        return self._ask(lambda notes: notes.table_plan(table_id))

    def moves_from(self, table_id: str) -> Moves:
        moves = self._ask(lambda notes: notes.moves_from(table_id))
        return Moves() if isinstance(moves, Unknown) else moves

    def writes_before(self, association: Slot, table_id: str) -> frozenset[str] | Unknown:
        def keys_by(notes: Notes) -> frozenset[str]:
            # A subnet that the plan did not know is new, and has no traffic yet.
            if not notes.declares(association):
                return frozenset()
            keys = set(notes.ordering.written_keys.get(table_id, ()))
            # If the plan knew neither the association's table nor an entry's, they may be the same.
            if association.id in notes.undecided_slots:
                for key, count in notes.ordering.unplaced_keys.items():
                    if len(self._slot_ids[key] - notes.declared_slots) < count:
                        keys.add(key)
            for slot, is_written in self._is_written[table_id].items():
                if not is_written:
                    keys.discard(slot.key)
                elif not notes.declares(slot):
                    keys.add(slot.key)
            return frozenset(keys)

        with self._lock:
            return self._ask(keys_by)

    def steps_at_once(self) -> int:
        return self._parallelism

    def _notes_that_include(self, change: Change) -> list[Notes]:
        with self._lock:
            candidates = self._candidates if self.is_applying else self._in_folder
        return [notes for notes in candidates.values() if notes and notes.includes(change)]

    def _begin_change(self, object_id: str) -> None:
        if not self.is_applying:
            self.is_applying = True
            self._candidates = self._in_folder
        self._changed_objects.add(object_id)

    def _ask(
        self, question: Callable[[Notes], Answer], if_ambiguous: str = _AMBIGUOUS
    ) -> Answer | Unknown:
        candidates = list(self._candidates.values())
        answers = [question(notes) for notes in candidates if notes]
        if not answers or len(answers) < len(candidates):
            return Unknown(_MISSING.format(folder=self._folder.path))
        if any(answer != answers[0] for answer in answers):
            return Unknown(if_ambiguous.format(folder=self._folder.path))
        return answers[0]
