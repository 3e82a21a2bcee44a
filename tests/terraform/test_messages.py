"""What a failure reports, and what state keeps in spite of it."""

import pytest

from terraform_routekeeper.plugin import servicer
from terraform_routekeeper.resources import table as table_module
from terraform_routekeeper.resources.routes import Routes
from tests.terraform.workspace import block, resource

A, B = "10.1.0.0/16", "10.2.0.0/16"
BUG = "This is a bug in Routekeeper. Traceback"


def a_bug(*_):
    raise KeyError("a fault that the test put in")


def break_outputs(monkeypatch):
    monkeypatch.setattr(table_module, "partition_of", a_bug)


def break_encoding(monkeypatch):
    encode = servicer.encode

    def encode_all_but_an_arn(state):
        return a_bug() if state and isinstance(state["arn"], str) else encode(state)

    monkeypatch.setattr(servicer, "encode", encode_all_but_an_arn)


@pytest.mark.both_engines
@pytest.mark.parametrize("put_fault_in", [break_outputs, break_encoding])
def test_a_bug_after_a_create_loses_no_record(tofu, sandbox, network, monkeypatch, put_fault_in):
    inline = block("route", cidr_block=A, target=network.nat_gateway_id)
    tofu.write(resource("route_table", body=inline, vpc_id=network.vpc_id))
    with monkeypatch.context() as patches:
        put_fault_in(patches)
        said = tofu.run("apply", "-auto-approve", status=1, has_bug=True)

    assert BUG in said
    assert "a fault that the test put in" in said
    table = tofu.state["route_table.it"]["id"]
    assert list(tofu.state["route_table.it"]["records"]) == [f"{table}_{A}"]
    tofu.destroy()
    assert table not in sandbox.truth.tables(network.vpc_id)


@pytest.mark.parametrize("command", ["apply", "destroy"])
def test_a_bug_after_an_update_or_a_failed_delete_loses_no_record(
    tofu, sandbox, network, table, monkeypatch, command
):
    def declare(*blocks):
        targets = dict.fromkeys(blocks, network.nat_gateway_id)
        return resource("routes", route_table_id=table, routes=targets)

    def break_outputs_after_a_write(call):
        if call.is_write:
            monkeypatch.setattr(Routes, "_show", a_bug)

    tofu.apply(declare(A))
    tofu.write(declare(A, B))
    sandbox.obstruct("DeleteRoute", "UnauthorizedOperation")
    sandbox.after_call = break_outputs_after_a_write

    assert BUG in tofu.run(command, "-auto-approve", status=1, has_bug=True)

    live = {f"{table}_{each}" for each in sandbox.truth.routes(table)}
    assert tofu.state["routes.it"]["records"].keys() == live
    assert len(live) == {"apply": 2, "destroy": 1}[command]


def test_a_refusal_shows_its_message_alone_and_no_target(tofu, sandbox, network, table):
    nat = network.nat_gateway_id
    target = f'target = sensitive("{nat}")'
    sandbox.obstruct("CreateRoute", "InvalidParameterValue", message=f"{nat} will not do")

    said = tofu.apply(
        resource("route", body=target, route_table_id=table, destination=A),
        resource("routes", body=f'routes = {{ "{B}" = sensitive("{nat}") }}', route_table_id=table),
        resource("route_table", body=block("route", target, cidr_block=A), vpc_id=network.vpc_id),
        status=1,
    )

    assert said.count("failed with InvalidParameterValue") == 3
    assert "Traceback" not in said
    assert nat not in said


@pytest.mark.both_answers
def test_an_adoption_a_conflict_and_a_move_name_no_declared_target(tofu, sandbox, network, table):
    nat, peering = network.nat_gateway_id, network.peering_id
    transit_table, gateway = network.new_transit_table(), network.internet_gateway_id
    sandbox.act("CreateRoute", RouteTableId=table, DestinationCidrBlock=A, NatGatewayId=nat)
    sandbox.act("CreateRoute", RouteTableId=table, DestinationCidrBlock=B, GatewayId=gateway)
    routes = f'routes = sensitive({{ "{A}" = "{nat}", "{B}" = "{peering}" }})'
    association = resource(
        "transit_gateway_route_table_association",
        body=f'transit_gateway_route_table_id = sensitive("{transit_table}")',
        transit_gateway_attachment_id=network.new_attachment(),
    )

    said = tofu.plan(association, status=2)
    said += tofu.apply(resource("routes", body=routes, route_table_id=table), status=1)

    for expected in ("cannot move an attachment", "Adopted the existing", f"points to {gateway}"):
        assert expected in said
    assert not any(each in said for each in (nat, peering, transit_table))
