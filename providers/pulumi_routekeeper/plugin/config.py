"""Reads stack config: Routekeeper's own keys, and the `aws:*` keys that pulumi-aws reads."""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

from pulumi_routekeeper.plugin.state import camel
from routekeeper.ec2 import aws_values
from routekeeper.ec2.aws_config import AwsConfig, Role
from routekeeper.ec2.aws_settings import AwsSettings
from routekeeper.errors import RoutekeeperError
from routekeeper.model import secrets, values
from routekeeper.model.arguments import Problems
from routekeeper.model.settings import Settings
from routekeeper.model.tags import IgnoredTags, default_tags
from routekeeper.rules.driver import Driver
from routekeeper.run import Run

Lookup = Callable[[str], Any]

_SETTINGS: dict[str, tuple[str, Callable[[object], Any]]] = {
    "routekeeper:settleSeconds": ("settle_seconds", values.seconds),
    "routekeeper:timeoutSeconds": ("timeout_seconds", values.seconds),
    "routekeeper:onConflict": ("on_conflict", values.on_conflict),
    "routekeeper:deleteAdopted": ("delete_adopted", values.flag),
}

NO_DEFAULT_PROVIDERS = "pulumi:disable-default-providers"

_REPLAYED = (
    "edit the stack's config and run `pulumi up`. A refresh or destroy reuses the config of the "
    "last `up`, unless you add --run-program."
)


@dataclass(frozen=True)
class StackConfig:
    """Holds the stack's settings. An explicit `aws.Provider` takes the place of those for AWS."""

    settings: Settings
    aws: AwsConfig
    ignored_tags: IgnoredTags
    needs_aws_provider: bool = False  # the stack has disabled the default one
    hidden: tuple[str, ...] = field(default=(), repr=False)  # the secrets among the settings

    def connect(
        self,
        run: Run,
        region: str | None,
        access: Mapping[str, str] | None,
        account_id: str | None = None,
    ) -> Driver:
        """Sign in with these settings, and refuse unless that reaches `account_id`."""
        with secrets.hiding(self.hidden):
            driver = run.driver(self.aws_for(region, access), account_id)
        return run.ignoring(self.ignored_tags, driver)

    def aws_for(self, region: str | None, access: Mapping[str, str] | None) -> AwsConfig:
        """Return the AWS settings, with one resource's `region` and `access` over them."""
        aws, access = replace(self.aws, region=region or self.aws.region), access or {}
        if profile := access.get("profile"):
            aws = replace(aws, profile=profile, keys=None, web_identity=None, roles=())
        if arn := access.get("roleArn"):
            role = Role.of(arn, ExternalId=access.get("externalId"))
            # A role cannot assume itself, unless its own trust policy says so.
            is_repeated = bool(aws.roles) and aws.roles[-1].arn == arn
            aws = replace(aws, roles=(*(aws.roles[:-1] if is_repeated else aws.roles), role))
        return aws


def read_config(lookup: Lookup) -> StackConfig:
    keys = AwsSettings(lookup, "aws:", camel)
    config = _read(keys)
    if keys.problems:
        keys.complain("To correct it", _REPLAYED)
    keys.raise_problems()
    return config


def keys_in_use(lookup: Lookup) -> dict[str, Any]:
    """Return each key that `read_config` reads and that is set, with its value."""
    keys = AwsSettings(lookup, "aws:", camel)
    _read(keys)
    return keys.given


def disables_default_provider(lookup: Lookup, package: str) -> bool:
    """Tell whether the stack forbids the default provider of `package`."""
    # The engine reports a value that it cannot read.
    listed = Problems().parsed(
        NO_DEFAULT_PROVIDERS, lookup(NO_DEFAULT_PROVIDERS) or "[]", json.loads
    )
    return any(each.strip() in ("*", package) for each in secrets.texts_in(listed))


def _read(keys: AwsSettings) -> StackConfig:
    chosen = {name: keys.get(key, parse) for key, (name, parse) in _SETTINGS.items()}
    return StackConfig(
        Settings(**{name: value for name, value in chosen.items() if value is not None}),
        keys.aws(),
        keys.ignored_tags(),
        disables_default_provider(lambda key: keys.get(key, str), "aws"),
    )


def read_default_tags(
    lookup: Lookup, name: str = "aws:defaultTags", *, is_secret: bool = False
) -> dict[str, str]:
    try:
        with secrets.hiding_everything() if is_secret else nullcontext():
            configured = aws_values.default_tags(lookup(name) or {})
    except ValueError as error:
        raise RoutekeeperError(f'{name} takes {{"tags": {{...}}}}: {error}.') from None
    return default_tags(configured, os.environ)
