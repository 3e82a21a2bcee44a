"""A run never goes ahead on a guess about what a delete depends on."""

import subprocess
import sys

import pulumi
import pytest
from pulumi import ResourceOptions

from pulumi_routekeeper import (
    MainRouteTableAssociation,
    Route,
    Routes,
    RouteTable,
    RouteTableAssociation,
    Tier,
    VpcRouting,
)
from tests.components.test_dropped_routes import Stubborn
from tests.engine.support import ANYWHERE, default_route, fails_saying, on_both_engines

BLOCK = "10.9.0.0/16"


def test_a_route_under_a_component_is_deleted_from_a_table_that_the_stack_does_not_own(
    stack, sandbox, network, table
):
    nat, ours, theirs = network.nat_gateway_id, network.new_subnet(), network.new_subnet()
    sandbox.act("AssociateRouteTable", RouteTableId=table, SubnetId=theirs)

    def program(has_extras):
        tiers = {"app": Tier(subnets={"a": network.subnet_id}, egress="none")}
        net = VpcRouting("net", vpc_id=network.vpc_id, tiers=tiers)
        if has_extras:
            route = default_route(table, nat, parent=net)()
            after = ResourceOptions(parent=net, depends_on=[route])
            RouteTableAssociation("extra", subnet_id=ours, route_table_id=table, opts=after)

    stack.up(lambda: program(True))
    stack.up(lambda: program(False))

    assert sandbox.truth.routes(table) == {}


def test_a_targeted_route_is_deleted_from_a_shared_tier(stack, sandbox, network):
    nat, subnets = network.nat_gateway_id, {"a": network.subnet_id, "b": network.new_subnet()}

    def program(zones, routes):
        tier = Tier(
            subnets={z: subnets[z] for z in zones}, egress="none", routes=routes, shared_table=True
        )
        return lambda: VpcRouting("net", vpc_id=network.vpc_id, tiers={"app": tier})

    stack.up(program("ab", {BLOCK: nat}))
    # The run never shows the table to the provider.
    others = [each["urn"] for name, each in stack.resources.items() if name != "net[app][shared]"]
    stack.up(program("a", {}), target=others)

    assert sandbox.truth.subnet_routes(subnets["a"]) == {}


def test_a_dropped_tier_keeps_its_routes_for_a_stranger_in_every_run(stack, sandbox, network):
    nat, stranger = network.nat_gateway_id, network.new_subnet()
    tiers = {
        "app": Tier(subnets={"a": network.subnet_id}, egress=nat),
        "data": Tier(subnets={"a": network.new_subnet()}, egress="none"),
    }
    stack.up(lambda: VpcRouting("net", vpc_id=network.vpc_id, tiers=tiers, on_loss="warn"))
    table_id = stack.resources["net[app][a]"]["id"]
    sandbox.act("AssociateRouteTable", RouteTableId=table_id, SubnetId=stranger)
    del tiers["app"]

    for _ in range(2):
        with fails_saying(f"{stranger} still uses that table"):
            stack.up()

    assert "DeleteRoute" not in sandbox.writes


@pytest.mark.in_process
@pytest.mark.parametrize("command", ["preview", "up"])
@pytest.mark.parametrize(
    ("fault", "phrases"),
    [
        ({"state_read_error": "AccessDenied by KMS"}, ["could not read the state", "by KMS"]),
        ({"cli_version": "3.268.0"}, ["needs version 3.269.0 or later"]),
    ],
)
def test_a_run_stops_before_any_write_if_the_engine_cannot_answer(
    stack, sandbox, network, table, command, fault, phrases
):
    nat = network.nat_gateway_id
    stack.up(default_route(table, nat))
    vars(stack.automation).update(fault)
    sandbox.calls.clear()

    def program():
        RouteTable("table", vpc_id=network.vpc_id)
        Route("new", route_table_id=table, destination=BLOCK, target=nat)
        Routes("pack", route_table_id=table, routes={"::/0": nat}, packed=True)

    with fails_saying(*phrases, without=["Traceback"]):
        getattr(stack, command)(program)

    assert sandbox.calls == []


@pytest.mark.parametrize(
    "change",
    [
        "del pulumi.runtime.rpc.wrap_rpc_secret",
        "pulumi.dynamic.dynamic.serialize_provider = lambda other: ''",
        "pulumi.Resource.__init__ = lambda self: None",
    ],
)
def test_an_sdk_whose_private_parts_have_changed_is_refused(change):
    script = f"import pulumi, pulumi.dynamic; {change}; from pulumi_routekeeper import Route"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "Routekeeper cannot run on version" in done.stderr
    assert "Install pulumi==" in done.stderr


