"""The same environment gives the same caller as the AWS provider."""

import json
import os

import pytest
from botocore.session import Session

from routekeeper.errors import RoutekeeperError
from tests.identity.support import ENV_KEYS, arn, connection, profile_keys

OLD_KEYS = {"AWS_ACCESS_KEY": "old", "AWS_SECRET_KEY": "secret"}
ENV_WEB = {"AWS_WEB_IDENTITY_TOKEN_FILE": "~/token", "AWS_ROLE_ARN": arn("env-web")}
STATIC = {"accessKey": "static", "secretKey": "secret"}
WEB = {"assumeRoleWithWebIdentity": {"roleArn": arn("block"), "webIdentityToken": "inline"}}


@pytest.fixture(autouse=True)
def _home(tmp_path, profiles):
    (tmp_path / "token").write_text("from-file\n")
    printed = {"Version": 1, "AccessKeyId": "process", "SecretAccessKey": "secret"}
    process = {"credential_process": f"echo '{json.dumps(printed)}'"}
    profiles(
        default=profile_keys("default"),
        keys=profile_keys("keys"),
        role={"role_arn": arn("role"), "source_profile": "keys"},
        web={"role_arn": arn("web"), "web_identity_token_file": tmp_path / "token"},
        on_env={"role_arn": arn("on-env"), "credential_source": "Environment"},
        on_machine={"role_arn": arn("on-machine"), "credential_source": "Ec2InstanceMetadata"},
        process=process,
        both=profile_keys("both") | process,
        on_both={"role_arn": arn("on-both"), "source_profile": "both"},
        bare={"region": "us-east-1"},
    )


@pytest.mark.parametrize(
    ("environment", "keys", "callers"),
    [
        ({}, {}, "default"),
        ({"AWS_PROFILE": "role"}, {}, "keys role"),
        ({"AWS_PROFILE": "role", "AWS_DEFAULT_PROFILE": "web"}, {}, "keys role"),
        ({"AWS_PROFILE": "", "AWS_DEFAULT_PROFILE": "web"}, {}, "web"),
        # The web identity variables outrank a profile that only the environment names.
        (ENV_WEB | {"AWS_PROFILE": "role"}, {}, "env-web"),
        (ENV_WEB | {"AWS_PROFILE": "web"}, {}, "env-web"),
        (ENV_WEB | {"AWS_ROLE_SESSION_NAME": ""}, {}, "env-web"),
        ({"AWS_PROFILE": "web", "AWS_ROLE_ARN": arn("stray")}, {}, "web"),
        ({"AWS_PROFILE": "web", "AWS_WEB_IDENTITY_TOKEN_FILE": ""}, {}, "web"),
        # Keys outrank both, by either name, if there is a pair.
        (ENV_KEYS | ENV_WEB | {"AWS_PROFILE": "role"}, {}, "env"),
        (OLD_KEYS | ENV_WEB | {"AWS_PROFILE": "role"}, {}, "old"),
        (OLD_KEYS | ENV_KEYS, {}, "env"),
        (OLD_KEYS | {"AWS_ACCESS_KEY_ID": ""}, {}, "old"),
        ({"AWS_ACCESS_KEY_ID": "mixed", "AWS_SECRET_KEY": "secret"}, {}, "mixed"),
        ({"AWS_ACCESS_KEY_ID": "half"}, {}, "default"),
        # A configured profile outranks the environment.
        (ENV_KEYS | ENV_WEB, {"profile": "role"}, "keys role"),
        (ENV_WEB, {"profile": "web"}, "web"),
        (OLD_KEYS, {"profile": "on_env"}, "old on-env"),
        ({}, {"profile": "process"}, "process"),
        ({}, {"profile": "both"}, "both"),
        ({}, {"profile": "on_both"}, "both on-both"),
        # Then a configured web identity, and above all configured keys.
        (ENV_KEYS | ENV_WEB, WEB | {"profile": "role"}, "block"),
        (ENV_KEYS, STATIC | {"profile": "role"}, "static"),
        ({}, STATIC | WEB, "static"),
        ({}, STATIC | WEB | {"assumeRoles": [{"roleArn": arn("top")}]}, "static top"),
        ({}, WEB | {"assumeRoles": [{"roleArn": arn("top")}]}, "block top"),
        ({}, STATIC | WEB | {"access": {"profile": "keys"}}, "keys"),
    ],
)
def test_sources_are_ranked_as_the_aws_provider_ranks_them(
    aws, setenv, tmp_path, environment, keys, callers
):
    setenv(**{name: value.replace("~", str(tmp_path)) for name, value in environment.items()})
    before = dict(os.environ)

    connection(**keys).send("DescribeRouteTables", {})

    *sts, ec2 = [call.key for call in aws.calls if call.key]
    assert (sts, ec2) == (callers.split(), callers.split()[-1])
    assert dict(os.environ) == before


