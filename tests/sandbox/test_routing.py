"""Test where the sandbox corrects moto, over HTTP and in clear weather."""

import pytest
from botocore.exceptions import ClientError

from routekeeper.sandbox import Weather
from tests.sandbox.support import (
    BLOCK,
    STATIC,
    associations,
    code_of,
    search,
    slot_of,
    static_routes,
)


@pytest.mark.parametrize(
    ("answer", "code"), [("accepted", None), ("refused", "RouteAlreadyExists")]
)
@pytest.mark.parametrize(
    "destination", [{"DestinationCidrBlock": BLOCK}, {"DestinationIpv6CidrBlock": "::/0"}]
)
def test_an_identical_create_has_two_answers(
    sandbox, ec2, table, network, destination, answer, code
):
    sandbox.weather = Weather(identical_create=answer)
    slot = {"RouteTableId": table, **destination}
    ec2.create_route(**slot, GatewayId=network.internet_gateway_id)
    assert code_of(ec2.create_route, **slot, GatewayId=network.internet_gateway_id) == code
    other = {"NatGatewayId": network.nat_gateway_id}
    assert code_of(ec2.create_route, **slot, **other) == "RouteAlreadyExists"
    assert sandbox.faults == {f"identical create {answer}": 1}


def test_one_client_token_makes_one_table(ec2, network):
    made = [ec2.create_route_table(VpcId=network.vpc_id, ClientToken=token) for token in "aab"]
    first, repeat, other = (each["RouteTable"]["RouteTableId"] for each in made)
    assert first == repeat != other


@pytest.mark.parametrize(
    ("name", "typed", "stored"),
    [("DestinationCidrBlock", "10.9.3.7/16", BLOCK), ("DestinationIpv6CidrBlock", "::0/0", "::/0")],
)
def test_a_destination_is_masked_and_respelled(ec2, table, network, name, typed, stored):
    ec2.create_route(RouteTableId=table, GatewayId=network.internet_gateway_id, **{name: typed})
    assert [route[name] for route in static_routes(ec2, table)] == [stored]


@pytest.mark.parametrize(
    ("kind", "unknown"), [("NatGateway", "nat-1"), ("TransitGateway", "tgw-1")]
)
def test_an_unknown_target_is_refused(ec2, table, kind, unknown):
    route = {"RouteTableId": table, "DestinationCidrBlock": BLOCK, f"{kind}Id": unknown}
    assert code_of(ec2.create_route, **route) == f"Invalid{kind}ID.NotFound"


def test_a_route_to_a_deleted_nat_gateway_is_a_blackhole(ec2, table, network, route):
    route["NatGatewayId"] = network.new_nat_gateway()
    ec2.create_route(**route)
    ec2.delete_nat_gateway(NatGatewayId=route["NatGatewayId"])
    assert [each["State"] for each in static_routes(ec2, table)] == ["blackhole"]


def test_a_subnet_loses_a_route_whose_target_is_deleted(sandbox, table, network):
    nat = network.new_nat_gateway()
    sandbox.act("CreateRoute", RouteTableId=table, DestinationCidrBlock=BLOCK, NatGatewayId=nat)
    sandbox.act("AssociateRouteTable", RouteTableId=table, SubnetId=network.subnet_id)
    sandbox.ec2.delete_nat_gateway(NatGatewayId=nat)
    assert sandbox.truth.subnet_routes(network.subnet_id) == {BLOCK: "blackhole"}


def test_the_local_route_cannot_be_deleted(ec2, table, network):
    local = {"RouteTableId": table, "DestinationCidrBlock": network.cidr}
    assert code_of(ec2.delete_route, **local) == "InvalidParameterValue"


def test_a_subnet_has_one_table_and_a_replace_gives_a_new_id(sandbox, ec2, table, network):
    subnet, other = network.subnet_id, sandbox.new_table(network.vpc_id)
    old_id = ec2.associate_route_table(RouteTableId=table, SubnetId=subnet)["AssociationId"]
    second = code_of(ec2.associate_route_table, RouteTableId=other, SubnetId=subnet)
    assert second == "Resource.AlreadyAssociated"
    ec2.replace_route_table_association(AssociationId=old_id, RouteTableId=other)
    by_old_id = code_of(ec2.disassociate_route_table, AssociationId=old_id)
    assert by_old_id == "InvalidAssociationID.NotFound"
    assert sandbox.truth.associations(network.vpc_id) == {subnet: other}


def test_a_transit_route_is_changed_only_by_a_replace(sandbox, ec2, network, transit_route):
    attachment = network.new_attachment()
    attached = transit_route | {"TransitGatewayAttachmentId": attachment}
    ec2.create_transit_gateway_route(**transit_route, Blackhole=True)
    assert code_of(ec2.create_transit_gateway_route, **attached) == "RouteAlreadyExists"
    ec2.replace_transit_gateway_route(**attached)
    assert sandbox.truth.routes(transit_route["TransitGatewayRouteTableId"]) == {BLOCK: attachment}


def test_deleting_a_missing_transit_route_is_refused(ec2, transit_route):
    assert code_of(ec2.delete_transit_gateway_route, **transit_route) == "InvalidRoute.NotFound"


