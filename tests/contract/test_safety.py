"""Test what check-aws promises to the owner of the account."""

import re
import shlex
import signal
import subprocess
import sys
from collections import Counter
from unittest.mock import patch

import pytest
from botocore.exceptions import ConnectionClosedError

from routekeeper.sandbox import Weather
from tests.contract.support import ACCOUNT, ID, refusal

SMALL = ("--yes", "--only", "route.create")
PAID = {"CreateNatGateway", "CreateTransitGatewayVpcAttachment"}


@pytest.fixture
def untouched(account):
    """The test must leave the account as it found it."""
    before = account.contents()
    yield
    assert account.contents() == before


def tags_of(call):
    listed = call.params.get("Tags") or call.params["TagSpecifications"][0]["Tags"]
    return {tag["Key"]: tag["Value"] for tag in listed}


def clean_up_options(err):
    """Return the options of the clean-up command that the run printed."""
    words = shlex.split(re.findall("routekeeper check-aws .*", err)[-1])
    assert words[2] == ACCOUNT
    return words[3:]


def after(account, staged_action, stage):
    """Call `stage` once, between EC2's work on that action and its reply."""
    pending = [stage]

    def between(action, send):
        reply = send()
        return pending.pop()(reply) or reply if action == staged_action and pending else reply

    account.between = between


def hang_up(_):
    raise ConnectionClosedError(endpoint_url="the test")


@pytest.mark.parametrize("options", [["--yes"], ["--clean-up", "3f9c0a71b2de"]])
def test_credentials_for_another_account_make_no_call(account, options):
    err = account.check(*options, account="1111-2222-3333", status=2).err

    assert f"for account {ACCOUNT}, not 111122223333" in err
    assert account.sent == []


@pytest.mark.parametrize(
    ("given", "options", "complaint"),
    [
        ("--yes", [], "required: ACCOUNT"),
        ("prod", ["--yes"], "12 digits"),
        (ACCOUNT, ["--clean-up", "*"], "value of a routekeeper:check tag"),
        (ACCOUNT, ["--clean-up", ""], "value of a routekeeper:check tag"),
        (ACCOUNT, ["--clean-up", "3f9c0a71b2de", "--paid"], "Leave out"),
        (ACCOUNT, ["--yes", "--only", "nothing"], "expected a name like"),
        (ACCOUNT, ["--yes", "--only", "attachment"], "Add --paid"),
    ],
)
def test_bad_input_makes_no_call(account, given, options, complaint):
    assert complaint in account.check(*options, account=given, status=2).err
    assert account.sent == []


@pytest.mark.parametrize("typed", ["", "\n", "no\n"])
def test_it_says_what_it_creates_and_costs_and_waits_for_a_yes(account, typed):
    err = " ".join(account.check("--paid", typed=typed, status=2).err.split())

    assert "3 VPCs" in err
    assert "COSTS MONEY: 1 private NAT gateway ($0.045) and 1 transit gateway attachment" in err
    assert account.sent == []


def test_a_plain_run_pays_for_nothing_and_writes_only_to_what_it_tagged(account, sandbox):
    # Someone's network, with the same addresses, and with another run's tag.
    theirs = sandbox.network("10.250")
    other_run = [{"Key": "routekeeper:check", "Value": "3f9c0a71b2de"}]
    for each in (theirs.vpc_id, theirs.internet_gateway_id, theirs.new_transit_table()):
        sandbox.ec2.create_tags(Resources=[each], Tags=other_run)
    before = account.contents()

    report = account.check("--json", typed="yes\n").json()

    assert account.contents() == before
    assert PAID.isdisjoint(call.action for call in account.sent)
    assert {each["verdict"] for each in report["assumptions"]} == {"held", "left out"}
    tagged, existed = set(), set(ID.findall(str(before)))
    for call in account.writes:
        named = {each for each in ID.findall(str(call.params)) if "assoc" not in each}
        if call.action == "CreateTags" and tags_of(call).get("routekeeper:check") == report["run"]:
            tagged |= named
        assert named <= tagged - existed, call
        if "TagSpecifications" in call.params and call.reply:
            assert tags_of(call)["routekeeper:check"] == report["run"]
            [(noun, made)] = [each for each in call.reply.items() if isinstance(each[1], dict)]
            tagged.add(made[f"{noun}Id"])


def test_it_does_not_detach_its_gateway_from_someone_elses_vpc(account, sandbox, network):
    def attach_elsewhere(reply):
        gateway_id = reply["VpnGateway"]["VpnGatewayId"]
        sandbox.ec2.attach_vpn_gateway(VpnGatewayId=gateway_id, VpcId=network.vpc_id)

    after(account, "CreateVpnGateway", attach_elsewhere)

    account.check("--yes", "--only", "propagation.unattached", status=None)

    assert "DeleteVpnGateway" in [call.action for call in account.writes]
    assert network.vpc_id not in str(account.writes)


@pytest.mark.usefixtures("untouched")
@pytest.mark.parametrize(
    ("action", "stage"),
    [
        ("CreateVpc", hang_up),
        ("CreateRouteTable", hang_up),
        ("CreateNatGateway", hang_up),
        ("CreateSubnet", lambda _: {"Unforeseen": True}),
    ],
)
def test_a_create_with_no_usable_reply_is_found_and_not_repeated(account, sandbox, action, stage):
    sandbox.weather = Weather(replica_lag_seconds=(45,))
    after(account, action, stage)

    account.check("--yes", "--paid", "--only", "route.identical-to-nat", status=2)

    assert Counter(call.action for call in account.writes)[action] == 1


