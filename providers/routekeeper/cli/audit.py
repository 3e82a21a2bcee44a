"""Runs `routekeeper audit`, which compares Pulumi and Terraform states with EC2."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from routekeeper.cli.console import Console, counted
from routekeeper.cli.region_audit import RegionAudit
from routekeeper.cli.report import Report
from routekeeper.cli.states.files import decode_text, read_states
from routekeeper.errors import RoutekeeperError
from routekeeper.model.slots import Slot
from routekeeper.network.audit import duplicates
from routekeeper.network.findings import Finding, FindingKind
from routekeeper.network.stored import StateResource, StoredRouting

WAIT_SECONDS = 5.0


def run(given: Namespace, console: Console) -> bool:
    """Print the report, and return whether every finding was accepted."""
    states = read_states(given.states)
    report = Report([*given.accept, *_read_accepted(given.accept_file)], states.secrets)
    report.findings += duplicates(states.routing)
    report.note_encrypted(states.encrypted)
    report.note_incomplete(states.incomplete)
    console.progress(f"Reading EC2, for {len(states.routing.entries):,} routes and associations.")
    try:
        by_region, unchecked = _split_by_region(states.routing, console)
        report.findings += unchecked
        for region, stored in by_region.items():
            region_audit = RegionAudit(console, region, stored)
            report.findings += region_audit.run(given.wait, report.is_accepted)
            report.note_region(region_audit)
    except RoutekeeperError as error:
        raise RoutekeeperError(report.redacted(str(error))) from None
    report.show(console.run, as_json=given.json)
    return not report.failing


def _read_accepted(files: Sequence[Path]) -> Iterator[str]:
    """Yield each line of the files, without its comment."""
    for file in files:
        for line in decode_text(file.read_bytes()).splitlines():
            yield line.partition("#")[0]


def _split_by_region(
    stored: StoredRouting, console: Console
) -> tuple[dict[str, StoredRouting], list[Finding]]:
    """Return this account's routing by region, and a finding for each other account.

    Another account's resources are left out, because all their tables would seem to be missing.
    """
    table_regions = {table.id: table.resource.region for table in stored.tables}
    by_region: dict[str, StoredRouting] = defaultdict(
        lambda: replace(stored, entries=[], tables=[])
    )
    other_accounts: dict[str, set[StateResource]] = defaultdict(set)
    driver_for = cache(console.driver)
    own_account = ""

    def region_of(resource: StateResource, table_id: str) -> str | None:
        """Return the region in which to read `resource`, or None if it is in another account."""
        nonlocal own_account
        driver = driver_for(resource.region or table_regions.get(table_id, ""))
        own_account = driver.account_id
        if resource.account_id in ("", own_account):
            return driver.region
        other_accounts[resource.account_id].add(resource)
        return None

    for table in stored.tables:
        if region := region_of(table.resource, table.id):
            by_region[region].tables.append(table)
    for entry in stored.entries:
        if region := region_of(entry.resource, entry.table_id):
            by_region[region].entries.append(entry)
    if other_accounts and not by_region:
        raise RoutekeeperError(
            f"These states are of account {', '.join(sorted(other_accounts))}, but the credentials "
            f"are for {own_account}. Choose others with --profile."
        )
    return by_region, [_unchecked(account, len(each)) for account, each in other_accounts.items()]


def _unchecked(account_id: str, resource_count: int) -> Finding:
    message = (
        f"Account {account_id} has {counted(resource_count, 'resource')} of these. Audit it with "
        "its own --profile, and accept this."
    )
    return Finding(FindingKind.UNCHECKED, Slot("account", account_id), message)
