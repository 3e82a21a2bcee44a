"""Propagations and endpoint associations: slots that have only one possible target."""

import pytest

from routekeeper.errors import RoutekeeperError
from routekeeper.model.signatures import PROPAGATING
from routekeeper.model.slots import Slot

pytestmark = pytest.mark.usefixtures("either_answer")


@pytest.fixture(scope="module")
def endpoint(network):
    return network.new_gateway_endpoint()


@pytest.fixture(params=["propagation", "transit_gateway_propagation", "endpoint_association"])
def new_slot(request, bench, network, hub, endpoint):
    """In a table that is made on the spot."""
    parent, key = {
        "propagation": (bench.vpc, network.vpn_gateway_id),
        "transit_gateway_propagation": (hub.id, hub.attachments[0]),
        "endpoint_association": (bench.vpc, endpoint),
    }[request.param]
    return lambda: Slot(request.param, bench.create_table(parent=parent).id, key)


def changes(bench, slot):
    """Whether it was there after each change."""
    history = bench.sandbox.history
    return [bool(c.after) for c in history if (c.place, c.key) == (slot.place, slot.key)]


@pytest.mark.parametrize("lost", [0, 0.6])
def test_one_is_made_kept_and_deleted_before_anything_shows_it(bench, new_slot, lost):
    bench.weather(replica_lag_seconds=(90,), new_table_seconds=10, pending_seconds=20)
    slot = new_slot()
    bench.weather(
        **vars(bench.sandbox.weather) | {"new_entry_seconds": 25, "lost_reply_chance": lost}
    )
    record = bench.create(slot, PROPAGATING)
    bench.next_run()
    record = bench.update(bench.read(record), PROPAGATING)
    bench.next_run()
    bench.delete(record)
    assert changes(bench, slot) == [True, False]


@pytest.mark.parametrize("lag", [0, 590])
@pytest.mark.parametrize("deletes_last", [True, False])
def test_a_rename_never_removes_one(bench, new_slot, deletes_last, lag):
    bench.weather(replica_lag_seconds=(lag,))
    record = bench.create(new_slot(), PROPAGATING)
    bench.next_run()
    bench.rename(record, deletes_last=deletes_last)
    assert changes(bench, record.slot) == [True]
    assert bench.seconds < 1


def test_a_settled_one_is_seen_until_it_goes_and_is_then_no_trouble_to_delete(bench, new_slot):
    bench.weather(pending_seconds=20)
    record = bench.create(new_slot(), PROPAGATING)
    bench.settle()
    assert bench.read(record).state in ("active", "enabled")
    bench.delete(record)
    bench.next_run()
    assert bench.read(record) is None
    bench.delete(record)
    assert bench.sandbox.writes in ([], ["DisableVgwRoutePropagation"])


def test_a_second_endpoint_of_one_service_is_refused_at_once(bench, network, endpoint):
    bench.create(Slot("endpoint_association", bench.table, endpoint), PROPAGATING)
    second = Slot("endpoint_association", bench.table, network.new_gateway_endpoint())
    with pytest.raises(RoutekeeperError, match="one for each service"):
        bench.create(second, PROPAGATING)
    assert bench.seconds < 1