@pytest.mark.usefixtures("untouched")
def test_a_table_that_writes_cannot_see_yet_is_not_taken_for_deleted(account, sandbox):
    sandbox.weather = Weather(new_table_seconds=150)

    account.check("--yes", "--only", "table.client-token", "--wait", "1")

    assert sandbox.faults["unseen new table"]
    assert "DeleteRouteTable" in sandbox.writes


@pytest.mark.usefixtures("untouched")
def test_it_waits_for_what_is_slow_to_go(account, sandbox):
    free_at = sandbox.clock.now() + 400

    def linger(action, send):
        if action in ("DeleteSubnet", "DeleteVpc") and sandbox.clock.now() < free_at:
            raise refusal("DependencyViolation")
        return send()

    account.between = linger

    err = account.check("--yes", "--only", "route.identical-to-interface", "--wait", "5").err

    assert "Waiting up to 600 s for the subnet" in err


@pytest.mark.usefixtures("untouched")
def test_what_it_cannot_remove_is_named_with_a_command_that_removes_it(account):
    def deny(action, send):
        if action == "DeleteInternetGateway":
            raise refusal("UnauthorizedOperation")
        return send()

    account.between = deny
    done = account.check(*SMALL, "--json", status=3)
    [left] = done.json()["left"]
    assert f"NOT REMOVED:\n  internet gateway {left['id']}" in done.err

    account.between = lambda _, send: send()
    assert account.check(*clean_up_options(done.err)).out == f"Removed {left['id']}.\n"


def test_a_clean_up_leaves_every_other_run_and_owner_alone(account, sandbox, network):
    other_run = [{"Key": "routekeeper:check", "Value": "3f9c0a71b2de"}]
    for each in (network.vpc_id, network.transit_gateway_id, network.new_prefix_list()):
        sandbox.ec2.create_tags(Resources=[each], Tags=other_run)

    assert account.check("--clean-up", "000000000000").out == "Removed nothing.\n"
    assert account.writes == []


@pytest.mark.usefixtures("untouched")
@pytest.mark.parametrize(
    ("name", "action"),
    [
        ("association.main", "ReplaceRouteTableAssociation"),
        ("attachment.move", "CreateTransitGatewayVpcAttachment"),
    ],
)
def test_a_termination_half_way_is_cleaned_up(account, name, action):
    after(account, action, lambda _: signal.raise_signal(signal.SIGTERM))

    results = account.results("--paid", "--only", name, "--only", "attachment.deleted", status=143)

    assert [each.reason for each in results.values()] == ["interrupted", "the run had stopped"]


@pytest.mark.usefixtures("untouched")
def test_a_closed_pipe_stops_the_run_and_is_cleaned_up(account):
    with patch("routekeeper.cli.check_aws.print", side_effect=BrokenPipeError, create=True):
        account.check("--yes", status=2)

    assert Counter(call.action for call in account.writes)["CreateRouteTable"] == 1


class Killed(BaseException):
    pass


@pytest.mark.slow
@pytest.mark.usefixtures("untouched")
@pytest.mark.parametrize("ending", ["terminated", "killed"])
@pytest.mark.parametrize("writes", range(2, 210, 13))
def test_a_whole_run_under_lag_can_end_anywhere(account, sandbox, writes, ending):
    def stop(_, send):
        if len(account.writes) >= writes:
            if ending == "killed":
                raise Killed
            signal.raise_signal(signal.SIGTERM)
        return send()

    account.between = stop
    sandbox.weather = Weather((0, 5, 20), new_table_seconds=8, disassociating_seconds=34)
    if ending == "terminated":
        account.check("--yes", "--paid", status=143)
        return
    with pytest.raises(Killed):
        account.check("--yes", "--paid")
    account.between = lambda _, send: send()
    account.check("--clean-up", tags_of(account.writes[0])["routekeeper:check"])


def run_until(sandbox, signals):
    """Run the real process, and send it a signal just before each given action replies."""
    # A test run in the background hands down an ignored Ctrl-C.
    code = (
        "import runpy, signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "runpy.run_module('routekeeper', run_name='__main__')"
    )
    command = [sys.executable, "-c", code, "check-aws", ACCOUNT, "--yes", "--only", "route"]

    def send_signal(call):
        if call.action in signals:
            process.send_signal(signals.pop(call.action))

    sandbox.after_call = send_signal
    with subprocess.Popen(
        command, env=sandbox.environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        err = process.communicate()[1].decode()
    assert signals == {}
    return process.returncode, err


@pytest.mark.usefixtures("untouched")
def test_ctrl_c_cleans_up_and_another_does_not_stop_that(sandbox):
    signals = dict.fromkeys(["CreateRouteTable", "DeleteRouteTable"], signal.SIGINT)

    status, err = run_until(sandbox, signals)

    assert status == 130
    assert "All that this run made is deleted." in err


def test_the_command_that_a_killed_run_printed_removes_all_of_it(account, sandbox):
    before = account.contents()
    _, err = run_until(sandbox, {"CreateRoute": signal.SIGKILL})
    assert account.contents() != before

    account.check(*clean_up_options(err))

    assert account.contents() == before
