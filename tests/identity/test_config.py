"""The `aws:*` keys, followed all the way to the sandbox's STS."""

import json

import pytest

from routekeeper.ec2.connection import connect
from routekeeper.errors import BadInput, RoutekeeperError
from tests.identity.support import config, connection

HOME_ACCOUNT = "123456789012"


def role(digit):
    return f"arn:aws:iam::{str(digit) * 12}:role/routing"


@pytest.fixture(autouse=True)
def _only_the_sandbox(sandbox, setenv):
    setenv(**sandbox.environment)


@pytest.mark.parametrize(
    ("keys", "access", "account"),
    [
        ({}, None, HOME_ACCOUNT),
        ({"profile": " ", "assumeRoles": []}, None, HOME_ACCOUNT),
        ({"assumeRole": {"roleArn": role(2)}}, None, "2" * 12),
        ({"assumeRoles": [{"role_arn": role(2), "session_name": "net"}]}, None, "2" * 12),
        ({"assumeRoles": [{"roleArn": role(2)}, {"roleArn": role(3)}]}, None, "3" * 12),
        ({"assumeRoles": [{"roleArn": role(2)}]}, {"roleArn": role(4)}, "4" * 12),
        (
            {"assumeRoleWithWebIdentity": {"roleArn": role(5), "webIdentityToken": "token"}},
            None,
            "5" * 12,
        ),
        ({"allowedAccountIds": [int(HOME_ACCOUNT)]}, None, HOME_ACCOUNT),
        ({"allowedAccountIds": ["1234-5678-9012", "to come"]}, None, HOME_ACCOUNT),
        ({"assumeRoles": [{"roleArn": role(2), "tags": None, "policyArns": None}]}, None, "2" * 12),
        ({"skipRequestingAccountId": True}, None, ""),
    ],
)
def test_the_account_is_the_one_that_the_keys_lead_to(keys, access, account):
    assert connection(access, **keys).account_id == account


def test_every_setting_of_a_role_reaches_sts():
    settings = {
        "roleArn": role(2),
        "sessionName": "deploy",
        "externalId": "shibboleth",
        "duration": "1h",
        "policyArns": ["arn:aws:iam::aws:policy/ReadOnlyAccess"],
        "sourceIdentity": "pipeline",
        "tags": {"team": "net"},
        "transitiveTagKeys": ["team"],
    }
    aws = config(assumeRoles=[settings], accessKey="key", secretKey="classified").aws

    assert json.loads(aws.roles[0].parameters)["DurationSeconds"] == 3600
    assert connect(aws, 300).account_id == "2" * 12
    assert "shibboleth" not in repr(aws)
    assert "classified" not in repr(aws)


def test_a_profile_comes_from_the_named_files_and_outranks_the_environment(tmp_path, monkeypatch):
    monkeypatch.delenv("AWS_REGION")
    (tmp_path / "config").write_text(
        f"[profile net]\nregion = eu-north-1\nrole_arn = {role(6)}\nsource_profile = base\n"
    )
    (tmp_path / "keys").write_text("[base]\naws_access_key_id = a\naws_secret_access_key = b\n")
    files = {
        "sharedConfigFiles": [str(tmp_path / "config")],
        "sharedCredentialsFiles": [str(tmp_path / "keys")],
    }

    by_stack = connection(profile="net", **files)
    by_resource = connection({"profile": "net"}, assumeRoles=[{"roleArn": role(2)}], **files)

    assert by_stack[1:3] == by_resource[1:3] == ("eu-north-1", "6" * 12)


def test_the_region_is_ranked_as_pulumi_aws_ranks_it(monkeypatch):
    monkeypatch.setenv("AWS_DEFAULT_REGION", "ap-south-1")

    assert connection().region == "us-east-1"
    assert connection(region=" EU-West-1 ").region == "eu-west-1"


def test_endpoints_outrank_the_environment(sandbox, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", "not a URL")

    connection(endpoints=[{"sts": sandbox.url}, {"ec2": sandbox.url}]).send(
        "DescribeRouteTables", {}
    )

    assert sandbox.count("DescribeRouteTables") == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"allowedAccountIds": ["2" * 12]}, "rule out"),
        ({"forbiddenAccountIds": [HOME_ACCOUNT]}, "rule out"),
        ({"forbiddenAccountIds": ["1234-5678-9012"]}, "rule out"),
        ({"forbiddenAccountIds": ["1234 5678 9012"]}, "rule out"),
        ({"forbiddenAccountIds": [float(HOME_ACCOUNT)]}, "rule out"),
        ({"forbiddenAccountIds": [f"{'2' * 12}, {HOME_ACCOUNT}"]}, "rule out"),
        ({"allowedAccountIds": ["production"]}, "rule out"),
        ({"profile": "absent"}, "Cannot sign in.*absent"),
    ],
)
def test_the_wrong_identity_is_refused(keys, message):
    with pytest.raises(RoutekeeperError, match=message):
        connection(**keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"accessKey": "a"}, "go together"),
        ({"assumeRoles": role(2)}, "--path"),
        ({"assumeRoles": [{"roleArn": role(2), "externalID": "x"}]}, "no setting externalID"),
        ({"assumeRoles": [{"sessionName": "x"}]}, "needs a roleArn"),
        ({"assumeRoles": [], "assumeRole": {}}, "Keep one"),
        ({"assumeRoles": [{"arn": role(2)}]}, "no setting arn"),
        ({"assumeRoles": [{"roleArn": role(2), "policyArns": "x"}]}, "policyArns: expected a list"),
        ({"assumeRoles": [{"roleArn": role(2), "tags": ["x"]}]}, "tags: expected an object"),
        ({"assumeRoles": [{"roleArn": role(2), "duration": 900}]}, "duration: expected"),
        ({"assumeRoleWithWebIdentity": {"rolArn": role(2)}}, "no setting rolArn"),
        ({"assumeRoleWithWebIdentity": {"externalId": "x"}}, "no setting externalId"),
        ({"assumeRoleWithWebIdentity": [{"roleArn": role(2)}] * 2}, "one object"),
        (
            {"assumeRoleWithWebIdentity": {"webIdentityToken": "a", "webIdentityTokenFile": "b"}},
            "not both",
        ),
        ({"forbiddenAccountIds": ["production"]}, "12 digits"),
        ({"forbiddenAccountIds": ["1234567890123"]}, "12 digits"),
        ({"forbiddenAccountIds": ["1234-5678-901"]}, "12 digits"),
        ({"forbiddenAccountIds": [{"id": HOME_ACCOUNT}]}, "expected text"),
        ({"sharedCredentialsFiles": ["a", "b"]}, "Merge them"),
        ({"skipRequestingAccountId": True, "forbiddenAccountIds": ["1"]}, "no way to check"),
    ],
)
def test_a_key_that_cannot_be_honoured_is_refused(keys, message):
    with pytest.raises(BadInput, match=message):
        config(**keys)
