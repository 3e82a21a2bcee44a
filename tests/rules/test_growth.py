"""The work for a set grows with its size, and no faster. Calls are counted, never timed."""

from cProfile import Profile

import pytest

from routekeeper.ec2.kinds import route_slot
from tests.rules.conftest import Bench, whole


def python_calls_for_a_life(bench, table, first, second, count):
    slots = [route_slot(table, f"10.100.{n}.0/24") for n in range(count)]
    with Profile() as profile:
        stored = whole(bench.apply(dict.fromkeys(slots, first), place=table)).stored
        bench.settle()
        stored = bench.driver.refresh(stored, bench.op())
        stored = whole(bench.apply(dict.fromkeys(slots[::2], second), stored, place=table)).stored
        bench.settle()
        whole(bench.driver.delete(stored, bench.intent, bench.op()))
    return sum(
        each.callcount
        for each in profile.getstats()
        if "routekeeper/" in (file := getattr(each.code, "co_filename", ""))
        and "routekeeper/sandbox" not in file
    )


@pytest.mark.parametrize("is_transit", [False, True], ids=["vpc", "transit"])
def test_five_times_the_routes_is_five_times_the_work(network, hub, nat, igw, is_transit):
    def work(count):
        bench = Bench(network)
        way = (hub.tables[0], *hub.attachments) if is_transit else (bench.table, nat, igw)
        return python_calls_for_a_life(bench, *way, count)

    assert work(200) <= 5 * work(40)
