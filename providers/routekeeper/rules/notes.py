"""What a plan saw, passed on to its apply.

Terraform's plan shows the provider every resource. Its apply is another process, sees only what
changes, and may delete first. With the plan's notes its ledger knows what is still declared.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from uuid import uuid4

from routekeeper.model.slots import Record, Slot
from routekeeper.model.tables import table_slot
from routekeeper.rules import records
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.plan import Declared, Stored


@dataclass
class Notes:
    """Slots go by their IDs."""

    id: str
    leaving: set[str]  # the stamps of what some resource gives up
    declared: set[str]
    passing: dict[str, dict[str, object]]  # the records that are both, or may be
    is_whole: bool  # unless an unknown value hid a slot
    leaving_tables: set[str]
    kept_tables: set[str]
    moving_out: dict[str, list[str]]  # by table, what is to use another
    dropping_out: dict[str, list[str]]  # by table, what is to lose its association

    def brief(self, ledger: Ledger, stored: Stored) -> None:
        """Tell `ledger` what bears on a resource that gives something up."""
        for slot in stored.records:
            if slot.id in self.declared:
                ledger.expect(slot)
        # These may be an earlier plan's notes, so they speak only of this resource's own tables.
        targets = (record.target for record in stored.records.values())
        for table_id in self.kept_tables.intersection([*tables_of(stored), *targets]):
            ledger.expect(table_slot(table_id))
        for table_id in tables_of(stored):
            fate = ledger.fate(table_id)
            fate.is_leaving |= table_id in self.leaving_tables
            fate.moving_out.update(self.moving_out.get(table_id, ()))
            fate.moved_out.update(self.dropping_out.get(table_id, ()))


@dataclass
class Sightings:
    """All that one process has been shown."""

    id: str = field(default_factory=lambda: uuid4().hex)
    stored: list[Stored] = field(default_factory=list)
    destroyed: list[Stored] = field(default_factory=list)
    unplaced: set[str] = field(default_factory=set)  # stamps that an unknown slot may turn out as
    leaving_tables: set[str] = field(default_factory=set)
    is_whole: bool = True
    # By resource: what it had, what it keeps of that, and its targets, None where unknown.
    plans: dict[str, tuple[Stored, set[str], dict[Slot, str | None]]] = field(default_factory=dict)

    def add_plan(
        self, declarer: str, prior: Stored, declared: Declared | None, *, stays: bool
    ) -> None:
        """`declared` is None for a delete."""
        wanted = declared.known_targets if declared else {}
        self.plans[declarer] = prior, kept_stamps(prior, wanted) if stays else set(), wanted
        if declared and not all(entry.slot for entry in declared.entries):
            self.is_whole = False
            self.unplaced |= stamps(prior)
        if not stays:
            self.destroyed.append(prior)
            self.leaving_tables.update([prior.table.id] if prior.table else ())

    def notes(self) -> Notes:
        kept = {stamp for _, stamps, _ in self.plans.values() for stamp in stamps}
        targets = {slot: t for _, _, wanted in self.plans.values() for slot, t in wanted.items()}
        # A tainted resource is never planned as it was, so whatever no plan keeps is leaving.
        destroyed = stamps(*self.destroyed)
        leaving = (stamps(*self.stored) - kept) | destroyed
        notes = Notes(
            self.id,
            leaving,
            declared={slot.id for slot in targets},
            passing={},
            is_whole=self.is_whole,
            leaving_tables=set(self.leaving_tables),
            kept_tables=kept & {each.table.id for each in self.stored if each.table},
            moving_out={},
            dropping_out={},
        )
        for record in (each for stored in self.stored for each in stored.records.values()):
            may_be_declared = record.slot in targets or stamp(record) in self.unplaced
            if stamp(record) in leaving and may_be_declared:
                notes.passing[record.slot.id] = records.encode(record)
        # A refresh may have found a subnet on another table than state had.
        for stored in (*self.stored, *(prior for prior, _, _ in self.plans.values())):
            for slot, record in stored.records.items():
                if not moves(record, targets.get(slot)):
                    continue
                if slot in targets:
                    notes.moving_out.setdefault(record.target, []).append(slot.place)
                elif stamp(record) in destroyed:  # and not only forgotten
                    notes.dropping_out.setdefault(record.target, []).append(slot.place)
        # Unless its subnets move, a table that no plan keeps may be one that is only forgotten.
        notes.leaving_tables |= leaving & notes.moving_out.keys()
        notes.leaving_tables -= notes.kept_tables
        return notes


def stamp(record: Record) -> str:
    """Tells two records of one slot apart, and is the same after a refresh."""
    return f"{record.slot.id} {record.written_at}"


def moves(record: Record, target: str | None) -> bool:
    """Whether it is an association that gives up its table."""
    return not record.slot.key and target != record.target


def stamps(*resources: Stored) -> set[str]:
    tables = (each.table.id for each in resources if each.table)
    return {*tables, *(stamp(record) for each in resources for record in each.records.values())}


def kept_stamps(prior: Stored, wanted: Mapping[Slot, str | None]) -> set[str]:
    same = {s: r for s, r in prior.records.items() if s in wanted and not moves(r, wanted[s])}
    return stamps(Stored(same, prior.table))


def tables_of(stored: Stored) -> Iterable[str]:
    return {stored.table.id} if stored.table else {slot.place for slot in stored.records}
