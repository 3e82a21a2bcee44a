"""Reads stack config: Routekeeper's own keys, and the `aws:*` keys that pulumi-aws reads."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pulumi_routekeeper.plugin.state import camel
from routekeeper.ec2 import aws_values
from routekeeper.ec2.aws_config import AwsConfig, Role
from routekeeper.ec2.aws_settings import AwsSettings
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.settings import Settings
from routekeeper.model.tags import IgnoredTags, default_tags

Lookup = Callable[[str], Any]

_SETTINGS: dict[str, tuple[str, Callable[[object], Any]]] = {
    "routekeeper:settleSeconds": ("settle_seconds", values.seconds),
    "routekeeper:timeoutSeconds": ("timeout_seconds", values.seconds),
    "routekeeper:onConflict": ("on_conflict", values.on_conflict),
    "routekeeper:deleteAdopted": ("delete_adopted", values.flag),
}

_REPLAYED = (
    "edit the stack's config and run `pulumi up`. A refresh or destroy reuses the config of the "
    "last `up`, unless you add --run-program."
)


@dataclass(frozen=True)
class StackConfig:
    """Holds the settings that apply to every resource of the stack."""

    settings: Settings
    aws: AwsConfig
    ignored_tags: IgnoredTags

    def aws_for(self, region: str | None, access: Mapping[str, str] | None) -> AwsConfig:
        """Return the stack's AWS settings, with one resource's `region` and `access` over them."""
        aws, access = replace(self.aws, region=region or self.aws.region), access or {}
        if profile := access.get("profile"):
            aws = replace(aws, profile=profile, keys=None, web_identity=None, roles=())
        if arn := access.get("roleArn"):
            role = Role.of(arn, ExternalId=access.get("externalId"))
            aws = replace(aws, roles=(*aws.roles, role))
        return aws


def read_config(lookup: Lookup) -> StackConfig:
    keys = AwsSettings(lookup, "aws:", camel)
    chosen = {name: keys.get(key, parse) for key, (name, parse) in _SETTINGS.items()}
    config = StackConfig(
        Settings(**{name: value for name, value in chosen.items() if value is not None}),
        keys.aws(),
        keys.ignored_tags(),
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
