"""Replies that are lost, late or not EC2's, and errors that waiting cures."""

from dataclasses import replace

import pytest
from botocore.exceptions import EndpointConnectionError
from botocore.retries.standard import ThrottledRetryableChecker, TransientRetryableChecker

from routekeeper.errors import Ec2Error, RoutekeeperError
from routekeeper.model.slots import Slot
from tests.rules.conftest import BLOCK, many

WELL_FORMED = "<html><body>Sign in to the guest network</body></html>"
MALFORMED = "<!DOCTYPE html>\n<html><body>Try again<br></body></html>"
INTERNAL = (
    "<Response><Errors><Error><Code>ServerInternal</Code><Message>Oops</Message></Error></Errors>"
    "<RequestID>1</RequestID></Response>"
)
RETRIED_BY_BOTOCORE = [
    *ThrottledRetryableChecker._THROTTLED_ERROR_CODES,
    *TransientRetryableChecker._TRANSIENT_ERROR_CODES,
]


def after_the_first_call(bench, then):
    def once(_):
        bench.sandbox.after_call = lambda _: None
        then()

    bench.sandbox.after_call = once


@pytest.mark.parametrize("applied", [True, False])
@pytest.mark.parametrize(
    ("status", "body"),
    [
        (500, INTERNAL),
        (502, MALFORMED),
        (503, ""),
        (504, WELL_FORMED),
        (502, "<p/>"),
        (429, "<p/>"),
    ],
)
def test_a_write_that_something_else_answers_is_sent_again(bench, slot, nat, status, body, applied):
    bench.sandbox.garble("CreateRoute", status, body, applied=applied)
    record = bench.create(slot, nat)
    assert bench.truth.routes(bench.table) == {BLOCK: nat}
    assert not record.adopted


@pytest.mark.parametrize("code", RETRIED_BY_BOTOCORE)
def test_what_botocore_would_retry_is_retried(bench, slot, nat, code):
    bench.sandbox.obstruct("CreateRoute", code, 3)
    bench.create(slot, nat)
    assert bench.truth.routes(bench.table) == {BLOCK: nat}


@pytest.mark.parametrize("action", ["CreateRoute", "DescribeRouteTables", "DeleteRoute"])
@pytest.mark.parametrize(("status", "body"), [(200, WELL_FORMED), (200, MALFORMED), (403, "<p/>")])
def test_a_web_page_is_not_taken_for_an_answer(bench, slot, nat, action, status, body):
    bench.sandbox.garble(action, status, body, applied=False, times=10_000)

    def whole_life():
        record = bench.read(bench.create(slot, nat))
        bench.next_run()
        bench.delete(record)

    with pytest.raises(RoutekeeperError, match="the sandbox gave a reply that is not EC2's"):
        whole_life()


@pytest.mark.parametrize("refused", ["CreateRoute", "DescribeRouteTables"])
def test_a_lost_reply_and_then_a_hard_error_keep_the_route(bench, slot, nat, refused):
    bench.weather(lost_reply_chance=1)
    after_the_first_call(
        bench, lambda: (bench.weather(), bench.sandbox.obstruct(refused, "UnauthorizedOperation"))
    )
    result = bench.apply({slot: nat})
    assert result.records[slot].state == "unconfirmed"
    assert str(result.errors[0]).count("may be live") == 1


def test_a_retarget_that_went_unanswered_is_written_again_even_if_reverted(bench, slot, nat, igw):
    stored = bench.apply({slot: nat}).stored
    bench.sandbox.garble("ReplaceRoute", 504, "", times=10_000)
    result = bench.apply({slot: igw}, stored)
    assert "may be live" in str(result.errors[0])
    assert bench.plan({slot: nat}, result.stored).writes == {slot: nat}


def test_an_unconfirmed_route_can_be_retargeted(bench, slot, nat, igw):
    bench.sandbox.garble("CreateRoute", 504, "")
    after_the_first_call(bench, lambda: bench.sandbox.obstruct("CreateRoute", "AuthFailure", 5))
    [record] = bench.apply({slot: nat}).records.values()
    bench.next_run(after_seconds=5)
    bench.update(record, igw)
    assert bench.truth.routes(bench.table) == {BLOCK: igw}


def test_a_connection_that_never_opened_wrote_nothing_and_is_waited_for_once(bench, nat):
    def unreachable(action, params):
        raise EndpointConnectionError(endpoint_url="nowhere")

    connect = bench.sandbox.connect
    bench.sandbox.connect = lambda *given: connect(*given)._replace(send=unreachable)
    bench.next_run()
    results = [bench.apply({slot: nat}) for slot in many(bench, 20)]
    assert [result.records for result in results] == [{}] * 20
    assert "may be live" not in str(results[0].errors[0])
    assert bench.seconds == pytest.approx(300, abs=5)


