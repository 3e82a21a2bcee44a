"""Reads the provider block, which has the AWS provider's settings and a few of our own."""

from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from routekeeper.ec2 import aws_values
from routekeeper.ec2.aws_config import AwsConfig
from routekeeper.ec2.aws_settings import AwsSettings
from routekeeper.model import values
from routekeeper.model.settings import Settings
from routekeeper.model.values import UNKNOWN, is_unset
from terraform_routekeeper.schema import (
    BOOL,
    NUMBER,
    STRING_LIST,
    STRING_MAP,
    STRING_SET,
    Attribute,
    Block,
    Schema,
    strings,
)
from terraform_routekeeper.state import State, has_unknown
from terraform_routekeeper.tagging import Tagging

_SECONDS = ("settle_seconds", "timeout_seconds")
_SECRET, _SET = Attribute(sensitive=True), Attribute(STRING_SET)
_ROLE = {**strings("role_arn", "session_name", "duration", "policy"), "policy_arns": _SET}
SCHEMA: Schema = {
    **strings("region", "sts_region", "profile", "endpoint", "custom_ca_bundle", "no_proxy"),
    **strings("ec2_metadata_service_endpoint", "ec2_metadata_service_endpoint_mode"),
    **strings("skip_metadata_api_check", "retry_mode"),
    **dict.fromkeys(("access_key", "secret_key", "token", "http_proxy", "https_proxy"), _SECRET),
    **dict.fromkeys(("shared_config_files", "shared_credentials_files"), Attribute(STRING_LIST)),
    **dict.fromkeys(("allowed_account_ids", "forbidden_account_ids"), _SET),
    **dict.fromkeys(("insecure", "use_fips_endpoint", "use_dualstack_endpoint"), Attribute(BOOL)),
    **dict.fromkeys(
        ("skip_requesting_account_id", "skip_credentials_validation", "skip_region_validation"),
        Attribute(BOOL),
    ),
    **dict.fromkeys((*_SECONDS, "max_retries"), Attribute(NUMBER)),
    "delete_adopted": Attribute(BOOL),
    "wait_until_ready": Attribute(BOOL),
    "assume_role": Block(
        {
            **_ROLE,
            **strings("external_id", "source_identity"),
            "tags": Attribute(STRING_MAP),
            "transitive_tag_keys": _SET,
        }
    ),
    "assume_role_with_web_identity": Block(
        {**_ROLE, "web_identity_token": _SECRET, "web_identity_token_file": Attribute()}, "SINGLE"
    ),
    "endpoints": Block(strings("ec2", "sts")),
    "default_tags": Block({"tags": Attribute(STRING_MAP)}, "SINGLE"),
    "ignore_tags": Block({"keys": _SET, "key_prefixes": _SET}, "SINGLE"),
}


class Config(NamedTuple):
    """Holds a provider block that has been checked."""

    aws: AwsConfig
    settings: Settings
    tagging: Tagging
    can_connect: bool  # false if a setting is known only after apply
    waits_until_ready: bool


def read_config(config: State) -> Config:
    """Parse the block, or raise BadInput with every problem in it."""
    given = AwsSettings(lambda name: _setting(config, name))
    aws = given.aws()
    endpoint = given.get("endpoint", _url)
    for role in aws.roles:
        given.parsed("assume_role", role.arn, values.role_arn)
    seconds = {name: given.get(name, values.seconds) for name in _SECONDS}
    chosen: dict[str, Any] = seconds | {"delete_adopted": given.get("delete_adopted", values.flag)}
    tagging = Tagging(
        given.get("default_tags", aws_values.default_tags) or {},
        given.ignored_tags(),
        is_known=not has_unknown(config.get("default_tags")),
    )
    given.raise_problems()
    return Config(
        replace(
            aws,
            ec2_endpoint=aws.ec2_endpoint or endpoint,
            sts_endpoint=aws.sts_endpoint or endpoint,
        ),
        Settings(**{name: value for name, value in chosen.items() if value is not None}),
        tagging,
        can_connect=not has_unknown(config | {"default_tags": None}),
        waits_until_ready=config.get("wait_until_ready") is True,
    )


def _setting(config: State, name: str) -> Any:
    """Return one setting. As in the AWS provider, a block with nothing set counts as absent."""
    if has_unknown(value := config.get(name)):
        return UNKNOWN
    if isinstance(SCHEMA.get(name), Block):
        blocks = [value] if isinstance(value, dict) else value or ()
        return [{k: v for k, v in block.items() if not is_unset(v)} for block in blocks]
    return value


def _url(value: object) -> str:
    """Parse a URL. The error does not quote the value, which may hold a password."""
    parts = urlsplit(values.text(value))
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("expected a URL like http://127.0.0.1:5000")
    return parts.geturl()
