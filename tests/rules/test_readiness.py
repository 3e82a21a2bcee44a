import pytest

from routekeeper.model.slots import Desired, Slot
from routekeeper.rules.readiness import wait_until_ready


def wait(bench, records, seconds=300, **options):
    wants = [Desired(record.slot, record.target, **options) for record in records]
    bench.next_run()
    return wait_until_ready([(bench.slots.kinds[w.slot.kind], w) for w in wants], bench.op(seconds))


def route(bench, target, n=0):
    return bench.create(Slot("route", bench.table, f"10.100.{n}.0/24"), target)


def test_a_table_that_is_ready_takes_one_read(bench, network):
    records = [route(bench, network.nat_gateway_id, n) for n in range(20)]
    records.append(bench.create(Slot("association", network.subnet_id), bench.table))
    assert wait(bench, records) == []
    assert bench.actions == ["DescribeRouteTables"]


def test_it_waits_out_the_lag_with_progress_and_no_write(bench, network):
    bench.weather(replica_lag_seconds=(90,))
    assert wait(bench, [route(bench, network.nat_gateway_id)]) == []
    assert 88 < bench.seconds < 96
    assert bench.said[0].startswith("0 of 1 ready")
    assert bench.sandbox.writes == []


def test_at_the_timeout_it_names_what_is_not_ready(bench, network):
    ready = route(bench, network.nat_gateway_id)
    bench.settle()
    bench.weather(replica_lag_seconds=(90,))
    late = route(bench, network.nat_gateway_id, 1)
    assert wait(bench, [ready, late], 30) == [f"the {late.slot} is not visible yet"]
    assert bench.seconds == pytest.approx(30, abs=0.2)


def test_another_target_is_not_ready_unless_ignored(bench, network):
    nat, igw = network.nat_gateway_id, network.internet_gateway_id
    record = route(bench, nat)
    bench.update(record, igw)
    assert wait(bench, [record], 1) == [f"the {record.slot} points to {igw}, not {nat}"]
    assert wait(bench, [record], 1, ignore_target=True) == []


def test_a_blackhole_is_ready_only_if_it_was_asked_for(bench, network, sandbox):
    doomed = network.new_nat_gateway()
    dead = route(bench, doomed)
    sandbox.ec2.delete_nat_gateway(NatGatewayId=doomed)
    slot = Slot("transit_gateway_route", network.new_transit_table(), "10.0.0.0/8")
    [problem] = wait(bench, [dead, bench.create(slot, "blackhole")], 1)
    assert problem == f"the {dead.slot} is a blackhole: its target {doomed} is gone or detached"
