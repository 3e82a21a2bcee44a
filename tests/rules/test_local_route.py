"""The VPC's own block, whose route can be retargeted but neither made nor deleted."""

import pytest

from routekeeper.errors import Conflict
from routekeeper.model.slots import Slot
from routekeeper.rules.plan import Stored

pytestmark = pytest.mark.usefixtures("either_answer")


@pytest.fixture(scope="module")
def appliances(network):
    return network.new_interface(), network.new_endpoint()


@pytest.fixture
def slot(bench, network):
    return Slot("route", bench.table, network.cidr)


@pytest.mark.parametrize("lost", [0, 0.6])
@pytest.mark.parametrize("wait", [1, 700])
def test_it_is_retargeted_and_then_restored(bench, slot, appliances, wait, lost):
    bench.weather(replica_lag_seconds=(90,), lost_reply_chance=lost)
    record = bench.create(slot, appliances[0])
    bench.next_run(after_seconds=wait)
    record = bench.update(bench.read(record), appliances[1])
    bench.next_run(after_seconds=wait)
    bench.delete(bench.read(record))
    targets = [change.after for change in bench.sandbox.history if change.key == slot.key]
    assert targets == [*appliances, None]


def test_once_retargeted_it_is_adopted_or_refused_like_any_route(bench, slot, appliances):
    bench.create(slot, appliances[0])
    bench.next_run()
    with pytest.raises(Conflict, match=f"points to {appliances[0]}"):
        bench.create(slot, appliances[1])
    adopted = bench.create(slot, appliances[0])
    assert (adopted.adopted, bench.sandbox.writes) == (True, [])
    bench.next_run()
    bench.delete(adopted)
    assert bench.truth.routes(bench.table) == {}


def test_an_unanswered_retarget_is_undone_under_reads_of_the_default(bench, slot, appliances):
    bench.weather(replica_lag_seconds=(590,))
    bench.lose_replies("ReplaceRoute", 100)
    result = bench.apply({slot: appliances[0]}, seconds=8)
    assert bench.truth.routes(bench.table) == {slot.key: appliances[0]}

    bench.next_run()
    bench.delete(result.records[slot], seconds=600)
    assert bench.truth.routes(bench.table) == {}


def test_one_that_someone_restored_is_gone(bench, slot, appliances):
    record = bench.create(slot, appliances[0])
    address = {"RouteTableId": slot.place, "DestinationCidrBlock": slot.key}
    bench.sandbox.act("ReplaceRoute", **address, LocalTarget=True)
    bench.settle()
    assert bench.read(record) is None


def test_a_gateway_cannot_take_it(bench, slot, nat):
    with pytest.raises(Conflict, match="only an interface or a firewall"):
        bench.create(slot, nat)


@pytest.mark.parametrize("lag", [0, 90])
def test_it_is_put_back_if_its_table_proves_to_be_in_use(bench, network, appliances, lag):
    table = bench.create_table()
    record = bench.create(Slot("route", table.id, network.cidr), appliances[0])
    bench.sandbox.act("AssociateRouteTable", RouteTableId=table.id, SubnetId=network.subnet_id)
    bench.settle()
    bench.weather(replica_lag_seconds=(lag,))
    bench.delete(record)
    assert bench.driver.delete(Stored(table=table), bench.intent, bench.op()).errors
    assert bench.truth.routes(table.id) == {network.cidr: appliances[0]}
