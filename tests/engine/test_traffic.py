"""What a run that cannot finish leaves behind."""

import re
import signal
from threading import Event, Lock

import psutil
import pytest
from pulumi import ResourceOptions

from pulumi_routekeeper import (
    Route,
    Routes,
    Tier,
    TransitGatewayRoutes,
    TransitGatewayRouteTableAssociation,
    VpcRouting,
)
from tests.engine.support import ANYWHERE, default_route, fails_saying, timeout


def test_a_components_table_that_must_stay_keeps_its_routes(stack, sandbox, network, table):
    nat, subnet, stranger = network.nat_gateway_id, network.subnet_id, network.new_subnet()
    made = sandbox.act("AssociateRouteTable", RouteTableId=table, SubnetId=stranger)

    def program(routes):
        tier = Tier(subnets={"a": subnet}, egress="nat", routes=routes, adopt_ids={"a": table})
        opts = ResourceOptions(custom_timeouts=timeout("1s"))
        given = {"vpc_id": network.vpc_id, "nat_gateway_ids": nat, "delete_adopted": True}
        VpcRouting("net", opts, tiers={"app": tier}, **given)

    stack.up(lambda: program({"10.9.0.0/16": nat}))
    # The run never shows the table, and yet this route is to go.
    others = [each["urn"] for name, each in stack.resources.items() if name != "net[app][a]"]
    stack.up(lambda: program({}), target=others)
    assert sandbox.truth.subnet_routes(stranger) == {ANYWHERE: nat}
    sandbox.calls.clear()

    with fails_saying(f"{stranger} still uses that table"):
        stack.destroy()
    assert [each for each in sandbox.writes if "Tags" not in each] == ["DisassociateRouteTable"]
    assert f"net[app][a]-{ANYWHERE}" in stack.resources

    sandbox.act("DisassociateRouteTable", AssociationId=made["AssociationId"])
    stack.destroy()
    assert table not in sandbox.truth.tables(network.vpc_id)


@pytest.mark.real_engine
def test_ctrl_c_ends_the_waits_of_every_batch(stack, sandbox, network):
    nat, once = network.nat_gateway_id, Lock()
    stack.configure({"routekeeper:timeoutSeconds": 60})

    def program():
        for n in range(1, 9):
            Route(f"r{n}", route_table_id="rtb-0123abcd", destination=f"10.{n}.0.0/16", target=nat)

    def press_ctrl_c(call):
        if len(sandbox.calls) >= 8 and once.acquire(blocking=False):
            [engine] = (each for each in psutil.Process().children() if each.name() == "pulumi")
            engine.send_signal(signal.SIGINT)

    sandbox.after_call = press_ctrl_c
    with fails_saying("Interrupted"):
        stack.up(program)


@pytest.mark.real_engine
@pytest.mark.slow
def test_ctrl_c_during_an_attachments_move_is_answered_at_once(stack, sandbox, network):
    attachment, (old, new) = network.new_attachment(), [network.new_transit_table() for _ in "ab"]
    answered, was_in_time = Event(), []

    def program(table):
        TransitGatewayRouteTableAssociation(
            "spoke", transit_gateway_attachment_id=attachment, transit_gateway_route_table_id=table
        )

    def press_ctrl_c(call):
        if call.applied and not was_in_time:
            [engine] = (each for each in psutil.Process().children() if each.name() == "pulumi")
            engine.send_signal(signal.SIGINT)
            was_in_time.append(answered.wait(20))

    stack.up(lambda: program(old))
    sandbox.after_call = press_ctrl_c
    with fails_saying("cancel"):
        stack.up(
            lambda: program(new),
            on_output=lambda line: "Finishing the move" in line and answered.set(),
        )

    assert was_in_time == [True]
    assert sandbox.truth.transit_table_of(attachment) == new


def test_a_forced_replacement_with_a_new_target_retargets_its_own_route(
    stack, sandbox, network, table
):
    stack.up(default_route(table, network.nat_gateway_id))
    retargeted, urn = default_route(table, network.peering_id), stack.resources["default"]["urn"]

    stack.up(retargeted, replace=[urn])

    assert sandbox.writes == ["CreateRoute", "ReplaceRoute"]
    assert sandbox.truth.routes(table) == {ANYWHERE: network.peering_id}


def test_a_refresh_warns_of_each_blackhole_that_was_not_asked_for(stack, sandbox, network, table):
    nat, blocks, hub = (
        network.nat_gateway_id,
        [ANYWHERE, "10.9.0.0/16"],
        network.new_transit_table(),
    )

    def program():
        Routes("out", route_table_id=table, routes=dict.fromkeys(blocks, nat))
        TransitGatewayRoutes(
            "hub", transit_gateway_route_table_id=hub, routes={"::/0": "blackhole"}
        )

    stack.up(program)
    sandbox.ec2.delete_nat_gateway(NatGatewayId=nat)

    warned = re.findall(r"warning: The (.*) is a blackhole", stack.refresh().stdout)

    assert set(warned) == {f"route {block} in {table}" for block in blocks}
