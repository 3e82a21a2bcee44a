"""Moving routing that pulumi-aws or awsx deployed into a component, from imported state."""

import pytest
from pulumi import Alias

from pulumi_routekeeper import Routes, TransitGatewayRoutes
from tests.components.support import Site, steps_of
from tests.engine.aws_state import ASSOCIATION, ROUTE, TABLE, TRANSIT_ROUTE, AwsState


@pytest.mark.real_engine
def test_nested_as_awsx_does_it_with_one_table_shared_by_two_zones(stack, sandbox, network):
    site, state, gateway = Site(network), AwsState(), network.internet_gateway_id
    table_id = sandbox.new_table(network.vpc_id)
    vpc = state.component("awsx:ec2:Vpc", "vpc")
    table = state.resource(TABLE, "vpc-public-1", table_id, {"vpcId": network.vpc_id}, parent=vpc)
    sandbox.act(
        "CreateRoute", RouteTableId=table_id, DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway
    )
    way = {"routeTableId": table_id, "destinationCidrBlock": "0.0.0.0/0", "gatewayId": gateway}
    state.resource(ROUTE, "vpc-public-1", "r-1", way, parent=table)
    aliases = {
        "net[public][a]": table,
        "net[public][a]-0.0.0.0/0": Alias(name="vpc-public-1", parent=table),
    }
    for number, zone in enumerate("ab", start=1):
        subnet = site.subnet("public", zone)
        made = sandbox.act("AssociateRouteTable", RouteTableId=table_id, SubnetId=subnet)
        inputs = {"routeTableId": table_id, "subnetId": subnet}
        aliases[f"net[public][{zone}]-association"] = state.resource(
            ASSOCIATION, f"vpc-public-{number}", made["AssociationId"], inputs, parent=table
        )
    state.load_into(stack)

    steps = steps_of(stack.up, site.program("ab", ["public"], child_aliases=aliases))

    assert {name for op, name in steps if op == "update"} == set(aliases)
    assert sorted(write for write in sandbox.writes if write != "CreateTags") == [
        "CreateRoute",
        "CreateRouteTable",
        "ReplaceRouteTableAssociation",
    ]
    tables = sandbox.truth.associations(network.vpc_id)
    assert tables[site.subnet("public", "a")] == table_id != tables[site.subnet("public", "b")]
    assert [sandbox.truth.routes(each) for each in tables.values()] == [{"0.0.0.0/0": gateway}] * 2
    assert steps_of(stack.up, site.program("ab", ["public"])) == []


def test_top_level_routes_by_their_old_names(stack, sandbox, network):
    state, peering, block = AwsState(), network.peering_id, "10.9.0.0/16"
    table, transit = sandbox.new_table(network.vpc_id), network.new_transit_table()
    for action, type_, name, inputs in [
        (
            "CreateRoute",
            ROUTE,
            "peer-0",
            {"routeTableId": table, "vpcPeeringConnectionId": peering},
        ),
        (
            "CreateTransitGatewayRoute",
            TRANSIT_ROUTE,
            "hole-0",
            {"transitGatewayRouteTableId": transit, "blackhole": True},
        ),
    ]:
        inputs["destinationCidrBlock"] = block
        sandbox.act(action, **{key[0].upper() + key[1:]: each for key, each in inputs.items()})
        state.resource(type_, name, name, inputs)
    state.load_into(stack)

    def program():
        Routes(
            "peers",
            route_table_id=table,
            routes={block: peering},
            child_aliases={f"peers-{block}": "peer-0"},
        )
        TransitGatewayRoutes(
            "hub",
            transit_gateway_route_table_id=transit,
            routes={block: "blackhole"},
            child_aliases={f"hub-{block}": ["older-still", "hole-0"]},
        )

    steps = steps_of(stack.up, program)

    assert {name for op, name in steps if op == "update"} == {f"peers-{block}", f"hub-{block}"}
    assert sandbox.writes == []
    assert sandbox.truth.routes(table) == {block: peering}
    assert sandbox.truth.routes(transit) == {block: "blackhole"}