def test_a_transit_search_is_paged(ec2, network):
    table = {"TransitGatewayRouteTableId": network.new_transit_table()}
    for n in range(7):
        ec2.create_transit_gateway_route(
            **table, DestinationCidrBlock=f"10.{n}.0.0/16", Blackhole=True
        )
    search = table | {"Filters": STATIC, "MaxResults": 5}
    first = ec2.search_transit_gateway_routes(**search)
    last = ec2.search_transit_gateway_routes(**search, NextToken=first["NextToken"])
    pages = [(len(page["Routes"]), page["AdditionalRoutesAvailable"]) for page in (first, last)]
    assert pages == [(5, True), (2, False)]


def test_only_an_attached_gateway_propagates(sandbox, ec2, table, network):
    loose = ec2.create_vpn_gateway(Type="ipsec.1")["VpnGateway"]["VpnGatewayId"]
    enable = ec2.enable_vgw_route_propagation
    assert code_of(enable, RouteTableId=table, GatewayId=loose) == "Gateway.NotAttached"
    enable(RouteTableId=table, GatewayId=network.vpn_gateway_id)
    assert sandbox.truth.propagating(table) == {network.vpn_gateway_id}


@pytest.mark.parametrize(
    ("block", "listed"),
    [("2001:db8::/56", "2001:db8:0:0:0:0:0:0/56"), ("::/0", "0:0:0:0:0:0:0:0/0")],
)
def test_a_transit_search_spells_ipv6_out(sandbox, ec2, transit_route, block, listed):
    transit_route["DestinationCidrBlock"] = block
    ec2.create_transit_gateway_route(**transit_route, Blackhole=True)
    exact = [{"Name": "route-search.exact-match", "Values": [block]}]
    [found] = search(ec2, transit_route, Filters=exact)["Routes"]
    assert found["DestinationCidrBlock"] == listed
    assert sandbox.truth.routes(transit_route["TransitGatewayRouteTableId"]) == {block: "blackhole"}


def test_a_terminated_instance_leaves_a_blackhole_to_its_interface(ec2, table, network, route):
    instance = network.new_instance()
    ec2.create_route(**slot_of(route), InstanceId=instance)
    [before] = static_routes(ec2, table)
    ec2.terminate_instances(InstanceIds=[instance])
    assert (before["InstanceId"], before["State"]) == (instance, "active")
    assert static_routes(ec2, table) == [
        {
            "DestinationCidrBlock": BLOCK,
            "NetworkInterfaceId": before["NetworkInterfaceId"],
            "Origin": "CreateRoute",
            "State": "blackhole",
        }
    ]


@pytest.mark.parametrize("action", ["create_route", "replace_route"])
def test_an_internet_gateway_must_be_attached_to_the_tables_vpc(sandbox, ec2, table, route, action):
    loose = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
    for gateway in (loose, sandbox.network("10.1").internet_gateway_id):
        words = f"route table {table} and network gateway {gateway} belong to different networks"
        with pytest.raises(ClientError, match=f"InvalidParameterValue.*{words}"):
            getattr(ec2, action)(**slot_of(route), GatewayId=gateway)


def test_a_failed_association_gives_its_reason_and_has_no_effect(
    sandbox, ec2, table, network, association
):
    ec2.associate_route_table(**association)
    sandbox.act("FailAssociation", SubnetId=network.subnet_id, StatusMessage="No room")
    [listed] = associations(ec2, table)
    assert listed["AssociationState"] == {"State": "failed", "StatusMessage": "No room"}
    assert sandbox.truth.associations(network.vpc_id) == {}
    by_id = {"AssociationId": listed["RouteTableAssociationId"]}
    ec2.replace_route_table_association(**by_id, RouteTableId=table)
    assert sandbox.truth.associations(network.vpc_id) == {network.subnet_id: table}


def test_a_pools_association_has_no_subnet_and_is_not_main(sandbox, ec2, table, network):
    made = sandbox.act("AssociatePool", RouteTableId=table, PublicIpv4Pool="ipv4pool-ec2-1")
    assert associations(ec2, table) == [
        {
            "RouteTableAssociationId": made["AssociationId"],
            "RouteTableId": table,
            "PublicIpv4Pool": "ipv4pool-ec2-1",
            "Main": False,
            "AssociationState": {"State": "associated"},
        }
    ]
    assert sandbox.truth.associations(network.vpc_id) == {}
    assert code_of(ec2.delete_route_table, RouteTableId=table) == "DependencyViolation"


def test_a_subnet_uses_its_own_table_or_else_the_main_one(sandbox, network, route, association):
    main = {"RouteTableId": sandbox.truth.main_table(network.vpc_id)}
    sandbox.act("CreateRoute", **route | main | {"DestinationCidrBlock": "0.0.0.0/0"})
    sandbox.act("CreateRoute", **route)
    assert sandbox.truth.subnet_routes(network.subnet_id) == {"0.0.0.0/0": network.nat_gateway_id}
    sandbox.act("AssociateRouteTable", **association)
    assert sandbox.truth.subnet_routes(network.subnet_id) == {BLOCK: network.nat_gateway_id}
