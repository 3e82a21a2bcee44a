"""`routekeeper audit`."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from routekeeper.cli.console import Console, counted
from routekeeper.cli.inspection import Inspection
from routekeeper.cli.report import Report
from routekeeper.cli.states.files import as_text, read_states
from routekeeper.errors import RoutekeeperError
from routekeeper.model.slots import Slot
from routekeeper.network.audit import Finding, Sort, duplicates
from routekeeper.network.holdings import HeldEntry, HeldTable, Holder, Holdings

WAIT_SECONDS = 5.0


def run(given: Namespace, console: Console) -> bool:
    reading = read_states(given.states)
    report = Report([*given.accept, *_listed(given.accept_file)], reading.secrets)
    report.findings += duplicates(reading.holdings)
    report.note_encrypted(reading.unread)
    report.note_incomplete(reading.incomplete)
    console.progress(f"Reading EC2, for {len(reading.holdings.entries):,} routes and associations.")
    try:
        for region, holdings in _by_region(reading.holdings, console, report).items():
            inspection = Inspection(console, console.driver(region).observer, holdings)
            report.findings += inspection.findings(given.wait, report.is_accepted)
            report.note_read(region, holdings, inspection)
    except RoutekeeperError as error:
        raise RoutekeeperError(report.redacted(str(error))) from None
    report.show(console.run, as_json=given.json)
    return not report.failing


def _listed(files: Sequence[Path]) -> Iterator[str]:
    for file in files:
        for line in as_text(file.read_bytes()).splitlines():
            yield line.partition("#")[0]


def _by_region(whole: Holdings, console: Console, report: Report) -> dict[str, Holdings]:
    """Without what is in other accounts, where every table would seem to be missing."""
    stated = {table.id: table.holder.region for table in whole.tables}
    parts: dict[str, Holdings] = defaultdict(lambda: replace(whole, entries=[], tables=[]))
    elsewhere: dict[str, set[Holder]] = defaultdict(set)
    keeper_in = cache(console.driver)
    everything: list[HeldTable | HeldEntry] = [*whole.tables, *whole.entries]
    for held in everything:
        table_id, holder = held.id if isinstance(held, HeldTable) else held.table_id, held.holder
        driver = keeper_in(holder.region or stated.get(table_id, ""))
        if holder.account_id not in ("", driver.account_id):
            elsewhere[holder.account_id].add(holder)
        elif isinstance(held, HeldTable):
            parts[driver.region].tables.append(held)
        else:
            parts[driver.region].entries.append(held)
    if elsewhere and not parts:
        raise RoutekeeperError(
            f"These states are of account {', '.join(sorted(elsewhere))}, but the credentials are "
            f"for {driver.account_id}. Choose others with --profile."
        )
    for account_id, holders in elsewhere.items():
        message = (
            f"Account {account_id} has {counted(len(holders), 'resource')} of these. Audit it with "
            "its own --profile, and accept this."
        )
        report.findings.append(Finding(Sort.UNCHECKED, Slot("account", account_id), message))
    return parts
