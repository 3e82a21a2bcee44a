"""Which table an attachment has, and the move that EC2 cannot make atomically."""

from dataclasses import replace

import pytest

from routekeeper.ec2.kinds.transit_association import TRANSIT_ASSOCIATION
from routekeeper.errors import Conflict, RoutekeeperError
from routekeeper.model.slots import UNCONFIRMED, Slot
from routekeeper.rules.plan import Declared, plan
from tests.rules.conftest import Bench, CtrlC, alone, whole

ASSOCIATE, DISASSOCIATE = (
    f"{verb}TransitGatewayRouteTable" for verb in ("Associate", "Disassociate")
)

pytestmark = pytest.mark.usefixtures("either_answer")


class Spoke:
    """An attachment, which starts in the gateway's default table."""

    def __init__(self, bench, hub):
        self.bench, self.id, (self.old, self.new) = bench, hub.attachments[0], hub.tables
        self.slot = Slot(TRANSIT_ASSOCIATION.kind, self.id)
        self.default = self.table

    @property
    def table(self):
        return self.bench.truth.transit_table_of(self.id)

    @property
    def gap_seconds(self):
        left, joined = [c for c in self.bench.sandbox.history if c.place == self.id][-2:]
        return joined.at - left.at

    def settled(self):
        record = self.bench.create(self.slot, self.old)
        self.bench.settle()
        return record

    def someone_moves_it(self, table):
        pair = {"TransitGatewayAttachmentId": self.id, "TransitGatewayRouteTableId": self.table}
        self.bench.sandbox.act(DISASSOCIATE, **pair)
        self.bench.sandbox.act(ASSOCIATE, **pair | {"TransitGatewayRouteTableId": table})

    def in_the_gap(self, act):
        def after_call(call):
            if call.action == DISASSOCIATE and call.applied:
                act()

        self.bench.sandbox.after_call = after_call


@pytest.fixture
def spoke(bench, hub):
    return Spoke(bench, hub)


@pytest.mark.parametrize("lag", [0, 90])
def test_an_attachment_in_the_default_table_is_moved_unasked(bench, spoke, lag):
    bench.weather(replica_lag_seconds=(lag,), disassociating_seconds=34, pending_seconds=8)
    record = bench.create(spoke.slot, spoke.new)
    assert (spoke.table, record.adopted) == (spoke.new, False)
    assert record.details["resource_type"] == "vpc"


@pytest.mark.parametrize("lag", [0, 90])
def test_one_in_another_table_is_refused_by_name_even_if_reads_show_the_default(bench, spoke, lag):
    spoke.someone_moves_it(spoke.old)
    bench.weather(replica_lag_seconds=(lag,))
    with pytest.raises(Conflict, match=f"points to {spoke.old}"):
        bench.create(spoke.slot, spoke.new)
    assert bench.sandbox.writes == []


@pytest.mark.parametrize("is_ours", [False, True])
def test_a_policy_table_is_never_taken(bench, spoke, is_ours):
    stored = alone(replace(spoke.settled(), state=UNCONFIRMED)) if is_ours else None
    bench.sandbox.act("AssociatePolicyTable", TransitGatewayAttachmentId=spoke.id)
    with pytest.raises(Conflict, match="the policy table tgw-ptb-"):
        whole(bench.apply({spoke.slot: spoke.old}, stored, take_over=True))
    assert bench.sandbox.writes == []


def test_replace_existing_association_takes_it_from_another_table(bench, spoke):
    spoke.someone_moves_it(spoke.old)
    given = {"transit_gateway_attachment_id": spoke.id, "transit_gateway_route_table_id": spoke.new}
    entry = TRANSIT_ASSOCIATION.parse(given | {"replace_existing_association": True})
    whole(
        bench.driver.apply(
            plan(Declared([entry]), None, bench.run.ignored_tags), bench.intent, bench.op()
        )
    )
    assert spoke.table == spoke.new
    assert spoke.old in bench.said[-1]


