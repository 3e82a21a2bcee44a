"""Reads the AWS providers' settings, from a Pulumi stack or from a Terraform provider block."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from routekeeper.ec2 import aws_values
from routekeeper.ec2.aws_config import AwsConfig
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.tags import IgnoredTags


class AwsSettings(Arguments):
    """Reads settings through `lookup`, and collects their problems.

    The names in this class are Terraform's. `prefix` and `spell` turn them into another engine's.
    """

    def __init__(
        self, lookup: Callable[[str], Any], prefix: str = "", spell: aws_values.Spelling = str
    ) -> None:
        super().__init__({})
        self._lookup = lookup
        self._prefix = prefix
        self._spell = spell

    def get(self, key: str, parse: Callable[[Any], Any]) -> Any:
        """Return the setting whose full name is `key`, or None if it is unset, unknown or bad."""
        if not values.is_unset(value := self._lookup(key)):
            self.given[key] = value
        return self.optional(key, parse)

    def ignored_tags(self) -> IgnoredTags:
        configured: IgnoredTags | None = self._get("ignore_tags", aws_values.ignored_tags)
        return (configured or IgnoredTags()).with_environment(os.environ)

    def aws(self) -> AwsConfig:
        """Return the settings that say who calls AWS, and where."""
        get, key = self._get, self._key
        endpoints = get("endpoints", aws_values.endpoints) or {}
        roles = partial(aws_values.roles, spell=self._spell)
        web_identity = partial(aws_values.web_identity, spell=self._spell)
        aws = AwsConfig(
            region=get("region", values.region),
            profile=get("profile"),
            keys=self._static_keys(),
            web_identity=get("assume_role_with_web_identity", web_identity),
            roles=(*(get("assume_roles", roles) or ()), *(get("assume_role", roles) or ())),
            session_variables=self._session_variables(),
            ec2_endpoint=endpoints.get("ec2"),
            sts_endpoint=endpoints.get("sts"),
            sts_region=get("sts_region", values.region),
            http_proxy=get("http_proxy"),
            https_proxy=get("https_proxy"),
            no_proxy=get("no_proxy"),
            insecure=bool(get("insecure", values.flag)),
            skip_instance_metadata=bool(get("skip_metadata_api_check", values.flag)),
            skip_account=bool(get("skip_requesting_account_id", values.flag)),
            allowed_accounts=get("allowed_account_ids", aws_values.accounts) or (),
            forbidden_accounts=get("forbidden_account_ids", aws_values.forbidden_accounts) or (),
        )
        if aws.skip_account and (aws.allowed_accounts or aws.forbidden_accounts):
            self.complain(
                key("skip_requesting_account_id"),
                "leaves no way to check the allowed or forbidden account IDs. Remove one or the "
                "other",
            )
        if key("assume_role") in self.given and key("assume_roles") in self.given:
            self.complain(key("assume_role"), f"is the old name of {key('assume_roles')}. Keep one")
        return aws

    def _session_variables(self) -> tuple[tuple[str, str | bool], ...]:
        get = self._get
        variables = {
            "config_file": get("shared_config_files", aws_values.only_file),
            "credentials_file": get("shared_credentials_files", aws_values.only_file),
            "ca_bundle": get("custom_ca_bundle"),
            "use_fips_endpoint": get("use_fips_endpoint", values.flag),
            "use_dualstack_endpoint": get("use_dualstack_endpoint", values.flag),
            "ec2_metadata_service_endpoint": get("ec2_metadata_service_endpoint"),
            "ec2_metadata_service_endpoint_mode": get("ec2_metadata_service_endpoint_mode"),
        }
        return tuple((name, value) for name, value in variables.items() if value is not None)

    def _static_keys(self) -> tuple[str, str, str | None] | None:
        access, secret = self._get("access_key"), self._get("secret_key")
        access_name, secret_name = self._key("access_key"), self._key("secret_key")
        if (access_name in self.given) != (secret_name in self.given):
            self.complain(access_name, f"and {secret_name} go together. Set both or neither")
        if not (access and secret):
            return None
        return access, secret, self._get("token", aws_values.token)

    def _get(self, name: str, parse: Callable[[Any], Any] = values.text) -> Any:
        return self.get(self._key(name), parse)

    def _key(self, name: str) -> str:
        return self._prefix + self._spell(name)
