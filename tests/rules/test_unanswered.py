"""Writes that may have landed, though nothing said so before the timeout."""

from itertools import permutations

import pytest

from routekeeper.errors import Conflict
from routekeeper.model.slots import UNCONFIRMED
from routekeeper.rules.intent import Previous, Progress, Wanted
from tests.rules.conftest import BLOCK, alone, someone, whole


def lose_replies(bench, action, *, times=1000, applied=True):
    bench.sandbox.garble(action, 502, "<html>Bad Gateway</html>", applied=applied, times=times)


def test_an_unconfirmed_create_does_not_free_the_old_name(bench, slot, nat):
    bench.weather(replica_lag_seconds=(590,))
    old = bench.create(slot, nat)
    bench.next_run()
    bench.intent.wanted[slot] = Wanted(Progress.HAS_FAILED, "new")
    lose_replies(bench, "CreateRoute", times=1)
    assert bench.apply({slot: nat}, seconds=8).records[slot].state == UNCONFIRMED

    with pytest.raises(Conflict, match="has not taken it over"):
        bench.delete(old)


def test_an_unconfirmed_create_fails_and_is_kept(bench, slot, nat):
    bench.weather(replica_lag_seconds=(590,))
    bench.next_run()
    lose_replies(bench, "CreateRoute", times=1)
    result = bench.apply({slot: nat}, seconds=8)
    assert (len(result.errors), result.records[slot].state) == (1, UNCONFIRMED)


@pytest.mark.parametrize("refresh", [False, True])
@pytest.mark.parametrize("landed", [False, True])
def test_an_unanswered_retarget_leaves_the_entry_ours(bench, slot, nat, igw, landed, refresh):
    stored = alone(bench.create(slot, nat))
    lose_replies(bench, "ReplaceRoute", applied=landed)
    record = bench.apply({slot: igw}, stored, seconds=8).records[slot]
    bench.settle()
    bench.delete(bench.read(record) if refresh else record)
    assert bench.truth.routes(bench.table) == {}


def test_a_retarget_that_proved_not_to_have_landed_is_forgotten(bench, slot, nat, igw):
    stored = alone(bench.create(slot, nat))
    lose_replies(bench, "ReplaceRoute", applied=False)
    record = bench.apply({slot: igw}, stored, seconds=8).records[slot]
    bench.settle()
    record = bench.read(record)
    someone(bench, "ReplaceRoute", GatewayId=igw)
    bench.next_run()
    bench.delete(record)
    assert bench.truth.routes(bench.table) == {BLOCK: igw}


def test_an_unanswered_set_keeps_nothing_that_it_saw_was_there(bench, slot, nat):
    someone(bench, "CreateRoute", NatGatewayId=nat)
    lose_replies(bench, "CreateRoute")
    result = bench.apply({slot: nat}, seconds=8, place=bench.table)
    bench.next_run()
    whole(bench.driver.delete(result.stored, bench.intent, bench.op()))
    assert bench.truth.routes(bench.table) == {BLOCK: nat}


@pytest.mark.parametrize("delete_first", [False, True])
@pytest.mark.parametrize("landed", [False, True])
def test_an_entry_stays_ours_when_its_new_owner_goes_unanswered(
    bench, slot, nat, igw, landed, delete_first
):
    old = alone(bench.create(slot, nat))
    bench.settle()
    bench.next_run()
    bench.intent.will_write(slot)
    bench.intent.previous[slot] = Previous(old.records[slot])
    lose_replies(bench, "ReplaceRoute", applied=landed)
    steps = [
        lambda: bench.apply({slot: igw}, seconds=8),
        lambda: bench.driver.delete(old, bench.intent, bench.op()),
    ]
    results = [step() for step in (reversed(steps) if delete_first else steps)]
    bench.settle()
    for result in results:
        whole(bench.driver.delete(result.stored, bench.intent, bench.op()))
    assert bench.truth.routes(bench.table) == {}


@pytest.mark.parametrize("order", list(permutations(["create", "old", "tainted"])))
def test_an_unconfirmed_record_is_no_heir_to_a_live_entry(bench, slot, nat, igw, order):
    old = alone(bench.create(slot, nat))
    lose_replies(bench, "CreateRoute", applied=False)
    tainted = bench.apply({slot: igw}, seconds=8).stored
    bench.settle()
    bench.next_run()
    bench.intent.will_write(slot)
    steps = {
        "create": lambda: bench.apply({slot: igw}, seconds=8),
        "old": lambda: bench.driver.delete(old, bench.intent, bench.op()),
        "tainted": lambda: bench.driver.delete(tainted, bench.intent, bench.op()),
    }
    results = [steps[name]() for name in order]
    assert nat in [record.written for result in results for record in result.records.values()]
