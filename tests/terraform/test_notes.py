"""An apply sees only what changes, and learns the rest from its plan's notes."""

import json
import os
import signal
from threading import Event

import pytest

from tests.terraform.workspace import provider, resource

A, B, C = (f"10.{n}.0.0/16" for n in range(1, 4))
CREATE_FIRST = "lifecycle { create_before_destroy = true }"
pytestmark = [pytest.mark.both_engines, pytest.mark.both_answers]


def counted(table, routes, body=""):
    arguments = f"""destination = {json.dumps(list(routes))}[count.index]
        target = {json.dumps(list(routes.values()))}[count.index]\n{body}"""
    return resource("route", body=arguments, count=len(routes), route_table_id=table)


def leave_a_deposed_map(tofu, sandbox, table, routes):
    """Replace a map, and press Ctrl-C while its replacement is being written."""
    tofu.apply(resource("routes", body=CREATE_FIRST, route_table_id=table, routes=routes))
    writing, stopping = Event(), Event()
    sandbox.after_call = lambda call: call.is_write and (writing.set(), stopping.wait(60))
    with tofu.start("apply", "-auto-approve", "-replace=routekeeper_routes.it") as process:
        assert writing.wait(60)
        os.killpg(process.pid, signal.SIGINT)
        next(line for line in process.stdout if "Stopping operation" in line)
        stopping.set()
        process.communicate()
    state = (tofu.folder / "terraform.tfstate").read_text()
    assert '"deposed"' in state
    assert '"tainted"' not in state


@pytest.mark.real_engine
def test_a_deposed_map_takes_no_route_with_it(tofu, sandbox, network, table):
    routes = {A: network.peering_id}
    leave_a_deposed_map(tofu, sandbox, table, routes)

    assert "1 destroyed" in tofu.apply()

    assert sandbox.writes == []
    tofu.plan(status=0)
    tofu.destroy()
    assert sandbox.truth.routes(table) == {}


def test_a_replacement_that_creates_first_drops_and_retargets(tofu, sandbox, network, table):
    def declare(routes):
        return resource("routes", body=CREATE_FIRST, route_table_id=table, routes=routes)

    peering, nat = network.peering_id, network.nat_gateway_id
    tofu.apply(declare({A: peering, B: peering, C: peering}))

    tofu.apply(declare({A: peering, B: peering}), options=["-replace=routekeeper_routes.it"])
    assert sandbox.truth.routes(table) == {A: peering, B: peering}

    tofu.run("taint", "routekeeper_routes.it")
    tofu.apply(declare({A: nat}))
    assert sandbox.writes == ["ReplaceRoute", "DeleteRoute"]


@pytest.mark.parametrize("body", ["", CREATE_FIRST], ids=["delete first", "create first"])
def test_a_count_shift_deletes_nothing_even_if_it_fails(tofu, sandbox, network, table, body):
    peering, nat, since = network.peering_id, network.nat_gateway_id, len(sandbox.history)
    tofu.apply(counted(table, {A: peering, B: peering}))

    mistyped = counted(table, {C: "pcx-0123abcd", A: nat, B: peering}, body)
    tofu.apply(provider(timeout_seconds=1), mistyped, status=1)
    tofu.apply(counted(table, {C: peering, A: nat, B: peering}, body))

    assert sandbox.truth.routes(table) == {C: peering, A: nat, B: peering}
    assert [change for change in sandbox.history[since:] if change.after is None] == []


def test_entries_pass_between_resources_with_new_targets(tofu, sandbox, network, table):
    def declare(first, second):
        return [
            resource("routes", name, route_table_id=table, routes=routes)
            for name, routes in [("first", first), ("second", second)]
        ]

    peering, nat = network.peering_id, network.nat_gateway_id
    single = resource("route", route_table_id=table, destination=C, target=peering)
    tofu.apply(provider(settle_seconds=0), single, *declare({A: peering}, {B: peering}))

    tofu.apply(provider(settle_seconds=0), *declare({B: nat, C: nat}, {A: nat}))

    assert sandbox.writes == ["ReplaceRoute"] * 3
    assert list(tofu.notes_folder.iterdir()) == []
    tofu.plan(status=0)


def test_a_duplicate_that_no_plan_could_see_is_simply_removed(tofu, sandbox, network, table):
    route = {"route_table_id": table, "target": network.peering_id}
    first = resource("route", "first", destination=A, **route)
    tofu.apply(first)
    later = resource("terraform_data", "later", input=A)
    tofu.apply(
        first,
        later,
        resource("route", "second", destination="${terraform_data.later.output}", **route),
    )
    assert "declared twice" in tofu.plan(status=1)

    tofu.apply(first)

    assert sandbox.truth.routes(table) == {A: network.peering_id}


def test_a_map_that_fails_and_is_dropped_leaves_what_it_found(tofu, sandbox, network, table):
    nat, peering = network.nat_gateway_id, network.peering_id
    for block in (A, B):
        sandbox.act("CreateRoute", RouteTableId=table, DestinationCidrBlock=block, NatGatewayId=nat)
    routes = resource("routes", route_table_id=table, routes={A: nat, B: peering, C: nat})

    said = tofu.apply(provider(timeout_seconds=1), routes, status=1)
    tofu.apply(provider())

    assert f"Adopted the existing route {A}" in said
    assert "for one apply. If it is someone else's, remove this" in said
    assert sandbox.truth.routes(table) == {A: nat, B: nat}
