"""Test the tables of gateway endpoints, and targets in another VPC."""

import pytest

from routekeeper.sandbox import Weather
from tests.sandbox.hub import changes, where
from tests.sandbox.support import static_routes

MODIFY, S3 = "ModifyVpcEndpoint", "com.amazonaws.us-east-1.s3"
NO_ENDPOINT, NO_TABLE = "InvalidVpcEndpointId.NotFound", "InvalidRouteTableId.NotFound"


@pytest.fixture
def endpoint(network):
    return network.new_gateway_endpoint()


def adding(endpoint, *tables):
    return {"VpcEndpointId": endpoint, "AddRouteTableIds": list(tables)}


def test_an_endpoints_route_appears_and_no_route_call_touches_it(
    sandbox, ec2, call, network, table, endpoint
):
    for _ in range(2):
        ec2.modify_vpc_endpoint(**adding(endpoint, table))
    [route] = static_routes(ec2, table)
    assert (route["GatewayId"], route["State"]) == (endpoint, "active")
    assert ec2.get_managed_prefix_list_entries(PrefixListId=route["DestinationPrefixListId"])[
        "Entries"
    ]
    slot = {"RouteTableId": table, "DestinationPrefixListId": route["DestinationPrefixListId"]}
    nat = {"NatGatewayId": network.nat_gateway_id}
    assert call.code("CreateRoute", **slot, **nat) == "RouteAlreadyExists"
    assert call.code("ReplaceRoute", **slot, **nat) == "InvalidParameterValue"
    assert call.code("DeleteRoute", **slot) == "InvalidParameterValue"
    assert sandbox.truth.routes(table) == {slot["DestinationPrefixListId"]: endpoint}
    ec2.modify_vpc_endpoint(VpcEndpointId=endpoint, RemoveRouteTableIds=[table])
    assert static_routes(ec2, table) == []
    assert changes(sandbox, "endpoint") == [
        (table, endpoint, None, "associated"),
        (table, endpoint, "associated", None),
    ]


def test_a_route_to_another_vpcs_nat_gateway_is_refused(sandbox, call, route):
    foreign = {"NatGatewayId": sandbox.network("10.1").nat_gateway_id}
    assert call.code("CreateRoute", **route | foreign) == "InvalidParameterValue"


def test_an_endpoints_tables_lag_and_the_rest_is_motos(sandbox, ec2, table, endpoint):
    def read():
        [found] = ec2.describe_vpc_endpoints(**where("vpc-endpoint-id", endpoint))["VpcEndpoints"]
        return found["RouteTableIds"], found["PolicyDocument"]

    sandbox.weather = Weather(replica_lag_seconds=(30,))
    ec2.modify_vpc_endpoint(**adding(endpoint, table), PolicyDocument="{}")
    assert read() == ([], "{}")
    sandbox.clock.sleep(30)
    assert read() == ([table], "{}")


def test_an_endpoint_is_made_with_tables_and_takes_its_routes_along(sandbox, ec2, network, table):
    params = {"VpcId": network.vpc_id, "ServiceName": S3, "RouteTableIds": [table]}
    made = [ec2.create_vpc_endpoint(**params, ClientToken="once") for _ in range(2)]
    [endpoint] = {each["VpcEndpoint"]["VpcEndpointId"] for each in made}
    assert sandbox.truth.endpoint_tables(endpoint) == {table}
    ec2.delete_vpc_endpoints(VpcEndpointIds=[endpoint])
    assert static_routes(ec2, table) == []


def test_a_table_that_an_endpoint_uses_can_be_deleted(sandbox, call, table, endpoint):
    call(MODIFY, **adding(endpoint, table))
    call("DeleteRouteTable", RouteTableId=table)
    assert sandbox.truth.endpoint_tables(endpoint) == set()


@pytest.mark.parametrize(
    ("other", "code"), [(False, "RouteAlreadyExists"), (True, "InvalidParameterValue")]
)
def test_a_table_has_one_endpoint_of_a_service(
    sandbox, call, network, table, endpoint, other, code
):
    sandbox.weather, second = Weather(other_answers=other), network.new_gateway_endpoint()
    call(MODIFY, **adding(endpoint, table))
    assert call.code(MODIFY, **adding(second, sandbox.new_table(network.vpc_id), table)) == code
    assert sandbox.truth.endpoint_tables(second) == set()
    assert call.code(MODIFY, **adding(network.new_gateway_endpoint("dynamodb"), table)) is None


@pytest.mark.parametrize(
    ("other", "codes"),
    [
        (False, [NO_ENDPOINT, NO_TABLE, "InvalidParameter"]),
        (True, ["InvalidParameter", "InvalidParameter", NO_TABLE]),
    ],
)
def test_what_is_absent_has_three_codes(sandbox, call, table, endpoint, other, codes):
    sandbox.weather = Weather(other_answers=other)
    assert codes == [
        call.code(MODIFY, VpcEndpointId=user, RemoveRouteTableIds=[used])
        for user, used in [("vpce-0", table), (endpoint, "rtb-0"), (endpoint, table)]
    ]
