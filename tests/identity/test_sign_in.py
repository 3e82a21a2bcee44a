"""Signing in and renewing, when STS is silent, slow or unwilling."""

from datetime import timedelta

import pytest
from botocore.exceptions import ClientError, ReadTimeoutError

from routekeeper.ec2.connection import AwsConfig
from routekeeper.errors import RoutekeeperError
from routekeeper.model.secrets import hiding
from routekeeper.model.settings import Settings
from routekeeper.run import Run
from tests.identity.aws import DENIED, EXPIRED, SILENCE, THROTTLED, UNAVAILABLE
from tests.identity.support import ENV_KEYS, arn, config, connection, profile_keys

ROLE = {"assumeRoles": [{"roleArn": arn("top")}]}
WEB = {"assumeRoleWithWebIdentity": {"roleArn": arn("web"), "webIdentityToken": "classified"}}
IDENTITIES = [{}, ROLE, WEB, {"profile": "role"}, ROLE | {"skipRequestingAccountId": True}]


@pytest.fixture(autouse=True)
def _identities(setenv, profiles):
    setenv(**ENV_KEYS)
    profiles(
        keys=profile_keys("keys"),
        role={"role_arn": arn("role"), "source_profile": "keys"},
        stuck={"credential_process": "sleep 5"},
    )


@pytest.fixture
def _low_floor(monkeypatch):
    monkeypatch.setattr("routekeeper.ec2.connection.SHORTEST_WAIT_SECONDS", 0.2)


@pytest.mark.parametrize("keys", [*IDENTITIES, {"profile": "stuck"}])
@pytest.mark.usefixtures("_low_floor")
def test_silence_fails_at_the_deadline(aws, keys):
    aws.script = [SILENCE] * 10

    with pytest.raises(RoutekeeperError, match=r"Cannot sign in.*within 0\.2 s"):
        connection(timeout_seconds=0, **keys)


def test_a_timeout_of_zero_leaves_time_to_sign_in():
    assert connection(timeout_seconds=0, **ROLE).send("DescribeRouteTables", {})


@pytest.mark.parametrize("keys", IDENTITIES)
def test_throttles_and_faults_are_retried(aws, keys):
    aws.script = [THROTTLED, UNAVAILABLE, (502, "Bad Gateway")] * 2

    connection(**keys)

    assert aws.script == []


@pytest.mark.usefixtures("_low_floor")
def test_an_ec2_call_is_sent_once_and_waits_no_longer_than_the_timeout(aws):
    opened = connection(timeout_seconds=1, skipRequestingAccountId=True)
    aws.script = [SILENCE]

    with pytest.raises(ReadTimeoutError, match="Read timeout") as raised:
        opened.send("DescribeRouteTables", {})

    assert "timeout=1" in str(raised.value.kwargs["error"])
    assert aws.actions == ["DescribeRouteTables"]


def test_credentials_are_renewed(aws):
    aws.lifetime = timedelta(minutes=1)
    opened = connection(**ROLE)
    aws.calls.clear()
    aws.script = [THROTTLED]

    opened.send("DescribeRouteTables", {})

    assert aws.actions == ["AssumeRole", "AssumeRole", "DescribeRouteTables"]


def test_a_profiles_role_is_renewed_once_ec2_calls_it_expired(aws):
    opened = connection(profile="role")
    aws.calls.clear()
    aws.script = [EXPIRED]

    with pytest.raises(ClientError, match="ExpiredToken"):
        opened.send("DescribeRouteTables", {})
    opened.send("DescribeRouteTables", {})

    assert aws.actions == ["DescribeRouteTables", "AssumeRole", "DescribeRouteTables"]


@pytest.mark.parametrize(("reply", "message"), [(DENIED, "AccessDenied"), (SILENCE, "within")])
@pytest.mark.usefixtures("_low_floor")
def test_a_failed_renewal_sends_nothing_and_is_not_awaited_twice(aws, reply, message):
    aws.lifetime = timedelta(minutes=1)
    opened = connection(timeout_seconds=3, **ROLE)
    aws.calls.clear()

    for script in ([reply] * 10, []):
        aws.script = script
        with pytest.raises(RoutekeeperError, match=f"Cannot renew.*{message}"):
            opened.send("DescribeRouteTables", {})

    assert set(aws.actions) == {"AssumeRole"}


def test_a_run_passes_its_timeout_and_remembers_a_failed_sign_in():
    timeouts = []

    def refuse(_aws, timeout_seconds):
        timeouts.append(timeout_seconds)
        raise RoutekeeperError("Cannot sign in.")

    run = Run(Settings(timeout_seconds=7), connect=refuse)
    for region in ("eu-west-1", "eu-west-1", "eu-west-2"):
        with pytest.raises(RoutekeeperError, match="Cannot sign in"):
            run.driver(AwsConfig(region))

    assert timeouts == [7, 7]


@pytest.mark.parametrize(
    ("keys", "script"),
    [
        ({"accessKey": "a", "secretKey": "b", "token": "classified\nclassified"}, []),
        ({"httpProxy": "http://user:classified@127.0.0.1:port"}, []),
        (ROLE, [(200, "<AssumeRoleResponse><SecretAccessKey>classified")] * 10),
        (WEB, [DENIED]),
    ],
)
def test_no_credential_is_shown(aws, keys, script):
    aws.script = list(script)

    with pytest.raises(RoutekeeperError) as raised:
        connection(**keys)

    assert "classified" not in str(raised.value) + repr(config(**keys))
    assert raised.value.__cause__ is None


def test_a_refusal_of_a_secret_role_keeps_only_its_code(aws):
    aws.script = [DENIED]

    with hiding([arn("top")]), pytest.raises(RoutekeeperError) as raised:
        connection(**ROLE)

    assert "AccessDenied. The message is left out" in str(raised.value)
