"""Records that pass between a pack and single routes, or that a killed delete leaves in doubt."""

from threading import Thread

import pytest

from routekeeper.rules.plan import Stored, doubted
from routekeeper.rules.records import from_line, to_line
from tests.rules.conftest import alone, someone, whole


def known(bench, slot, *own):
    return Stored(bench.run.ledger.known([slot], {record.slot: record for record in own}))


@pytest.mark.parametrize("has_its_own", [False, True])
def test_a_carried_record_needs_no_write(bench, slot, nat, has_its_own):
    record = bench.create(slot, nat)
    bench.next_run()
    bench.run.ledger.carry(record, may_be_deleted=False, is_fresh=True)
    assert bench.plan({slot: nat}, known(bench, slot, *[record] * has_its_own)).is_empty


def test_a_record_whose_delete_is_under_way_is_not_carried(bench, slot, nat):
    record = bench.create(slot, nat)
    bench.next_run()
    carrier = Thread(
        target=lambda: bench.run.ledger.carry(record, may_be_deleted=False, is_fresh=False)
    )

    def carry_before_the_reply(_):
        carrier.start()
        carrier.join(0.1)

    bench.sandbox.after_call = carry_before_the_reply
    bench.delete(record)
    carrier.join()

    assert known(bench, slot).records == {}


def test_a_record_whose_delete_went_unanswered_is_written_again(bench, slot, nat):
    record = bench.create(slot, nat)
    bench.settle()
    bench.lose_replies("DeleteRoute")
    bench.lose_replies("DeleteRoute", 10_000, applied=False)
    assert bench.driver.delete(alone(record), bench.intent, bench.op(5)).errors

    bench.run.ledger.carry(record, may_be_deleted=False, is_fresh=False)
    whole(bench.apply({slot: nat}, known(bench, slot)))

    assert bench.truth.routes(bench.table) == {slot.key: nat}


def test_a_turn_that_is_undone_half_way_keeps_the_retarget_that_it_made(bench, slot, nat, igw):
    single = bench.create(slot, nat)
    bench.settle()
    packed = bench.update(single, igw)
    bench.next_run()
    single = bench.read(single)
    bench.run.ledger.carry(packed, may_be_deleted=False, is_fresh=True)
    # An engine stores nothing for an empty plan.
    if not bench.plan({slot: igw}, stored := known(bench, slot, single)).is_empty:
        single = whole(bench.apply({slot: igw}, stored)).records[slot]

    bench.settle()
    bench.delete(single)
    assert bench.truth.routes(bench.table) == {}


@pytest.mark.parametrize("has_its_own", [False, True])
def test_a_stale_refresh_does_not_hide_what_a_killed_delete_removed(bench, slot, nat, has_its_own):
    record = bench.create(slot, nat)
    bench.settle()
    bench.weather(replica_lag_seconds=(90,))
    bench.delete(record)
    bench.next_run()
    assert bench.read(record).state == "active"
    bench.run.ledger.carry(record, may_be_deleted=True, is_fresh=True)
    whole(bench.apply({slot: nat}, known(bench, slot, *[record] * has_its_own)))
    assert bench.truth.routes(bench.table) == {slot.key: nat}


def test_a_doubted_record_does_not_come_to_own_a_takeover(bench, slot, nat, igw):
    record = bench.create(slot, nat)
    bench.settle()
    someone(bench, "ReplaceRoute", GatewayId=igw)
    failed = bench.apply({slot: nat}, doubted(alone(bench.read(record))))
    assert failed.errors

    bench.next_run()
    bench.delete(from_line(slot.place, to_line(failed.records[slot])))
    assert bench.truth.routes(bench.table) == {slot.key: igw}


@pytest.mark.parametrize("is_there", [False, True])
def test_a_doubted_route_outlives_an_unanswered_retarget(bench, slot, nat, igw, is_there):
    record = bench.create(slot, nat)
    bench.next_run()
    if not is_there:
        bench.delete(record)
    bench.next_run()
    bench.lose_replies("CreateRoute", times=1000)
    failed = bench.apply({slot: igw}, doubted(alone(record)), seconds=5)

    bench.settle()
    record = bench.read(from_line(slot.place, to_line(failed.records[slot])))
    assert record.written == (nat if is_there else igw)
