import pytest

from routekeeper.errors import Conflict
from routekeeper.model.slots import Slot
from tests.rules.conftest import Bench


@pytest.fixture(scope="module")
def table(network):
    return network.new_transit_table()


@pytest.fixture(scope="module")
def attachment(network):
    return network.new_attachment()


def many(table, count):
    blocks = (f"10.{n // 256}.{n % 256}.0/24" for n in range(count))
    return [Slot("transit_gateway_route", table, block) for block in blocks]


@pytest.mark.parametrize("seed", range(10))
def test_ten_routes_survive_a_refresh_with_one_slow_replica(network, table, attachment, seed):
    bench = Bench(network, seed)
    bench.weather(replica_lag_seconds=(0, 90))
    records = [bench.create(slot, attachment) for slot in many(table, 10)]
    bench.next_run()
    assert [bench.read(record).target for record in records] == [attachment] * 10


def test_a_full_table_is_refreshed_with_one_read_of_ten_pages(bench, table):
    records = [bench.create(slot, "blackhole") for slot in many(table, 10_000)]
    bench.settle()
    assert [bench.read(record).state for record in records] == ["blackhole"] * 10_000
    assert bench.actions == ["SearchTransitGatewayRoutes"] * 10
    bench.next_run()
    assert bench.create(records[-1].slot, "blackhole").adopted
    assert bench.sandbox.count("SearchTransitGatewayRoutes") == 1


def test_a_route_moves_between_an_attachment_and_a_blackhole_in_place(bench, table, attachment):
    [slot] = many(table, 1)
    record = bench.update(bench.create(slot, attachment), "blackhole")
    with pytest.raises(Conflict, match="points to blackhole"):
        bench.create(slot, attachment)
    bench.update(record, attachment)
    assert bench.sandbox.writes[1:] == ["ReplaceTransitGatewayRoute"] * 2
    assert bench.truth.routes(table) == {slot.key: attachment}


def test_ec2s_spelling_of_ipv6_is_understood(bench, table, attachment):
    slot = Slot("transit_gateway_route", table, "2001:db8::/56")
    record = bench.create(slot, attachment)
    bench.settle()
    assert bench.read(record).state == "active"
    assert bench.create(slot, attachment).adopted


def test_a_search_that_is_cut_off_falls_back_on_exact_ones(bench, table):
    records = [bench.create(slot, "blackhole") for slot in many(table, 5)]
    bench.weather(search_cut_off=3)
    bench.settle()
    assert all(bench.read(record) for record in records)
    assert bench.sandbox.count("SearchTransitGatewayRoutes") == 3
    for record in records:
        bench.delete(record)
    assert bench.truth.routes(table) == {}


@pytest.mark.parametrize(("is_deleted", "stays"), [(True, False), (False, True)])
def test_a_blackhole_is_ours_if_its_attachment_has_gone(
    bench, sandbox, network, table, is_deleted, stays
):
    [slot], attachment = many(table, 1), network.new_attachment()
    record = bench.create(slot, attachment)
    if is_deleted:
        sandbox.ec2.delete_transit_gateway_vpc_attachment(TransitGatewayAttachmentId=attachment)
    else:
        address = {"TransitGatewayRouteTableId": table, "DestinationCidrBlock": slot.key}
        bench.sandbox.act("ReplaceTransitGatewayRoute", **address, Blackhole=True)
    bench.settle()

    seen = bench.read(record)
    bench.delete(seen)

    assert (seen.state, seen.target) == ("blackhole", "blackhole" if stays else attachment)
    assert bench.truth.routes(table) == ({slot.key: "blackhole"} if stays else {})
