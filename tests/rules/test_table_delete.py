"""Deleting a table that a subnet still uses."""

from dataclasses import replace

import pytest

from routekeeper.errors import Conflict, RoutekeeperError
from routekeeper.model.slots import Slot
from routekeeper.model.tables import DesiredTable
from routekeeper.model.tags import OWNER_TAG
from routekeeper.rules.intent import TablePlan
from routekeeper.rules.plan import Stored
from tests.rules.conftest import BLOCK, alone, whole


class Routed:
    """A subnet on a table of ours that has one route, and another table to move it to."""

    def __init__(self, bench, network):
        self.bench, self.subnet, self.nat = bench, network.subnet_id, network.nat_gateway_id
        self.table = bench.create_table()
        self.route = bench.create(Slot("route", self.table.id, BLOCK), self.nat)
        self.association = bench.create(Slot("association", self.subnet), self.table.id)
        bench.create(Slot("route", bench.table, BLOCK), self.nat)
        self.gaps = []
        bench.sandbox.after_call = lambda call: self.is_routed or self.gaps.append(call.action)

    @property
    def is_routed(self):
        return self.bench.truth.subnet_routes(self.subnet) == {BLOCK: self.nat}

    @property
    def table_is_gone(self):
        return self.table.id not in self.bench.truth.tables(self.bench.vpc)

    def next_apply(self, **known):
        self.bench.next_run()
        self.bench.intent.plan_table(self.table.id, **known)

    def delete_both(self):
        self.bench.delete(self.route)
        return self.bench.driver.delete(
            Stored(table=self.table), self.bench.intent, self.bench.op()
        )

    def move(self):
        self.bench.update(self.association, self.bench.table)


@pytest.fixture
def routed(bench, network):
    return Routed(bench, network)


def test_a_new_route_is_not_sought_in_a_table_that_this_run_has_deleted(bench, nat):
    table = bench.create_table()
    route = bench.create(Slot("route", table.id, BLOCK), nat)
    bench.next_run()

    bench.delete_table(table)
    bench.delete(route, seconds=3)

    assert bench.actions == ["DeleteRouteTable"]


def test_a_new_route_is_not_doubted_once_this_run_deletes_its_table_meanwhile(bench, nat):
    table = bench.create_table()
    route = bench.create(Slot("route", table.id, BLOCK), nat)
    bench.next_run()
    bench.intent.plan_table(table.id, is_leaving=True)

    def delete_the_table_after_the_first_look(_):
        bench.sandbox.after_call = lambda _: None
        bench.sandbox.act("DeleteRouteTable", RouteTableId=table.id)
        bench.run.ledger.table(table.id).is_deleted = True

    bench.sandbox.after_call = delete_the_table_after_the_first_look
    bench.delete(route, seconds=3)

    assert bench.actions.count("DeleteRoute") == 1


@pytest.mark.parametrize("lag", [0, 600])
def test_a_table_goes_once_its_subnet_has_moved(bench, routed, lag):
    bench.weather(replica_lag_seconds=(lag,))
    routed.next_apply(is_leaving=True, to_another_table={routed.subnet})
    assert routed.delete_both().errors == []
    routed.move()
    assert (routed.gaps, routed.table_is_gone) == ([], True)
    assert bench.seconds < 2


def test_a_later_run_finishes_what_an_interrupted_one_handed_over(routed):
    routed.next_apply(is_leaving=True, to_another_table={routed.subnet})
    routed.delete_both()
    routed.next_apply()
    routed.move()
    assert (routed.gaps, routed.table_is_gone) == ([], True)


def test_a_handed_over_table_that_is_adopted_again_stays(bench, routed):
    routed.next_apply(is_leaving=True, to_another_table={routed.subnet})
    routed.delete_both()
    bench.next_run(after_seconds=100)
    bench.apply({}, table=DesiredTable(bench.vpc, {}, "mark", adopt_id=routed.table.id))
    bench.weather(replica_lag_seconds=(90,))
    routed.next_apply()
    routed.move()
    assert not routed.table_is_gone


@pytest.mark.parametrize("ours_moves_too", [False, True])
def test_a_table_that_a_stranger_uses_keeps_its_routes(bench, network, routed, ours_moves_too):
    stranger = network.new_subnet()
    bench.sandbox.act("AssociateRouteTable", RouteTableId=routed.table.id, SubnetId=stranger)
    routed.next_apply(
        is_leaving=True, to_another_table={routed.subnet} if ours_moves_too else set()
    )
    result = routed.delete_both()
    assert f"{stranger} uses it" in str(result.errors[0])
    assert result.stored == Stored({routed.route.slot: routed.route}, routed.table)
    assert routed.gaps == []


def test_routes_deleted_before_a_table_proved_to_be_in_use_are_put_back(bench, routed):
    bench.next_run()
    result = routed.delete_both()
    assert isinstance(result.errors[0], Conflict)
    assert result.records.keys() == {routed.route.slot}
    assert routed.gaps == ["DeleteRoute", "DeleteRouteTable", "DescribeRouteTables"]
    assert routed.is_routed


