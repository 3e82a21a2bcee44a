"""What Terraform's plan tells the ledger of its apply."""

from dataclasses import replace

import pytest

from routekeeper.errors import Conflict
from routekeeper.model.signatures import Declaration
from routekeeper.model.slots import Slot
from routekeeper.model.tables import DesiredTable, table_slot
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.plan import Declared, Stored
from terraform_routekeeper.handover import Handover
from tests.rules.conftest import BLOCK, alone, many, someone, whole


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
    return Declared(table=DesiredTable(table.parent_id, {}, table.owner_tag))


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
    whole(bench.driver.delete(applying.before_delete(deposed, private), "", bench.op()))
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


def declaring(targets):
    return Declared([Declaration(slot, target) for slot, target in targets.items()])


def test_a_later_plan_cancels_an_earlier_ones_handover(bench, slot, nat, igw, new_process):
    old, new = alone(bench.create(slot, nat)), declaring({slot: igw})
    never_applied = new_process(old)
    never_applied.plan("old", old, None, stays=False)
    never_applied.plan("new", None, new, stays=False)
    never_applied.close()
    in_another_workspace = new_process()
    in_another_workspace.plan("new", None, new, stays=False)
    in_another_workspace.close()

    new_process().before_write(None, new)

    with pytest.raises(Conflict):
        bench.create(slot, igw)


def test_notes_alone_overwrite_nothing(bench, slot, nat, igw, network, new_process):
    old, new = alone(bench.create(slot, nat)), declaring({slot: igw})
    planning = new_process(old)
    planning.plan("old", old, None, stays=False)
    planning.plan("new", None, new, stays=False)
    planning.close()
    someone(bench, "ReplaceRoute", VpcPeeringConnectionId=network.peering_id)

    new_process().before_write(None, new)

    with pytest.raises(Conflict):
        bench.create(slot, igw)


def test_a_saved_plan_is_told_from_a_later_one(bench, nat, new_process):
    kept, passed = many(bench, 2)
    stored = whole(bench.apply({kept: nat, passed: nat})).stored
    saved = new_process(stored)
    saved.plan("giver", stored, declaring({kept: nat}), stays=True)
    saved.plan("taker", None, declaring({passed: nat}), stays=False)
    saved.close()
    what_if = new_process(stored)
    what_if.plan("giver", stored, None, stays=False)
    what_if.close()

    new_process().before_write(stored, declaring({kept: nat}))
    whole(bench.apply({kept: nat}, stored))

    assert bench.sandbox.writes == []


def test_a_forgotten_association_still_uses_its_table(bench, network, nat, new_process):
    table = Stored(table=bench.create_table())
    route = alone(bench.create(Slot("route", table.table.id, BLOCK), nat))
    association = alone(bench.create(Slot("association", network.subnet_id), table.table.id))
    planning = new_process(table, route, association)
    planning.plan("table", table, None, stays=False)
    private = planning.plan("route", route, None, stays=False)
    planning.close()

    applying = new_process()
    whole(bench.driver.delete(applying.before_delete(route, private), "", bench.op()))

    assert bench.sandbox.writes == []


@pytest.mark.parametrize("text", ["", "{}", "[]"])
def test_damaged_notes_are_passed_over(bench, slot, nat, new_process, tmp_path, text):
    route = alone(bench.create(slot, nat))
    (tmp_path / "damaged.v1").write_text(text)

    applying = new_process()
    whole(bench.driver.delete(applying.before_delete(route, b""), "", bench.op()))

    assert bench.sandbox.writes == ["DeleteRoute"]
