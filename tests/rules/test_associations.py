import pytest

from routekeeper.errors import Conflict, RoutekeeperError
from routekeeper.model.signatures import PROPAGATING
from routekeeper.model.slots import Desired, Slot
from routekeeper.rules.readiness import wait_until_ready
from tests.rules.conftest import Bench


@pytest.fixture(params=["subnet_id", "internet_gateway_id"])
def slot(request, network):
    return Slot("association", getattr(network, request.param))


@pytest.fixture
def main(bench):
    return Slot("main_association", bench.vpc)


@pytest.fixture
def other(bench):
    return bench.sandbox.new_table(bench.vpc)


def someone_moves(bench, record, table):
    return bench.sandbox.act(
        "ReplaceRouteTableAssociation",
        AssociationId=record.details["association_id"],
        RouteTableId=table,
    )["NewAssociationId"]


def test_three_tables_and_six_associations_survive_reads_that_hit_then_miss(network):
    subnets = [network.new_subnet() for _ in range(6)]
    for seed in range(10):
        bench = Bench(network, seed)
        bench.weather(replica_lag_seconds=(0, 120), new_table_seconds=3)
        tables = [bench.create_table(name) for name in "abc"]
        wanted = {subnet: tables[n % 3].id for n, subnet in enumerate(subnets)}
        records = [bench.create(Slot("association", s), table) for s, table in wanted.items()]
        bench.next_run()
        assert all(bench.tables.read(table, bench.op()) for table in tables)
        assert {each.slot.place: bench.read(each).target for each in records} == wanted
        assert bench.truth.associations(bench.vpc) == wanted


def test_a_retarget_is_one_replace(bench, slot, other):
    bench.update(bench.create(slot, bench.table), other)
    assert bench.actions == ["AssociateRouteTable", "ReplaceRouteTableAssociation"]
    assert bench.truth.associations(bench.vpc) == {slot.place: other}


def test_another_table_is_a_conflict(bench, slot, other):
    bench.create(slot, other)
    with pytest.raises(Conflict, match=f"points to {other}"):
        bench.create(slot, bench.table)


def test_an_update_follows_a_superseded_id_through_stale_reads(bench, slot, other):
    record = bench.create(slot, bench.table)
    bench.next_run(after_seconds=100)
    someone_moves(bench, record, bench.table)
    bench.weather(replica_lag_seconds=(90,))
    bench.update(record, other)
    assert bench.truth.associations(bench.vpc) == {slot.place: other}
    assert bench.sandbox.writes == ["ReplaceRouteTableAssociation"]


@pytest.mark.parametrize("taken_over", [False, True])
def test_a_delete_follows_a_superseded_id_only_to_our_table(bench, slot, other, taken_over):
    record = bench.create(slot, bench.table)
    someone_moves(bench, record, other if taken_over else bench.table)
    bench.next_run()
    bench.delete(record)
    assert bench.truth.associations(bench.vpc) == ({slot.place: other} if taken_over else {})


def test_the_original_main_table_is_restored_after_a_retarget_and_a_rename(bench, main, other):
    original = bench.truth.main_table(bench.vpc)
    bench.update(bench.create(main, bench.table), other)
    bench.next_run()
    renamed = bench.create(main, other)
    assert bench.truth.main_table(bench.vpc) == other
    bench.next_run()
    bench.delete(renamed)
    assert bench.truth.main_table(bench.vpc) == original
    assert bench.truth.tags(other) == {}


def test_the_main_table_stays_if_the_original_is_gone(bench, main):
    original = bench.truth.main_table(bench.vpc)
    record = bench.create(main, bench.table)
    bench.sandbox.act("DeleteRouteTable", RouteTableId=original)
    bench.next_run()
    bench.delete(record)
    assert bench.truth.main_table(bench.vpc) == bench.table
    assert f"{original} is gone" in bench.said[-1]


def test_a_propagation_waits_for_its_gateway_and_is_removed(bench, network):
    bench.sandbox.obstruct("EnableVgwRoutePropagation", "Gateway.NotAttached", 20)
    record = bench.create(Slot("propagation", bench.table, network.vpn_gateway_id), PROPAGATING)
    assert bench.read(record).state == "active"
    bench.next_run()
    bench.delete(record)
    assert bench.truth.propagating(bench.table) == set()


@pytest.mark.parametrize("is_moved", [False, True])
def test_a_settled_association_gives_its_present_id(bench, slot, other, is_moved):
    record = bench.create(slot, bench.table)
    present = someone_moves(bench, record, other if is_moved else bench.table)
    bench.settle()
    assert bench.read(record).details == {"association_id": present}


def test_a_settled_main_association_remembers_the_original_table(bench, main, other):
    original = bench.truth.main_table(bench.vpc)
    record = bench.create(main, bench.table)
    someone_moves(bench, record, other)
    bench.settle()
    assert bench.read(record).details["original_route_table_id"] == original


def test_an_association_that_failed_shows_why(bench, network):
    record = bench.create(Slot("association", network.subnet_id), bench.table)
    bench.sandbox.act("FailAssociation", SubnetId=network.subnet_id, StatusMessage="No room")
    assert bench.read(record).state == "unconfirmed"
    assert "No room" in bench.said[-1]
    wants = [(bench.slots.kinds["association"], Desired(record.slot, record.target))]
    assert wait_until_ready(wants, bench.op(1)) == [f"the {record.slot} failed: No room"]


def test_an_association_that_comes_back_failed_is_an_error(bench, slot):
    reply = (
        "<Reply><requestId>1</requestId><associationId>rtbassoc-1</associationId><associationState>"
        "<state>failed</state><statusMessage>No room</statusMessage></associationState></Reply>"
    )
    bench.sandbox.garble("AssociateRouteTable", 200, reply, applied=False)
    with pytest.raises(RoutekeeperError, match="No room"):
        bench.create(slot, bench.table)


def test_a_pools_association_is_not_taken_for_the_main_one(bench, main, other):
    record = bench.create(main, bench.table)
    someone_moves(bench, record, other)
    bench.sandbox.act("AssociatePool", RouteTableId=bench.table, PublicIpv4Pool="ipv4pool-ec2-1")
    bench.settle()
    assert bench.read(record).target == other