def test_a_table_that_lingers_after_its_own_subnet_left_gets_no_route_back(bench, routed):
    bench.next_run()
    bench.delete(routed.association)
    bench.sandbox.obstruct("DeleteRouteTable", "DependencyViolation", 5)
    assert routed.delete_both().errors == []
    assert bench.sandbox.writes == ["DisassociateRouteTable", "DeleteRoute", "DeleteRouteTable"]


def test_a_table_whose_subnet_had_already_left_is_deleted_at_once(bench, routed):
    bench.next_run()
    routed.move()
    routed.next_apply(is_leaving=True, to_another_table={routed.subnet})
    assert routed.delete_both().errors == []
    assert routed.table_is_gone


def test_a_takeover_of_its_last_subnet_finishes_a_retired_table(bench, routed):
    routed.next_apply(is_leaving=True, to_another_table={routed.subnet})
    routed.delete_both()
    routed.next_apply()
    bench.create(routed.association.slot, bench.table, take_over=True)
    assert (routed.gaps, routed.table_is_gone) == ([], True)


def test_a_subnet_that_had_drifted_onto_a_table_finishes_it_by_moving_back(bench, routed):
    drifted = replace(routed.association, written=bench.table)
    routed.next_apply(is_leaving=True, to_another_table={routed.subnet})
    routed.delete_both()
    bench.update(drifted, bench.table)
    assert (routed.gaps, routed.table_is_gone) == ([], True)


def test_an_association_that_is_left_alone_keeps_its_tables_routes(bench, routed):
    bench.settle()
    routed.next_apply(is_leaving=True, to_no_table={routed.subnet})
    bench.delete(replace(routed.association, written=bench.table))
    assert f"{routed.subnet} uses it" in str(routed.delete_both().errors[0])
    assert routed.gaps == []


def test_a_declared_table_that_is_marked_as_retired_stays_and_loses_the_mark(bench, routed):
    routed.next_apply(is_leaving=True, to_another_table={routed.subnet})
    routed.delete_both()
    routed.next_apply()
    bench.intent.tables[routed.table.id] = TablePlan.STAYS
    seen = bench.driver.refresh(Stored(table=routed.table), bench.op())
    routed.move()
    assert not routed.table_is_gone

    bench.update_table(seen.table)
    assert bench.truth.tags(routed.table.id)[OWNER_TAG] == routed.table.owner_tag


def test_a_subnet_that_failed_to_move_keeps_its_route(bench, routed):
    bench.next_run()
    bench.sandbox.obstruct("ReplaceRouteTableAssociation", "UnauthorizedOperation")
    with pytest.raises(RoutekeeperError, match="UnauthorizedOperation"):
        routed.move()
    with pytest.raises(Conflict, match=f"{routed.subnet} still uses that table"):
        bench.delete(routed.route)
    assert routed.gaps == []


def test_a_moved_set_keeps_its_old_routes_for_as_long_as_a_move_is_due(bench, routed):
    stored, moved = alone(routed.route), {Slot("route", bench.table, BLOCK): routed.nat}
    for _ in range(2):
        routed.next_apply(to_another_table={routed.subnet})
        stored = whole(bench.apply(moved, stored, place=bench.table)).stored
    assert routed.gaps == []

    routed.move()
    routed.next_apply()
    bench.apply(moved, stored, place=bench.table)
    assert bench.truth.routes(routed.table.id) == {}


def test_an_association_left_on_a_retired_table_is_still_ours(bench, network):
    routed = Routed(bench, network)
    routed.next_apply(is_leaving=True, to_another_table={routed.subnet})
    whole(routed.delete_both())

    routed.next_apply()
    bench.create(routed.association.slot, bench.table)

    assert (routed.gaps, routed.table_is_gone) == ([], True)


def test_routes_are_put_back_whatever_stops_the_tables_delete(bench, network):
    routed = Routed(bench, network)
    bench.next_run()
    bench.sandbox.obstruct("DeleteRouteTable", "UnauthorizedOperation")

    assert routed.delete_both().errors

    assert routed.is_routed


def test_a_stale_view_of_a_retired_table_overwrites_nobodys_association(bench, network):
    routed = Routed(bench, network)
    routed.next_apply(is_leaving=True, to_another_table={routed.subnet})
    whole(routed.delete_both())
    bench.clock.sleep(60)
    theirs, association_id = bench.sandbox.new_table(bench.vpc), routed.association.details
    bench.sandbox.act(
        "ReplaceRouteTableAssociation",
        AssociationId=association_id["association_id"],
        RouteTableId=theirs,
    )
    bench.weather(replica_lag_seconds=(20,))
    routed.next_apply()

    with pytest.raises(Conflict):
        bench.create(routed.association.slot, bench.table)

    assert bench.truth.associations(bench.vpc)[routed.subnet] == theirs
