"""`Routes` and `TransitGatewayRoutes` on the real engine."""

import pulumi
import pytest
from pulumi import Output, ResourceOptions
from pulumi.automation import CommandError

from pulumi_routekeeper import Routes, RoutesReady, Tier, TransitGatewayRoutes, Via, VpcRouting
from tests.components.support import StandIn, made_later, steps_of


@pytest.mark.both_answers
def test_inserting_reordering_respelling_and_renaming_delete_nothing(
    stack, sandbox, network, table, repeat
):
    peering = network.peering_id

    def program(name, *destinations):
        return lambda: Routes(
            name, route_table_id=table, routes=dict.fromkeys(destinations, peering)
        )

    stack.up(program("peers", "10.1.0.0/16", "2001:db8::/32"))
    inserted = steps_of(stack.up, program("peers", "10.2.0.0/16", "2001:0DB8::/32", " 10.1.0.0/16"))
    stack.up(program("friends", "10.1.0.0/16", "10.2.0.0/16", "2001:db8::/32"))

    assert inserted == [("create", "peers-10.2.0.0/16")]
    assert sandbox.writes == ["CreateRoute"] * 3 + repeat * 3
    assert len(sandbox.truth.routes(table)) == 3


@pytest.mark.parametrize(
    ("late", "first"), [(str, "routes['::0/0']"), (Output.from_input, "x-__/0")]
)
def test_two_entries_for_one_destination_fail_the_preview_naming_both(stack, table, late, first):
    def program():
        entries = {"::0/0": "igw-1", "way-out": Via("igw-2", destination=late("::/0"))}
        Routes("x", route_table_id=table, routes=entries)

    with pytest.raises(CommandError) as failed:
        stack.preview(program)

    assert "way-out" in str(failed.value)
    assert first in str(failed.value)


def test_inside_a_users_component_with_an_awaitable_and_a_gate(stack, sandbox, network, table):
    hub = network.transit_gateway_id

    async def table_id():
        return table

    def program():
        module = pulumi.ComponentResource("acme:index:Module", "module")
        routes = Routes(
            "hub",
            ResourceOptions(parent=module),
            route_table_id=table_id(),
            routes={"10.1.0.0/16": Via(hub, depends_on=StandIn("attachment", "")), "::/0": hub},
        )
        RoutesReady("gate", routes=[routes])
        pulumi.export("target", routes.routes["::/0"].transit_gateway_id)

    assert stack.up(program).outputs["target"].value == hub

    resources = stack.resources
    assert sandbox.truth.routes(table) == {"10.1.0.0/16": hub, "::/0": hub}
    assert resources["hub-10.1.0.0/16"]["dependencies"][0].endswith("::attachment")
    assert resources["hub-__/0"]["urn"] in resources["gate"]["dependencies"]


def test_a_transit_target_may_be_unknown_and_turn_out_a_blackhole(stack, sandbox, network):
    table, attachment = network.new_transit_table(), network.new_attachment()

    def program(target):
        routes = {"10.1.0.0/16": made_later("target", target), "10.0.0.0/8": " Blackhole"}
        TransitGatewayRoutes("hub", transit_gateway_route_table_id=table, routes=routes)

    assert ("create", "hub-10.1.0.0/16") in steps_of(stack.preview, lambda: program(attachment))
    stack.up()
    assert sandbox.truth.routes(table) == {"10.1.0.0/16": attachment, "10.0.0.0/8": "blackhole"}

    sandbox.calls.clear()
    stack.up(lambda: program("blackhole"))

    assert sandbox.writes == ["ReplaceTransitGatewayRoute"]
    assert sandbox.truth.routes(table)["10.1.0.0/16"] == "blackhole"


def test_ignoring_the_target_keeps_a_failover_in_every_component(stack, sandbox, network, table):
    active, standby, block = network.new_interface(), network.new_interface(), "10.9.0.0/16"
    transit, attachment = network.new_transit_table(), network.new_attachment()

    def program():
        opts = ResourceOptions(ignore_changes=["target"])
        tier = Tier(subnets={"a": network.subnet_id}, egress="none", routes={block: active})
        VpcRouting("net", opts, vpc_id=network.vpc_id, tiers={"app": tier})
        Routes("peers", opts, route_table_id=table, routes={block: active})
        TransitGatewayRoutes(
            "hub", opts, transit_gateway_route_table_id=transit, routes={block: attachment}
        )

    stack.up(program)
    tables = [table, stack.resources["net[app][a]"]["id"]]
    for each in tables:
        sandbox.act(
            "ReplaceRoute",
            RouteTableId=each,
            DestinationCidrBlock=block,
            NetworkInterfaceId=standby,
        )
    sandbox.act(
        "ReplaceTransitGatewayRoute",
        TransitGatewayRouteTableId=transit,
        DestinationCidrBlock=block,
        Blackhole=True,
    )

    stack.up(refresh=True)

    assert [sandbox.truth.routes(each) for each in tables] == [{block: standby}] * 2
    assert sandbox.truth.routes(transit) == {block: "blackhole"}
