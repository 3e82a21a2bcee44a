"""The provider block. What the settings then do is the core's, and tested in tests/identity."""

import json
from dataclasses import fields

import pytest

from routekeeper.ec2.aws_config import AwsConfig, Role, WebIdentity
from routekeeper.errors import BadInput
from routekeeper.model.values import UNKNOWN
from terraform_routekeeper.config import SCHEMA, read_config

ROLE, OTHER_ROLE = (f"arn:aws:iam::123456789012:role/{name}" for name in ("first", "second"))
SECRET = "hunter2"


def nested(name, **given):
    """As an engine sends a block, with every argument."""
    return dict.fromkeys(SCHEMA[name].schema) | given


def read(**given):
    lists = {name: [] for name, part in SCHEMA.items() if getattr(part, "nesting", "") == "LIST"}
    assert given.keys() <= SCHEMA.keys()
    return read_config(dict.fromkeys(SCHEMA) | lists | given)


def test_the_block_reaches_every_setting_that_the_core_has():
    aws = read(
        region="eu-west-1",
        sts_region="eu-west-2",
        profile="network",
        access_key="key",
        secret_key=SECRET,
        token="session",
        shared_config_files=["config"],
        shared_credentials_files=["credentials"],
        custom_ca_bundle="bundle.pem",
        use_fips_endpoint=True,
        use_dualstack_endpoint=False,
        assume_role_with_web_identity=nested(
            "assume_role_with_web_identity", role_arn=ROLE, web_identity_token="jwt"
        ),
        assume_role=[
            nested("assume_role", role_arn=ROLE, duration="1h", tags={"Team": "net"}),
            nested("assume_role", role_arn=OTHER_ROLE, external_id="x", policy_arns=["p"]),
        ],
        endpoint="http://127.0.0.1:1",
        endpoints=[nested("endpoints", ec2="http://127.0.0.1:2")],
        http_proxy="http://127.0.0.1:3",
        https_proxy="http://127.0.0.1:4",
        no_proxy="localhost",
        insecure=True,
        skip_metadata_api_check="true",
        allowed_account_ids=["123456789012"],
        forbidden_account_ids=["1234-5678-9013"],
    ).aws

    assert aws == AwsConfig(
        region="eu-west-1",
        sts_region="eu-west-2",
        profile="network",
        keys=("key", SECRET, "session"),
        session_variables=(
            ("config_file", "config"),
            ("credentials_file", "credentials"),
            ("ca_bundle", "bundle.pem"),
            ("use_fips_endpoint", True),
            ("use_dualstack_endpoint", False),
        ),
        web_identity=WebIdentity(Role.of(ROLE), "jwt", ""),
        roles=(
            Role.of(ROLE, DurationSeconds=3600, Tags=[{"Key": "Team", "Value": "net"}]),
            Role.of(OTHER_ROLE, PolicyArns=[{"arn": "p"}], ExternalId="x"),
        ),
        ec2_endpoint="http://127.0.0.1:2",
        sts_endpoint="http://127.0.0.1:1",
        http_proxy="http://127.0.0.1:3",
        https_proxy="http://127.0.0.1:4",
        no_proxy="localhost",
        insecure=True,
        skip_instance_metadata=True,
        allowed_accounts=("123456789012",),
        forbidden_accounts=("123456789013",),
    )
    assert [each.name for each in fields(aws) if not getattr(aws, each.name)] == ["skip_account"]
    assert read(skip_requesting_account_id=True).aws.skip_account


def test_a_block_whose_arguments_are_all_unset_is_no_block():
    singles = ("assume_role_with_web_identity", "default_tags", "ignore_tags")

    assert read() == read(
        assume_role=[nested("assume_role", role_arn="")],
        endpoints=[nested("endpoints", ec2="")],
        **{name: nested(name) for name in singles},
    )
    assert read().aws == AwsConfig()


@pytest.mark.parametrize(
    ("argument", "given"),
    [
        ("access_key", {"secret_key": SECRET}),
        ("secret_key", {"access_key": "key", "secret_key": SECRET * 1000}),
        ("https_proxy", {"https_proxy": f"http://me:{SECRET * 1000}@127.0.0.1"}),
        ("endpoint", {"endpoint": f"me:{SECRET}@127.0.0.1"}),
        ("assume_role", {"assume_role": [nested("assume_role", external_id=SECRET)]}),
        (
            "assume_role_with_web_identity",
            {
                "assume_role_with_web_identity": nested(
                    "assume_role_with_web_identity",
                    web_identity_token=SECRET,
                    web_identity_token_file="token",
                )
            },
        ),
    ],
)
def test_an_error_names_its_argument_and_shows_no_secret(argument, given):
    with pytest.raises(BadInput) as caught:
        read(**given)

    assert [problem.argument for problem in caught.value.problems] == [argument]
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize("name", SCHEMA)
def test_an_unknown_value_is_valid_and_keeps_ec2_from_being_read(name):
    pair = {"access_key": "key", "secret_key": SECRET} if name.endswith("_key") else {}

    assert read(**pair | {name: UNKNOWN}).can_connect == (name == "default_tags")


def test_everything_has_a_description_and_secrets_are_sensitive(schema):
    def parts(block):
        yield "", block
        yield from block.get("attributes", {}).items()
        for inner in block.get("block_types", {}).values():
            yield from parts(inner["block"])

    blocks = [each["block"] for each in (schema["provider"], *schema["resource_schemas"].values())]

    assert [json.dumps(p) for b in blocks for _, p in parts(b) if not p.get("description")] == []
    assert {name for name, part in parts(blocks[0]) if part.get("sensitive")} == {
        *("access_key", "secret_key", "token", "web_identity_token", "http_proxy", "https_proxy")
    }
