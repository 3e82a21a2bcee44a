"""A route that the program still declares is never deleted, whatever order the engine picks."""

import pytest
from pulumi import ResourceOptions

from pulumi_routekeeper import Route
from tests.engine.support import ANYWHERE, default_route, fails_saying


@pytest.mark.both_answers
@pytest.mark.real_engine
def test_a_rename_deletes_nothing(stack, sandbox, network, table, repeat, sees_adoption):
    stack.up(default_route(table, network.nat_gateway_id, "old"))

    result = stack.up(default_route(table, network.nat_gateway_id, "new"))

    assert sandbox.writes == ["CreateRoute", *repeat]
    assert ("Adopted the existing route" in result.stdout) is sees_adoption
    assert {name: each["outputs"]["adopted"] for name, each in stack.resources.items()} == {
        "new": sees_adoption
    }
    stack.destroy()
    assert sandbox.truth.routes(table) == {}


@pytest.mark.both_answers
def test_a_rename_finished_after_a_failed_run_deletes_nothing(
    stack, sandbox, network, table, repeat
):
    stack.up(default_route(table, network.nat_gateway_id, "old"))
    renamed = default_route(table, network.nat_gateway_id, "new")
    with fails_saying("ZeroDivisionError"):
        stack.up(lambda: renamed().id.apply(lambda _: 1 / 0))
    assert stack.resources.keys() == {"old", "new"}

    stack.up(renamed, refresh=True)

    assert stack.resources.keys() == {"new"}
    assert sandbox.writes == ["CreateRoute", *repeat]


def test_two_declarers_fail_the_preview(stack, network, table):
    def program():
        Route("first", route_table_id=table, destination="::/0", target=network.peering_id)
        Route("second", route_table_id=table, destination="::0/0", target=network.peering_id)

    with fails_saying("declared twice", "::first", "::second"):
        stack.preview(program)


def test_a_new_name_with_a_new_target_must_ask_to_replace(stack, sandbox, network, table):
    nat, gateway = network.nat_gateway_id, network.internet_gateway_id
    stack.up(default_route(table, nat, "via-nat"))

    with fails_saying(f"points to {nat}, not to its declared target", 'on_conflict="replace"'):
        stack.up(default_route(table, gateway, "via-igw"), continue_on_error=True)
    assert sandbox.truth.routes(table) == {ANYWHERE: nat}
    assert stack.resources.keys() == {"via-nat"}

    stack.up(default_route(table, gateway, "via-igw", on_conflict=" Replace"))
    assert sandbox.truth.routes(table) == {ANYWHERE: gateway}
    assert sandbox.writes == ["CreateRoute", "ReplaceRoute"]
    assert stack.resources.keys() == {"via-igw"}


@pytest.mark.parametrize("delete_first", [False, True])
@pytest.mark.both_answers
def test_a_forced_replacement_deletes_nothing(stack, sandbox, network, table, delete_first):
    def program(target):
        return default_route(
            table, target, delete_before_replace=delete_first, replacement_trigger=target
        )

    stack.up(program(network.nat_gateway_id))

    forced = stack.up(replace=[stack.resources["default"]["urn"]])
    retargeted = stack.up(program(network.peering_id))

    assert forced.summary.resource_changes["replace"] == 1
    assert retargeted.summary.resource_changes["replace"] == 1
    assert "DeleteRoute" not in sandbox.writes
    assert sandbox.truth.routes(table) == {ANYWHERE: network.peering_id}


@pytest.mark.both_answers
def test_a_reorder_under_delete_before_replace_deletes_nothing(
    stack, sandbox, network, table, repeat
):
    peering, opts = network.peering_id, ResourceOptions(delete_before_replace=True)

    def program(numbers):
        for index, n in enumerate(numbers):
            Route(
                f"r{index}",
                opts,
                route_table_id=table,
                destination=f"10.{n}.0.0/16",
                target=peering,
            )

    stack.up(lambda: program([2, 3, 4]))
    stack.up(lambda: program([1, 3, 2, 4]))

    assert sandbox.writes == ["CreateRoute"] * 4 + repeat * 2


@pytest.mark.real_engine
def test_a_moved_route_is_created_before_the_old_one_goes(stack, sandbox, network, table):
    other, nat = sandbox.new_table(network.vpc_id), network.nat_gateway_id
    stack.up(default_route(table, nat))

    stack.up(default_route(other, nat))
    stack.up(lambda: Route("default", route_table_id=other, destination="10.9.0.0/16", target=nat))

    assert sandbox.writes == ["CreateRoute"] + ["CreateRoute", "DeleteRoute"] * 2
    assert (sandbox.truth.routes(table), sandbox.truth.routes(other)) == ({}, {"10.9.0.0/16": nat})


@pytest.mark.real_engine
def test_a_destroy_that_runs_the_program_still_deletes(stack, sandbox, network, table):
    stack.up(default_route(table, network.nat_gateway_id))

    stack.destroy(run_program=True, refresh=True)

    assert sandbox.truth.routes(table) == {}
