"""What an engine's configuration says about who calls AWS, and where."""

import json
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Role:
    arn: str
    # More parameters of the STS call, as JSON so that a role can be a key.
    parameters: str = field(default="{}", repr=False)

    @classmethod
    def of(cls, arn: str, **parameters: object) -> "Role":
        return cls(arn, json.dumps({name: value for name, value in parameters.items() if value}))


@dataclass(frozen=True)
class WebIdentity:
    """The web identity variables give whatever is left empty."""

    role: Role = Role("")
    token: str | None = field(default=None, repr=False)
    token_file: str | None = None


@dataclass(frozen=True)
class AwsConfig:
    """What is unset here comes from the environment, as it does for the AWS provider."""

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