@pytest.mark.parametrize("seconds", [0, 34])
@pytest.mark.parametrize("lost", [None, ASSOCIATE, DISASSOCIATE])
def test_a_moves_gap_is_the_disassociation_and_about_a_second(bench, spoke, lost, seconds):
    record = spoke.settled()
    bench.weather(disassociating_seconds=seconds, replica_lag_seconds=(30,), pending_seconds=8)
    bench.lose_replies(lost, 2)
    assert bench.update(record, spoke.new).written == spoke.table == spoke.new
    assert spoke.gap_seconds < seconds + 1.5


@pytest.mark.parametrize("seed", range(8))
def test_moves_there_and_back_land_under_lag_and_lost_replies(network, hub, seed):
    bench = Bench(network, seed)
    spoke = Spoke(bench, hub)
    record = spoke.settled()
    bench.weather(disassociating_seconds=10, replica_lag_seconds=(0, 30), lost_reply_chance=0.5)
    for table in (spoke.new, spoke.old, spoke.new):
        record = bench.update(record, table)
        assert spoke.table == table


@pytest.mark.parametrize("lost_replies", [0, 1])
@pytest.mark.parametrize("cut_short_by", ["Ctrl-C", "timeout"])
def test_a_move_that_has_begun_is_finished(bench, spoke, cut_short_by, lost_replies):
    record, clock = spoke.settled(), CtrlC(bench.clock)
    bench.next_run(clock=clock)
    bench.weather(disassociating_seconds=34)
    bench.lose_replies(DISASSOCIATE, lost_replies)
    if cut_short_by == "Ctrl-C":
        spoke.in_the_gap(clock.interrupt)
    bench.update(record, spoke.new, seconds=2)
    assert spoke.table == spoke.new


def test_ctrl_c_is_answered_at_once_during_a_move_and_begins_no_other(bench, spoke):
    record, clock, heard_in_the_gap = spoke.settled(), CtrlC(bench.clock), []
    bench.next_run(clock=clock)
    spoke.in_the_gap(lambda: (clock.interrupt(), heard_in_the_gap.extend(clock.announced)))

    moved = bench.update(record, spoke.new)

    assert clock.announced == heard_in_the_gap[:1]
    assert f"Finishing the move of {spoke.id}" in heard_in_the_gap[0]
    with pytest.raises(RoutekeeperError, match="Interrupted"):
        bench.update(moved, spoke.old)
    assert spoke.table == spoke.new


def test_a_move_waits_for_an_association_that_is_still_coming(bench, spoke):
    bench.weather(pending_seconds=20, new_entry_seconds=10)
    bench.update(bench.create(spoke.slot, spoke.old), spoke.new)
    assert spoke.table == spoke.new


@pytest.fixture
def put_back(bench, hub, spoke):
    """The result of a move to a table that someone deletes in the gap."""
    doomed, record = bench.create_table(parent=hub.id).id, spoke.settled()
    bench.weather(disassociating_seconds=34)
    named = {"TransitGatewayRouteTableId": doomed}
    spoke.in_the_gap(lambda: bench.sandbox.act("DeleteTransitGatewayRouteTable", **named))
    result = bench.apply({spoke.slot: doomed}, alone(record))
    bench.sandbox.after_call = lambda _: None
    bench.next_run()
    return result


def test_if_the_new_table_fails_the_old_one_is_put_back_at_once(spoke, put_back):
    assert f"was put back in {spoke.old}" in str(put_back.errors[0])
    assert put_back.records[spoke.slot].written == spoke.table == spoke.old
    assert spoke.gap_seconds < 35.5


def test_a_stale_read_of_the_gap_does_not_drop_what_was_put_back(bench, spoke, put_back):
    bench.weather(replica_lag_seconds=(30,))
    assert bench.read(put_back.records[spoke.slot]).state == UNCONFIRMED


def test_what_was_put_back_is_deleted_before_writes_can_see_it(bench, spoke, put_back):
    bench.weather(new_entry_seconds=25)
    bench.delete(put_back.records[spoke.slot])
    assert spoke.table == spoke.default