@pytest.mark.parametrize(
    ("code", "message", "new_target", "advice"),
    [
        (
            "InvalidCoreNetworkArn.NotFound",
            "no such core network",
            lambda _: "arn:aws:networkmanager::1:core-network/c-1",
            "attachment to the core network",
        ),
        ("RouteNotSupported", "not supported", lambda n: n.new_endpoint(), "endpoint is available"),
        (
            "InvalidParameterValue",
            "route table rtb-1 and network gateway igw-1 belong to different networks",
            lambda network: network.internet_gateway_id,
            "attached to the table's VPC",
        ),
    ],
)
def test_a_target_that_is_not_ready_is_waited_for(
    bench, slot, network, code, message, new_target, advice
):
    target = new_target(network)
    bench.sandbox.obstruct("CreateRoute", code, 400, message)
    with pytest.raises(Ec2Error, match=f"at the 300 s timeout.*{advice}"):
        bench.create(slot, target)
    bench.next_run()
    assert bench.create(slot, target).written == target


@pytest.mark.parametrize(
    ("code", "message"),
    [("RouteNotSupported", "no"), ("InvalidParameterValue", "they belong to different networks")],
)
def test_the_same_codes_fail_at_once_for_other_targets(bench, slot, nat, code, message):
    bench.sandbox.obstruct("CreateRoute", code, message=message)
    with pytest.raises(Ec2Error):
        bench.create(slot, nat)
    assert bench.actions == ["CreateRoute"]


def test_twenty_routes_in_a_mistyped_table_share_one_timeout(bench, slot, nat, igw):
    for number, each in enumerate(many(bench, 20)):
        with pytest.raises(Ec2Error, match="at the 300 s timeout"):
            bench.create(each._replace(place="rtb-0123abcd"), (nat, igw)[number % 2])
    assert bench.seconds < 310

    bench.weather(new_table_seconds=20)
    bench.create(slot._replace(place=bench.create_table().id), nat)


def test_twenty_routes_inherited_in_the_wrong_region_share_one_timeout(bench, nat):
    for each in many(bench, 20):
        with pytest.raises(RoutekeeperError, match="not visible"):
            bench.slots.inherit(each._replace(place="rtb-0123abcd"), nat, {}, bench.op())
    assert bench.seconds < 310


def test_a_swap_in_a_full_table_says_what_works(bench, nat):
    old, new = many(bench, 2)
    bench.weather(routes_per_table=1)
    result = bench.apply({new: nat}, bench.apply({old: nat}).stored)
    assert "remove the old one in a run of its own" in str(result.errors[0])

    bench.next_run()
    bench.apply({new: nat}, bench.apply({}, result.stored).stored)
    assert bench.truth.routes(bench.table) == {new.key: nat}


@pytest.mark.parametrize("unseen_seconds", [20, 100])
def test_a_delete_doubts_that_a_young_entry_is_absent(bench, network, slot, nat, unseen_seconds):
    bench.weather(new_entry_seconds=unseen_seconds)
    transit = Slot("transit_gateway_route", network.new_transit_table(), BLOCK)
    association = Slot("association", network.subnet_id)
    for each, target in [(slot, nat), (transit, "blackhole"), (association, bench.table)]:
        record = bench.create(each, target)
        bench.next_run()
        bench.delete(record)
    assert bench.truth.routes(bench.table) == bench.truth.routes(transit.place) == {}
    assert bench.truth.associations(bench.vpc) == {}


def test_a_delete_that_stays_in_doubt_fails(bench, slot, nat):
    bench.weather(new_entry_seconds=20)
    record = bench.create(slot, nat)
    bench.next_run()
    with pytest.raises(RoutekeeperError, match="stays in state"):
        bench.delete(record, seconds=5)


@pytest.mark.parametrize("lag", [0, 600])
def test_an_association_that_writes_cannot_see_yet_is_moved_once_they_can(bench, network, lag):
    bench.weather(new_entry_seconds=20, replica_lag_seconds=(lag,))
    record = bench.create(Slot("association", network.subnet_id), bench.table)
    other = bench.sandbox.new_table(bench.vpc)
    bench.update(record, other)
    assert bench.truth.associations(bench.vpc) == {network.subnet_id: other}
    assert bench.seconds < 26


def test_routes_dated_in_the_future_are_refreshed_with_one_read_and_no_wait(bench, nat):
    records = [bench.create(each, nat) for each in many(bench, 25)]
    bench.next_run()
    for record in records:
        assert bench.read(replace(record, written_at=record.written_at + 240)).state == "active"
    assert bench.actions == ["DescribeRouteTables"]
    assert bench.seconds < 1
