"""What Terraform's plan tells the ledger of its apply about tables."""

from dataclasses import replace

import pytest

from routekeeper.model.forms import Declaration
from routekeeper.model.slots import Slot
from routekeeper.model.tables import TableWant, table_slot
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.plan import Declared, Stored
from terraform_routekeeper.handover import Handover
from tests.rules.conftest import alone, whole


@pytest.fixture
def new_process(bench, tmp_path):
    def start(*in_state):
        bench.next_run(ledger=Ledger(deletes_last=False))
        handover = Handover(bench.run, tmp_path)
        for stored in in_state:
            handover.sight(stored)
        return handover

    return start


def keeping(table):
    return Declared(table=TableWant(table.vpc_id, {}, table.owner_tag))


@pytest.mark.parametrize("has_notes", [True, False])
def test_a_deposed_table_that_its_replacement_adopted_stays(bench, new_process, has_notes):
    deposed = Stored(table=bench.create_table())
    bench.next_run()
    current = Stored(table=bench.create_table())
    planning = new_process(deposed, current)
    planning.plan("current", current, keeping(current.table), stays=True)
    private = planning.plan("deposed", deposed, None, stays=False)
    if has_notes:
        planning.close()

    applying = new_process()
    if not has_notes and planning.is_shared(current):
        bench.apply({}, current, table=keeping(current.table).table)
    whole(bench.keeper.delete(applying.before_delete(deposed, private), "", bench.op()))
    assert current.table.id in bench.truth.tables(bench.vpc)


def test_a_move_learns_that_its_old_table_is_still_declared(bench, network, new_process):
    table, slot = bench.create_table(), Slot("association", network.subnet_id)
    association = alone(bench.create(slot, table.id))
    moved = Declared([Declaration(slot, bench.table)])
    planning = new_process(Stored(table=table), association)
    planning.plan("table", Stored(table=table), keeping(table), stays=True)
    planning.plan("association", association, moved, stays=True)
    planning.close()

    new_process().before_write(association, moved)
    assert bench.run.ledger.is_wanted(table_slot(table.id))


def test_a_table_awaits_a_subnet_that_only_the_refresh_found_on_it(bench, network, new_process):
    table, slot = Stored(table=bench.create_table()), Slot("association", network.subnet_id)
    record = bench.create(slot, bench.table)
    drifted = alone(replace(record, target=table.table.id))
    planning = new_process(table, alone(record))
    planning.plan("association", drifted, Declared([Declaration(slot, bench.table)]), stays=True)
    private = planning.plan("table", table, None, stays=False)
    planning.close()

    new_process().before_delete(table, private)
    assert bench.run.ledger.fate(table.table.id).moving_out == {network.subnet_id}


def test_an_earlier_plans_notes_keep_no_table_of_another_resource(bench, new_process):
    one, other = (Stored(table=bench.create_table(owner)) for owner in "ab")
    never_applied = new_process(one, other)
    never_applied.plan("one", one, None, stays=False)
    never_applied.plan("other", other, keeping(other.table), stays=True)
    never_applied.close()

    new_process().before_write(one, keeping(one.table))
    assert not bench.run.ledger.is_wanted(table_slot(other.table.id))
