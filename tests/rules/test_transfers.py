"""Records that pass between a pack and single routes, or that a killed delete leaves in doubt."""

from threading import Thread

import pytest

from pulumi_routekeeper.plugin import pack_state
from pulumi_routekeeper.plugin.call import Call
from pulumi_routekeeper.plugin.pack_state import PackRecord
from pulumi_routekeeper.plugin.program import Program
from pulumi_routekeeper.plugin.report import Report, Transfer
from pulumi_routekeeper.plugin.state import Location
from pulumi_routekeeper.plugin.transfers import Transfers
from routekeeper.rules.plan import Stored, doubted
from routekeeper.rules.records import from_line, to_line
from tests.rules.conftest import alone, someone, whole

PACK_URN = "urn:pulumi:a::a::pulumi-python:dynamic/routekeeper:PackedRoutes::peers-routes"
MARKER_URN = PACK_URN.replace("PackedRoutes", "RoutesWritten") + "-written"


def transferred(bench, record, *own, has_marker=True):
    """Return what a single route starts with, when state has `record` in a pack."""
    inputs = {"routekeeper": {"kind": "packed_routes"}, "routeTableId": bench.table, "routes": {}}
    pack = PackRecord(PACK_URN, {record.slot: record})
    stack = {PACK_URN: pack_state.dump(inputs, pack, Location("us-east-1", "1"))}
    if has_marker:
        stack[MARKER_URN] = {"routekeeper": {"id": "1"}}
    program = Program(bench.run.ledger)
    program.receive(Report(stack_state=stack))
    transfers, own = Transfers(program), {each.slot: each for each in own}
    transfers.allow(Transfer(["peers-routes"], ["single"]))
    call = Call("urn:pulumi:a::a::Route::single")
    return Stored(transfers.records_for(call, [record.slot], own, to_pack=False))


@pytest.mark.parametrize("has_its_own", [False, True])
def test_a_carried_record_needs_no_write(bench, slot, nat, has_its_own):
    record = bench.create(slot, nat)
    bench.next_run()
    assert bench.plan({slot: nat}, transferred(bench, record, *[record] * has_its_own)).is_empty


def test_a_record_whose_delete_is_under_way_is_not_carried(bench, slot, nat):
    record = bench.create(slot, nat)
    bench.next_run()
    found = []
    carrier = Thread(target=lambda: found.append(transferred(bench, record)))

    def carry_before_the_reply(_):
        carrier.start()
        carrier.join(0.1)

    bench.sandbox.after_call = carry_before_the_reply
    bench.delete(record)
    carrier.join()

    assert found == [Stored()]


def test_a_record_whose_delete_went_unanswered_is_written_again(bench, slot, nat):
    record = bench.create(slot, nat)
    bench.settle()
    bench.lose_replies("DeleteRoute")
    bench.lose_replies("DeleteRoute", 10_000, applied=False)
    assert bench.driver.delete(alone(record), bench.intent, bench.op(5)).errors

    whole(bench.apply({slot: nat}, transferred(bench, record)))

    assert bench.truth.routes(bench.table) == {slot.key: nat}


def test_a_turn_that_is_undone_half_way_keeps_the_retarget_that_it_made(bench, slot, nat, igw):
    single = bench.create(slot, nat)
    bench.settle()
    packed = bench.update(single, igw)
    bench.next_run()
    single = bench.read(single)
    # An engine stores nothing for an empty plan.
    if not bench.plan({slot: igw}, stored := transferred(bench, packed, single)).is_empty:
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
    whole(
        bench.apply(
            {slot: nat}, transferred(bench, record, *[record] * has_its_own, has_marker=False)
        )
    )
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
