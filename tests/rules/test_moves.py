"""A subnet moves after its new table has its routes, and before its old table loses any."""

import pytest

from routekeeper.errors import Conflict, RoutekeeperError
from routekeeper.model.slots import Slot
from routekeeper.rules.intent import Move, Unknown
from routekeeper.rules.plan import Stored
from tests.rules.conftest import BLOCK, alone, many, whole
from tests.rules.test_table_delete import Routed

MOVE = "ReplaceRouteTableAssociation"


@pytest.fixture
def routed(bench, network):
    return Routed(bench, network)


def plan_move(routed, table_id=None, *, is_handover=False, **known):
    move = Move(routed.association, table_id or routed.bench.table, is_handover)
    routed.next_apply(to_another_table={routed.subnet}, known=[move], **known)


@pytest.mark.parametrize("is_handover", [False, True])
@pytest.mark.parametrize("is_leaving", [False, True])
def test_a_routes_delete_first_moves_the_subnet(bench, routed, is_leaving, is_handover):
    plan_move(routed, is_leaving=is_leaving, is_handover=is_handover)

    bench.delete(routed.route)
    assert (bench.sandbox.writes, routed.gaps) == ([MOVE, "DeleteRoute"], [])

    stored = None if is_handover else alone(routed.association)
    moved = whole(bench.apply({routed.association.slot: bench.table}, stored))
    assert bench.sandbox.writes == [MOVE, "DeleteRoute"]

    bench.next_run()
    whole(bench.driver.delete(moved.stored, bench.intent, bench.op()))
    assert bench.actions == ["DisassociateRouteTable"]


def test_a_table_with_inline_routes_first_moves_the_subnet(bench, routed):
    plan_move(routed, is_leaving=True)
    stored = Stored({routed.route.slot: routed.route}, routed.table)

    whole(bench.driver.delete(stored, bench.intent, bench.op()))

    assert (bench.sandbox.writes, routed.gaps) == ([MOVE, "DeleteRouteTable"], [])


@pytest.mark.parametrize("lacks", ["that route", "a write", "the notes"])
def test_no_subnet_is_moved_early_to_a_table_that_is_not_ready(bench, routed, lacks):
    table_id = bench.sandbox.new_table(bench.vpc) if lacks == "that route" else bench.table
    plan_move(routed, table_id, is_leaving=True)
    answers = {"a write": frozenset({"::/0"}), "the notes": Unknown("They are lost.")}
    bench.intent.writes[table_id] = answers.get(lacks, frozenset())

    bench.delete(routed.route)

    assert bench.sandbox.writes == []


def test_a_route_that_is_only_renamed_moves_no_subnet(bench, routed):
    plan_move(routed)
    bench.intent.will_write(routed.route.slot)

    bench.delete(routed.route)

    assert bench.sandbox.writes == []


@pytest.mark.parametrize("fault", ["refused", "unanswered"])
def test_routes_stay_in_state_if_the_early_move_fails(bench, routed, fault):
    second = bench.create(routed.route.slot._replace(key="::/0"), routed.nat)
    bench.create(Slot("route", bench.table, "::/0"), routed.nat)
    stored = Stored({each.slot: each for each in (routed.route, second)})
    plan_move(routed, is_leaving=True)
    if fault == "refused":
        bench.sandbox.obstruct(MOVE, "UnauthorizedOperation")
    else:
        bench.lose_replies(MOVE, times=1000, applied=False)

    result = bench.driver.delete(stored, bench.intent, bench.op(5))

    assert (result.stored, bench.sandbox.writes) == (stored, [])
    assert ["could not be moved off it" in str(error) for error in result.errors] == [True] * 2


def test_a_set_that_its_subnet_follows_leaves_its_old_table_in_one_run(bench, routed):
    new = Slot("route", bench.sandbox.new_table(bench.vpc), BLOCK)
    plan_move(routed, new.place)
    bench.intent.writes[new.place] = frozenset({BLOCK})
    bench.intent.will_write(new)

    result = whole(bench.apply({new: routed.nat}, alone(routed.route), place=new.place))

    assert bench.sandbox.writes == ["CreateRoute", MOVE, "DeleteRoute"]
    assert (list(result.records), routed.gaps) == ([new], [])


def test_a_set_does_not_wait_for_a_subnet_that_is_declared_to_stay(bench, routed):
    routed.next_apply(staying={routed.subnet})
    new = Slot("route", bench.table, BLOCK)

    result = whole(bench.apply({new: routed.nat}, alone(routed.route), place=bench.table))

    assert (list(result.records), bench.truth.routes(routed.table.id)) == ([new], {})