def test_the_providers_process_loads_no_more_than_a_preview_needs():
    script = "import sys, pulumi_routekeeper.provider; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    unwanted = ("botocore", "pulumi_routekeeper.resources", "pulumi_routekeeper.components")
    assert [name for name in loaded if name.startswith(unwanted)] == []


@on_both_engines
@pytest.mark.both_answers
@pytest.mark.parametrize("packed", [False, True])
def test_a_write_whose_every_reply_is_lost_fails_the_run_and_reaches_state(
    stack, sandbox, network, table, packed
):
    stack.configure({"routekeeper:timeoutSeconds": 1})
    sandbox.garble("CreateRoute", 502, "<html>Bad Gateway</html>", applied=True, times=1000)
    routes = {ANYWHERE: network.nat_gateway_id}

    with fails_saying("may be live", without=["Traceback"]):
        stack.up(lambda: Routes("out", route_table_id=table, routes=routes, packed=packed))

    [stored] = stack.resources.values()
    assert "unconfirmed" in str(stored["outputs"])
    assert sandbox.truth.routes(table) == routes
    stack.destroy()
    assert sandbox.truth.routes(table) == {}


def test_a_retarget_whose_every_reply_is_lost_is_still_deleted_when_settled(
    stack, sandbox, network, table
):
    stack.configure({"routekeeper:timeoutSeconds": 1, "routekeeper:settleSeconds": 0})
    stack.up(default_route(table, network.nat_gateway_id))
    sandbox.garble("ReplaceRoute", 502, "<html>Bad Gateway</html>", applied=True, times=1000)
    with fails_saying("may be live"):
        stack.up(default_route(table, network.peering_id))

    stack.destroy()

    assert sandbox.truth.routes(table) == {}


@pytest.mark.both_answers
@pytest.mark.parametrize("packed", [False, pytest.param(True, marks=pytest.mark.real_engine)])
def test_the_next_up_restores_what_a_destroy_of_the_old_name_deleted(
    stack, sandbox, network, table, packed
):
    routes = {ANYWHERE: network.nat_gateway_id}

    def named(name):
        return Routes(name, route_table_id=table, routes=routes, packed=packed)

    stack.up(lambda: named("old"))
    with fails_saying("refused"):
        stack.up(lambda: Stubborn("create", named("new")))
    stack.destroy(target=[r["urn"] for n, r in stack.resources.items() if n.startswith("old")])

    stack.up(lambda: named("new"))

    assert sandbox.truth.routes(table) == routes
    sandbox.calls.clear()
    stack.up(expect_no_changes=True)
    assert sandbox.calls == []


@pytest.mark.real_engine
@pytest.mark.both_answers
def test_a_version_left_over_from_pulumi_aws_starts_no_second_provider(
    stack, sandbox, network, table
):
    stack.up(default_route(table, network.nat_gateway_id, "old"))
    stack.up(default_route(table, network.nat_gateway_id, "new", version="7.51.1"))
    assert "DeleteRoute" not in sandbox.writes


def test_a_provider_of_its_own_is_refused(stack, network, table):
    def program():
        provider = pulumi.ProviderResource("pulumi-python", "mine")
        default_route(table, network.nat_gateway_id, provider=provider)()

    with fails_saying("Remove it from provider or providers"):
        stack.preview(program)


def test_a_main_table_is_taken_from_an_old_name_and_not_from_another_stack(stack, sandbox, network):
    vpc, tables = network.vpc_id, [sandbox.new_table(network.vpc_id) for _ in range(2)]

    def main(name, table_id):
        return lambda: MainRouteTableAssociation(name, vpc_id=vpc, route_table_id=table_id)

    stack.up(main("old", tables[0]))
    stack.up(main("new", tables[1]))
    assert sandbox.truth.main_table(vpc) == tables[1]

    another = type(stack)(sandbox, stack._directory / "another")
    with fails_saying(f"points to {tables[1]}"):
        another.up(main("theirs", tables[0]))


@pytest.mark.parametrize("packed", [False, pytest.param(True, marks=pytest.mark.real_engine)])
@pytest.mark.parametrize("drift", ["deleted", "blackhole"])
def test_a_refresh_that_expects_no_changes_fails_on_drift(
    stack, sandbox, network, table, packed, drift
):
    nat = network.nat_gateway_id
    stack.up(lambda: Routes("out", route_table_id=table, routes={ANYWHERE: nat}, packed=packed))
    stack.refresh(expect_no_changes=True)
    if drift == "deleted":
        sandbox.act("DeleteRoute", RouteTableId=table, DestinationCidrBlock=ANYWHERE)
    else:
        sandbox.ec2.delete_nat_gateway(NatGatewayId=nat)

    with fails_saying("no changes were expected"):
        stack.refresh(expect_no_changes=True)
