"""Conflicts, refusals, crashes and Ctrl-C."""

import os
import select
import signal
from threading import Event

import pytest

from routekeeper.sandbox import Weather
from tests.terraform.workspace import provider, resource


@pytest.mark.both_answers
@pytest.mark.both_engines
def test_an_identical_route_is_adopted_and_another_only_when_asked(
    tofu, sandbox, network, table, repeat
):
    gateway, nat = network.internet_gateway_id, network.nat_gateway_id
    for cidr in ("10.1.0.0/16", "10.2.0.0/16"):
        sandbox.act("CreateRoute", RouteTableId=table, DestinationCidrBlock=cidr, GatewayId=gateway)
    same = resource(
        "route", "same", route_table_id=table, destination="10.1.0.0/16", target=gateway
    )
    other = {"route_table_id": table, "destination": "10.2.0.0/16", "target": nat}

    said = tofu.apply(provider(timeout_seconds=1), same, resource("route", **other), status=1)
    assert f"Warning: Adopted the existing route 10.1.0.0/16 in {table}" in said
    assert f"points to {gateway}, not to its declared target" in said
    assert {name: each["adopted"] for name, each in tofu.state.items()} == {"route.same": True}
    assert sandbox.writes == repeat

    said = tofu.apply(same, resource("route", on_conflict=" Replace ", **other))
    assert "Warning: Took over the route 10.2.0.0/16" in said
    assert sandbox.writes == ["ReplaceRoute"]


@pytest.mark.both_answers
@pytest.mark.both_engines
def test_state_holds_what_a_partly_failed_map_wrote(tofu, sandbox, network, table, repeat):
    gateway, theirs = network.internet_gateway_id, "10.1.0.0/16"
    sandbox.act("CreateRoute", RouteTableId=table, DestinationCidrBlock=theirs, GatewayId=gateway)

    def declare(*numbers):
        routes = {f"10.{n}.0.0/16": gateway for n in numbers}
        return resource("routes", route_table_id=table, routes=routes)

    sandbox.weather = Weather(routes_per_table=4)
    said = tofu.apply(declare(1, 2, 3, 4, 5, 6), status=1)
    assert "RouteLimitExceeded" in said
    assert "untaint" in said
    assert tofu.state["routes.it"]["routes"] | {theirs: gateway} == sandbox.truth.routes(table)
    kept = tofu.state["routes.it"]["routes"]
    assert theirs not in kept

    sandbox.weather = Weather(routes_per_table=7)
    assert "is tainted" in tofu.apply()
    assert sorted(sandbox.writes) == repeat + ["CreateRoute"] * 2 + ["ReplaceRoute"] * len(kept)

    # Route 6 leaves only once its successors are all there.
    assert "RouteLimitExceeded" in tofu.apply(declare(1, 2, 3, 4, 5, 7, 8), status=1)
    assert sandbox.writes == ["CreateRoute"]
    assert len(tofu.state["routes.it"]["records"]) == 7

    tofu.destroy()
    assert sandbox.truth.routes(table) == {theirs: gateway}


def test_a_table_that_someone_uses_keeps_its_routes_through_a_destroy(tofu, sandbox, network):
    gateway = network.internet_gateway_id
    route = f'route {{\ncidr_block = "0.0.0.0/0"\ngateway_id = "{gateway}"\n}}'
    tofu.apply(
        provider(timeout_seconds=1), resource("route_table", body=route, vpc_id=network.vpc_id)
    )
    table = tofu.state["route_table.it"]["id"]
    sandbox.act("AssociateRouteTable", RouteTableId=table, SubnetId=network.subnet_id)

    said = tofu.destroy(status=1)
    assert f"{network.subnet_id} uses it" in said
    assert "create_before_destroy = true" in said

    assert sandbox.truth.routes(table) == {"0.0.0.0/0": gateway}
    assert tofu.state["route_table.it"]["id"] == table


@pytest.mark.both_answers
@pytest.mark.both_engines
@pytest.mark.real_engine
def test_the_apply_after_kill_9_takes_back_the_table_and_the_route(tofu, sandbox, network):
    gateway = network.internet_gateway_id
    tofu.write(
        resource("route_table", vpc_id=network.vpc_id, owner="private"),
        resource(
            "routes", route_table_id="${routekeeper_route_table.it.id}", routes={"::/0": gateway}
        ),
    )

    def crash_after(action):
        with tofu.start("apply", "-auto-approve") as process:
            sandbox.after_call = lambda call: (
                call.action == action and os.killpg(process.pid, signal.SIGKILL)
            )
            process.communicate()
        sandbox.after_call = lambda _: None
        assert process.returncode == -signal.SIGKILL

    crash_after("CreateRouteTable")
    assert tofu.state == {}
    [table] = set(sandbox.truth.tables(network.vpc_id)) - {sandbox.truth.main_table(network.vpc_id)}
    assert "Adopted the existing route table" in tofu.apply(
        options=["-target=routekeeper_route_table.it"]
    )
    crash_after("CreateRoute")
    assert "Adopted the existing route ::/0" in tofu.apply()

    assert tofu.state["route_table.it"]["id"] == table
    assert tofu.state["routes.it"]["routes"] == sandbox.truth.routes(table) == {"::/0": gateway}


