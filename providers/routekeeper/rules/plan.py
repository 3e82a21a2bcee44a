"""Works out what a resource must write. A resource is some entries, perhaps with their table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from routekeeper.ec2.kinds import SIGNATURES
from routekeeper.model.outcome import Ending
from routekeeper.model.secrets import shown
from routekeeper.model.signatures import Declaration
from routekeeper.model.slots import UNCONFIRMED, Record, Slot
from routekeeper.model.tables import SOME_TABLE, DesiredTable, TableRecord
from routekeeper.model.tags import IgnoredTags


@dataclass(frozen=True)
class Declared:
    """Holds what the program asks of one resource."""

    entries: Sequence[Declaration] = ()
    table: DesiredTable | None = None
    take_over: bool = False
    # None if the engine hides ignore_changes, and passes drift off as the user's wish instead.
    ignore_target: bool | None = False
    delete_adopted: bool = False
    place: str | None = None  # where a set's entries belong, if it can move to another table

    @property
    def is_set(self) -> bool:
        """Tell whether the resource can hold many entries, and so can fail in part."""
        return bool(self.place or self.table)

    @cached_property
    def takes_over(self) -> bool:
        return self.take_over or any(entry.take_over for entry in self.entries)

    @cached_property
    def known_targets(self) -> dict[Slot, str | None]:
        """Return the target of each slot that is known, with None for an unknown target."""
        wanted = (each for each in self.entries if each.target != "")
        return {e.slot: e.target for e in wanted if e.slot and e.slot.place != SOME_TABLE}

    @cached_property
    def targets(self) -> dict[Slot, str]:
        """Return the entries whose slot and target are both known."""
        return {each.slot: each.target for each in self.entries if each.slot and each.target}


@dataclass(frozen=True)
class Stored:
    """Holds what state keeps of one resource."""

    records: Mapping[Slot, Record] = field(default_factory=dict)
    table: TableRecord | None = None
    # Set if the state came from another provider, and lists none of this table's entries.
    inherited_table_id: str = ""


@dataclass(frozen=True)
class Plan:
    """Lists the writes and removals that would make what is stored match what is declared."""

    declared: Declared
    stored: Stored | None
    writes_table: bool
    writes: Mapping[Slot, str]
    removals: Sequence[Slot]
    is_certain: bool  # false if an unknown value may hide more changes

    @property
    def gaps(self) -> list[str]:
        """Return a warning for each change that EC2 has no atomic call for."""
        records, warnings = self.stored.records if self.stored else {}, []
        for slot, target in self.declared.known_targets.items():
            if not (gap := SIGNATURES[slot.kind].gap):
                continue
            if slot not in records:
                user = shown(slot.place)
                warnings.append(f"If {user} is in another table now, it will be moved. {gap}")
            elif target != records[slot].target and not self.declared.ignore_target:
                # Neither table is named, as Terraform does not say which values are sensitive.
                change = "changes table" if target else "may change, as its table is not known yet"
                warnings.append(f"The {slot} {change}. {gap}")
        return warnings

    @property
    def is_empty(self) -> bool:
        return self.is_certain and not (self.writes_table or self.writes or self.removals)


def plan(declared: Declared, stored: Stored | None, ignored_tags: IgnoredTags) -> Plan:
    """Compare a declaration with state, without calling EC2."""
    records, table = (stored.records, stored.table) if stored else ({}, None)
    targets = declared.targets
    return Plan(
        declared,
        stored,
        writes_table=bool(
            declared.table and not _table_is_current(table, declared.table, ignored_tags)
        ),
        writes={
            slot: target
            for slot, target in targets.items()
            if not _is_current(records.get(slot), target, declared.ignore_target)
        },
        removals=[slot for slot in records if slot not in targets],
        is_certain=all(each.slot and each.target is not None for each in declared.entries),
    )


def doubted(stored: Stored, when: Callable[[Record], bool] = lambda _: True) -> Stored:
    """Return `stored` with each record that `when` picks marked as unconfirmed."""
    records = {slot: in_doubt(r) if when(r) else r for slot, r in stored.records.items()}
    return replace(stored, records=records)


def in_doubt(record: Record) -> Record:
    """Mark an entry that may have been deleted, so that the next apply creates or adopts it."""
    # Such a record is stored with one target, and drift that a refresh saw was never ours.
    return replace(record, target=record.written, state=UNCONFIRMED, ending=Ending.UNKNOWN)


def _is_current(record: Record | None, target: str, ignore_target: bool | None) -> bool:
    if record is None or record.state == UNCONFIRMED:
        return False
    if ignore_target is None:
        return target == record.target
    # Drift that the program has come to agree with is written too, or a delete would disown it.
    return ignore_target or target == record.target == record.written


def _table_is_current(
    record: TableRecord | None, desired: DesiredTable, ignored: IgnoredTags
) -> bool:
    return (
        record is not None
        and record.state != UNCONFIRMED
        and record.owner_tag == desired.owner_tag
        and ignored.removed_from(record.tags) == ignored.removed_from(desired.tags)
    )
