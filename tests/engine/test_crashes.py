import pytest
from pulumi.automation import CommandError

from pulumi_routekeeper import RouteTable
from tests.engine.crashes import CrashSite
from tests.engine.support import ANYWHERE, default_route, kill_at


def crash(stack, sandbox, program, action):
    kill_at(sandbox, lambda call: call.action == action)
    with pytest.raises(CommandError):
        stack.up(program)
    stack.automation.cancel()
    assert stack.resources == {}


def test_a_route_created_by_a_killed_run_is_taken_back(stack, sandbox, network, table):
    crash(stack, sandbox, default_route(table, network.nat_gateway_id), "CreateRoute")
    assert sandbox.truth.routes(table) == {ANYWHERE: network.nat_gateway_id}

    stack.up()

    assert stack.resources["default"]["outputs"]["adopted"]
    assert sandbox.writes == ["CreateRoute"]


def test_a_table_created_by_a_killed_run_is_taken_back(stack, sandbox, network):
    crash(stack, sandbox, lambda: RouteTable("t", vpc_id=network.vpc_id), "CreateRouteTable")

    for command, tables in [(stack.up, 1), (stack.destroy, 0), (stack.up, 1)]:
        command()
        assert len(sandbox.truth.tables(network.vpc_id)) == 1 + tables


def test_a_killed_destroy_can_be_finished_or_undone(stack, sandbox):
    site = CrashSite(sandbox, stack)
    site.up()

    assert site.crash(stack.destroy, 4)
    site.up(refresh=True)
    site.assert_deployed()

    assert site.crash(stack.destroy, 7)
    stack.destroy()
    site.assert_empty()
