import pytest

from routekeeper.model.slots import Slot
from tests.rules.conftest import Bench


def create(bench, network, count):
    for n in range(count):
        bench.create(Slot("route", bench.table, f"10.100.{n}.0/24"), network.nat_gateway_id)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("latency", [0.001, 0.025, 0.1])
def test_creates_keep_to_the_speed_of_the_bucket(network, latency, seed):
    bench = Bench(network, seed)
    bench.weather(write_bucket=(50, 5), latency_seconds=latency)
    create(bench, network, 200)
    assert 0 < bench.sandbox.faults["throttle"] <= 20
    assert bench.seconds <= 34.5


def test_nothing_is_paced_before_the_first_throttle(bench, network):
    bench.weather(write_bucket=(200, 5), latency_seconds=0.01)
    create(bench, network, 200)
    assert bench.seconds == pytest.approx(200 * 0.01)


def test_one_throttle_does_not_hold_a_raised_limit_to_the_default(bench, network):
    bench.weather(latency_seconds=0.01)
    bench.sandbox.obstruct("CreateRoute", "RequestLimitExceeded", 0.01)
    create(bench, network, 250)
    assert bench.seconds < 250 / 5 / 2
