"""Swapping a pulumi-aws class for ours. A delete would need its plugin, so would fail these."""

import pytest
from pulumi import Alias, ComponentResource, ResourceOptions
from pulumi_aws import ec2

from pulumi_routekeeper import (
    MainRouteTableAssociation,
    Route,
    RouteTable,
    RouteTableAssociation,
    TransitGatewayRoute,
)
from tests.engine import aws_state
from tests.engine.aws_state import PREFIX, AwsState
from tests.engine.support import ANYWHERE, SETTLED, fails_saying, timeout


@pytest.fixture
def deployed_route(sandbox, network, table):
    """The inputs of a route that pulumi-aws made."""
    nat = network.nat_gateway_id
    sandbox.act("CreateRoute", RouteTableId=table, DestinationCidrBlock=ANYWHERE, NatGatewayId=nat)
    return {"routeTableId": table, "destinationCidrBlock": ANYWHERE, "natGatewayId": nat}


def swapped(name, table, nat, **opts):
    opts = ResourceOptions(**opts)
    return Route(
        name, opts, route_table_id=table, destination_cidr_block=ANYWHERE, nat_gateway_id=nat
    )


@pytest.mark.parametrize("major", [6, 7])
@pytest.mark.both_answers
@pytest.mark.real_engine
def test_all_five_classes_move_in_place(stack, sandbox, network, table, deployed_route, major):
    vpc, subnet, nat = network.vpc_id, network.subnet_id, network.nat_gateway_id
    vgw, peering, transit = network.vpn_gateway_id, network.peering_id, network.new_transit_table()
    original = sandbox.truth.main_table(vpc)
    act = sandbox.act
    act("CreateTags", Resources=[table], Tags=[{"Key": "Name", "Value": "private"}])
    act(
        "CreateRoute",
        RouteTableId=table,
        DestinationCidrBlock="10.9.0.0/16",
        VpcPeeringConnectionId=peering,
    )
    act("EnableVgwRoutePropagation", RouteTableId=table, GatewayId=vgw)
    act(
        "CreateTransitGatewayRoute",
        TransitGatewayRouteTableId=transit,
        DestinationCidrBlock=ANYWHERE,
        Blackhole=True,
    )
    association = act("AssociateRouteTable", RouteTableId=table, SubnetId=subnet)["AssociationId"]
    [was_main] = act("DescribeRouteTables", RouteTableIds=[original])["RouteTables"][0][
        "Associations"
    ]
    main = act(
        "ReplaceRouteTableAssociation",
        AssociationId=was_main["RouteTableAssociationId"],
        RouteTableId=table,
    )

    state = AwsState(major)
    module = state.component("team:net:Vpc", "net")
    inline = [{"cidrBlock": "10.9.0.0/16", "vpcPeeringConnectionId": peering}]
    inputs = {"vpcId": vpc, "tags": {"Name": "private"}, "routes": inline, "propagatingVgws": [vgw]}
    parent = state.resource(
        aws_state.TABLE, "t", table, inputs, {"tagsAll": inputs["tags"]}, module
    )
    state.resource(aws_state.ROUTE, "r", f"r-{table}1080289494", deployed_route, parent=parent)
    inputs = {"routeTableId": table, "subnetId": subnet}
    state.resource(aws_state.ASSOCIATION, "a", association, inputs, parent=parent)
    inputs, outputs = {"routeTableId": table, "vpcId": vpc}, {"originalRouteTableId": original}
    state.resource(aws_state.MAIN, "m", main["NewAssociationId"], inputs, outputs)
    inputs = {
        "transitGatewayRouteTableId": transit,
        "destinationCidrBlock": ANYWHERE,
        "blackhole": True,
    }
    state.resource(aws_state.TRANSIT_ROUTE, "x", f"{transit}_{ANYWHERE}", inputs)
    state.load_into(stack)

    def program():
        ours = RouteTable(
            "t",
            vpc_id=vpc,
            tags={"Name": "private"},
            routes=[
                ec2.RouteTableRouteArgs(cidr_block="10.9.0.0/16", vpc_peering_connection_id=peering)
            ],
            propagating_vgws=[vgw],
            opts=ResourceOptions(parent=ComponentResource("team:net:Vpc", "net")),
        )
        swapped("r", ours.id, nat, parent=ours)
        arguments = ec2.RouteTableAssociationArgs(route_table_id=ours.id, subnet_id=subnet)
        RouteTableAssociation("a", arguments, ResourceOptions(parent=ours))
        MainRouteTableAssociation("m", route_table_id=ours.id, vpc_id=vpc)
        TransitGatewayRoute(
            "x",
            transit_gateway_route_table_id=transit,
            destination_cidr_block=ANYWHERE,
            blackhole=True,
        )

    planned = stack.preview(program).change_summary
    assert {step: n for step, n in planned.items() if step != "same"} == {"update": 5, "create": 2}
    stack.up()
    assert set(sandbox.writes) == {"CreateTags"}
    assert stack.resources["r"]["id"] == f"r-{table}1080289494"

    stack.configure(SETTLED)
    stack.up(refresh=True, expect_no_changes=True)
    stack.destroy()
    assert sandbox.truth.tables(vpc) == [sandbox.truth.main_table(vpc)] == [original]
    assert sandbox.truth.routes(transit) == {}


