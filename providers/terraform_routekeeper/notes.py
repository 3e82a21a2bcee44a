"""What a plan saw, passed on to its apply.

A plan shows the provider every resource. An apply is another process, sees only what changes, and
may delete first. With the plan's notes its ledger knows what the configuration still declares.
They travel in Terraform's data folder, as the protocol carries nothing for a whole run.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from uuid import uuid4

from routekeeper.ec2.kinds.association import ASSOCIATION
from routekeeper.model.slots import Record, Slot
from routekeeper.model.tables import table_slot
from routekeeper.rules import records
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.plan import Stored

# Plans that were never applied leave theirs behind.
_MOST_KEPT = 50


@dataclass
class Notes:
    """Slots go by their IDs."""

    id: str
    leaving: set[str]  # the stamps of what some resource gives up
    declared: set[str]
    passing: dict[str, dict[str, object]]  # the records that are both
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
    leaving_tables: set[str] = field(default_factory=set)
    is_whole: bool = True
    # By resource: what it had, what it keeps of that, and its targets, None where unknown.
    plans: dict[str, tuple[Stored, set[str], dict[Slot, str | None]]] = field(default_factory=dict)

    def notes(self) -> Notes:
        kept = {stamp for _, stamps, _ in self.plans.values() for stamp in stamps}
        targets = {slot: t for _, _, wanted in self.plans.values() for slot, t in wanted.items()}
        # A tainted resource is never planned as it was, so whatever no plan keeps is leaving.
        destroyed = stamps(*self.destroyed)
        leaving = (stamps(*self.stored) - kept) | destroyed
        declared = {slot.id for slot in targets}
        kept_tables = kept & {each.table.id for each in self.stored if each.table}
        notes = Notes(
            self.id,
            leaving,
            declared,
            {},
            self.is_whole,
            {*self.leaving_tables},
            kept_tables,
            {},
            {},
        )
        for record in (each for stored in self.stored for each in stored.records.values()):
            if stamp(record) in leaving and record.slot in targets:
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


class Notebook:
    """The notes of recent plans in one working folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._used: set[str] = set()

    def save(self, notes: Notes) -> None:
        # A plan must work in a folder that cannot be written. Its apply then does without.
        with suppress(OSError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            draft = self._folder / notes.id
            draft.write_text(json.dumps(asdict(notes), default=sorted))
            draft.rename(draft.with_suffix(f".v{records.FORMAT}"))
            for path in self._paths()[_MOST_KEPT:]:
                path.unlink()

    def about(self, stored: Stored, given_up: set[str], plan_id: str | None) -> Notes | None:
        """The newest in which it gives up just `given_up`, or else in which it gives up more."""
        own = stamps(stored)
        fitting = [n for n in self._all if plan_id in (None, n.id) and given_up & n.leaving]
        notes = min(fitting, key=lambda each: own & each.leaving != given_up, default=None)
        self._used.update([notes.id] if notes else ())
        return notes

    def predecessor(self, slot: Slot) -> Record | None:
        """By the newest plan that may have declared it. Older ones may be another workspace's."""
        notes = next((n for n in self._all if slot.id in n.declared or not n.is_whole), None)
        passing = notes.passing.get(slot.id) if notes else None
        return records.decode(passing) if passing else None

    def has_handovers(self) -> bool:
        return any(notes.passing for notes in self._all)

    def discard_used(self) -> None:
        with suppress(OSError):
            for path in self._paths():
                if path.stem in self._used:
                    path.unlink()

    @cached_property
    def _all(self) -> list[Notes]:
        found = []
        for path in self._paths():
            # Another plan may have pruned it just now, and a damaged one is as good as none.
            with suppress(OSError, ValueError, TypeError, AttributeError):
                fields = json.loads(path.read_text())
                sets = {name: set(v) for name, v in fields.items() if isinstance(v, list)}
                found.append(Notes(**fields | sets))
        return found

    def _paths(self) -> list[Path]:
        paths = self._folder.glob(f"*.v{records.FORMAT}")
        return sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True)


def stamp(record: Record) -> str:
    """Tells two records of one slot apart, and is the same after a refresh."""
    return f"{record.slot.id} {record.written_at}"


def moves(record: Record, target: str | None) -> bool:
    """Whether it is an association that gives up its table."""
    return record.slot.kind == ASSOCIATION.kind and target != record.target


def stamps(*resources: Stored) -> set[str]:
    tables = (each.table.id for each in resources if each.table)
    return {*tables, *(stamp(record) for each in resources for record in each.records.values())}


def tables_of(stored: Stored) -> Iterable[str]:
    return {stored.table.id} if stored.table else {slot.place for slot in stored.records}
