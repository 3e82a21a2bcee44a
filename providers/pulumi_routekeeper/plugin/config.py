"""Stack config: our own keys, and the `aws:*` keys that say where pulumi-aws would go."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pulumi_routekeeper.plugin import aws_values
from routekeeper.ec2.aws_config import AwsConfig, Role
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.settings import Settings
from routekeeper.model.tags import IgnoredTags, default_tags

Lookup = Callable[[str], Any]

_SETTINGS: dict[str, tuple[str, Callable[[object], Any]]] = {
    "routekeeper:settleSeconds": ("settle_seconds", values.seconds),
    "routekeeper:timeoutSeconds": ("timeout_seconds", values.seconds),
    "routekeeper:onConflict": ("on_conflict", values.on_conflict),
}

_REPLAYED = (
    "edit the stack's config and run `pulumi up`. A refresh or destroy reuses the config of the "
    "last `up`, unless you add --run-program."
)


@dataclass(frozen=True)
class StackConfig:
    settings: Settings
    aws: AwsConfig
    ignored_tags: IgnoredTags

    def aws_for(self, region: str | None, access: Mapping[str, str] | None) -> AwsConfig:
        """A profile stands in for the stack's identity; a role is assumed on top of either."""
        aws, access = replace(self.aws, region=region or self.aws.region), access or {}
        if profile := access.get("profile"):
            aws = replace(aws, profile=profile, keys=None, web_identity=None, roles=())
        if arn := access.get("roleArn"):
            role = Role.of(arn, ExternalId=access.get("externalId"))
            aws = replace(aws, roles=(*aws.roles, role))
        return aws


class _Keys(Arguments):
    def __init__(self, lookup: Lookup) -> None:
        super().__init__({})
        self._lookup = lookup

    def get(self, key: str, parse: Callable[[Any], Any] = values.text) -> Any:
        if not values.is_unset(value := self._lookup(key)):
            self.given[key] = value
        return self.optional(key, parse)


def read_config(lookup: Lookup) -> StackConfig:
    keys = _Keys(lookup)
    chosen = {name: keys.get(key, parse) for key, (name, parse) in _SETTINGS.items()}
    ignored_tags = keys.get("aws:ignoreTags", aws_values.ignored_tags) or IgnoredTags()
    config = StackConfig(
        Settings(**{name: value for name, value in chosen.items() if value is not None}),
        _read_aws(keys),
        ignored_tags.with_environment(os.environ),
    )
    if keys.problems:
        keys.complain("To correct it", _REPLAYED)
    keys.raise_problems()
    return config


def read_default_tags(lookup: Lookup) -> dict[str, str]:
    try:
        configured = aws_values.default_tags(lookup("aws:defaultTags") or {})
    except ValueError as error:
        raise RoutekeeperError(f'aws:defaultTags takes {{"tags": {{...}}}}: {error}.') from None
    return default_tags(configured, os.environ)


def _read_aws(keys: _Keys) -> AwsConfig:
    endpoints = keys.get("aws:endpoints", aws_values.endpoints) or {}
    variables = {
        "config_file": keys.get("aws:sharedConfigFiles", aws_values.only_file),
        "credentials_file": keys.get("aws:sharedCredentialsFiles", aws_values.only_file),
        "ca_bundle": keys.get("aws:customCaBundle"),
        "use_fips_endpoint": keys.get("aws:useFipsEndpoint", values.flag),
        "use_dualstack_endpoint": keys.get("aws:useDualstackEndpoint", values.flag),
        "ec2_metadata_service_endpoint": keys.get("aws:ec2MetadataServiceEndpoint"),
        "ec2_metadata_service_endpoint_mode": keys.get("aws:ec2MetadataServiceEndpointMode"),
    }
    if keys.get("aws:noProxy"):
        keys.complain("aws:noProxy", "is not supported. Use HTTPS_PROXY and NO_PROXY instead")
    aws = AwsConfig(
        region=keys.get("aws:region", values.region),
        profile=keys.get("aws:profile"),
        keys=_static_keys(keys),
        web_identity=keys.get("aws:assumeRoleWithWebIdentity", aws_values.web_identity),
        roles=(
            *(keys.get("aws:assumeRoles", aws_values.roles) or ()),
            *(keys.get("aws:assumeRole", aws_values.roles) or ()),
        ),
        session_variables=tuple((k, v) for k, v in variables.items() if v is not None),
        ec2_endpoint=endpoints.get("ec2"),
        sts_endpoint=endpoints.get("sts"),
        sts_region=keys.get("aws:stsRegion", values.region),
        http_proxy=keys.get("aws:httpProxy"),
        https_proxy=keys.get("aws:httpsProxy"),
        insecure=bool(keys.get("aws:insecure", values.flag)),
        skip_instance_metadata=bool(keys.get("aws:skipMetadataApiCheck", values.flag)),
        skip_account=bool(keys.get("aws:skipRequestingAccountId", values.flag)),
        allowed_accounts=keys.get("aws:allowedAccountIds", aws_values.accounts) or (),
        forbidden_accounts=keys.get("aws:forbiddenAccountIds", aws_values.forbidden_accounts) or (),
    )
    if aws.skip_account and (aws.allowed_accounts or aws.forbidden_accounts):
        keys.complain(
            "aws:skipRequestingAccountId",
            "leaves no way to check the allowed or forbidden account IDs. Remove one or the other",
        )
    if "aws:assumeRole" in keys.given and "aws:assumeRoles" in keys.given:
        keys.complain("aws:assumeRole", "is the old name of aws:assumeRoles. Keep one")
    return aws


def _static_keys(keys: _Keys) -> tuple[str, str, str | None] | None:
    key, secret = keys.get("aws:accessKey"), keys.get("aws:secretKey")
    if bool(key) != bool(secret):
        keys.complain("aws:accessKey", "and aws:secretKey go together. Set both or neither")
    return (key, secret, keys.get("aws:token", aws_values.token)) if key and secret else None
