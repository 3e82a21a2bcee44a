"""Filling the ledger of an apply, which Terraform shows only what changes, and in any order."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self
from uuid import uuid4

from routekeeper.model.slots import Slot
from routekeeper.model.tables import table_slot
from routekeeper.rules.notes import Sightings, kept_stamps, stamps, tables_of
from routekeeper.rules.plan import Declared, Stored
from routekeeper.run import Run
from terraform_routekeeper.notebook import Notebook


@dataclass(frozen=True)
class _Private:
    """Terraform hands this to a replacement's second plan and to a delete, and never to state.

    It is the only sign that those calls are about one resource, and it reaches an apply that has
    no notes.
    """

    declarer: str = field(default_factory=lambda: uuid4().hex)
    slot_ids: list[str] = field(default_factory=list)  # what its replacement declares
    leaving_tables: list[str] = field(default_factory=list)
    plan_id: str | None = None

    @classmethod
    def decode(cls, private: bytes) -> Self:
        return cls(**json.loads(private or "{}"))


class Handover:
    def __init__(self, run: Run, folder: Path) -> None:
        self._ledger, self._clock = run.ledger, run.clock
        self._seen, self._notebook = Sightings(), Notebook(folder)
        self._sighted: defaultdict[Slot, set[float]] = defaultdict(set)
        self._is_apply = False

    def sight(self, stored: Stored) -> None:
        self._seen.stored.append(stored)
        for slot, written_at in _writes(stored).items():
            self._sighted[slot].add(written_at)

    def is_shared(self, stored: Stored) -> bool:
        """Whether another object in state, such as its own deposed one, has a part of it."""
        return any(self._sighted[slot] - {at} for slot, at in _writes(stored).items())

    def declarer(self, private: bytes) -> str:
        return _Private.decode(private).declarer

    def plan(
        self, declarer: str, prior: Stored | None, declared: Declared | None, *, stays: bool
    ) -> bytes:
        """Note one resource's plan, and give its private data. `declared` is None for a delete."""
        seen = self._seen
        # A replacement is planned twice, the second time as a create.
        prior = prior or seen.plans.get(declarer, (Stored(),))[0]
        wanted = declared.known_targets if declared else {}
        seen.add_plan(declarer, prior, declared, stays=stays)
        leaving = sorted(seen.leaving_tables.intersection(tables_of(prior)))
        private = _Private(declarer, [slot.id for slot in wanted], leaving, seen.id)
        return json.dumps(asdict(private)).encode()

    def unseen(self, prior: Stored, declared: Declared) -> list[Slot]:
        """What a replacement may declare again, too late for the delete. Not in a leaving table."""
        if declared.table or all(entry.slot for entry in declared.entries):
            return []
        return [slot for slot in prior.records if slot.place not in self._seen.leaving_tables]

    def before_write(self, prior: Stored | None, declared: Declared) -> None:
        self._is_apply = True
        had = prior.records if prior else {}
        for slot in declared.targets.keys() - had.keys():
            if not self._ledger.predecessor(slot) and (old := self._notebook.predecessor(slot)):
                self._ledger.offer(old)
        if prior:
            # An update is planned afresh, and so is not told which plan it is from.
            given_up = stamps(prior) - kept_stamps(prior, declared.known_targets)
            if notes := self._notebook.about(prior, given_up, None):
                notes.brief(self._ledger, prior)

    def before_delete(self, stored: Stored, private_data: bytes) -> Stored:
        """`stored`, as its replacement is to receive it."""
        self._is_apply = True
        private, ledger = _Private.decode(private_data), self._ledger
        # The apply plans a deposed object again, and loses what its own plan said.
        plan_id = None if private.plan_id == self._seen.id else private.plan_id
        if found := self._notebook.about(stored, stamps(stored), plan_id):
            found.brief(ledger, stored)
        for table_id in private.leaving_tables:
            ledger.fate(table_id).is_leaving = True
        if stored.table and not found:
            ledger.fate(stored.table.id).moves_are_unknown = True
        # Young, so that its own replacement writes the target even over a failover.
        passing = {
            slot: replace(record, written_at=self._clock.now())
            for slot, record in stored.records.items()
            if slot.id in private.slot_ids
        }
        for slot in passing:
            ledger.expect(slot)
        return replace(stored, records={**stored.records, **passing})

    def close(self) -> None:
        if self._is_apply:
            self._notebook.discard_used()
        elif self._seen.plans:
            notes = self._seen.notes()
            if notes.leaving or self._notebook.has_handovers():
                self._notebook.save(notes)


def _writes(stored: Stored) -> dict[Slot, float]:
    """When each was written, which tells two objects' records apart."""
    table = {table_slot(stored.table.id): stored.table.written_at} if stored.table else {}
    return table | {slot: record.written_at for slot, record in stored.records.items()}
