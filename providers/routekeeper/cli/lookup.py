"""Reads the VPC, gateway or subnet that the user named, which may be too new for a first read."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from routekeeper.cli.console import Console
from routekeeper.errors import RoutekeeperError
from routekeeper.model.snapshot import Snapshot, Subnet

T = TypeVar("T")


def read_vpc(console: Console, vpc_id: str, region: str = "") -> Snapshot:
    """Read the tables and the subnets of a VPC, once. A VPC that cannot be seen has none."""
    ec2 = console.driver(region).observer
    snapshot = ec2.vpc(vpc_id, console.operation())
    return replace(snapshot, subnets=ec2.subnets("vpc-id", vpc_id, console.operation()))


def require_vpc(console: Console, vpc_id: str) -> Snapshot:
    """Read a VPC, and raise an error if no read shows its main table."""
    snapshot = _require(
        console,
        vpc_id,
        read=lambda: read_vpc(console, vpc_id),
        exists=lambda snapshot: vpc_id in snapshot.associations,
    )
    console.progress(f"Read {len(snapshot.tables)} tables of {vpc_id}.")
    return snapshot


def require_gateway(console: Console, gateway_id: str) -> Snapshot:
    """Read a transit gateway, and raise an error if no read shows a table of it."""
    ec2 = console.driver().observer
    return _require(
        console,
        f"route table of {gateway_id}",
        read=lambda: ec2.gateway(gateway_id, console.operation()),
        exists=lambda snapshot: bool(snapshot.tables),
    )


def require_subnet(console: Console, subnet_id: str) -> Subnet:
    """Read a subnet, and raise an error if no read shows it."""
    ec2 = console.driver().observer
    subnets = _require(
        console,
        subnet_id,
        read=lambda: ec2.subnets("subnet-id", subnet_id, console.operation()),
        exists=lambda subnets: subnet_id in subnets,
    )
    return subnets[subnet_id]


def _require(console: Console, name: str, read: Callable[[], T], exists: Callable[[T], bool]) -> T:
    def attempt() -> T:
        result = read()
        if not exists(result):
            console.progress(f"No read shows {name} yet.")
        return result

    result = console.operation().retry_a_few_times(attempt, until=exists)
    if exists(result):
        return result
    driver = console.driver()
    raise RoutekeeperError(
        f"There is no {name} in {driver.region}, for account {driver.account_id}. Check the ID, "
        "--region and --profile."
    )
