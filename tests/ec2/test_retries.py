"""Retries keep to the operation's clock, its deadline and its seed."""

from itertools import pairwise

import pytest

from routekeeper.errors import RoutekeeperError
from routekeeper.timing.clock import InterruptibleClock
from tests.ec2.support import Stub


def times_of_attempts(stub, seconds):
    began, times = stub.clock.now(), []
    stub.op(seconds).retry(lambda: times.append(stub.clock.now() - began), until=bool)
    return times


def test_attempts_begin_at_once_back_off_and_end_at_the_deadline(stub):
    times = times_of_attempts(stub, 60)
    pauses = [later - earlier for earlier, later in pairwise(times)]

    assert (times[0], times[-1]) == (0, pytest.approx(60))
    assert 0.125 <= pauses[0] <= 0.25
    assert 2.5 <= max(pauses) <= 5


def test_a_timeout_of_zero_allows_one_attempt(stub):
    assert times_of_attempts(stub, 0) == [0]


def test_the_seed_fixes_every_pause():
    first, again, other = (times_of_attempts(Stub(seed), 60) for seed in (1, 1, 2))
    assert first == again != other


def test_a_loop_keeps_the_same_times(stub):
    began = stub.clock.now()
    rounds = {number: stub.clock.now() - began for number in stub.op(60).rounds()}
    assert rounds == dict(enumerate(times_of_attempts(Stub(), 60), start=1))


@pytest.mark.parametrize(("seconds", "last"), [(60, 3), (0, 1)])
def test_the_last_result_is_returned_whether_or_not_it_was_accepted(stub, seconds, last):
    results = iter(range(1, 10))
    assert stub.op(seconds).retry(lambda: next(results), until=lambda n: n == 3) == last


def test_an_exception_is_raised_at_once(stub):
    began = stub.clock.now()
    with pytest.raises(ZeroDivisionError):
        stub.op().retry(lambda: 1 / 0, until=bool)
    assert stub.clock.now() == began


def test_ctrl_c_stops_all_but_work_that_must_be_finished(stub):
    stub.clock = InterruptibleClock()
    op = stub.op()
    op.raise_if_cancelled()
    stub.clock.interrupt()

    with pytest.raises(RoutekeeperError, match="Interrupted"):
        op.raise_if_cancelled()
    with pytest.raises(RoutekeeperError, match="Interrupted"):
        op.retry(lambda: False, until=bool)
    op.uninterruptible().raise_if_cancelled()