@pytest.mark.parametrize(
    "alias", [Alias(name="old"), f"{PREFIX}pulumi-python:dynamic/routekeeper:Route::old"]
)
def test_the_users_own_alias_still_applies(stack, sandbox, network, table, deployed_route, alias):
    state = AwsState()
    state.resource(aws_state.ROUTE, "old", "r-1", deployed_route)
    state.load_into(stack)

    stack.up(lambda: swapped("new", table, network.nat_gateway_id, aliases=[alias]))

    assert stack.resources["new"]["id"] == "r-1"
    assert sandbox.writes == []


@pytest.mark.parametrize(("ignored", "writes"), [(["nat_gateway_id"], 0), (["*"], 0), ([], 1)])
def test_another_target_is_written_unless_ignored(
    stack, sandbox, network, table, deployed_route, ignored, writes
):
    state = AwsState()
    state.resource(aws_state.ROUTE, "r", "r-1", deployed_route)
    state.load_into(stack)
    other = network.new_nat_gateway()

    stack.up(lambda: swapped("r", table, other, ignore_changes=ignored))
    stack.up(expect_no_changes=True)

    assert sandbox.writes == ["ReplaceRoute"] * writes


def test_a_route_in_another_region_is_not_taken_over(stack, network, table, deployed_route):
    state = AwsState(6)
    state.resource(aws_state.ROUTE, "r", "r-1", deployed_route)
    state.load_into(stack)
    stack.configure({"aws:region": "eu-west-1"})

    with fails_saying("is not visible in eu-west-1 of account"):
        stack.up(lambda: swapped("r", table, network.nat_gateway_id, custom_timeouts=timeout("1s")))

    resources = stack.automation.export_stack().deployment["resources"]
    assert [each["id"] for each in resources if each["type"] == aws_state.ROUTE] == ["r-1"]


def test_a_table_keeps_its_failover_and_its_providers_tags(
    stack, sandbox, network, table, deployed_route
):
    sandbox.act("CreateTags", Resources=[table], Tags=[{"Key": "CostCentre", "Value": "7"}])
    state = AwsState()
    state.resource(
        aws_state.TABLE, "t", table, {"vpcId": network.vpc_id}, {"tagsAll": {"CostCentre": "7"}}
    )
    state.load_into(stack)
    routes = [{"cidr_block": ANYWHERE, "nat_gateway_id": network.new_nat_gateway()}]
    opts = ResourceOptions(ignore_changes=["routes"])

    stack.up(lambda: RouteTable("t", opts, vpc_id=network.vpc_id, routes=routes))

    assert sandbox.writes == ["CreateTags"]
    assert sandbox.truth.tags(table)["CostCentre"] == "7"
