"""Carries out `wait_until_ready`, the provider's setting."""

from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Stored
from routekeeper.rules.readiness import wait_until_shown
from routekeeper.rules.result import explain
from routekeeper.timing.operation import Operation


def wait_for_writes(before: Stored, after: Stored, driver: Driver, op: Operation) -> None:
    """Wait until reads show what one create or update has written, or warn that they do not."""
    records = {s: record for s, record in after.records.items() if record != before.records.get(s)}
    written = Stored(records, None if after.table == before.table else after.table)
    if written == Stored():
        return
    # An error would taint the resource, and the next apply would replace what was written well.
    try:
        problems = wait_until_shown(written, driver, op.restarted())
    except Exception as error:
        problems = [explain(error)]
    if problems:
        op.say(
            "The write succeeded, but wait_until_ready did not see it, so the next plan may write "
            f"it again: {'; '.join(problems)}"
        )
