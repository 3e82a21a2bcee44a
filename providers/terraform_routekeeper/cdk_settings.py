"""Gives types to the provider block's arguments, for CDK apps."""

from collections.abc import Mapping, Sequence
from typing import Required, TypedDict


class _Session(TypedDict, total=False):
    """Lists the arguments that both ways of assuming a role share."""

    session_name: str
    duration: str
    policy: str
    policy_arns: Sequence[str]


class AssumeRole(_Session, total=False):
    """Lists the arguments of an `assume_role` block."""

    role_arn: Required[str]
    external_id: str
    source_identity: str
    tags: Mapping[str, str]
    transitive_tag_keys: Sequence[str]


class AssumeRoleWithWebIdentity(_Session, total=False):
    """Lists the arguments of the `assume_role_with_web_identity` block."""

    role_arn: str
    web_identity_token: str
    web_identity_token_file: str


class Endpoints(TypedDict, total=False):
    """Lists the arguments of an `endpoints` block."""

    ec2: str
    sts: str


class DefaultTags(TypedDict, total=False):
    """Lists the arguments of the `default_tags` block."""

    tags: Mapping[str, str]


class IgnoreTags(TypedDict, total=False):
    """Lists the arguments of the `ignore_tags` block."""

    keys: Sequence[str]
    key_prefixes: Sequence[str]


class ProviderArguments(TypedDict, total=False):
    """Lists the arguments of the provider block."""

    alias: str
    # Identity
    region: str
    sts_region: str
    profile: str
    access_key: str
    secret_key: str
    token: str
    shared_config_files: Sequence[str]
    shared_credentials_files: Sequence[str]
    assume_role: Sequence[AssumeRole] | AssumeRole
    assume_role_with_web_identity: AssumeRoleWithWebIdentity
    allowed_account_ids: Sequence[str]
    forbidden_account_ids: Sequence[str]
    skip_requesting_account_id: bool
    skip_metadata_api_check: str | bool
    ec2_metadata_service_endpoint: str
    ec2_metadata_service_endpoint_mode: str
    # Transport
    endpoint: str
    endpoints: Sequence[Endpoints] | Endpoints
    use_fips_endpoint: bool
    use_dualstack_endpoint: bool
    http_proxy: str
    https_proxy: str
    no_proxy: str
    custom_ca_bundle: str
    insecure: bool
    # Tags and times
    default_tags: DefaultTags
    ignore_tags: IgnoreTags
    settle_seconds: float
    timeout_seconds: float
    wait_until_ready: bool
    # Ownership
    delete_adopted: bool
    # Without effect
    max_retries: float
    retry_mode: str
    skip_credentials_validation: bool
    skip_region_validation: bool
