"""A transit gateway's table: a create with no client token, and a delete that has to wait."""

import pytest

from routekeeper.errors import RoutekeeperError
from routekeeper.model.signatures import PROPAGATING
from routekeeper.model.slots import Slot
from routekeeper.model.tags import OWNER_TAG, RETIRED
from routekeeper.rules.plan import Stored
from tests.rules.conftest import BLOCK, Bench, CtrlC, whole

CREATE = "CreateTransitGatewayRouteTable"


def made(bench, hub):
    tables = bench.truth.transit_tables(hub.id)
    return [table for table in tables if OWNER_TAG in bench.truth.tags(table)]


def fill(bench, hub, room):
    for _ in range(20 - room - len(bench.truth.transit_tables(hub.id))):
        bench.sandbox.act(CREATE, TransitGatewayId=hub.id)


@pytest.mark.parametrize("lag", [0, 30, 90, 200])
@pytest.mark.parametrize("times", [1, 2])
@pytest.mark.parametrize("applied", [True, False])
def test_lost_replies_leave_one_table(bench, hub, applied, times, lag):
    bench.weather(replica_lag_seconds=(lag,), pending_seconds=8, new_table_seconds=3)
    bench.lose_replies(CREATE, times, applied=applied)
    record = bench.create_table(parent=hub.id)
    assert (made(bench, hub), bench.said) == ([record.id], [])


def test_a_create_that_shows_in_time_is_not_sent_again(bench, hub):
    bench.weather(replica_lag_seconds=(30,))
    bench.lose_replies(CREATE)
    bench.create_table(parent=hub.id)
    assert bench.sandbox.writes == [CREATE]


def test_a_lost_create_that_filled_the_quota_is_found(bench, hub):
    fill(bench, hub, room=1)
    bench.weather(replica_lag_seconds=(90,))
    bench.lose_replies(CREATE)
    assert [bench.create_table(parent=hub.id).id] == made(bench, hub)


def test_a_full_gateway_is_refused_at_once(bench, hub):
    fill(bench, hub, room=0)
    with pytest.raises(RoutekeeperError, match="raise the quota"):
        bench.create_table(parent=hub.id)
    assert bench.seconds < 1


def test_a_spare_that_no_read_shows_in_time_is_reported(bench, hub):
    bench.weather(replica_lag_seconds=(590,))
    bench.lose_replies(CREATE)
    record = bench.create_table(parent=hub.id)
    assert f"may have a spare table beside {record.id}" in bench.said[-1]


@pytest.mark.parametrize("seed", range(6))
def test_a_lost_create_is_not_confused_with_the_table_that_it_replaces(network, hub, seed):
    bench = Bench(network, seed)
    old = bench.create_table(parent=hub.id)
    bench.settle()
    bench.delete_table(old)
    bench.weather(replica_lag_seconds=(0, 90))
    bench.lose_replies(CREATE, applied=False)
    assert [bench.create_table(parent=hub.id).id] == made(bench, hub)


def test_an_interrupted_search_says_that_the_table_may_exist_and_a_rerun_adopts_it(bench, hub):
    bench.weather(replica_lag_seconds=(30,))
    bench.next_run(clock=(clock := CtrlC(bench.clock)))
    bench.lose_replies(CREATE)
    bench.sandbox.after_call = lambda call: call.action == CREATE and clock.interrupt()
    with pytest.raises(RoutekeeperError, match=r"Interrupted.* may be live"):
        bench.create_table(parent=hub.id)
    bench.next_run(after_seconds=31)
    record = bench.create_table(parent=hub.id)
    assert (made(bench, hub), record.adopted) == ([record.id], True)


@pytest.mark.parametrize("lag", [0, 90])
def test_a_rerun_after_a_crash_adopts_the_table(bench, hub, lag):
    bench.weather(replica_lag_seconds=(lag,), pending_seconds=8)
    lost = bench.create_table(parent=hub.id)
    bench.next_run(after_seconds=lag + 1)
    assert [bench.create_table(parent=hub.id).id] == made(bench, hub) == [lost.id]


