from dataclasses import replace

import pytest

from routekeeper.ec2.connection import AwsConfig
from routekeeper.errors import Conflict, Ec2Error, RoutekeeperError
from routekeeper.model.outcome import Ending
from routekeeper.model.slots import Slot
from routekeeper.rules.declarations import Declarations
from routekeeper.rules.intent import Progress, Wanted
from tests.rules.conftest import BLOCK, Bench, many, someone


@pytest.mark.parametrize("lag", [0, 5, 10_000])
def test_a_create_is_one_write_however_far_reads_lag(bench, slot, nat, lag):
    bench.weather(replica_lag_seconds=(lag,))
    record = bench.create(slot, nat)
    assert (record.written, record.state) == (nat, "pending")
    assert bench.actions == ["CreateRoute"]
    assert bench.seconds == pytest.approx(0.1)


def test_a_refresh_reads_a_table_once(bench, nat):
    records = [bench.create(slot, nat) for slot in many(bench, 100)]
    bench.next_run()
    assert {bench.read(record).state for record in records} == {"active"}
    assert bench.actions == ["DescribeRouteTables"]


def test_a_hundred_doubted_routes_share_three_reads(bench, nat):
    bench.weather(replica_lag_seconds=(90,))
    records = [bench.create(slot, nat) for slot in many(bench, 100)]
    bench.next_run()
    assert {bench.read(record).state for record in records} == {"unconfirmed"}
    assert bench.actions == ["DescribeRouteTables"] * 3
    assert bench.seconds < 6


def test_a_young_route_that_was_really_deleted_is_written_again(bench, slot, nat):
    record = bench.create(slot, nat)
    someone(bench, "DeleteRoute")
    bench.update(bench.read(record), nat)
    assert bench.truth.routes(bench.table) == {BLOCK: nat}


def test_a_settled_route_is_reported_as_it_is(bench, slot, nat, igw):
    record = bench.create(slot, nat)
    someone(bench, "ReplaceRoute", GatewayId=igw)
    bench.settle()
    seen = bench.read(record)
    assert (seen.target, seen.written) == (igw, nat)
    someone(bench, "DeleteRoute")
    bench.next_run()
    assert bench.read(record) is None


def test_a_failed_read_is_not_taken_for_absence(bench, slot, nat):
    record = bench.create(slot, nat)
    bench.settle()
    bench.sandbox.obstruct("DescribeRouteTables", "UnauthorizedOperation")
    with pytest.raises(Ec2Error, match="Allow ec2:DescribeRouteTables"):
        bench.read(record)


@pytest.mark.parametrize("answer", ["accepted", "refused"])
def test_an_identical_route_is_taken_back_untouched(bench, slot, nat, answer):
    someone(bench, "CreateRoute", NatGatewayId=nat)
    bench.weather(identical_create=answer, replica_lag_seconds=(90,))
    record = bench.create(slot, nat)
    assert (record.written, record.adopted) == (nat, answer == "refused")
    assert "ReplaceRoute" not in bench.actions


def test_a_route_that_points_elsewhere_is_a_conflict_unless_taken_over(bench, slot, nat, igw):
    someone(bench, "CreateRoute", NatGatewayId=nat)
    with pytest.raises(Conflict, match=f"points to {nat}, not to its declared target"):
        bench.create(slot, igw)
    assert bench.sandbox.writes == []
    bench.create(slot, igw, take_over=True)
    assert bench.sandbox.writes == ["ReplaceRoute"]
    assert bench.truth.routes(bench.table) == {BLOCK: igw}


def test_a_write_whose_reply_is_lost_reaches_state_though_no_read_shows_it(bench, slot, nat):
    bench.weather(lost_reply_chance=1, replica_lag_seconds=(600,))
    bench.sandbox.after_call = lambda _: bench.weather(replica_lag_seconds=(600,))
    record = bench.apply({slot: nat}).records[slot]
    assert (record.state, record.ending) == ("unconfirmed", Ending.UNKNOWN)
    bench.settle()
    assert bench.read(record).ending is Ending.DONE


def test_each_retarget_is_one_replace_with_one_target(bench, slot, network, nat, igw):
    record = bench.create(slot, igw)
    for name, target in [("TransitGatewayId", network.transit_gateway_id), ("NatGatewayId", nat)]:
        record = bench.read(record)
        bench.next_run()
        record = bench.update(record, target)
        [call] = bench.sandbox.calls
        assert call.action == "ReplaceRoute"
        assert call.params == {
            "RouteTableId": slot.place,
            "DestinationCidrBlock": BLOCK,
            name: target,
        }


