"""EC2's replies say how far this machine's clock is off."""

from email.utils import formatdate

import pytest

from routekeeper.ec2.client import Ec2
from routekeeper.ec2.codes import Codes
from routekeeper.ec2.connection import AwsConfig, connect
from routekeeper.sandbox import Sandbox, VirtualClock
from routekeeper.timing.doubt import Age
from tests.ec2.support import refusal


def success(headers):
    return {"ResponseMetadata": {"RequestId": "1", "HTTPHeaders": headers}}


def denial(headers):
    return refusal("UnauthorizedOperation", HTTPHeaders=headers)


def offset_after_call(stub, ahead, reply=success, there=0.07, back=0.06):
    def answer(*_):
        stub.clock.sleep(there)
        date = formatdate(stub.clock.now() + ahead, usegmt=True)
        stub.clock.sleep(back)
        return reply({"date": date})

    stub.answer = answer
    stub.ec2.call("CreateRoute", {}, Codes(), "route", stub.op(0))
    return stub.ec2.clock_offset_seconds


@pytest.mark.parametrize("reply", [success, denial])
@pytest.mark.parametrize("ahead", [-240, 660, 7])
def test_the_offset_is_learned_and_then_holds_still(stub, ahead, reply):
    [offset] = {offset_after_call(stub, ahead, reply) for _ in range(30)}
    assert offset == pytest.approx(ahead, abs=1)


@pytest.mark.parametrize("ahead", [-5, 0, 5])
@pytest.mark.parametrize(("there", "back"), [(0.07, 0.06), (25.3, 0), (0, 25.3)])
def test_clocks_that_agree_have_no_offset_however_slow_the_call(stub, ahead, there, back):
    assert {offset_after_call(stub, ahead, there=there, back=back) for _ in range(30)} == {0.0}


def test_a_slow_call_does_not_undo_the_offset(stub):
    offset = offset_after_call(stub, 20)
    assert offset_after_call(stub, 20, back=29) == offset


def test_the_offset_ends_when_the_clock_is_put_right(stub):
    offset_after_call(stub, 7)
    assert offset_after_call(stub, 3) == 0.0


@pytest.mark.parametrize(
    "reply",
    [
        lambda headers: refusal("502", HTTPHeaders=headers, HTTPStatusCode=502),
        lambda headers: {"ResponseMetadata": {"HTTPHeaders": headers}},
        lambda _: success({}),
        lambda _: success({"date": "soon"}),
        lambda _: success({"date": "Thu, 01 Jan 99999 00:00:00 GMT"}),
    ],
)
def test_a_proxys_date_or_a_bad_one_is_ignored(stub, reply):
    assert offset_after_call(stub, 600, reply) == 0.0


def test_a_write_dated_in_the_future_is_young_but_nothing_waits_for_it():
    age = Age(1240, 600, 1000)
    assert age.is_young
    assert not age.is_new
    assert age.readable_since <= age.recently < 1000


def test_a_write_from_a_clock_that_is_only_just_ahead_is_still_new():
    assert Age(1004, 600, 1000).is_new


@pytest.mark.parametrize("is_refused", [False, True])
def test_the_date_is_read_from_a_reply_over_http(stub, is_refused):
    with Sandbox(clock=VirtualClock(stub.clock.now() + 660)) as sandbox:
        if is_refused:
            sandbox.obstruct("DescribeRouteTables", "UnauthorizedOperation")
        aws = AwsConfig(
            "us-east-1", keys=("a", "b", None), ec2_endpoint=sandbox.url, skip_account=True
        )
        connection = connect(aws, 30)
        ec2 = Ec2(connection.send, connection.region, connection.endpoint)
        outcome = ec2.call("DescribeRouteTables", {}, Codes(), "tables", stub.op())
    assert bool(outcome.error) is is_refused
    assert ec2.clock_offset_seconds == pytest.approx(660, abs=1)
