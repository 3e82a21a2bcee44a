"""Tells a change by hand from lag, while an entry is young.

A stale read can only show what a slot once held. So a record notes the targets that its write
replaced, and a refresh takes any other target for drift.
"""

from dataclasses import replace

from routekeeper.model.outcome import Ending
from routekeeper.model.slots import UNCONFIRMED, Record
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Stored
from routekeeper.rules.slot_write import TRIED
from routekeeper.timing.doubt import spaced_reads
from routekeeper.timing.operation import Operation

# The key in a record's details for the targets that a stale read may show, with spaces between.
_FORMER = "former"


def with_former_targets(after: Stored, before: Stored, driver: Driver, op: Operation) -> Stored:
    """Note in each record that an apply has written which targets its slot had until lately."""
    records = dict(after.records)
    for slot, record in after.records.items():
        earlier = before.records.get(slot)
        if earlier and earlier.written_at == record.written_at:
            continue
        former = set(driver.ledger.former_targets.get(slot, ()))
        if earlier and not driver.slots.is_settled(earlier, op):
            former |= _own_past(earlier)
        if former := former - {record.written}:
            details = {**record.details, _FORMER: " ".join(sorted(former))}
            records[slot] = replace(record, details=details)
    return replace(after, records=records)


def refresh(stored: Stored, driver: Driver, op: Operation) -> Stored:
    """Refresh as the driver does, but give a young entry any target that was never ours."""
    # Drift that an earlier refresh saw is judged again, so that a mistake is never written back.
    as_written = {
        slot: record
        if driver.slots.is_settled(record, op)
        else replace(record, target=record.written)
        for slot, record in stored.records.items()
    }
    fresh = driver.refresh(replace(stored, records=as_written), op)
    records = {slot: _with_drift(record, driver, op) for slot, record in fresh.records.items()}
    return replace(fresh, records=records)


def _with_drift(record: Record, driver: Driver, op: Operation) -> Record:
    if record.state != UNCONFIRMED or record.ending is not Ending.DONE:
        return record
    kind, past = driver.slots.kinds[record.slot.kind], _own_past(record)
    since = driver.times.age(record, op.clock.now()).readable_since
    # These are the shared reads that the refresh has just made.
    for seen in spaced_reads(lambda after: kind.read(record.slot, record.target, after, op), since):
        if seen and seen.is_static and not any(map(seen.is_left_by, past)):
            details = seen.details_over(record.details)
            return replace(record, target=seen.target, state=seen.state, details=details)
    return record


def _own_past(record: Record) -> set[str]:
    others = f"{record.details.get(_FORMER, '')} {record.details.get(TRIED, '')}"
    return {record.written, *others.split()}