@pytest.fixture
def new_route(bench, routed):
    """The route that this run is still to write, in a table that it has just made."""
    routed.next_apply()
    slot = Slot("route", bench.create_table("new").id, BLOCK)
    bench.intent.writes[slot.place] = frozenset({BLOCK})
    return slot


def after_a_while(bench, act):
    """Have another step of the engine act, during the next step's wait."""
    sleep = bench.clock.sleep

    def sleep_and_act(seconds):
        sleep(seconds)
        if bench.seconds > 20 and bench.clock.sleep is sleep_and_act:
            bench.clock.sleep = sleep
            act()

    bench.clock.sleep = sleep_and_act


@pytest.mark.parametrize("lag", [0, 600])
def test_a_move_waits_for_its_new_tables_route(bench, routed, new_route, lag):
    bench.weather(replica_lag_seconds=(lag,))
    after_a_while(bench, lambda: bench.create(new_route, routed.nat))

    bench.update(routed.association, new_route.place)

    assert (bench.sandbox.writes[-2:], routed.gaps) == (["CreateRoute", MOVE], [])


@pytest.mark.parametrize("key", [BLOCK, "10.8.0.0/16"], ids=["the same", "another"])
def test_a_subnet_stays_if_its_new_tables_route_fails(bench, routed, new_route, key):
    bench.intent.writes[new_route.place] = frozenset({key})
    bench.sandbox.obstruct("CreateRoute", "UnauthorizedOperation")
    after_a_while(bench, lambda: bench.apply({new_route._replace(key=key): routed.nat}))

    with pytest.raises(Conflict, match=f"no route for {key}. That write failed"):
        bench.update(routed.association, new_route.place)

    assert routed.gaps == []
    assert bench.seconds < 30


@pytest.mark.parametrize(("parallelism", "most_seconds"), [(10, 301), (1, 5)])
def test_a_subnet_stays_if_the_route_never_comes(
    bench, routed, new_route, parallelism, most_seconds
):
    bench.intent.parallelism = parallelism

    with pytest.raises(Conflict, match="has not written that yet"):
        bench.update(routed.association, new_route.place)

    assert routed.gaps == []
    assert bench.seconds < most_seconds


@pytest.mark.parametrize("main_has_a_route", [False, True])
def test_a_subnet_on_the_main_table_waits_only_if_it_has_routes(
    bench, network, nat, main_has_a_route
):
    if main_has_a_route:
        bench.create(Slot("route", bench.truth.main_table(bench.vpc), BLOCK), nat)
    bench.next_run()
    table = bench.create_table().id
    bench.intent.writes[table] = frozenset({BLOCK})

    result = bench.apply({Slot("association", network.subnet_id): table})

    assert bool(result.errors) == main_has_a_route
    assert (network.subnet_id in bench.truth.associations(bench.vpc)) != main_has_a_route


def test_a_move_does_not_wait_for_a_route_that_the_subnet_never_had(bench, routed):
    routed.next_apply()
    bench.intent.writes[bench.table] = frozenset({many(bench, 1)[0].key})

    routed.move()

    assert bench.sandbox.writes == [MOVE]


def test_a_move_that_would_lose_a_route_needs_to_know_what_is_to_come(bench, routed, new_route):
    bench.intent.writes = dict.fromkeys([new_route.place, bench.table], Unknown("They are lost."))

    with pytest.raises(Conflict, match=f"no route for {BLOCK}. They are lost"):
        bench.update(routed.association, new_route.place)
    routed.move()

    assert routed.gaps == []


def test_a_route_stays_in_state_while_someone_elses_subnet_blocks_its_table(bench, routed):
    routed.next_apply(is_leaving=True, others_may_move=True)

    with pytest.raises(RoutekeeperError, match=f"{routed.subnet} still uses that table"):
        bench.delete(routed.route)

    assert routed.gaps == []


def test_a_route_waits_for_another_provider_to_delete_its_association(bench, routed):
    routed.next_apply(is_leaving=True, others_may_move=True)
    association_id = routed.association.details["association_id"]
    after_a_while(
        bench, lambda: bench.sandbox.act("DisassociateRouteTable", AssociationId=association_id)
    )

    assert routed.delete_both().errors == []
    assert routed.table_is_gone
