"""Test each kind of weather, over HTTP."""

import pytest
from botocore.exceptions import ClientError, ConnectionClosedError

from routekeeper.sandbox import Weather
from tests.sandbox.support import BLOCK, associations, code_of, search, slot_of, static_routes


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


def test_only_a_create_sees_a_new_route(sandbox, ec2, route):
    sandbox.weather = Weather(new_entry_seconds=5)
    for _ in range(2):  # a route that is made again is new again
        ec2.create_route(**route)
        sandbox.clock.sleep(4)
        assert code_of(ec2.delete_route, **slot_of(route)) == "InvalidRoute.NotFound"
        with pytest.raises(ClientError, match=r"InvalidParameterValue.*There is no route defined"):
            ec2.replace_route(**route)
        assert code_of(ec2.create_route, **route) == "RouteAlreadyExists"
        sandbox.clock.sleep(1)
        ec2.replace_route(**route)
        ec2.delete_route(**slot_of(route))
    assert sandbox.faults["unseen new entry"] == 4


def test_only_a_create_sees_a_new_transit_route(sandbox, ec2, transit_route):
    sandbox.weather = Weather(new_entry_seconds=5)
    blackhole = transit_route | {"Blackhole": True}
    ec2.create_transit_gateway_route(**blackhole)
    assert code_of(ec2.delete_transit_gateway_route, **transit_route) == "InvalidRoute.NotFound"
    assert code_of(ec2.replace_transit_gateway_route, **blackhole) == "InvalidRoute.NotFound"
    assert code_of(ec2.create_transit_gateway_route, **blackhole) == "RouteAlreadyExists"
    sandbox.clock.sleep(5)
    ec2.delete_transit_gateway_route(**transit_route)


def test_each_new_association_id_is_unseen_at_first(sandbox, ec2, table, association):
    sandbox.weather = Weather(new_entry_seconds=5)
    replace, unseen = ec2.replace_route_table_association, "InvalidAssociationID.NotFound"
    first = ec2.associate_route_table(**association)["AssociationId"]
    assert code_of(replace, AssociationId=first, RouteTableId=table) == unseen
    assert code_of(ec2.associate_route_table, **association) == "Resource.AlreadyAssociated"
    sandbox.clock.sleep(5)
    second = replace(AssociationId=first, RouteTableId=table)["NewAssociationId"]
    assert code_of(ec2.disassociate_route_table, AssociationId=second) == unseen
    sandbox.clock.sleep(5)
    ec2.disassociate_route_table(AssociationId=second)


def send_late(sandbox, seconds, call, params):
    sandbox.weather = Weather(late_write_chance=1, late_write_seconds=seconds)
    with pytest.raises(ConnectionClosedError):
        call(**params)
    sandbox.weather = Weather()
    return sandbox.calls[-1]


@pytest.mark.parametrize(
    "look",
    [
        pytest.param(lambda sandbox, table: static_routes(sandbox.ec2, table), id="call"),
        pytest.param(lambda sandbox, table: sandbox.truth.routes(table), id="truth"),
        pytest.param(lambda sandbox, _: sandbox.writes, id="writes"),
        pytest.param(lambda sandbox, _: sandbox.history[1:], id="history"),
    ],
)
def test_a_late_write_lands_before_the_next_look(sandbox, ec2, table, route, look):
    call = send_late(sandbox, 10, ec2.create_route, route)
    sandbox.clock.sleep(9)
    assert not look(sandbox, table)
    assert (call.reply_lost, call.applied) == (True, False)
    sandbox.clock.sleep(1)
    assert look(sandbox, table)
    assert call.applied
    assert sandbox.faults == {"late write": 1}


def test_late_writes_land_at_their_own_times(sandbox, ec2, route):
    began = sandbox.clock.now()
    delete = send_late(sandbox, 20, ec2.delete_route, slot_of(route))
    create = send_late(sandbox, 10, ec2.create_route, route)
    sandbox.clock.sleep(100)
    landed = [(change.at - began, change.call) for change in sandbox.history[1:]]
    assert landed == [(10, create), (20, delete)]
    assert create.lands_at == began + 10


def test_a_late_write_may_be_refused_in_silence(sandbox, ec2, route):
    call = send_late(sandbox, 10, ec2.create_route, route)
    ec2.create_route(**route)
    sandbox.clock.sleep(10)
    assert sandbox.writes == ["CreateRoute"]
    assert (call.error, call.applied) == ("RouteAlreadyExists", False)


