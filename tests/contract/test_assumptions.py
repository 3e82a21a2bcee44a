"""The assumptions hold on the sandbox, and the check can tell when they do not."""

import json
import re
from collections import Counter

import boto3
import pytest
from moto.server import ThreadedMotoServer

from routekeeper.contract.assumptions import ASSUMPTIONS
from routekeeper.contract.resource_types import RESOURCE_TYPES
from routekeeper.sandbox import Weather
from tests.contract.support import contents, refusal
from tests.docs.pages import ROOT, runs

ROUGH = Weather(
    replica_lag_seconds=(0, 5, 20),
    throttle_chance=0.05,
    new_table_seconds=8,
    new_entry_seconds=3,
    pending_seconds=6,
    disassociating_seconds=34,
    search_cut_off=5,
    identical_create="accepted",
    other_answers=True,
)


def failures(results):
    return {name: each.reason for name, each in results.items() if each.verdict != "held"}


@runs(policy="docs/check-aws.md#permissions")
def test_all_hold_with_just_what_the_plan_and_the_policy_name(account, policy):
    results = account.results("--paid")

    assert list(results) == [each.name for each in ASSUMPTIONS]
    assert failures(results) == {}
    made = Counter(call.action for call in account.writes if call.reply)
    planned = {each.create_action: each.max_count for each in RESOURCE_TYPES}
    assert {action: made[action] for action in planned} == planned
    allowed = [action for each in json.loads(policy)["Statement"] for action in each["Action"]]
    used = {f"ec2:{call.action}" for call in account.sent}
    assert sorted(allowed) == sorted(used)


def test_all_hold_under_lag_and_with_each_other_answer(account, sandbox):
    before, sandbox.weather = account.contents(), ROUGH

    results = account.results("--paid")

    assert failures(results) == {}
    assert results["route.identical-to-gateway"].saw == ["CreateRoute: accepted"]
    assert "Origin: CreateRoute" in results["local-route.retarget"].saw
    assert "ReplaceTransitGatewayRoute: accepted" in results["transit-route.replace-missing"].saw
    assert "IncorrectState, then accepted" in results["attachment.move"].saw[1]
    assert sandbox.faults["stale read"]
    assert sandbox.faults["throttle"]
    assert account.contents() == before


@pytest.mark.slow
@pytest.mark.parametrize("name", [each.name for each in ASSUMPTIONS])
def test_each_holds_alone(account, sandbox, name):
    before, sandbox.weather = account.contents(), ROUGH

    assert account.results("--paid", "--only", name)[name].verdict == "held"
    assert account.contents() == before


@pytest.fixture
def stock_moto():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


def test_it_fails_on_stock_moto_and_still_cleans_up(account, stock_moto):
    ec2 = boto3.Session("test", "test").client("ec2", "eu-west-3", endpoint_url=stock_moto)
    before = contents(ec2)
    there = ["--endpoint-url", stock_moto, "--region", "eu-west-3"]

    results = account.results(*there, "--paid", "--wait", "1", "--timeout", "0", status=1)

    broken = {name for name, each in results.items() if each.verdict == "not held"}
    assert broken >= {
        *("table.client-token", "route.taken-ipv6", "route.host-bits", "route.ipv6-spelling"),
        *("local-route.fixed", "association.taken", "transit-route.taken", "attachment.taken"),
    }
    assert results["route.create"].verdict == "held"
    assert contents(ec2) == before


def test_a_reply_without_the_time_does_not_hold(account):
    account.between = lambda _, send: send() | {"ResponseMetadata": {"RequestId": "1"}}

    result = account.results("--only", "table.reply-date", status=1)["table.reply-date"]

    assert result.reason == "the Date header is '', which is not a time"


def test_it_prints_the_lag_that_it_saw(account, sandbox):
    sandbox.weather = Weather(replica_lag_seconds=(40,))

    out = account.check("--yes", "--only", "route.create").out

    assert re.match("held +route.create\n", out)
    assert 40 <= float(re.search(r"longest read lag was (\S+) s", out)[1]) <= 42
    assert "1 held, 0 not held" in out


def test_a_lag_beyond_the_wait_does_not_hold(account, sandbox):
    sandbox.weather = Weather(replica_lag_seconds=(40,))

    out = account.check("--yes", "--only", "table.found-by-tag", "--wait", "10", status=1).out

    assert re.search("NOT HELD +table.found-by-tag.*no read showed rtb-.* within 10 s", out, re.S)


@pytest.mark.parametrize(
    ("code", "verdict", "status"),
    [
        ("InvalidParameterCombination", "not held", 1),
        ("UnauthorizedOperation", "not tried", 2),
        ("RouteLimitExceeded", "not tried", 2),
    ],
)
def test_only_an_answer_about_ec2_counts_against_an_assumption(account, code, verdict, status):
    def refuse(action, send):
        if action == "ReplaceRoute":
            raise refusal(code)
        return send()

    account.between = refuse

    results = account.results("--only", "route.replace-missing", status=status)

    assert results["route.replace-missing"].verdict == verdict
    assert code in results["route.replace-missing"].reason


def test_each_error_code_that_the_kinds_act_on_is_in_the_suite():
    def codes(folder):
        files = (ROOT / "providers/routekeeper" / folder).rglob("*.py")
        source = "".join(path.read_text() for path in files)
        return set(re.findall(r"\b[A-Z][a-z]\w+\.(?:NotFound|Duplicate|Already|NotAtt)", source))

    never_tried, by_pattern = "InvalidCoreNetworkArn.NotFound", "InvalidTransitGatewayID.NotFound"

    assert codes("ec2") - codes("contract") == {never_tried, by_pattern}
