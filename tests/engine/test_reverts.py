"""A commit and its revert leave a hand-made network as it was, on Pulumi."""

import pytest
from pulumi import Alias, ResourceOptions

from pulumi_routekeeper import (
    Route,
    Routes,
    RouteTable,
    RouteTableAssociation,
    Segment,
    Tier,
    TransitGatewayRouting,
    VpcRouting,
)
from tests.cli.support import ANYWHERE, OFFICE, by_hand
from tests.engine.support import on_both_engines, said

LAB = "172.30.0.0/16"
TAGS = {"Name": "private", "kubernetes.io/cluster/a": "shared"}


@pytest.fixture
def hand_made(sandbox, network, table):
    """Give `table` tags, two routes and a subnet. Return a check that EC2 is still like that."""
    by_hand(sandbox, table, ANYWHERE, network.nat_gateway_id)
    by_hand(sandbox, table, OFFICE, network.peering_id)
    sandbox.act("AssociateRouteTable", RouteTableId=table, SubnetId=network.subnet_id)
    listed = [{"Key": key, "Value": value} for key, value in TAGS.items()]
    sandbox.act("CreateTags", Resources=[table], Tags=listed)

    def picture():
        truth = sandbox.truth
        tables = {t: (truth.routes(t), truth.tags(t)) for t in truth.tables(network.vpc_id)}
        return tables, truth.associations(network.vpc_id).get(network.subnet_id)

    before = picture()
    return lambda: picture() == before


def nothing():
    pass


@on_both_engines
@pytest.mark.both_answers
def test_a_table_with_inline_routes(stack, network, table, hand_made):
    def program():
        routes = [
            {"cidr_block": ANYWHERE, "target": network.nat_gateway_id},
            {"cidr_block": LAB, "target": network.peering_id},
        ]
        adopted = RouteTable(
            "t", vpc_id=network.vpc_id, adopt_id=table, routes=routes, tags={"Name": "new"}
        )
        RouteTableAssociation("a", subnet_id=network.subnet_id, route_table_id=adopted.id)

    stack.up(program)
    assert not hand_made()
    output = said(stack.up(nothing))

    assert hand_made()
    assert f"Left {table} in place" in output
    assert f"Left the route {ANYWHERE} in {table} in place" in output


@pytest.mark.both_answers
@pytest.mark.parametrize("packed", [False, True])
def test_a_component_whose_table_others_use_too(stack, sandbox, network, table, hand_made, packed):
    subnet, routes = (
        network.new_subnet(),
        {ANYWHERE: network.nat_gateway_id, LAB: network.peering_id},
    )
    tier = Tier(subnets={"a": subnet}, egress="none", routes=routes, adopt_ids={"a": table})

    stack.up(lambda: VpcRouting("net", vpc_id=network.vpc_id, tiers={"app": tier}, packed=packed))
    assert sandbox.truth.tags(table).items() >= TAGS.items()
    stack.refresh()
    stack.up(expect_no_changes=True)
    stack.destroy()

    assert hand_made()


def test_a_subnet_returns_to_the_adopted_table_that_it_was_moved_from(
    stack, sandbox, network, table, hand_made
):
    routes = {ANYWHERE: network.nat_gateway_id, OFFICE: network.peering_id}
    tiers = {
        "old": Tier(subnets={"a": network.new_subnet()}, egress="none", adopt_ids={"a": table}),
        "new": Tier(subnets={"a": network.subnet_id}, egress="none", routes=routes),
    }

    stack.up(lambda: VpcRouting("net", vpc_id=network.vpc_id, tiers=tiers))
    assert sandbox.truth.associations(network.vpc_id).get(network.subnet_id) != table
    stack.up(nothing)

    assert hand_made()


def test_a_hub_returns_its_attachments_to_the_default_table(stack, sandbox, network):
    attachment = network.new_attachment()
    default, segments = (
        sandbox.truth.transit_table_of(attachment),
        {"a": Segment(attachments={"x": attachment})},
    )

    gateway = network.transit_gateway_id
    stack.up(lambda: TransitGatewayRouting("hub", transit_gateway_id=gateway, segments=segments))
    assert sandbox.truth.transit_table_of(attachment) != default
    stack.destroy()

    assert sandbox.truth.transit_table_of(attachment) == default


@pytest.mark.both_answers
@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("by_config", [False, True])
def test_delete_adopted_is_set_later_with_no_write(
    stack, sandbox, network, table, hand_made, packed, by_config
):
    def program(*destinations, **options):
        live = {ANYWHERE: network.nat_gateway_id, OFFICE: network.peering_id}
        routes = {each: live[each] for each in destinations}
        return lambda: Routes("r", route_table_id=table, routes=routes, packed=packed, **options)

    stack.up(program(ANYWHERE, OFFICE))
    stack.configure({"routekeeper:deleteAdopted": by_config})
    sandbox.calls.clear()
    option = {} if by_config else {"delete_adopted": True}
    stack.up(program(ANYWHERE, OFFICE, **option))
    assert sandbox.writes == []

    stack.up(program(ANYWHERE, **option))
    assert sandbox.truth.routes(table).keys() == {ANYWHERE}
    stack.destroy()
    assert sandbox.truth.routes(table) == {}


@pytest.mark.both_answers
def test_a_preview_does_not_say_that_a_pack_deletes_an_adopted_route(
    stack, network, table, hand_made
):
    def pack(routes):
        return lambda: Routes("r", route_table_id=table, routes=routes, packed=True)

    kept = {ANYWHERE: network.nat_gateway_id}
    stack.up(pack(kept | {OFFICE: network.peering_id, LAB: network.peering_id}))

    output = said(stack.preview(pack(kept)))
    stack.up(pack(kept))

    assert f"keeps, out of state, {OFFICE}" in output
    assert f"deletes {LAB}" in output
    assert hand_made()


@pytest.mark.both_answers
@pytest.mark.parametrize("aliases", [[], [Alias(name="old")]])
def test_a_rename_does_not_change_whose_a_route_is(stack, network, table, hand_made, aliases):
    def program(name, aliases=None):
        for destination in (OFFICE, LAB):
            Route(
                name if destination == LAB else f"{name}-office",
                route_table_id=table,
                destination=destination,
                target=network.peering_id,
                opts=ResourceOptions(aliases=aliases if destination == LAB else None),
            )

    stack.up(lambda: program("old"))
    stack.up(lambda: program("new", aliases))
    stack.destroy()

    assert hand_made()
