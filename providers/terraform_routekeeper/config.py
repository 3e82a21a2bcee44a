"""The provider block."""

from urllib.parse import urlsplit

from routekeeper.ec2.connection import AwsConfig, Role
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.settings import Settings
from terraform_routekeeper.schema import NUMBER, Attribute, Block, Schema
from terraform_routekeeper.state import State, has_unknown

_SECONDS = ("settle_seconds", "timeout_seconds")
SCHEMA: Schema = {
    **dict.fromkeys(("region", "profile", "endpoint"), Attribute()),
    **dict.fromkeys(_SECONDS, Attribute(NUMBER)),
    "assume_role": Block(("role_arn", "external_id", "session_name")),
}


def read_config(config: State) -> tuple[AwsConfig, Settings]:
    arguments = Arguments(config)
    endpoint = arguments.optional("endpoint", _url)
    aws = AwsConfig(
        region=arguments.optional("region", values.region),
        profile=arguments.optional("profile", values.text),
        roles=arguments.optional("assume_role", _roles) or (),
        ec2_endpoint=endpoint,
        sts_endpoint=endpoint,
    )
    settle, timeout = (arguments.optional(name, values.seconds) for name in _SECONDS)
    arguments.raise_problems()
    return aws, Settings(
        Settings.settle_seconds if settle is None else settle,
        Settings.timeout_seconds if timeout is None else timeout,
    )


def _url(value: object) -> str:
    parts = urlsplit(url := values.text(value))
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError(f"expected a URL like http://127.0.0.1:5000, not {url!r}")
    return parts.geturl()


def _roles(block: State) -> tuple[Role, ...]:
    # As in the AWS provider, a block whose arguments are all unset assumes no role.
    if has_unknown(block) or not (given := Arguments(block).given):
        return ()
    arn, external_id, session_name = (
        values.text(given.get(name, "")) for name in ("role_arn", "external_id", "session_name")
    )
    return (Role.of(values.role_arn(arn), ExternalId=external_id, RoleSessionName=session_name),)
