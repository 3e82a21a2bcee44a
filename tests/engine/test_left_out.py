"""Runs in which the engine never shows the provider some of what the program declares."""

import asyncio

import pytest

from pulumi_routekeeper import Route, RoutesReady, RouteTable, RouteTableAssociation
from tests.engine.support import ANYWHERE, default_route, fails_saying


def urn(kind, name):
    return f"urn:pulumi:test::test::pulumi-python:dynamic/routekeeper:{kind}::{name}"


@pytest.mark.both_answers
@pytest.mark.real_engine
def test_a_skipped_route_outlives_its_pending_delete(stack, sandbox, network, table):
    nat = network.nat_gateway_id

    def program(tag):
        ours = RouteTable("t", vpc_id=network.vpc_id, tags={"v": tag})
        return default_route(ours.id, nat, "r")()

    def with_a_latecomer():
        def declare(_):
            Route("late", route_table_id=table, destination=ANYWHERE, target=nat)

        program("2").urn.apply(lambda _: asyncio.sleep(0.5)).apply(declare)

    stack.up(lambda: program("1"))
    with fails_saying("ZeroDivisionError"):
        stack.up(lambda: program("1").id.apply(lambda _: 1 / 0), replace=[urn("Route", "r")])
    sandbox.obstruct("CreateTags", "UnauthorizedOperation")

    with fails_saying("Route 'r' was skipped", "deletes nothing"):
        stack.up(with_a_latecomer, continue_on_error=True)

    assert "DeleteRoute" not in sandbox.writes
    assert sandbox.truth.routes(table) == {ANYWHERE: nat}


def test_a_rename_whose_table_fails_or_is_left_out_deletes_nothing(stack, sandbox, network, table):
    def program(name):
        ours = RouteTable(f"{name}-table", vpc_id=network.vpc_id, adopt_id=table)
        default_route(ours.id, network.nat_gateway_id, name)()

    stack.up(lambda: program("old"))
    with fails_saying("::new declares it, but this run left that out"):
        stack.up(lambda: program("new"), target=[urn("Route", "old")])
    sandbox.obstruct("CreateTags", "UnauthorizedOperation")
    with fails_saying("Route 'new' was skipped"):
        stack.up(continue_on_error=True)

    assert "DeleteRoute" not in sandbox.writes


def test_a_new_resource_may_be_left_out(stack, sandbox, network, table):
    nat = network.nat_gateway_id
    stack.up(default_route(table, nat, "dropped"))

    def program():
        routes = [{"cidr_block": "10.9.0.0/16", "nat_gateway_id": nat}]
        default_route(RouteTable("t", vpc_id=network.vpc_id, routes=routes).id, nat, "new")()

    stack.up(program, target=[urn("Route", "dropped")])

    assert sandbox.writes == ["CreateRoute", "DeleteRoute"]


@pytest.mark.both_answers
@pytest.mark.real_engine
def test_a_rename_keeps_its_route_when_the_new_name_is_left_out(stack, sandbox, network, table):
    nat = network.nat_gateway_id
    stack.up(default_route(table, nat, "old"))

    with fails_saying("was not deleted", "Include it"):
        stack.up(default_route(table, nat, "new"), exclude=[urn("Route", "new")])
    stack.up(target=[urn("Route", "new")])
    stack.up(target=[urn("Route", "old")])

    assert stack.resources.keys() == {"new"}
    assert sandbox.truth.routes(table) == {ANYWHERE: nat}
    assert "DeleteRoute" not in sandbox.writes


def test_a_subnet_whose_move_is_left_out_keeps_its_route(stack, sandbox, network, table):
    nat, subnet = network.nat_gateway_id, network.subnet_id

    def program(table_id):
        default_route(table_id, nat, "r")()
        RouteTableAssociation("a", subnet_id=subnet, route_table_id=table_id)

    stack.up(lambda: program(table))
    other = sandbox.new_table(network.vpc_id)

    with fails_saying(f"{subnet} still uses that table"):
        stack.up(lambda: program(other), target=[urn("Route", "r")])

    assert sandbox.truth.subnet_routes(subnet) == {ANYWHERE: nat}


def test_no_subnet_moves_to_a_table_whose_routes_are_unknown(stack, sandbox, network, table):
    def program():
        source = default_route(table, network.peering_id, "source")()
        route = {"destination": ANYWHERE, "target": network.nat_gateway_id}
        ours = RouteTable("t", vpc_id=network.vpc_id, routes=source.id.apply(lambda _: [route]))
        RouteTableAssociation("a", subnet_id=network.subnet_id, route_table_id=ours.id)

    sandbox.obstruct("CreateRoute", "UnauthorizedOperation")
    with fails_saying("are not known"):
        stack.up(program, continue_on_error=True)

    assert "AssociateRouteTable" not in sandbox.writes


def test_the_gate_waits_in_any_up_but_not_in_a_destroy(stack, sandbox, network, table):
    nat = network.nat_gateway_id

    def program():
        RoutesReady("gate", routes=[default_route(table, nat)()], timeout_seconds=1)

    stack.up(program)
    sandbox.ec2.delete_nat_gateway(NatGatewayId=nat)
    with fails_saying(f"its target {nat} is gone"):
        stack.up(target=[urn("RoutesReady", "gate")])
    sandbox.calls.clear()

    assert "error" not in stack.destroy(run_program=True).stdout

    assert [call.action for call in sandbox.calls] == ["DeleteRoute"]
