"""A VPC's main table changes only once its subnets have their own."""

import pytest

from pulumi_routekeeper import MainRouteTableAssociation, RouteTable, RouteTableAssociation
from tests.engine.support import ANYWHERE, fails_saying


@pytest.fixture
def program(network, table):
    def run():
        routes = [{"cidr_block": ANYWHERE, "nat_gateway_id": nat}]
        own = RouteTable("own", vpc_id=network.vpc_id, routes=routes)
        RouteTableAssociation("a", subnet_id=network.subnet_id, route_table_id=own.id)
        MainRouteTableAssociation("main", vpc_id=network.vpc_id, route_table_id=table)

    nat = network.nat_gateway_id
    return run


def test_the_main_table_changes_last(stack, sandbox, program):
    stack.up(program)

    assert sandbox.writes[-1] == "ReplaceRouteTableAssociation"


def test_the_main_table_stays_if_a_subnet_gets_none(stack, sandbox, program):
    sandbox.obstruct("AssociateRouteTable", "UnauthorizedOperation")

    with fails_saying("UnauthorizedOperation"):
        stack.up(program, continue_on_error=True)

    assert "ReplaceRouteTableAssociation" not in sandbox.writes
