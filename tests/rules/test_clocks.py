"""A record is stamped with EC2's time, whatever the clock of the machine that wrote it shows."""

import pytest

from tests.rules.conftest import BLOCK, many, whole


class WrongClock:
    def __init__(self, right, seconds_ahead):
        self.sleep, self.now = right.sleep, lambda: right.now() + seconds_ahead


def test_a_writer_whose_clock_is_ahead_slows_no_refresh(bench, nat):
    bench.next_run(clock=WrongClock(bench.clock, 240))
    stored = whole(bench.apply(dict.fromkeys(many(bench, 25), nat))).stored
    bench.next_run()

    assert bench.driver.refresh(stored, bench.op()).records.keys() == stored.records.keys()
    assert bench.actions == ["DescribeRouteTables"]
    assert bench.seconds < 1


@pytest.mark.parametrize(("writer", "reader"), [(-660, 0), (0, 660)])
def test_a_young_route_outlives_lag_whichever_clock_is_wrong(bench, slot, nat, writer, reader):
    bench.weather(replica_lag_seconds=(120,))
    bench.next_run(clock=WrongClock(bench.clock, writer))
    record = bench.create(slot, nat)
    bench.next_run(clock=WrongClock(bench.clock, reader))

    assert bench.read(record).state == "unconfirmed"


def test_a_deleter_whose_clock_is_ahead_takes_no_stale_target_for_a_takeover(bench, slot, nat, igw):
    record = bench.create(slot, nat)
    bench.settle()
    bench.weather(replica_lag_seconds=(120,))
    record = bench.update(record, igw)
    bench.next_run(clock=WrongClock(bench.clock, 660))

    bench.delete(record)

    assert BLOCK not in bench.truth.routes(bench.table)