def test_an_update_with_the_same_target_writes_nothing(bench, slot, nat):
    record = bench.create(slot, nat)
    bench.next_run()
    assert bench.update(record, nat) == record
    assert bench.actions == []


def test_a_failover_of_an_ignored_target_is_not_undone(bench, slot, nat, igw):
    record = bench.create(slot, nat)
    someone(bench, "ReplaceRoute", GatewayId=igw)
    seen = bench.read(record, ignore_target=True)
    assert not bench.needs_write(seen, nat, ignore_target=True)
    bench.update(replace(seen, state="unconfirmed"), nat, ignore_target=True)
    assert bench.truth.routes(bench.table) == {BLOCK: igw}


@pytest.mark.parametrize(
    "new_target",
    [
        pytest.param(lambda network: network.new_interface(), id="interface"),
        pytest.param(lambda network: network.new_instance(), id="instance"),
        pytest.param(lambda network: network.new_endpoint(), id="endpoint"),
        pytest.param(lambda _: "lgw-0123abcd", id="local gateway"),
        pytest.param(lambda _: "arn:aws:networkmanager::1:core-network/c-1", id="core network"),
        pytest.param(lambda _: "arn:aws:odb:us-east-1:1:odb-network/odbnet_1", id="ODB network"),
    ],
)
def test_a_refresh_recognises_each_target(bench, slot, network, new_target):
    target = new_target(network)
    record = bench.create(slot, target)
    bench.settle()
    assert not bench.needs_write(bench.read(record), target)


def test_a_propagated_route_is_never_taken_for_ours(network, nat):
    orders = set()
    for seed in range(8):
        bench = Bench(network, seed)
        someone(bench, "LearnRoute", GatewayId=network.vpn_gateway_id)
        record = bench.create(Slot("route", bench.table, BLOCK), nat)
        [table] = bench.sandbox.act("DescribeRouteTables", RouteTableIds=[bench.table])[
            "RouteTables"
        ]
        orders.add(table["Routes"][0]["Origin"] == "EnableVgwRoutePropagation")
        bench.settle()
        assert (record.adopted, bench.read(record).target) == (False, nat)
        someone(bench, "DeleteRoute")
        bench.next_run()
        assert bench.read(record) is None
    assert orders == {True, False}


def test_a_gateway_endpoints_route_is_refused_with_the_reason(bench, network, nat):
    prefix_list, endpoint = network.new_prefix_list(), network.new_endpoint()
    bench.sandbox.act(
        "CreateRoute",
        RouteTableId=bench.table,
        DestinationPrefixListId=prefix_list,
        VpcEndpointId=endpoint,
    )
    with pytest.raises(Conflict, match=f"belongs to the gateway endpoint {endpoint}"):
        bench.create(Slot("route", bench.table, prefix_list), nat, take_over=True)
    assert bench.sandbox.writes == []


def test_the_local_route_is_refused_with_the_reason(bench, network, nat):
    with pytest.raises(Conflict, match="as its local route"):
        bench.create(Slot("route", bench.table, network.cidr), nat, take_over=True)
    assert bench.sandbox.writes == []


def test_a_route_to_a_deleted_gateway_stays_until_retargeted(bench, slot, network, sandbox, igw):
    doomed = network.new_nat_gateway()
    record = bench.create(slot, doomed)
    sandbox.ec2.delete_nat_gateway(NatGatewayId=doomed)
    bench.settle()
    record = bench.read(record)
    assert (record.target, record.state) == (doomed, "blackhole")
    assert bench.read(bench.update(record, igw)).state == "active"


@pytest.mark.parametrize(("obstacle_seconds", "timeout"), [(20, 300), (150, 600), (500, 600)])
def test_a_late_transit_gateway_is_waited_for(bench, slot, network, obstacle_seconds, timeout):
    bench.sandbox.obstruct("CreateRoute", "InvalidTransitGatewayID.NotFound", obstacle_seconds)
    bench.create(slot, network.transit_gateway_id, seconds=timeout)
    assert obstacle_seconds <= bench.seconds < obstacle_seconds + 6


def test_a_transit_gateway_that_never_comes_fails_at_the_timeout(bench, slot):
    with pytest.raises(Ec2Error, match=r"at the 300 s timeout.*attachment.*shared"):
        bench.create(slot, "tgw-0123abcd")
    assert bench.seconds == pytest.approx(300, abs=0.2)


