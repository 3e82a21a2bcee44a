"""A resource is a set of entries, perhaps with their table. A plan names its writes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from routekeeper.ec2.kinds import SIGNATURES
from routekeeper.model.outcome import Ending
from routekeeper.model.signatures import Declaration
from routekeeper.model.slots import UNCONFIRMED, Record, Slot
from routekeeper.model.tables import SOME_TABLE, DesiredTable, TableRecord
from routekeeper.model.tags import IgnoredTags


@dataclass(frozen=True)
class Declared:
    """What the program asks of one resource."""

    entries: Sequence[Declaration] = ()
    table: DesiredTable | None = None
    take_over: bool = False
    # None if the engine hides ignore_changes, and passes drift off as the user's wish instead.
    ignore_target: bool | None = False
    place: str | None = None  # where a set's entries belong, if it can move to another table

    @property
    def is_set(self) -> bool:
        return bool(self.place or self.table)

    @cached_property
    def takes_over(self) -> bool:
        return self.take_over or any(entry.take_over for entry in self.entries)

    @property
    def known_targets(self) -> dict[Slot, str | None]:
        """For each slot that is known and wanted. None where the target is unknown."""
        wanted = (each for each in self.entries if each.target != "")
        return {e.slot: e.target for e in wanted if e.slot and e.slot.place != SOME_TABLE}

    @property
    def targets(self) -> dict[Slot, str]:
        return {each.slot: each.target for each in self.entries if each.slot and each.target}


@dataclass(frozen=True)
class Stored:
    """What state keeps of one resource."""

    records: Mapping[Slot, Record] = field(default_factory=dict)
    table: TableRecord | None = None


@dataclass(frozen=True)
class Plan:
    declared: Declared
    stored: Stored | None
    writes_table: bool
    writes: Mapping[Slot, str]
    removals: Sequence[Slot]
    is_certain: bool  # unless an unknown value hides more

    @property
    def gaps(self) -> list[str]:
        """A warning for each change that EC2 has no atomic call for."""
        records, found = self.stored.records if self.stored else {}, []
        for slot, target in self.declared.known_targets.items():
            if not (gap := SIGNATURES[slot.kind].gap):
                continue
            if slot not in records:
                found.append(f"If {slot.place} is in another table now, it will be moved. {gap}")
            elif target != records[slot].target and not self.declared.ignore_target:
                change = f"changes from {records[slot].target} to {target}"
                unsure = f"may change from {records[slot].target} to a table that is not known yet"
                found.append(f"The {slot} {change if target else unsure}. {gap}")
        return found

    @property
    def is_empty(self) -> bool:
        return self.is_certain and not (self.writes_table or self.writes or self.removals)


def plan(declared: Declared, stored: Stored | None, ignored_tags: IgnoredTags) -> Plan:
    records, table = (stored.records, stored.table) if stored else ({}, None)
    targets = declared.targets
    return Plan(
        declared,
        stored,
        writes_table=bool(
            declared.table and not _table_stands(table, declared.table, ignored_tags)
        ),
        writes={
            slot: target
            for slot, target in targets.items()
            if not _stands(records.get(slot), target, declared.ignore_target)
        },
        removals=[slot for slot in records if slot not in targets],
        is_certain=all(each.slot and each.target is not None for each in declared.entries),
    )


def doubted(stored: Stored, when: Callable[[Record], bool] = lambda _: True) -> Stored:
    records = {slot: in_doubt(r) if when(r) else r for slot, r in stored.records.items()}
    return replace(stored, records=records)


def in_doubt(record: Record) -> Record:
    """After a delete that stopped half way. The entry is then made again, or else adopted."""
    # Such a record is stored with one target, and drift that a refresh saw was never ours.
    return replace(record, target=record.written, state=UNCONFIRMED, ending=Ending.UNKNOWN)


def _stands(record: Record | None, target: str, ignore_target: bool | None) -> bool:
    if record is None or record.state == UNCONFIRMED:
        return False
    if ignore_target is None:
        return target == record.target
    # Drift that the program has come to agree with is written too, or a delete would disown it.
    return ignore_target or target == record.target == record.written


def _table_stands(record: TableRecord | None, want: DesiredTable, ignored: IgnoredTags) -> bool:
    return (
        record is not None
        and record.state != UNCONFIRMED
        and record.owner_tag == want.owner_tag
        and ignored.removed_from(record.tags) == ignored.removed_from(want.tags)
    )
