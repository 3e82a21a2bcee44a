"""Test how the local route is retargeted and restored."""

import pytest

from routekeeper.sandbox import Weather
from tests.sandbox.hub import changes
from tests.sandbox.support import slot_of

REFUSED = "InvalidParameterValue"


@pytest.fixture
def local(network, table):
    return {"RouteTableId": table, "DestinationCidrBlock": network.cidr}


@pytest.mark.parametrize(("other", "origin"), [(False, "CreateRouteTable"), (True, "CreateRoute")])
def test_it_is_retargeted_and_restored_but_never_made_or_deleted(
    sandbox, ec2, call, network, table, local, other, origin
):
    def read():
        [route] = ec2.describe_route_tables(RouteTableIds=[table])["RouteTables"][0]["Routes"]
        return route["GatewayId"], route["Origin"]

    sandbox.weather = Weather(other_answers=other, identical_create="accepted")
    firewall = network.new_endpoint()
    ec2.replace_route(**local, VpcEndpointId=firewall)
    assert (read(), sandbox.truth.routes(table)) == ((firewall, origin), {network.cidr: firewall})
    assert call.code("CreateRoute", **local, VpcEndpointId=firewall) == "RouteAlreadyExists"
    assert call.code("DeleteRoute", **local) == REFUSED
    ec2.replace_route(**local, LocalTarget=True)
    assert (read(), sandbox.truth.routes(table)) == (("local", "CreateRouteTable"), {})
    assert [each[2:] for each in changes(sandbox, "route")] == [(None, firewall), (firewall, None)]


def test_it_takes_only_a_middlebox(call, network, local):
    replace = "ReplaceRoute"
    assert call.code(replace, **local, NetworkInterfaceId=network.new_interface()) is None
    assert call.code(replace, **local, NatGatewayId=network.nat_gateway_id) == REFUSED
    assert call.code(replace, **local, VpcEndpointId=network.new_gateway_endpoint()) == REFUSED


def test_no_other_route_becomes_local(call, route):
    call("CreateRoute", **route)
    assert call.code("ReplaceRoute", **slot_of(route), LocalTarget=True) == REFUSED