@pytest.mark.parametrize("was_ours", [False, True])
def test_an_unanswered_move_is_deleted_under_reads_of_the_old_table(bench, spoke, was_ours):
    stored = alone(spoke.settled()) if was_ours else None
    bench.next_run()
    bench.weather(replica_lag_seconds=(590,))
    spoke.in_the_gap(lambda: bench.lose_replies(ASSOCIATE))
    result = bench.apply({spoke.slot: spoke.new}, stored, seconds=8)
    assert ("may be live" in str(result.errors[0]), spoke.table) == (True, spoke.new)

    bench.sandbox.after_call = lambda _: None
    bench.next_run()
    bench.delete(result.records[spoke.slot])
    assert spoke.table == spoke.default


def test_if_neither_table_takes_it_the_error_says_so_and_a_rerun_mends_it(bench, spoke):
    record = spoke.settled()
    spoke.in_the_gap(lambda: bench.sandbox.obstruct(ASSOCIATE, "UnauthorizedOperation", 10))
    result = bench.apply({spoke.slot: spoke.new}, alone(record))
    assert "may have no table" in str(result.errors[0])
    bench.next_run(after_seconds=10)
    bench.update(result.records[spoke.slot], spoke.new)
    assert spoke.table == spoke.new


@pytest.mark.parametrize("trouble", ["UnauthorizedOperation", "InvalidRouteTableID.NotFound"])
def test_a_denied_or_missing_table_is_found_out_before_the_disassociation(bench, spoke, trouble):
    record, is_denied = spoke.settled(), trouble == "UnauthorizedOperation"
    if is_denied:
        bench.sandbox.obstruct(ASSOCIATE, trouble)
    with pytest.raises(RoutekeeperError, match=trouble):
        bench.update(record, spoke.new if is_denied else "tgw-rtb-0123abcd")
    assert DISASSOCIATE not in bench.actions


@pytest.mark.parametrize("lost_replies", [0, 1])
def test_a_repeat_under_a_read_of_the_former_table_changes_nothing(bench, spoke, lost_replies):
    record = spoke.settled()
    bench.weather(replica_lag_seconds=(590,))
    record = bench.update(record, spoke.new)
    bench.next_run()
    bench.lose_replies(DISASSOCIATE, lost_replies)
    assert (seen := bench.read(record)).state == UNCONFIRMED
    assert bench.update(seen, spoke.new).state != UNCONFIRMED
    assert bench.sandbox.writes == []
    assert bench.seconds < 10


@pytest.mark.parametrize("is_undone", [False, True])
def test_a_rerun_right_after_a_crash_in_the_gap_gives_it_a_table(bench, spoke, is_undone):
    record = bench.create(spoke.slot, spoke.old)
    bench.weather(disassociating_seconds=34)
    bench.delete(record)  # as the first half of a move does
    bench.next_run()
    wanted = spoke.old if is_undone else spoke.new
    bench.update(bench.read(record), wanted)
    assert spoke.table == wanted


@pytest.mark.parametrize("deletes_last", [True, False])
def test_a_rename_never_disassociates(bench, spoke, deletes_last):
    record = spoke.settled()
    bench.next_run()
    bench.rename(record, deletes_last=deletes_last)
    assert DISASSOCIATE not in bench.actions


def test_a_delete_leaves_an_attachment_that_someone_has_moved(bench, spoke):
    record = bench.create(spoke.slot, spoke.old)
    spoke.someone_moves_it(spoke.new)
    bench.delete(record)
    assert spoke.table == spoke.new


def test_a_plan_warns_of_a_move_and_of_nothing_else(bench, spoke, slot, nat, igw):
    stored = alone(spoke.settled())
    [certain] = bench.plan({spoke.slot: spoke.new}, stored).gaps
    [possible] = bench.plan({spoke.slot: None}, stored).gaps
    assert f"The {spoke.slot} changes table. EC2 cannot move" in certain
    assert f"The {spoke.slot} may change" in possible
    assert not any(table in certain + possible for table in (spoke.old, spoke.new))
    assert "is in another table now" in bench.plan({spoke.slot: spoke.new}).gaps[0]
    assert bench.plan({spoke.slot: spoke.old}, stored).gaps == []
    assert bench.plan({spoke.slot: spoke.new}, stored, ignore_target=True).gaps == []
    assert bench.plan({slot: igw}, alone(bench.create(slot, nat))).gaps == []
