"""Defines what one plan's notes say, and their stored form."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Self

from routekeeper.model.slots import Record, Slot
from routekeeper.model.tables import TableRecord, table_slot
from routekeeper.rules import records
from routekeeper.rules.intent import Moves, TablePlan, Unknown
from terraform_routekeeper.notes.changes import NEW_OBJECT, Change
from terraform_routekeeper.notes.ordering import Ordering

_UNPLANNED = Unknown(
    "Terraform does not say whether it deletes a table that is tainted, or is in a removed block. "
    "If the table is tainted, move what uses it, or run `untaint` on it. If it is in a removed "
    "block and still in state, run `state rm` on it. Then apply again."
)


@dataclass(frozen=True)
class Notes:
    """Holds what one provider configuration's plan declares and gives up. Slots go by their IDs."""

    plan_id: str
    changes: list[Change]
    declared_slots: set[str]
    # For each slot whose target is unknown, and so may turn out unset, the change that declares it.
    undecided_slots: dict[str, Change]
    handed_over: dict[str, str]  # for each slot that may pass to another resource, its record
    table_records: dict[str, str]  # for each table in state
    kept_tables: set[str]
    disowned_tables: set[str]  # these leave state and stay in EC2, as they were there before us
    destroyed_tables: set[str]
    # A tainted table is never planned, and neither is one that a removed block forgets.
    unplanned_tables: set[str]
    moving_users: dict[str, list[str]]  # for each table, the users that move to another table
    dropped_users: dict[str, list[str]]  # for each table, the users whose association is deleted
    ordering: Ordering
    # The tables that are dropped while the rest stays, so that their users may be moving.
    dropped_tables: list[str]

    @property
    def changed_objects(self) -> set[str]:
        """Return the IDs of the objects in state that the plan updates or deletes."""
        return {change.object_id for change in self.changes} - {NEW_OBJECT}

    def includes(self, applied: Change) -> bool:
        return any(change.may_become(applied) for change in self.changes)

    def declares(self, slot: Slot) -> bool:
        is_kept_table = slot.place in self.kept_tables and slot == table_slot(slot.place)
        return is_kept_table or slot.id in self.declared_slots

    def left_undecided(self, slot: Slot, applied: Change) -> bool:
        """Tell whether the plan declared the slot for this change, with an unknown target."""
        planned = self.undecided_slots.get(slot.id)
        return planned is not None and planned.may_become(applied)

    def previous_record(self, slot: Slot) -> Record | None:
        text = self.handed_over.get(slot.id)
        return records.from_text(text) if text else None

    def table_record(self, table_id: str) -> TableRecord | None:
        text = self.table_records.get(table_id)
        return records.table_from_text(text) if text else None

    def table_plan(self, table_id: str) -> TablePlan | Unknown:
        if table_id in self.disowned_tables:
            return TablePlan.STAYS
        if table_id in self.unplanned_tables:
            return _UNPLANNED
        if table_id in self.kept_tables:
            return TablePlan.STAYS
        return TablePlan.LEAVES if table_id in self.destroyed_tables else TablePlan.NOT_IN_STATE

    def moves_from(self, table_id: str) -> Moves:
        if table_id not in self._moves:
            self._moves[table_id] = Moves(
                to_another_table=frozenset(self.moving_users.get(table_id, ())),
                to_no_table=frozenset(self.dropped_users.get(table_id, ())),
                staying=frozenset(self.ordering.staying_users.get(table_id, ())),
                known=self.ordering.moves_from(table_id),
                others_may_move=table_id in self.dropped_tables,
            )
        return self._moves[table_id]

    @cached_property
    def _moves(self) -> dict[str, Moves]:
        """Keep each table's answer, since every one of its routes asks for it."""
        return {}

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=sorted)

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        tables = ("kept_tables", "disowned_tables", "destroyed_tables", "unplanned_tables")
        for name in ("declared_slots", *tables):
            fields[name] = set(fields[name])
        fields["changes"] = [Change(**change) for change in fields["changes"]]
        undecided = fields["undecided_slots"].items()
        fields["undecided_slots"] = {slot_id: Change(**change) for slot_id, change in undecided}
        fields["ordering"] = Ordering(**fields["ordering"])
        return cls(**fields)