@pytest.mark.parametrize("has", ["a route", "a propagation", "an attachment"])
def test_a_table_in_use_is_not_taken_for_an_orphan(bench, hub, has):
    first = bench.create_table(parent=hub.id)
    if has == "a route":
        bench.create(Slot("transit_gateway_route", first.id, BLOCK), "blackhole")
    elif has == "a propagation":
        bench.create(Slot("transit_gateway_propagation", first.id, hub.attachments[0]), PROPAGATING)
    else:
        bench.create(Slot("transit_gateway_association", hub.attachments[0]), first.id)
    bench.next_run()
    assert bench.create_table(parent=hub.id).id != first.id


@pytest.mark.parametrize("lost_replies", [0, 1])
def test_a_table_that_is_still_pending_is_deleted(bench, hub, lost_replies):
    bench.weather(pending_seconds=20, replica_lag_seconds=(30,))
    record = bench.create_table(parent=hub.id)
    bench.next_run()
    bench.lose_replies("DeleteTransitGatewayRouteTable", lost_replies)
    bench.delete_table(record)
    assert made(bench, hub) == []


class Segment:
    """An attachment on a table of ours that has one route."""

    def __init__(self, bench, hub):
        self.bench, self.attachment = bench, hub.attachments[0]
        self.table = bench.create_table(parent=hub.id)
        self.route = bench.create(Slot("transit_gateway_route", self.table.id, BLOCK), "blackhole")
        slot = Slot("transit_gateway_association", self.attachment)
        self.association = bench.create(slot, self.table.id)
        bench.settle()

    def next_apply(self, **known):
        self.bench.next_run()
        self.bench.intent.plan_table(self.table.id, **known)

    def delete_both(self):
        self.bench.delete(self.route)
        return self.bench.driver.delete(
            Stored(table=self.table), self.bench.intent, self.bench.op()
        )


@pytest.fixture
def segment(bench, hub):
    return Segment(bench, hub)


@pytest.mark.parametrize("lag", [0, 90])
def test_a_delete_waits_out_a_slow_disassociation(bench, hub, segment, lag):
    bench.weather(disassociating_seconds=100, replica_lag_seconds=(lag,))
    bench.delete(segment.association)
    whole(segment.delete_both())
    assert made(bench, hub) == []
    assert "CreateTransitGatewayRoute" not in bench.actions


@pytest.mark.parametrize("is_known_to_leave", [False, True])
def test_a_table_that_a_stranger_uses_is_refused_with_its_routes(bench, segment, is_known_to_leave):
    segment.next_apply(is_leaving=is_known_to_leave)
    [error] = segment.delete_both().errors
    assert f"{segment.attachment} uses it" in str(error)
    assert bench.truth.routes(segment.table.id) == {BLOCK: "blackhole"}
    assert bench.seconds < 25


def test_a_default_table_is_left_without_our_tag(bench, hub):
    default = bench.truth.default_transit_table(hub.id)
    record = bench.create_table(parent=hub.id, adopt_id=default)
    bench.next_run()
    bench.delete_table(record)
    assert bench.truth.tags(default) == {}
    assert "never deletes a gateway's default table" in bench.said[-1]


@pytest.mark.parametrize("lag", [0, 90])
@pytest.mark.parametrize("in_a_later_run", [False, True])
def test_a_retired_table_goes_with_its_last_attachment(bench, hub, segment, in_a_later_run, lag):
    bench.weather(disassociating_seconds=34, replica_lag_seconds=(lag,))
    segment.next_apply(is_leaving=True, to_another_table={segment.attachment})
    whole(segment.delete_both())
    assert bench.truth.tags(segment.table.id)[OWNER_TAG] == RETIRED
    assert bench.truth.attachment_routes(segment.attachment) == {BLOCK: "blackhole"}

    if in_a_later_run:
        bench.clock.sleep(lag)
        segment.next_apply()
    bench.update(segment.association, hub.tables[0])
    assert made(bench, hub) == []
