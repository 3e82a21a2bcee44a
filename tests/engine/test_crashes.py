import pytest
from pulumi.automation import CommandError

from pulumi_routekeeper import RouteTable
from tests.engine.crashes import CrashSite
from tests.engine.support import ANYWHERE, default_route, kill_at

pytestmark = pytest.mark.real_engine


def crash(stack, sandbox, program, action):
    kill_at(sandbox, lambda call: call.action == action)
    with pytest.raises(CommandError):
        stack.up(program)
    stack.automation.cancel()
    assert stack.resources == {}


@pytest.mark.both_answers
def test_a_route_created_by_a_killed_run_is_taken_back(stack, sandbox, network, table, repeat):
    crash(stack, sandbox, default_route(table, network.nat_gateway_id), "CreateRoute")
    assert sandbox.truth.routes(table) == {ANYWHERE: network.nat_gateway_id}

    stack.up()

    assert stack.resources["default"]["outputs"]["adopted"] is True
    assert sandbox.writes == ["CreateRoute", *repeat]


def test_a_table_created_by_a_killed_run_is_taken_back(stack, sandbox, network):
    crash(stack, sandbox, lambda: RouteTable("t", vpc_id=network.vpc_id), "CreateRouteTable")

    for command, tables in [(stack.up, 1), (stack.destroy, 0), (stack.up, 1)]:
        command()
        assert len(sandbox.truth.tables(network.vpc_id)) == 1 + tables


# Inline routes leave state before their table goes, so the crash may leave some to create again.
@pytest.mark.both_answers
@pytest.mark.slow
def test_a_killed_destroy_can_be_finished_or_undone(stack, sandbox):
    site = CrashSite(sandbox, stack)
    site.up()

    assert site.crash(stack.destroy, 4)
    site.up(refresh=True)
    site.assert_deployed()

    assert site.crash(stack.destroy, 7)
    stack.destroy()
    site.assert_empty()
