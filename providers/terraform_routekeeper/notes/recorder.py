"""Collects what Terraform shows the provider during a plan, and turns that into notes."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from uuid import uuid4

from routekeeper.model.settings import Settings
from routekeeper.model.slots import Record, Slot
from routekeeper.model.tables import TableRecord
from routekeeper.rules import records
from routekeeper.rules.plan import Declared, Stored
from terraform_routekeeper.notes.changes import (
    NEW_OBJECT,
    Change,
    object_id_of,
    record_id,
)
from terraform_routekeeper.notes.contents import Notes
from terraform_routekeeper.notes.ordering import Ordering
from terraform_routekeeper.state import State, deletes_adopted, load


@dataclass(frozen=True)
class ResourcePlan:
    """Holds one resource's plan."""

    change: Change | None  # None if nothing changes
    prior: Stored
    declared: Declared
    keeps_object: bool  # false for a create, a replacement and a delete

    @property
    def knows_every_slot(self) -> bool:
        return all(entry.slot for entry in self.declared.entries)

    @property
    def kept_records(self) -> list[Record]:
        """Return the records that stay with this resource, and with the same table."""
        if not self.keeps_object:
            return []
        targets = self.declared.known_targets
        return [
            record
            for slot, record in self.prior.records.items()
            if slot in targets and not _leaves_its_table(record, targets[slot])
        ]

    @property
    def gives_something_up(self) -> bool:
        """Tell whether an entry or a table leaves the resource, or a user leaves its table."""
        if self.prior.table and not self.keeps_object:
            return True
        # In a set, an unknown target may turn out to be unset.
        if self.declared.is_set and self.prior.records.keys() - self.declared.targets.keys():
            return True
        return len(self.kept_records) < len(self.prior.records)


