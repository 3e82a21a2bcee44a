"""Reaching EC2 as the right identity, with botocore's own credential providers."""

import json
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import botocore.session
from botocore import credentials, xform_name
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from routekeeper.ec2.client import Json, Send
from routekeeper.errors import RoutekeeperError

# The AWS providers rank these variables so; botocore skips AWS_REGION and ranks the others back
# to front.
_SESSION_VARIABLES = {
    "region": ("region", ["AWS_REGION", "AWS_DEFAULT_REGION"], None, None),
    "profile": (None, ["AWS_PROFILE", "AWS_DEFAULT_PROFILE"], None, None),
}
_EC2_CONFIG = Config(
    # botocore's retries would sleep past the user's deadline, and hide that a reply was lost.
    retries={"total_max_attempts": 1},
    connect_timeout=10,
    read_timeout=30,
    max_pool_connections=32,
)


@dataclass(frozen=True)
class Role:
    arn: str
    # More parameters of the STS call, as JSON so that a role can be a key.
    parameters: str = field(default="{}", repr=False)
    web_identity_token: str | None = field(default=None, repr=False)
    web_identity_token_file: str | None = None

    @classmethod
    def of(cls, arn: str, **parameters: object) -> "Role":
        return cls(arn, json.dumps({name: value for name, value in parameters.items() if value}))


@dataclass(frozen=True)
class AwsConfig:
    """What is unset here comes from botocore's environment."""

    region: str | None = None
    profile: str | None = None
    keys: tuple[str, str, str | None] | None = field(default=None, repr=False)
    roles: tuple[Role, ...] = ()  # assumed in order
    session_variables: tuple[tuple[str, str | bool], ...] = ()  # by botocore's names
    ec2_endpoint: str | None = None
    sts_endpoint: str | None = None
    sts_region: str | None = None
    proxies: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    insecure: bool = False
    skip_instance_metadata: bool = False
    skip_account: bool = False
    allowed_accounts: tuple[str, ...] = ()
    forbidden_accounts: tuple[str, ...] = ()


class Connection(NamedTuple):
    send: Send
    region: str
    account_id: str  # empty if the user chose not to ask


def connect(aws: AwsConfig) -> Connection:
    try:
        session = _session(aws)
        region = aws.region or session.get_config_variable("region")
        if not region:
            raise RoutekeeperError(
                "No AWS region is set. Set it in the provider's configuration (for Pulumi, "
                "aws:region) or in AWS_REGION."
            )
        for role in aws.roles:
            session = _assume(role, session, aws, region)
        create_client = partial(_client, session, aws, region)
        account_id = ""
        if not aws.skip_account:
            account_id = create_client("sts").get_caller_identity()["Account"]
        ec2 = create_client("ec2", config=_EC2_CONFIG)
    except (BotoCoreError, ClientError, OSError, ValueError) as error:
        raise RoutekeeperError(
            f"Cannot sign in to AWS: {error}. Check the credentials, the role and the endpoint."
        ) from None
    _check_account(aws, account_id)

    def send(action: str, params: Json) -> Json:
        return dict(getattr(ec2, xform_name(action))(**params))

    return Connection(send, region, account_id)


def _session(aws: AwsConfig) -> botocore.session.Session:
    session = botocore.session.Session(_SESSION_VARIABLES, profile=aws.profile)
    for name, value in aws.session_variables:
        session.set_config_variable(name, value)
    # A profile's own role is assumed through a client that only the session can configure.
    session.set_default_client_config(Config(proxies=dict(aws.proxies) or None))
    if aws.keys:
        session.set_credentials(*aws.keys)
    if aws.skip_instance_metadata:
        session.get_component("credential_provider").remove("iam-role")
    return session


def _client(
    session: botocore.session.Session, aws: AwsConfig, region: str, service: str, **options: Any
) -> Any:
    is_sts = service == "sts"
    return session.create_client(
        service,
        region_name=(is_sts and aws.sts_region) or region,
        endpoint_url=aws.sts_endpoint if is_sts else aws.ec2_endpoint,
        verify=False if aws.insecure else None,
        **options,
    )


def _assume(
    role: Role, source: botocore.session.Session, aws: AwsConfig, region: str
) -> botocore.session.Session:
    """A session whose credentials are the role's, renewed before they expire."""
    create_client = partial(_client, source, aws, region)
    parameters = {"RoleSessionName": "routekeeper"} | json.loads(role.parameters)
    fetcher: Any
    if role.web_identity_token or role.web_identity_token_file:
        token_file = Path(role.web_identity_token_file or "").expanduser()
        fetcher = credentials.AssumeRoleWithWebIdentityCredentialFetcher(
            create_client,
            lambda: role.web_identity_token or token_file.read_text().strip(),
            role.arn,
            parameters,
        )
    elif source_credentials := source.get_credentials():
        fetcher = credentials.AssumeRoleCredentialFetcher(
            create_client, source_credentials, role.arn, parameters
        )
    else:
        raise NoCredentialsError
    session = _session(replace(aws, keys=None))
    provider = _Fixed(credentials.DeferredRefreshableCredentials(fetcher.fetch_credentials, "role"))
    session.register_component("credential_provider", credentials.CredentialResolver([provider]))
    return session


class _Fixed(credentials.CredentialProvider):
    def __init__(self, fixed: credentials.Credentials) -> None:
        self._fixed = fixed

    def load(self) -> credentials.Credentials:
        return self._fixed


def _check_account(aws: AwsConfig, account_id: str) -> None:
    allowed = not aws.allowed_accounts or account_id in aws.allowed_accounts
    if not allowed or account_id in aws.forbidden_accounts:
        raise RoutekeeperError(
            f"The credentials are for account {account_id}, which the allowed or forbidden "
            "account IDs rule out. Use other credentials, or change that list."
        )


@cache
def partition_of(region: str) -> str:
    return botocore.session.Session().get_partition_for_region(region)
