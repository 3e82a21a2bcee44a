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
from routekeeper.network.audit import duplicates
from routekeeper.network.holdings import Holder, Holdings

WAIT_SECONDS = 5.0


def run(given: Namespace, console: Console) -> bool:
    reading = read_states(given.states)
    report = Report([*given.accept, *_listed(given.accept_file)], reading.secrets)
    report.findings += duplicates(reading.holdings)
    report.note_encrypted(reading.unread)
    console.progress(f"Reading EC2, for {len(reading.holdings.entries):,} routes and associations.")
    try:
        for region, holdings in _by_region(reading.holdings, console, report).items():
            inspection = Inspection(console, console.keeper(region).observer, holdings)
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
    elsewhere: list[Holder] = []

    @cache
    def home(region: str) -> tuple[str, str]:
        keeper = console.keeper(region)
        return keeper.region, keeper.account_id

    def part(holder: Holder, table_id: str) -> Holdings:
        region, account_id = home(holder.region or stated.get(table_id, ""))
        if holder.account_id in ("", account_id):
            return parts[region]
        elsewhere.append(holder)
        return Holdings()

    for table in whole.tables:
        part(table.holder, table.id).tables.append(table)
    for entry in whole.entries:
        part(entry.holder, entry.table_id).entries.append(entry)
    if elsewhere:
        accounts = ", ".join(sorted({holder.account_id for holder in elsewhere}))
        if not parts:
            raise RoutekeeperError(
                f"These states are of account {accounts}, but the credentials are for "
                f"{home(elsewhere[0].region)[1]}. Choose others with --profile."
            )
        report.notes.append(
            f"Not checked: {counted(len(set(elsewhere)), 'resource')} in account {accounts}. Audit "
            "again with a --profile for each account."
        )
    return parts
