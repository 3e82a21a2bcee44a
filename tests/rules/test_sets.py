"""Resources with several entries, and entries that pass from one resource to another."""

import pytest

from routekeeper.errors import Conflict
from routekeeper.model.tables import DesiredTable
from routekeeper.rules.intent import Previous
from routekeeper.rules.plan import Stored
from tests.rules.conftest import BLOCK, many, someone, whole

MISTYPED = "pcx-0123abcd"


def next_apply(bench, *expected):
    """A run whose deletes may come first, as Terraform's do."""
    bench.next_run()
    for slot in expected:
        bench.intent.will_write(slot)


def test_a_plan_names_every_write(bench, nat, igw):
    kept, retargeted, dropped, added = many(bench, 4)
    stored = bench.apply(dict.fromkeys([kept, retargeted, dropped], nat)).stored
    bench.next_run()
    plan = bench.plan({kept: nat, retargeted: igw, added: nat}, stored)
    assert (plan.writes, plan.removals) == ({retargeted: igw, added: nat}, [dropped])
    assert bench.actions == []

    bench.driver.apply(plan, bench.intent, bench.op())
    assert bench.actions == ["ReplaceRoute", "CreateRoute", "DeleteRoute"]


def test_nothing_is_removed_after_a_failed_write(bench, nat):
    old, good, bad = many(bench, 3)
    result = bench.apply({good: nat, bad: MISTYPED}, bench.apply({old: nat}).stored)
    assert result.records.keys() == {old, good}
    assert bench.truth.routes(bench.table).keys() == {old.key, good.key}


@pytest.mark.parametrize("answer", ["accepted", "refused"])
@pytest.mark.parametrize("stored", [None, Stored()], ids=["create", "update"])
def test_a_set_that_fails_keeps_nothing_that_was_there_before(bench, slot, nat, answer, stored):
    someone(bench, "CreateRoute", NatGatewayId=nat)
    bench.weather(identical_create=answer)
    ours, bad = many(bench, 2)
    result = bench.apply({slot: nat, ours: nat, bad: MISTYPED}, stored, place=bench.table)
    assert [line for line in bench.said if line.startswith("Adopted")] == [
        f"Adopted the existing {slot}."
    ]

    bench.next_run()
    whole(bench.driver.delete(result.stored, bench.intent, bench.op()))
    assert bench.truth.routes(bench.table) == {BLOCK: nat}


def test_a_set_reads_its_table_once_and_a_new_table_not_at_all(bench, nat):
    bench.apply(dict.fromkeys(many(bench, 100), nat), place=bench.table)
    assert bench.actions == ["DescribeRouteTables"] + ["CreateRoute"] * 100

    table = bench.create_table().id
    bench.sandbox.calls.clear()
    bench.apply({slot._replace(place=table): nat for slot in many(bench, 100)}, place=table)
    assert bench.actions == ["CreateRoute"] * 100


@pytest.mark.parametrize("settled", [False, True])
@pytest.mark.parametrize("delete_first", [False, True])
def test_an_entry_changes_hands_and_target_in_place(bench, slot, nat, igw, delete_first, settled):
    old = bench.create(slot, nat)
    bench.clock.sleep(700 * settled)
    next_apply(bench, slot)
    bench.intent.previous[slot] = Previous(old)
    steps = [lambda: bench.create(slot, igw), lambda: bench.delete(old)]
    for step in reversed(steps) if delete_first else steps:
        step()
    assert bench.sandbox.writes == ["ReplaceRoute"]
    assert bench.truth.routes(bench.table) == {BLOCK: igw}


def test_a_settled_entry_that_someone_took_does_not_change_hands(bench, network, slot, nat, igw):
    old = bench.create(slot, nat)
    someone(bench, "ReplaceRoute", VpcPeeringConnectionId=network.peering_id)
    bench.settle()
    next_apply(bench, slot)
    bench.delete(old)
    with pytest.raises(Conflict):
        bench.create(slot, igw)
    assert bench.sandbox.writes == []


@pytest.mark.parametrize("delete_first", [False, True])
@pytest.mark.parametrize("fails", ["itself", "beside it"])
def test_an_entry_whose_new_owner_fails_stays_in_one_state(bench, slot, nat, delete_first, fails):
    old = bench.apply({slot: nat}).stored
    next_apply(bench, slot)
    targets = {slot: MISTYPED} if fails == "itself" else {slot: nat, many(bench, 1)[0]: MISTYPED}
    steps = [
        lambda: bench.apply(targets),
        lambda: bench.driver.delete(old, bench.intent, bench.op()),
    ]
    results = [step() for step in (reversed(steps) if delete_first else steps)]
    assert [slot for result in results for slot in result.records] == [slot]
    assert bench.truth.routes(bench.table) == {BLOCK: nat}


@pytest.mark.parametrize("delete_first", [False, True])
def test_an_entry_whose_new_target_turns_out_unset_is_deleted(bench, slot, nat, delete_first):
    old = bench.create(slot, nat)
    next_apply(bench, slot)
    steps = [lambda: whole(bench.apply({slot: ""})), lambda: bench.delete(old)]
    for step in reversed(steps) if delete_first else steps:
        step()
    assert bench.truth.routes(bench.table) == {}


def test_a_table_that_passes_to_a_new_name_loses_only_what_was_dropped(bench, nat):
    kept, dropped = many(bench, 2)
    table = DesiredTable(bench.vpc, {}, "mark", adopt_id=bench.table)
    old = bench.apply({kept: nat, dropped: nat}, table=table).stored
    bench.next_run()
    bench.apply({kept: nat}, table=table)
    whole(bench.driver.delete(old, bench.intent, bench.op()))
    assert bench.truth.routes(bench.table) == {kept.key: nat}


def test_a_table_whose_update_fails_stays_in_the_result(bench):
    stored = Stored(table=bench.create_table(tags={"old": "1"}))
    bench.sandbox.obstruct("DeleteTags", "UnauthorizedOperation")
    result = bench.apply({}, stored, table=DesiredTable(bench.vpc, {"new": "1"}, "mark"))
    assert (result.table.id, len(result.errors)) == (stored.table.id, 1)


@pytest.mark.parametrize("is_shown", [True, False])
def test_an_inherited_entry_is_young_only_if_reads_miss_it(bench, slot, nat, igw, is_shown):
    if is_shown:
        someone(bench, "CreateRoute", GatewayId=igw)
    record = bench.read(bench.slots.inherit(slot, nat, {}, bench.op()))
    assert (record.target, record.state) == ((igw, "active") if is_shown else (nat, "unconfirmed"))