class PlanRecorder:
    """Remembers each object in state and each resource's plan that one process is shown."""

    def __init__(self, settings: Settings) -> None:
        self.plan_id, self._settings = uuid4().hex, settings
        # A refresh can change an object, and then both forms are here.
        self._objects: list[tuple[str, Stored]] = []
        self._slots_in_state: set[Slot] = set()
        self._marks: dict[str, str] = {}
        self._plans: dict[str, ResourcePlan] = {}
        self._updated_objects: dict[str, str] = {}
        self._destroyed_tables: set[str] = set()
        self._never_deleted_tables: set[str] = set()
        self._replaced_tables: set[str] = set()

    def add_object(self, state: State, mark: str | None = None) -> None:
        """Note an object in state, and the mark in its private data if the call shows that."""
        object_id, stored = object_id_of(state), load(state)
        self._objects.append((object_id, stored))
        self._slots_in_state.update(stored.records)
        table = stored.table
        if table and table.preexisting and not deletes_adopted(state, self._settings):
            self._never_deleted_tables.add(table.id)
        if mark is not None:
            self._marks[object_id] = mark

    def add_plan(self, resource_id: str, plan: ResourcePlan, prior: State | None) -> None:
        """Note a resource's plan. A replacement's second plan takes the place of its first."""
        self._plans[resource_id] = plan
        self._updated_objects[resource_id] = (
            object_id_of(prior) if prior and plan.keeps_object else NEW_OBJECT
        )
        if plan.prior.table and not plan.keeps_object:
            self._destroyed_tables.add(plan.prior.table.id)
            if plan.declared.table:
                self._replaced_tables.add(plan.prior.table.id)

    def prior_of(self, resource_id: str) -> Stored:
        """Return what a replaced resource had, which its second plan call is not shown."""
        first = self._plans.get(resource_id)
        return first.prior if first else Stored()

    def is_in_state(self, slot: Slot) -> bool:
        return slot in self._slots_in_state

    def destroys_table(self, table_id: str) -> bool:
        return table_id in self._destroyed_tables - self._never_deleted_tables

    def replaces_table(self, table_id: str) -> bool:
        return table_id in self._replaced_tables

    @property
    def earlier_plan_ids(self) -> set[str]:
        """Return the plans whose marks are in state, which shows that they are over."""
        return set(self._marks.values()) - {self.plan_id}

    def notes(self, *, is_destroy: bool) -> Notes | None:
        """Return the plan's notes, or None if the plan changes nothing."""
        plans = list(self._plans.values())
        changes = [plan.change for plan in plans if plan.change]
        if not changes:
            return None
        targets: dict[Slot, str | None] = {}
        undecided: dict[str, Change] = {}
        for plan in plans:
            known = plan.declared.known_targets
            targets |= known
            if plan.change:
                undecided |= {slot.id: plan.change for slot in known if known[slot] is None}
        moving, dropped = self._users_that_leave(targets)
        kept_tables = {p.prior.table.id for p in plans if p.prior.table and p.keeps_object}
        adopted = {id_ for p in plans if p.declared.table and (id_ := p.declared.table.adopt_id)}
        tables = {stored.table.id: stored.table for _, stored in self._objects if stored.table}
        creates_a_table = any(p.declared.table and not p.keeps_object for p in plans)
        table_records = {
            id_: _table_note(table, may_change_hands=creates_a_table and id_ not in kept_tables)
            for id_, table in tables.items()
        }
        kept_tables |= adopted
        staying = kept_tables | self._never_deleted_tables
        dropped_tables = self._destroyed_tables - self._replaced_tables - staying
        return Notes(
            self.plan_id,
            changes + self._possible_deletes(),
            declared_slots={slot.id for slot in targets},
            undecided_slots=undecided,
            handed_over=self._handed_over(targets),
            table_records=table_records,
            kept_tables=kept_tables,
            disowned_tables=self._never_deleted_tables - kept_tables,
            destroyed_tables=self._destroyed_tables - kept_tables,
            unplanned_tables=tables.keys() - self._destroyed_tables - kept_tables,
            moving_users=moving,
            dropped_users=dropped,
            ordering=Ordering.of(plans),
            dropped_tables=[] if is_destroy else sorted(dropped_tables),
        )

    def _possible_deletes(self) -> list[Change]:
        """Describe the delete of each object that no resource keeps, such as a tainted one."""
        not_kept = {object_id for object_id, _ in self._objects}
        not_kept -= set(self._updated_objects.values())
        return [Change.to_delete(each, self._marks.get(each)) for each in sorted(not_kept)]

    def _handed_over(self, targets: Mapping[Slot, str | None]) -> dict[str, str]:
        """Return the records that leave their resource, though their slot may stay declared."""
        kept: set[str] = set()
        destroyed: set[str] = set()
        may_be_declared_again: set[str] = set()
        for plan in self._plans.values():
            kept.update(map(record_id, plan.kept_records))
            if not plan.keeps_object:
                destroyed.update(map(record_id, plan.prior.records.values()))
            if not plan.knows_every_slot:
                may_be_declared_again.update(map(record_id, plan.prior.records.values()))
        kept -= destroyed
        return {
            record.slot.id: records.to_text(record)
            for record in self._all_records()
            if record_id(record) not in kept
            and (record.slot in targets or record_id(record) in may_be_declared_again)
        }

    def _users_that_leave(
        self, targets: Mapping[Slot, str | None]
    ) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        """Return, for each table, the users that move to another table and those that get none."""
        replaced_or_deleted = (plan for plan in self._plans.values() if not plan.keeps_object)
        destroyed = {record_id(r) for p in replaced_or_deleted for r in p.prior.records.values()}
        # If an update does not know its subnet, that may be the one that it has.
        targets = dict(targets)
        for plan in self._plans.values():
            if plan.keeps_object and not plan.knows_every_slot and not plan.declared.is_set:
                for slot in plan.prior.records:
                    targets.setdefault(slot, plan.declared.entries[0].target)
        moving, dropped = defaultdict(list), defaultdict(list)
        for record in self._all_records():
            if not _leaves_its_table(record, targets.get(record.slot)):
                continue
            if record.slot in targets:
                moving[record.target].append(record.slot.place)
            # An association that a removed block only forgets still uses its table.
            elif record_id(record) in destroyed:
                dropped[record.target].append(record.slot.place)
        return dict(moving), dict(dropped)

    def _all_records(self) -> list[Record]:
        return [record for _, stored in self._objects for record in stored.records.values()]


def _table_note(table: TableRecord, *, may_change_hands: bool) -> str:
    """Encode a table's record without the values of its declared tags, which may be sensitive."""
    found_tags = table.found_tags if may_change_hands else {}
    return records.to_text(
        replace(table, tags=dict.fromkeys(table.tags, ""), found_tags=found_tags)
    )


def _leaves_its_table(record: Record, target: str | None) -> bool:
    """Tell whether the record is of an association that is to have another table, or none."""
    is_association = not record.slot.key
    return is_association and target != record.target