def test_a_late_write_lands_before_a_later_call_to_moto(sandbox, ec2, table, network, route):
    route["NatGatewayId"] = network.new_nat_gateway()
    send_late(sandbox, 10, ec2.create_route, route)
    sandbox.clock.sleep(10)
    ec2.delete_nat_gateway(NatGatewayId=route["NatGatewayId"])
    assert BLOCK in sandbox.truth.routes(table)


def test_a_transit_route_comes_and_goes_slowly(sandbox, ec2, network, transit_route):
    def states_now_and_later():
        now = [route["State"] for route in search(ec2, transit_route)["Routes"]]
        sandbox.clock.sleep(5)
        return now, [route["State"] for route in search(ec2, transit_route)["Routes"]]

    sandbox.weather = Weather(pending_seconds=5)
    made = ec2.create_transit_gateway_route(**transit_route, Blackhole=True)
    assert made["Route"]["State"] == "pending"
    assert states_now_and_later() == (["pending"], ["blackhole"])
    attached = {"TransitGatewayAttachmentId": network.new_attachment()}
    ec2.replace_transit_gateway_route(**transit_route, **attached)
    assert states_now_and_later() == (["pending"], ["active"])
    ec2.delete_transit_gateway_route(**transit_route)
    assert sandbox.truth.routes(transit_route["TransitGatewayRouteTableId"]) == {}
    assert states_now_and_later() == (["deleting"], [])
    assert sandbox.faults == {"pending entry": 2, "leaving entry": 1}


def test_an_association_comes_and_goes_slowly(sandbox, ec2, table, network, association):
    def states():
        of_subnet = [{"Name": "association.subnet-id", "Values": [network.subnet_id]}]
        return {
            each["RouteTableId"]: each["AssociationState"]["State"]
            for found in ec2.describe_route_tables(Filters=of_subnet)["RouteTables"]
            for each in found["Associations"]
        }

    sandbox.weather, other = Weather(pending_seconds=5), sandbox.new_table(network.vpc_id)
    made = ec2.associate_route_table(**association)
    assert made["AssociationState"] == {"State": "associating"}
    assert states() == {table: "associating"}
    moved = ec2.replace_route_table_association(
        AssociationId=made["AssociationId"], RouteTableId=other
    )
    assert states() == {table: "disassociating", other: "associating"}
    assert sandbox.truth.associations(network.vpc_id) == {network.subnet_id: other}
    sandbox.clock.sleep(5)
    assert states() == {other: "associated"}
    ec2.disassociate_route_table(AssociationId=moved["NewAssociationId"])
    assert states() == {other: "disassociating"}
    assert sandbox.truth.associations(network.vpc_id) == {}
    sandbox.clock.sleep(5)
    assert states() == {}
    assert sandbox.faults == {"pending entry": 2, "leaving entry": 2}


def test_a_lagging_replica_shows_a_pending_state_late(sandbox, ec2, table, association):
    sandbox.weather = Weather(pending_seconds=5, replica_lag_seconds=(60,))
    ec2.associate_route_table(**association)
    sandbox.clock.sleep(64)
    assert associations(ec2, table)[0]["AssociationState"] == {"State": "associating"}
    assert sandbox.faults["pending entry"] == 1


@pytest.mark.parametrize(("cut_off", "is_cut"), [(2, True), (3, False)])
def test_a_search_is_cut_off_with_no_next_page(sandbox, ec2, transit_route, cut_off, is_cut):
    for n in range(3):
        transit_route["DestinationCidrBlock"] = f"10.{n}.0.0/16"
        ec2.create_transit_gateway_route(**transit_route, Blackhole=True)
    sandbox.weather = Weather(search_cut_off=cut_off)
    found = search(ec2, transit_route)
    assert (len(found["Routes"]), found["AdditionalRoutesAvailable"]) == (cut_off, is_cut)
    assert "NextToken" not in found
    assert sandbox.faults["search cut off"] == is_cut
    assert len(sandbox.truth.routes(transit_route["TransitGatewayRouteTableId"])) == 3


def test_faults_that_are_off_leave_a_seeds_run_alone(sandbox, ec2, route):
    sandbox.weather = Weather(throttle_chance=0.5)
    codes = [code_of(ec2.replace_route, **route) for _ in range(16)]
    throttled = [n for n, code in enumerate(codes) if code == "RequestLimitExceeded"]
    assert throttled == [1, 4, 8, 11, 14, 15]
