"""Each kind of table has a file here, with its arguments, its calls and what a read shows."""

from random import Random
from typing import Any

from routekeeper.ec2.client import Ec2
from routekeeper.ec2.tables.base import TableCalls
from routekeeper.ec2.tables.transit import TransitTables
from routekeeper.ec2.tables.vpc import VpcTables
from routekeeper.model.values import prefix_of

TABLE_SIGNATURES = {each.signature.kind: each.signature for each in (VpcTables, TransitTables)}


class Tables:
    """Holds the calls for both kinds of table."""

    def __init__(self, ec2: Ec2, random: Random) -> None:
        self.vpc = VpcTables(ec2, random)
        self.transit = TransitTables(ec2, random)

    def of(self, identifier: str) -> TableCalls[Any]:
        """Return the calls for a table, or for the tables of a VPC or a transit gateway."""
        return self.transit if prefix_of(identifier).startswith("tgw") else self.vpc
