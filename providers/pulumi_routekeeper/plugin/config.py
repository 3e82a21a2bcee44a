"""Stack config: our own keys, and the `aws:*` keys that say where pulumi-aws would go."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from routekeeper.ec2.connection import AwsConfig, Role
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.settings import Settings
from routekeeper.model.tags import IgnoredTags

Lookup = Callable[[str], Any]

_SETTINGS: dict[str, tuple[str, Callable[[object], Any]]] = {
    "routekeeper:settleSeconds": ("settle_seconds", values.seconds),
    "routekeeper:timeoutSeconds": ("timeout_seconds", values.seconds),
    "routekeeper:onConflict": ("on_conflict", values.on_conflict),
}


@dataclass(frozen=True)
class StackConfig:
    settings: Settings
    aws: AwsConfig
    ignored_tags: IgnoredTags

    def aws_for(self, region: str | None, access: Mapping[str, str] | None) -> AwsConfig:
        """A profile stands in for the stack's identity; a role is assumed on top of either."""
        aws, access = replace(self.aws, region=region or self.aws.region), access or {}
        if profile := access.get("profile"):
            aws = replace(aws, profile=profile, keys=None, roles=())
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
    config = StackConfig(
        Settings(**{name: value for name, value in chosen.items() if value is not None}),
        _read_aws(keys),
        keys.get("aws:ignoreTags", _ignored_tags) or IgnoredTags(),
    )
    keys.raise_problems()
    return config


def _read_aws(keys: _Keys) -> AwsConfig:
    endpoints = keys.get("aws:endpoints", _endpoints) or {}
    variables = {
        "config_file": keys.get("aws:sharedConfigFiles", _only_file),
        "credentials_file": keys.get("aws:sharedCredentialsFiles", _only_file),
        "ca_bundle": keys.get("aws:customCaBundle"),
        "use_fips_endpoint": keys.get("aws:useFipsEndpoint", values.flag),
        "use_dualstack_endpoint": keys.get("aws:useDualstackEndpoint", values.flag),
        "ec2_metadata_service_endpoint": keys.get("aws:ec2MetadataServiceEndpoint"),
        "ec2_metadata_service_endpoint_mode": keys.get("aws:ec2MetadataServiceEndpointMode"),
    }
    proxies = {scheme: keys.get(f"aws:{scheme}Proxy") for scheme in ("http", "https")}
    # pulumi-aws sends HTTPS through the HTTP proxy when it has no other.
    proxies["https"] = proxies["https"] or proxies["http"]
    if keys.get("aws:noProxy"):
        keys.complain("aws:noProxy", "is not supported. Use HTTPS_PROXY and NO_PROXY instead")
    aws = AwsConfig(
        region=keys.get("aws:region", values.region),
        profile=keys.get("aws:profile"),
        keys=_static_keys(keys),
        roles=(
            *(keys.get("aws:assumeRoleWithWebIdentity", _web_identity) or ()),
            *(keys.get("aws:assumeRoles", _roles) or ()),
            *(keys.get("aws:assumeRole", _roles) or ()),
        ),
        session_variables=tuple((k, v) for k, v in variables.items() if v is not None),
        ec2_endpoint=endpoints.get("ec2"),
        sts_endpoint=endpoints.get("sts"),
        sts_region=keys.get("aws:stsRegion", values.region),
        proxies=tuple((scheme, url) for scheme, url in proxies.items() if url),
        insecure=bool(keys.get("aws:insecure", values.flag)),
        skip_instance_metadata=bool(keys.get("aws:skipMetadataApiCheck", values.flag)),
        skip_account=bool(keys.get("aws:skipRequestingAccountId", values.flag)),
        allowed_accounts=keys.get("aws:allowedAccountIds", _accounts) or (),
        forbidden_accounts=keys.get("aws:forbiddenAccountIds", _accounts) or (),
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
    return (key, secret, keys.get("aws:token", str)) if key and secret else None


def structured(value: object) -> Any:
    """Lists and objects reach us as JSON text. Errors never quote it: it may be a secret."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError("expected a list or an object. Set it with --path") from None


def _objects(value: object) -> list[dict[str, Any]]:
    parsed = structured(value)
    objects = parsed if isinstance(parsed, list) else [parsed]
    if not all(isinstance(each, dict) for each in objects):
        raise ValueError("expected an object, or a list of them. Set it with --path")
    return objects


def _list(value: object) -> list[Any]:
    if not isinstance(parsed := structured(value), list):
        raise ValueError("expected a list. Set it with --path")
    return parsed


def _only_file(value: object) -> str | None:
    files = _list(value)
    if len(files) > 1:
        raise ValueError("botocore reads one such file, not several. Merge them")
    return values.text(files[0]) if files else None


def _accounts(value: object) -> tuple[str, ...]:
    # YAML reads an unquoted account ID as a number.
    return tuple(str(account).strip().zfill(12) for account in _list(value))


def _endpoints(value: object) -> dict[str, str]:
    return {k: values.text(url) for each in _objects(value) for k, url in each.items() if url}


def _ignored_tags(value: object) -> IgnoredTags:
    ignored = {name: _list(keys) for each in _objects(value) for name, keys in each.items()}
    return IgnoredTags(tuple(ignored.get("keys", ())), tuple(ignored.get("keyPrefixes", ())))


def _roles(value: object) -> list[Role]:
    return [_role(dict(each)) for each in _objects(value) if each]


def _web_identity(value: object) -> list[Role]:
    roles = []
    for each in map(dict, filter(None, _objects(value))):
        token, file = each.pop("webIdentityToken", None), each.pop("webIdentityTokenFile", None)
        if bool(token) == bool(file):
            raise ValueError("set either webIdentityToken or webIdentityTokenFile")
        roles.append(replace(_role(each), web_identity_token=token, web_identity_token_file=file))
    return roles


def _role(given: dict[str, Any]) -> Role:
    take = given.pop
    if not (arn := take("roleArn", None)):
        raise ValueError("a role needs a roleArn")
    role = Role.of(
        values.text(arn),
        RoleSessionName=take("sessionName", None),
        ExternalId=str(take("externalId", None) or ""),
        DurationSeconds=int(values.duration(take("duration", None) or "0s")),
        Policy=take("policy", None),
        PolicyArns=[{"arn": each} for each in take("policyArns", ())],
        SourceIdentity=take("sourceIdentity", None),
        Tags=[{"Key": key, "Value": str(tag)} for key, tag in dict(take("tags", {})).items()],
        TransitiveTagKeys=take("transitiveTagKeys", None),
    )
    if given:
        raise ValueError(f"a role has no setting {', '.join(given)}. Correct or remove it")
    return role
