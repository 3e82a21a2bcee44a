"""What becomes of an entry or a table, for each answer that a front end can give."""

import pytest

from routekeeper.errors import Conflict
from routekeeper.model.slots import Slot
from routekeeper.model.tables import table_slot
from routekeeper.rules.intent import NotWanted, Progress, Unknown, Wanted
from tests.rules.conftest import BLOCK, alone

MISSING = Unknown("The notes are missing.")


@pytest.mark.parametrize(
    ("answer", "stays_in_ec2", "error"),
    [
        (NotWanted(), False, None),
        (Wanted(Progress.HAS_IT), True, None),
        (Wanted(Progress.WILL_WRITE), True, None),
        (Wanted(Progress.HAS_FAILED, "new"), True, "new declares it, but has not taken it over"),
        (Wanted(Progress.LEFT_OUT, "new"), True, "new declares it, but this run left that out"),
        (MISSING, True, "was not deleted: The notes are missing."),
    ],
)
def test_an_entry_is_deleted_only_if_nothing_wants_it(
    bench, slot, nat, answer, stays_in_ec2, error
):
    stored = alone(bench.create(slot, nat))
    bench.next_run()
    bench.intent.wanted[slot] = answer

    result = bench.driver.delete(stored, bench.intent, bench.op())

    assert (BLOCK in bench.truth.routes(bench.table)) == stays_in_ec2
    assert [error in reason for reason in result.reasons] == ([True] if error else [])
    assert bool(result.records) == bool(error)


def test_an_update_removes_nothing_on_an_unknown_answer(bench, slot, nat):
    stored = alone(bench.create(slot, nat))
    bench.next_run()
    bench.intent.wanted[slot] = MISSING

    result = bench.apply({}, stored, place=bench.table)

    assert (len(result.errors), result.stored, bench.sandbox.writes) == (1, stored, [])


def test_a_table_is_not_deleted_on_an_unknown_answer(bench):
    table = bench.create_table()
    bench.next_run()
    bench.intent.wanted[table_slot(table.id)] = MISSING

    with pytest.raises(Conflict, match="The notes are missing"):
        bench.delete_table(table)

    assert bench.sandbox.writes == []


@pytest.mark.parametrize("lag", [0, 60])
@pytest.mark.parametrize("is_in_use", [False, True])
def test_a_route_is_refused_if_its_table_is_in_use_and_may_be_leaving(
    bench, network, slot, nat, is_in_use, lag
):
    route = bench.create(slot, nat)
    association = bench.create(Slot("association", network.subnet_id), bench.table)
    bench.settle()
    bench.weather(replica_lag_seconds=(lag,))
    if not is_in_use:
        bench.delete(association)
    bench.next_run()
    bench.intent.tables[bench.table] = Unknown("Move it first.")

    result = bench.driver.delete(alone(route), bench.intent, bench.op())

    refusal = (
        f"The {slot} was not deleted: {network.subnet_id} still uses that table. Move it first."
    )
    assert result.reasons == ([refusal] if is_in_use else [])
    assert (BLOCK in bench.truth.routes(bench.table)) == is_in_use


def test_a_failed_read_stops_a_delete(bench, slot, nat):
    stored = alone(bench.create(slot, nat))
    bench.settle()
    bench.sandbox.obstruct("DescribeRouteTables", "UnauthorizedOperation")

    result = bench.driver.delete(stored, bench.intent, bench.op())

    assert (len(result.errors), result.stored, bench.sandbox.writes) == (1, stored, [])
