"""A prefix list's reference in a transit gateway's table."""

import pytest

from routekeeper.errors import Conflict
from routekeeper.model.slots import Slot

pytestmark = pytest.mark.usefixtures("either_answer")


@pytest.fixture
def slot(network, hub):
    return Slot("prefix_list_reference", hub.tables[0], network.new_prefix_list("10.7.0.0/16"))


@pytest.mark.parametrize("lost", [0, 0.6])
def test_one_is_retargeted_in_place_and_deleted_under_lag(bench, hub, slot, lost):
    bench.weather(
        replica_lag_seconds=(90,), pending_seconds=8, new_entry_seconds=10, lost_reply_chance=lost
    )
    record = bench.create(slot, hub.attachments[0])
    for target in ("blackhole", hub.attachments[1]):
        bench.next_run()
        record = bench.update(bench.read(record), target)
    bench.next_run()
    bench.delete(record)
    targets = [change.after for change in bench.sandbox.history if change.key == slot.key]
    assert targets == [hub.attachments[0], "blackhole", hub.attachments[1], None]


@pytest.mark.parametrize("lag", [0, 90])
def test_a_twin_is_adopted_and_a_rival_is_refused_or_taken_over(bench, hub, slot, lag):
    bench.weather(replica_lag_seconds=(lag,))
    bench.create(slot, "blackhole")
    bench.next_run()
    assert bench.create(slot, "blackhole").adopted
    with pytest.raises(Conflict, match="points to blackhole"):
        bench.create(slot, hub.attachments[0])
    bench.create(slot, hub.attachments[0], take_over=True)
    assert bench.truth.references(slot.place) == {slot.key: hub.attachments[0]}


def test_a_duplicate_is_adopted_under_a_code_that_says_nothing(bench, slot):
    bench.create(slot, "blackhole")
    bench.next_run()
    bench.sandbox.obstruct("CreateTransitGatewayPrefixListReference", "InvalidParameterValue")
    assert bench.create(slot, "blackhole").adopted


def test_a_settled_one_that_someone_retargets_shows_as_drift_and_is_not_deleted(bench, hub, slot):
    record = bench.create(slot, hub.attachments[0])
    address = {"TransitGatewayRouteTableId": slot.place, "PrefixListId": slot.key}
    bench.sandbox.act("ModifyTransitGatewayPrefixListReference", **address, Blackhole=True)
    bench.settle()
    seen = bench.read(record)
    bench.delete(seen)
    assert bench.truth.references(slot.place) == {slot.key: seen.target} == {slot.key: "blackhole"}
