"""Test the sandbox's record of what changed."""

from math import inf

import pytest

from routekeeper.sandbox import Change, Weather
from tests.sandbox.support import BLOCK, code_of, slot_of


@pytest.fixture
def news(sandbox, table):
    """The changes since the last look, without time or cause."""
    seen = len(sandbox.history)

    def look():
        nonlocal seen
        changes, seen = sandbox.history[seen:], len(sandbox.history)
        return [(each.kind, each.place, each.key, each.before, each.after) for each in changes]

    return look


def test_a_change_has_its_time_and_its_cause(sandbox, ec2, table, network, route):
    began, nat, igw = sandbox.clock.now(), network.nat_gateway_id, network.internet_gateway_id
    ec2.create_route(**route)
    sandbox.clock.sleep(1)
    sandbox.act("ReplaceRoute", **slot_of(route), GatewayId=igw)
    assert sandbox.history == [
        Change(-inf, "table", table, "", None, network.vpc_id, None),
        Change(began, "route", table, BLOCK, None, nat, sandbox.calls[0]),
        Change(began + 1, "route", table, BLOCK, nat, igw, None),
    ]
    assert sandbox.history[1].call is sandbox.calls[0]


def test_a_write_that_changes_nothing_is_not_listed(sandbox, ec2, table, route, news):
    sandbox.weather = Weather(identical_create="accepted")
    ec2.create_route(**route)
    news()
    ec2.create_route(**route)
    ec2.replace_route(**route)
    ec2.delete_tags(Resources=[table], Tags=[{"Key": "absent"}])
    assert code_of(ec2.delete_route, RouteTableId=table, DestinationCidrBlock="10.8.0.0/16")
    assert news() == []


def test_a_transit_routes_life_is_listed(ec2, network, transit_route, news):
    attachment = network.new_attachment()
    ec2.create_transit_gateway_route(**transit_route, Blackhole=True)
    ec2.replace_transit_gateway_route(**transit_route, TransitGatewayAttachmentId=attachment)
    ec2.delete_transit_gateway_route(**transit_route)
    slot = ("transit route", transit_route["TransitGatewayRouteTableId"], BLOCK)
    assert news() == [
        (*slot, None, "blackhole"),
        (*slot, "blackhole", attachment),
        (*slot, attachment, None),
    ]


def test_an_associations_life_is_listed(sandbox, ec2, table, network, association, news):
    first = ec2.associate_route_table(**association)["AssociationId"]
    second = ec2.replace_route_table_association(AssociationId=first, RouteTableId=table)
    ec2.disassociate_route_table(AssociationId=second["NewAssociationId"])
    ec2.associate_route_table(**association)
    sandbox.act("FailAssociation", SubnetId=network.subnet_id, StatusMessage="No room")
    steps = [(None, table), (table, table), (table, None), (None, table), (table, None)]
    assert news() == [("association", network.subnet_id, "", *step) for step in steps]


def test_a_new_main_table_is_listed(sandbox, ec2, table, network, news):
    former = sandbox.truth.main_table(network.vpc_id)
    [found] = ec2.describe_route_tables(RouteTableIds=[former])["RouteTables"]
    main = found["Associations"][0]["RouteTableAssociationId"]
    ec2.replace_route_table_association(AssociationId=main, RouteTableId=table)
    assert news() == [("main association", network.vpc_id, "", former, table)]


def test_a_tables_deletion_lists_what_goes_with_it(ec2, network, route, news):
    tagged = [{"ResourceType": "route-table", "Tags": [{"Key": "tier", "Value": "app"}]}]
    made = ec2.create_route_table(VpcId=network.vpc_id, TagSpecifications=tagged)
    table = route["RouteTableId"] = made["RouteTable"]["RouteTableId"]
    ec2.enable_vgw_route_propagation(RouteTableId=table, GatewayId=network.vpn_gateway_id)
    ec2.create_route(**route)
    held = [
        (("table", table, ""), network.vpc_id),
        (("tag", table, "tier"), "app"),
        (("propagation", table, network.vpn_gateway_id), "enabled"),
        (("route", table, BLOCK), network.nat_gateway_id),
    ]
    assert news() == [(*slot, None, value) for slot, value in held]
    ec2.delete_route_table(RouteTableId=table)
    assert news() == [(*slot, value, None) for slot, value in reversed(held)]
