"""Test that EC2's replies and a proxy's read alike with and without HTTP."""

from types import SimpleNamespace

import pytest
from botocore import xform_name
from botocore.exceptions import ClientError
from botocore.parsers import ResponseParserError

from routekeeper.sandbox import Weather
from tests.sandbox.support import BLOCK, slot_of

PAGE = "<html><body>Sign in to the guest network</body></html>"
SERVER_ERROR = (
    "<Response><Errors><Error><Code>ServerInternal</Code><Message>Oh</Message></Error></Errors>"
    "<RequestID>1</RequestID></Response>"
)


@pytest.fixture
def over_http(ec2):
    return lambda action, params: getattr(ec2, xform_name(action))(**params)


@pytest.fixture
def in_process(sandbox):
    return sandbox.connect(SimpleNamespace(region=None), 30).send


@pytest.fixture(params=["over_http", "in_process"])
def send(request):
    return request.getfixturevalue(request.param)


def outcome(send, action, params):
    """The type of the result or the error, and what it holds apart from headers."""
    try:
        kind, response = dict, send(action, params)
    except ResponseParserError as error:
        return ResponseParserError, str(error)
    except ClientError as error:
        kind, response = ClientError, error.response
    for of_transport in ("HTTPHeaders", "MaxAttemptsReached"):
        response["ResponseMetadata"].pop(of_transport, None)
    return kind, response


def test_each_of_ec2s_replies_has_its_own_request_id(send, route):
    calls = [("CreateRoute", route), ("CreateRoute", route), ("DeleteRoute", slot_of(route))]
    about = [outcome(send, *call)[1]["ResponseMetadata"] for call in calls]
    assert [each["HTTPStatusCode"] for each in about] == [200, 400, 200]
    assert len({each["RequestId"] for each in about}) == 3


@pytest.mark.parametrize("garbled_status", [None, 200, 502])
def test_each_reply_carries_the_time_by_the_sandboxs_clock(sandbox, send, route, garbled_status):
    def date_of_a_create():
        try:
            response = send("CreateRoute", route)
        except ClientError as error:
            response = error.response
        return response["ResponseMetadata"]["HTTPHeaders"]["date"]

    if garbled_status:
        sandbox.garble("CreateRoute", garbled_status, PAGE, times=2)

    assert date_of_a_create() == "Mon, 12 Jan 1970 13:46:40 GMT"
    sandbox.clock.sleep(3600)
    assert date_of_a_create() == "Mon, 12 Jan 1970 14:46:40 GMT"  # refused, as a duplicate


def test_motos_replies_carry_the_same_time(ec2):
    headers = ec2.describe_vpcs()["ResponseMetadata"]["HTTPHeaders"]
    assert headers["date"] == "Mon, 12 Jan 1970 13:46:40 GMT"


@pytest.mark.parametrize(
    ("code", "status"),
    [("IncorrectState", 400), ("InternalError", 500), ("Unavailable", 503), ("Throttling", 503)],
)
def test_an_obstacle_has_a_fitting_status_and_its_message(sandbox, send, route, code, status):
    sandbox.obstruct("CreateRoute", code, message="a < b")
    _, response = outcome(send, "CreateRoute", route)
    assert response["Error"] == {"Code": code, "Message": "a < b"}
    assert response["ResponseMetadata"]["HTTPStatusCode"] == status


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        (500, SERVER_ERROR, ClientError),
        (502, PAGE, ClientError),
        (503, "<!DOCTYPE html><html><br></html>", ResponseParserError),
        (503, b"no healthy upstream", ResponseParserError),
        (504, "", ClientError),
        (403, PAGE, ClientError),
        (200, PAGE, dict),
        (200, "", ResponseParserError),
    ],
)
def test_a_garbled_reply_reads_as_botocore_reads_it(
    sandbox, over_http, in_process, route, status, body, kind
):
    sandbox.garble("CreateRoute", status, body, times=2)
    real = outcome(over_http, "CreateRoute", route)
    assert real[0] is kind
    assert outcome(in_process, "CreateRoute", route) == real


@pytest.mark.parametrize("applied", [True, False])
def test_a_garbled_write_is_applied_or_not(sandbox, send, table, route, applied):
    sandbox.garble("CreateRoute", 200, PAGE, applied=applied)
    assert "RequestId" not in send("CreateRoute", route)["ResponseMetadata"]
    [call] = sandbox.calls
    assert (call.reply_garbled, call.reply_lost, call.applied) == (True, False, applied)
    assert (BLOCK in sandbox.truth.routes(table)) == applied
    assert sandbox.writes == ["CreateRoute"] * applied


def test_garbles_queue_and_hide_refusals(sandbox, send, route):
    sandbox.garble("CreateRoute", 502, "", times=2)
    sandbox.garble("CreateRoute", 504, "")
    codes = [outcome(send, "CreateRoute", route)[1]["Error"]["Code"] for _ in range(4)]
    assert codes == ["502", "502", "504", "RouteAlreadyExists"]
    assert [call.error for call in sandbox.calls] == [None, *["RouteAlreadyExists"] * 3]
    assert sandbox.faults["foreign reply"] == 3


def test_foreign_replies_vary(sandbox, send, table):
    sandbox.weather = Weather(foreign_reply_chance=1)
    seen = set()
    for n in range(60):
        tag = {"Resources": [table], "Tags": [{"Key": str(n), "Value": ""}]}
        kind, response = outcome(send, "CreateTags", tag)
        seen.add(response["Error"]["Code"] if kind is ClientError else kind)
    assert seen == {"ServerInternal", "502", "503", "504", ResponseParserError}
    assert 0 < len(sandbox.truth.tags(table)) == len(sandbox.writes) < 60
    assert sandbox.faults == {"foreign reply": 60}


def test_a_read_can_get_a_foreign_reply(sandbox, send):
    sandbox.weather = Weather(foreign_reply_chance=1)
    assert outcome(send, "DescribeRouteTables", {})[0] is not dict
