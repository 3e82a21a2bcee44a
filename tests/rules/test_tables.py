import pytest

from routekeeper.errors import Conflict, Ec2Error, RoutekeeperError
from routekeeper.model.slots import Slot
from routekeeper.model.tags import OWNER_TAG, IgnoredTags


def tables_made(bench):
    tables = bench.truth.tables(bench.vpc)
    return [table for table in tables if OWNER_TAG in bench.truth.tags(table)]


def user_tags(bench, table_id):
    return {k: v for k, v in bench.truth.tags(table_id).items() if k != OWNER_TAG}


def someone_tags(bench, table_id, **tags):
    listed = [{"Key": key, "Value": value} for key, value in tags.items()]
    bench.sandbox.act("CreateTags", Resources=[table_id], Tags=listed)


def test_a_lost_reply_makes_one_table(bench):
    bench.weather(lost_reply_chance=1)
    bench.sandbox.after_call = lambda call: call.reply_lost and bench.weather()
    record = bench.create_table()
    assert bench.sandbox.count("CreateRouteTable") == 2
    assert tables_made(bench) == [record.id]


def test_someone_elses_route_is_no_drift(bench, network):
    record = bench.create_table()
    bench.create(Slot("route", record.id, "0.0.0.0/0"), network.nat_gateway_id)
    bench.settle()
    bench.update_table(bench.tables.read(record, bench.op()))
    assert bench.sandbox.writes == []


def test_a_table_hidden_for_minutes_is_kept(bench):
    bench.weather(replica_lag_seconds=(400,))
    record = bench.tables.read(bench.create_table(), bench.op())
    assert record.state == "unconfirmed"
    assert tables_made(bench) == [bench.update_table(record).id]


def test_a_young_table_that_is_gone_says_when_a_refresh_drops_it(bench):
    record = bench.create_table()
    bench.sandbox.act("DeleteRouteTable", RouteTableId=record.id)
    with pytest.raises(RoutekeeperError, match=r"A refresh in 5\d\d s or later drops it"):
        bench.update_table(bench.tables.read(record, bench.op()))
    bench.settle()
    assert bench.tables.read(record, bench.op()) is None


@pytest.mark.parametrize("lag", [0, 90])
def test_a_table_that_never_reached_state_is_taken_back_and_a_deleted_one_is_not(bench, lag):
    bench.weather(replica_lag_seconds=(lag,))
    lost = bench.create_table(tags={"old": "1"})
    bench.next_run(after_seconds=lag + 1)
    record = bench.create_table(tags={"new": "1"})
    assert tables_made(bench) == [lost.id] == [record.id]
    assert user_tags(bench, record.id)["new"] == "1"
    bench.next_run()
    bench.delete_table(record)
    assert tables_made(bench) == []
    again = bench.create_table()
    assert tables_made(bench) == [again.id]


@pytest.mark.parametrize("lag", [0, 90])
def test_a_new_table_with_the_old_name_of_a_renamed_one_is_a_second_table(bench, lag):
    first = bench.create_table("a")
    bench.settle()
    bench.weather(replica_lag_seconds=(lag,))
    bench.update_table(first, "b")
    bench.next_run()
    assert bench.create_table("a").id != first.id
    assert user_tags(bench, first.id) == {}


@pytest.mark.parametrize("lag", [0, 90])
def test_a_table_in_use_is_not_taken_for_an_orphan(bench, network, lag):
    first = bench.create_table()
    bench.settle()
    bench.weather(replica_lag_seconds=(lag,))
    bench.create(Slot("association", network.subnet_id), first.id)
    bench.next_run()
    assert bench.create_table().id != first.id


def test_an_orphan_that_reads_cannot_confirm_is_neither_taken_nor_doubled(bench):
    orphan = bench.create_table()
    bench.settle()
    bench.weather(replica_lag_seconds=(400,))
    with pytest.raises(RoutekeeperError, match=f"No read of {orphan.id} .* was recent enough"):
        bench.create_table()
    assert tables_made(bench) == [orphan.id]


def test_a_tag_that_is_ignored_later_is_not_removed(bench):
    record = bench.create_table(tags={"audit": "1"})
    bench.next_run(ignored_tags=IgnoredTags(keys=("audit",)))
    bench.update_table(record, tags={"Name": "x"})
    assert user_tags(bench, record.id) == {"Name": "x", "audit": "1"}


def test_a_table_from_another_providers_state_loses_no_tag(bench):
    someone_tags(bench, bench.table, stray="1")
    record = bench.tables.inherit(bench.table, bench.vpc, (), bench.op())
    assert bench.sandbox.writes == []
    bench.update_table(record)
    assert user_tags(bench, bench.table) == {"stray": "1"}


def test_a_table_in_another_vpc_is_not_adopted(bench):
    with pytest.raises(Conflict, match="not vpc-0123abcd"):
        bench.create_table(adopt_id=bench.table, parent="vpc-0123abcd")


def test_a_delete_waits_for_a_new_table_and_fails_if_time_is_too_short(bench):
    bench.weather(new_table_seconds=25)
    record = bench.create_table()
    bench.next_run()
    with pytest.raises(Ec2Error, match="at the 8 s timeout"):
        bench.delete_table(record, seconds=8)
    bench.delete_table(record)
    assert tables_made(bench) == []


@pytest.mark.parametrize(
    ("kind", "place", "blocker"),
    [
        ("association", "subnet_id", "{} uses it"),
        ("main_association", "vpc_id", "main table of {}"),
    ],
)
def test_a_table_in_use_is_not_deleted_and_nobody_is_rerouted(bench, network, kind, place, blocker):
    record, user = bench.create_table(), getattr(network, place)
    bench.create(Slot(kind, user), record.id)
    bench.next_run()
    with pytest.raises(Conflict, match=blocker.format(user)):
        bench.delete_table(record)
    assert bench.sandbox.writes == []


def test_a_delete_leaves_a_settled_table_that_another_resource_adopted(bench):
    record = bench.create_table("a")
    bench.create_table("b", adopt_id=record.id)
    bench.settle()
    bench.delete_table(record)
    assert tables_made(bench) == [record.id]