@pytest.mark.both_engines
@pytest.mark.real_engine
def test_ctrl_c_keeps_the_write_in_flight_and_ends_the_wait(tofu, sandbox, network, table):
    transit_table = network.new_transit_table()
    sandbox.obstruct("CreateTransitGatewayRoute", "IncorrectState")
    tofu.write(
        provider(timeout_seconds=3600),
        resource("route", route_table_id=table, destination="::/0", target=network.peering_id),
        resource(
            "transit_gateway_route",
            transit_gateway_route_table_id=transit_table,
            destination_cidr_block="10.0.0.0/8",
            blackhole=True,
        ),
    )
    written, waiting, stopping = Event(), Event(), Event()

    def hold_the_reply(call):
        (waiting if call.error else written).set()
        if not call.error:
            stopping.wait(60)

    sandbox.after_call = hold_the_reply
    with tofu.start("apply", "-auto-approve") as process:
        assert written.wait(60)
        assert waiting.wait(60)
        os.killpg(process.pid, signal.SIGINT)
        next(line for line in process.stdout if "Stopping operation" in line)
        stopping.set()
        said = process.stdout.read()

    assert "Interrupted" in said
    assert list(tofu.state) == ["route.it"]


@pytest.mark.real_engine
def test_ctrl_c_during_an_attachments_move_is_answered_on_the_terminal(tofu, sandbox, network):
    attachment, tables = network.new_attachment(), [network.new_transit_table() for _ in range(2)]
    first, second = (
        resource(
            "transit_gateway_route_table_association",
            transit_gateway_attachment_id=attachment,
            transit_gateway_route_table_id=table,
        )
        for table in tables
    )
    tofu.apply(first)
    tofu.write(second)
    moving, answered = Event(), Event()
    sandbox.after_call = lambda call: call.applied and (moving.set(), answered.wait(60))
    keyboard, terminal = os.openpty()

    with tofu.start("apply", "-auto-approve", terminal=terminal) as process:
        assert moving.wait(60)
        os.write(keyboard, b"\x03")
        shown = b""
        while b"run again" not in shown and select.select([keyboard], [], [], 30)[0]:
            shown += os.read(keyboard, 4096)
        answered.set()
        process.communicate()
    os.close(keyboard)
    os.close(terminal)

    assert f"Finishing the move of {attachment}".encode() in shown
    assert b"a second Ctrl-C would leave it with no table" in shown
    assert sandbox.truth.transit_table_of(attachment) == tables[1]


@pytest.mark.real_engine
def test_state_pins_the_region_and_the_account_but_no_credential(tofu, sandbox, network, table):
    route = resource("route", route_table_id=table, destination="::/0", target=network.peering_id)
    tofu.environment["AWS_SECRET_ACCESS_KEY"] = "not-for-state"
    del tofu.environment["AWS_REGION"]
    tofu.apply(provider(region=" US-East-1 ", endpoint=sandbox.url, profile=""), route)
    assert "not-for-state" not in (tofu.folder / "terraform.tfstate").read_text()

    tofu.plan(provider(region="eu-west-1"), route, status=0)

    role = 'assume_role { role_arn = "arn:aws:iam::999999999999:role/other" }'
    said = tofu.plan(provider(role, region="us-east-1"), route, status=1)
    assert "lives in account 123456789012, but the credentials are for account 999999999999" in said


def test_a_target_that_is_not_found_is_named_by_its_destination(tofu, network, table):
    routes = {"10.1.0.0/16": network.nat_gateway_id, "10.2.0.0/16": "nat-0123456789abcdef0"}
    declared = resource("routes", route_table_id=table, routes=routes)

    said = tofu.apply(provider(timeout_seconds=1), declared, status=1)

    assert "The ID to check is the target that you declared for 10.2.0.0/16." in said


def test_a_prefix_list_that_is_not_found_is_not_blamed_on_the_target(tofu, network, table):
    routes = {"pl-0123456789abcdef0": network.nat_gateway_id}
    declared = resource("routes", route_table_id=table, routes=routes)

    said = tofu.apply(provider(timeout_seconds=1), declared, status=1)

    assert "InvalidPrefixListID.NotFound" in said
    assert "The ID to check is the target" not in said


def test_advice_on_a_hidden_target_does_not_name_a_propagating_gateway(tofu, network):
    gateway = "vgw-0123456789abcdef0"
    declared = resource(
        "route_table",
        vpc_id=network.vpc_id,
        propagating_vgws=[gateway],
        route=[{"cidr_block": "10.2.0.0/16", "gateway_id": gateway}],
    )

    said = tofu.apply(provider(timeout_seconds=1), declared, status=1)

    assert "the target that you declared for 10.2.0.0/16." in said
