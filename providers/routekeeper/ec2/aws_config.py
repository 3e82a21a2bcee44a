"""Holds what an engine's configuration says about who calls AWS, and where."""

import json
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Role:
    """Names a role to assume."""

    arn: str
    # The STS call's further parameters are kept as JSON, so that a role is hashable.
    parameters: str = field(default="{}", repr=False)

    @classmethod
    def of(cls, arn: str, **parameters: object) -> "Role":
        """Return a role with those of the STS parameters that are set."""
        return cls(arn, json.dumps({name: value for name, value in parameters.items() if value}))


@dataclass(frozen=True)
class WebIdentity:
    """Names a role to assume with a token. The environment gives whatever is left empty."""

    role: Role = Role("")
    token: str | None = field(default=None, repr=False)
    token_file: str | None = None


@dataclass(frozen=True)
class AwsConfig:
    """Says who calls AWS, and where. The environment gives whatever is left unset."""

    region: str | None = None
    profile: str | None = None
    keys: tuple[str, str, str | None] | None = field(default=None, repr=False)
    web_identity: WebIdentity | None = None
    roles: tuple[Role, ...] = ()  # assumed in order
    session_variables: tuple[tuple[str, str | bool], ...] = ()  # by botocore's names
    ec2_endpoint: str | None = None
    sts_endpoint: str | None = None
    sts_region: str | None = None
    http_proxy: str | None = field(default=None, repr=False)
    https_proxy: str | None = field(default=None, repr=False)
    no_proxy: str | None = None
    insecure: bool = False
    skip_instance_metadata: bool = False
    skip_account: bool = False
    allowed_accounts: tuple[str, ...] = ()
    forbidden_accounts: tuple[str, ...] = ()
