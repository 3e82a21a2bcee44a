"""The sandbox over HTTP: where it corrects moto, and each kind of weather."""

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError, ConnectionClosedError

from routekeeper.sandbox import Sandbox, VirtualClock, Weather

BLOCK = "10.9.0.0/16"
STATIC = [{"Name": "type", "Values": ["static"]}]


@pytest.fixture(scope="module")
def session():
    return boto3.Session("sandbox", "sandbox")


@pytest.fixture(scope="module")
def network():
    with Sandbox() as maker:
        yield maker.network()


@pytest.fixture
def sandbox():
    with Sandbox(clock=VirtualClock()) as started:
        yield started


@pytest.fixture
def ec2(session, sandbox):
    """Without retries, so that each answer shows."""
    config = Config(retries={"total_max_attempts": 1})
    return session.client("ec2", sandbox.region, endpoint_url=sandbox.url, config=config)


@pytest.fixture
def route(table, network):
    nat = network.nat_gateway_id
    return {"RouteTableId": table, "DestinationCidrBlock": BLOCK, "NatGatewayId": nat}


@pytest.fixture
def transit_route(network):
    table = network.new_transit_table()
    return {"TransitGatewayRouteTableId": table, "DestinationCidrBlock": BLOCK}


def code_of(call, **params):
    """EC2's error code, or None for success."""
    try:
        call(**params)
    except ClientError as error:
        return error.response["Error"]["Code"]
    return None


def static_routes(ec2, table):
    [found] = ec2.describe_route_tables(RouteTableIds=[table])["RouteTables"]
    return [route for route in found["Routes"] if route["Origin"] == "CreateRoute"]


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


def test_reads_hit_and_miss_until_every_replica_has_caught_up(sandbox, ec2, table, route):
    sandbox.weather = Weather(replica_lag_seconds=(0, 90))
    ec2.create_route(**route)
    sandbox.clock.sleep(89)
    seen = [len(static_routes(ec2, table)) for _ in range(20)]
    assert set(seen) == {0, 1}
    sandbox.clock.sleep(1)
    assert all(static_routes(ec2, table) for _ in range(20))
    assert sandbox.faults["stale read"] == seen.count(0)


def test_replicas_can_be_told_to_catch_up(sandbox, ec2, table, route):
    sandbox.weather = Weather(replica_lag_seconds=(90,))
    ec2.create_route(**route)
    assert not static_routes(ec2, table)
    sandbox.catch_up()
    assert static_routes(ec2, table)


def test_a_call_takes_the_latency(sandbox, ec2, route):
    sandbox.weather, began = Weather(latency_seconds=3), sandbox.clock.now()
    ec2.create_route(**route)
    assert sandbox.clock.now() - began == 3


def test_a_throttled_write_has_no_effect(sandbox, ec2, table, route):
    sandbox.weather = Weather(throttle_chance=1)
    assert code_of(ec2.create_route, **route) == "RequestLimitExceeded"
    assert sandbox.truth.routes(table) == {}


def test_each_write_action_has_a_bucket_that_refills(sandbox, ec2, route):
    sandbox.weather = Weather(write_bucket=(2, 1))
    ec2.create_route(**route)
    codes = [code_of(ec2.replace_route, **route) for _ in range(3)]
    assert codes == [None, None, "RequestLimitExceeded"]
    sandbox.clock.sleep(1)
    assert code_of(ec2.replace_route, **route) is None


def test_a_write_is_applied_or_refused_though_its_reply_is_lost(sandbox, ec2, table, route):
    sandbox.weather = Weather(lost_reply_chance=1)
    for _ in range(2):
        with pytest.raises(ConnectionClosedError):
            ec2.create_route(**route)
    assert [call.error for call in sandbox.calls] == [None, "RouteAlreadyExists"]
    assert BLOCK in sandbox.truth.routes(table)


def test_writes_do_not_see_a_new_table_at_first(sandbox, ec2, network, route):
    sandbox.weather = Weather(new_table_seconds=5)
    made = ec2.create_route_table(VpcId=network.vpc_id)
    route["RouteTableId"] = made["RouteTable"]["RouteTableId"]
    assert code_of(ec2.create_route, **route) == "InvalidRouteTableID.NotFound"
    sandbox.clock.sleep(5)
    assert code_of(ec2.create_route, **route) is None


def test_a_full_table_takes_no_more(sandbox, ec2, route):
    sandbox.weather = Weather(routes_per_table=1)
    ec2.create_route(**route)
    second = route | {"DestinationCidrBlock": "10.8.0.0/16"}
    assert code_of(ec2.create_route, **second) == "RouteLimitExceeded"


def test_an_obstacle_clears(sandbox, ec2, route):
    sandbox.obstruct("CreateRoute", "IncorrectState", 5)
    assert code_of(ec2.create_route, **route) == "IncorrectState"
    sandbox.clock.sleep(5)
    assert code_of(ec2.create_route, **route) is None