def test_a_quota_is_not_retried_though_throttles_are(bench, nat):
    bench.weather(throttle_chance=0.5, routes_per_table=50)
    slots = many(bench, 51)
    for slot in slots[:50]:
        bench.create(slot, nat)
    with pytest.raises(Ec2Error, match="raise the quota"):
        bench.create(slots[50], nat)
    assert [call.error for call in bench.sandbox.calls].count("RouteLimitExceeded") == 1
    assert len(bench.truth.routes(bench.table)) == 50


def test_a_delete_neither_trusts_a_miss_nor_waits(bench, slot, nat):
    bench.weather(replica_lag_seconds=(10_000,))
    record = bench.create(slot, nat)
    bench.settle()
    bench.delete(record)
    assert bench.truth.routes(bench.table) == {}
    bench.delete(record)
    assert bench.seconds < 1


def test_a_delete_leaves_a_settled_route_that_was_taken_over(bench, slot, nat, igw):
    record = bench.create(slot, nat)
    someone(bench, "ReplaceRoute", GatewayId=igw)
    bench.settle()
    bench.delete(bench.read(record))
    assert bench.truth.routes(bench.table) == {BLOCK: igw}
    assert bench.said == [f"Left the {slot} alone: it now points to {igw}."]


def test_a_slot_declared_twice_names_both(bench, slot):
    declarations = Declarations()
    declarations.add(slot, "1", "first")
    with pytest.raises(Conflict, match="by first and by second"):
        declarations.add(slot, "2", "second")


def test_a_route_stays_in_state_while_its_new_declarer_has_not_taken_it(bench, slot, nat):
    record = bench.create(slot, nat)
    bench.next_run()
    bench.intent.wanted[slot] = Wanted(Progress.HAS_FAILED, "new")
    with pytest.raises(Conflict, match="new declares it"):
        bench.delete(record)
    bench.create(slot, nat)
    bench.delete(record)
    assert bench.truth.routes(bench.table) == {BLOCK: nat}


def test_another_account_is_refused(bench):
    with pytest.raises(RoutekeeperError, match="lives in account 210987654321"):
        bench.run.driver(AwsConfig(), "210987654321")


def test_a_delete_does_not_go_by_the_read_of_its_runs_refresh(bench, slot, nat, igw):
    record = bench.create(slot, nat)
    bench.settle()
    record = bench.read(record)
    someone(bench, "ReplaceRoute", GatewayId=igw)
    bench.delete(record)
    assert bench.truth.routes(bench.table) == {BLOCK: igw}


def test_a_route_known_to_be_taken_over_is_left_though_a_read_misses_it(bench, slot, nat, igw):
    record = bench.create(slot, nat)
    someone(bench, "ReplaceRoute", GatewayId=igw)
    bench.settle()
    record = bench.read(record)
    bench.weather(replica_lag_seconds=(10_000,))
    bench.next_run()
    bench.delete(record)
    assert bench.truth.routes(bench.table) == {BLOCK: igw}


def test_the_blackhole_of_a_terminated_instance_is_still_ours(bench, slot, network, sandbox):
    instance = network.new_instance()
    record = bench.create(slot, instance)
    sandbox.ec2.terminate_instances(InstanceIds=[instance])
    bench.settle()
    record = bench.read(record)
    assert (record.target, record.state) == (instance, "blackhole")
    with pytest.raises(Conflict):
        bench.create(slot, network.new_instance())
    bench.next_run()
    bench.delete(record)
    assert bench.truth.routes(bench.table) == {}


def test_a_settled_route_gives_its_present_instance(bench, slot, network, nat):
    first, second = network.new_instance(), network.new_instance()
    record = bench.read(bench.create(slot, first))
    for target, instance in [({"InstanceId": second}, second), ({"NatGatewayId": nat}, None)]:
        someone(bench, "ReplaceRoute", **target)
        bench.settle()
        record = bench.read(record)
        assert record.details.get("instance_id") == instance


def test_a_replaced_route_stays_in_state_if_its_own_create_has_failed(bench, slot, nat, igw):
    replaced = bench.create(slot, nat)
    bench.next_run()
    bench.intent.will_write(slot)
    assert bench.apply({slot: igw}).errors
    with pytest.raises(Conflict, match="has not taken it over"):
        bench.delete(replaced)
