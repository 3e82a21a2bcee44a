"""Waits until EC2's reads show that slots carry traffic. Nothing here writes."""

from collections.abc import Sequence

from routekeeper.ec2.kind import Kind
from routekeeper.model.secrets import shown
from routekeeper.model.slots import Desired
from routekeeper.model.tables import TableRecord
from routekeeper.model.values import BLACKHOLE
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Stored
from routekeeper.timing.doubt import READS
from routekeeper.timing.operation import Operation


def wait_until_ready(entries: Sequence[tuple[Kind, Desired]], op: Operation) -> list[str]:
    """Poll until all are ready or time is up, and describe those that are not."""
    waiting, problems = list(entries), []
    for _ in op.rounds():
        now = op.clock.now()
        # One sighting is enough: a later miss is only a slower replica.
        found = [
            (kind, desired, obstacle)
            for kind, desired in waiting
            if (obstacle := _obstacle(kind, desired, now, op))
        ]
        waiting = [(kind, desired) for kind, desired, _ in found]
        problems = [f"the {desired.slot} {obstacle}" for _, desired, obstacle in found]
        if not waiting:
            break
        op.say(
            f"{len(entries) - len(waiting)} of {len(entries)} ready, {op.seconds_left:.0f} s left; "
            f"{problems[0]}"
        )
    return problems


def wait_until_shown(written: Stored, driver: Driver, op: Operation) -> list[str]:
    """Poll until several reads in a row show all that was written, and describe what they miss."""
    problems, in_a_row = [], 0
    for _ in op.rounds():
        now = op.clock.now()
        problems = [
            f"the {slot} {obstacle}"
            for slot, record in written.records.items()
            if (
                obstacle := _obstacle(
                    driver.slots.kinds[slot.kind], Desired(slot, record.written), now, op
                )
            )
        ]
        if written.table and not _is_shown(written.table, driver, now, op):
            problems.append(f"{shown(written.table.id)} or its tags are not visible yet")
        # The next refresh may be served by another replica, so one sighting is not enough here.
        in_a_row = 0 if problems else in_a_row + 1
        if in_a_row == READS:
            break
    return problems


def _is_shown(record: TableRecord, driver: Driver, since: float, op: Operation) -> bool:
    table, _ = driver.tables.calls.of(record.id).read(record.id, since, op)
    return table is not None and record.tags.items() <= table.tags.items()


def _obstacle(kind: Kind, desired: Desired, since: float, op: Operation) -> str | None:
    """Say why the slot does not carry traffic yet, or return None if it does."""
    occupant = kind.read(desired.slot, desired.target, since, op).occupant
    if occupant is None:
        return "is not visible yet"
    if occupant.failure:
        return f"failed: {occupant.failure}"
    if not desired.ignore_target and not occupant.is_left_by(desired.target):
        return f"points to {shown(occupant.target)}, not {shown(desired.target)}"
    if occupant.state == BLACKHOLE and desired.target != BLACKHOLE:
        return f"is a blackhole: its target {shown(occupant.target)} is gone or detached"
    return (
        None
        if occupant.state in (kind.signature.working_state, BLACKHOLE)
        else f"is {occupant.state}"
    )
