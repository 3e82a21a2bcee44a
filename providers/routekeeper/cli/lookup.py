"""Reading what the user named, which may be too new for the first read to show."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from routekeeper.cli.console import Console
from routekeeper.errors import RoutekeeperError
from routekeeper.model.snapshot import Snapshot
from routekeeper.timing.doubt import READ_GAP_SECONDS, READS

T = TypeVar("T")


def insist(console: Console, identifier: str, read: Callable[[], T | None]) -> T:
    for number in range(READS):
        console.run.clock.sleep(READ_GAP_SECONDS if number else 0)
        if found := read():
            return found
        console.progress(f"No read shows {identifier} yet.")
    driver = console.driver()
    raise RoutekeeperError(
        f"There is no {identifier} in {driver.region}, for account {driver.account_id}. Check the "
        "ID, --region and --profile."
    )


def read_vpc(console: Console, vpc_id: str) -> Snapshot:
    """Its tables and its subnets."""
    ec2 = console.driver().observer

    def with_main_table() -> Snapshot | None:
        snapshot = ec2.vpc(vpc_id, console.operation())
        return snapshot if vpc_id in snapshot.associations else None

    snapshot = insist(console, vpc_id, with_main_table)
    console.progress(f"Read {len(snapshot.tables)} tables of {vpc_id}.")
    return replace(snapshot, subnets=ec2.subnets("vpc-id", vpc_id, console.operation()))


def read_gateway(console: Console, gateway_id: str) -> Snapshot:
    ec2 = console.driver().observer

    def with_tables() -> Snapshot | None:
        snapshot = ec2.gateway(gateway_id, console.operation())
        return snapshot if snapshot.tables else None

    return insist(console, f"route table of {gateway_id}", with_tables)