@pytest.mark.parametrize(
    ("environment", "keys", "message"),
    [
        ({"AWS_WEB_IDENTITY_TOKEN_FILE": "token"}, {}, "AWS_ROLE_ARN"),
        ({}, {"assumeRoleWithWebIdentity": {"roleArn": arn("x")}}, "AWS_WEB_IDENTITY_TOKEN_FILE"),
        (ENV_KEYS | {"AWS_PROFILE": "absent"}, {}, "absent"),
        (ENV_KEYS, {"profile": "bare"}, "Unable to locate credentials"),
        ({}, {"profile": "bare", "skipRequestingAccountId": True}, "Unable to locate credentials"),
        ({}, {"profile": "on_machine", "skipMetadataApiCheck": True}, "Ec2InstanceMetadata"),
        (ENV_KEYS | {"AWS_CREDENTIAL_EXPIRATION": "2020-01-01T00:00:00Z"}, {}, "expired"),
    ],
)
def test_a_broken_source_is_refused_and_not_passed_over(aws, setenv, environment, keys, message):
    setenv(**environment)

    with pytest.raises(RoutekeeperError, match=message):
        connection(**keys)

    assert aws.calls == []


def test_the_newer_name_of_the_session_token_wins(aws, setenv):
    setenv(**ENV_KEYS, AWS_SESSION_TOKEN="new", AWS_SECURITY_TOKEN="stale")

    connection()

    assert aws.calls[0].token == "new"


def test_a_boto_file_does_not_outrank_the_containers_role(other, setenv, tmp_path):
    (tmp_path / ".boto").write_text(
        "[Credentials]\naws_access_key_id = boto\naws_secret_access_key = secret\n"
    )
    assert connection(profile="bare").account_id == "boto"

    setenv(AWS_CONTAINER_CREDENTIALS_FULL_URI=other.url)

    assert connection(profile="bare").account_id == "container"


def test_an_empty_variable_is_unset(aws, setenv, profiles):
    profiles(default=profile_keys("default") | {"region": "eu-north-1"}, bare={})
    known = [names for _, names, _, _ in Session.SESSION_VARIABLES.values() if names]
    names = [name for each in known for name in ([each] if isinstance(each, str) else each)]
    setenv(**dict.fromkeys([*names, *ENV_KEYS, *ENV_WEB, "AWS_REGION"], ""))
    setenv(AWS_CONTAINER_CREDENTIALS_FULL_URI="", AWS_ENDPOINT_URL_STS="")

    assert connection()[1:3] == ("eu-north-1", "default")
    with pytest.raises(RoutekeeperError, match="Unable to locate credentials"):
        connection(profile="bare", region="us-east-1")


@pytest.mark.parametrize(
    ("block", "role", "token"),
    [
        ({"roleArn": arn("block")}, "block", "from-file"),
        ({"webIdentityToken": "inline"}, "env-web", "inline"),
        ({"webIdentityTokenFile": "$HOME/token"}, "env-web", "from-file"),
        ({"duration": "1h"}, "env-web", "from-file"),
    ],
)
def test_the_environment_completes_a_web_identity(aws, setenv, block, role, token):
    setenv(**ENV_WEB, **ENV_KEYS, AWS_ROLE_SESSION_NAME="pipeline")

    assert connection(assumeRoleWithWebIdentity=block).account_id == role
    assert aws.calls[0].form["WebIdentityToken"] == token
    assert aws.calls[0].form["RoleSessionName"] == "pipeline"
