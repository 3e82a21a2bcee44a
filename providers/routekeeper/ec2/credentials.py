"""Finds credentials with botocore's providers, ranked as the AWS provider ranks them."""

import json
from typing import Any

from botocore import credentials as boto
from botocore.exceptions import NoCredentialsError

from routekeeper.ec2.aws_config import AwsConfig, Role, WebIdentity
from routekeeper.ec2.boto_session import Session, expanded
from routekeeper.errors import RoutekeeperError

# A profile's keys outrank its single sign-on and its process, whichever file they are in.
_FIRST_IN_A_PROFILE = ("assume-role-with-web-identity", "shared-credentials-file", "config-file")


def find_credentials(session: Session, aws: AwsConfig) -> boto.Credentials:
    """Return the credentials of the last role in the chain, or the first source's if none."""
    credentials = _first_source(session, aws)
    for role in aws.roles:
        fetcher = boto.AssumeRoleCredentialFetcher(
            session.create_client, credentials, role.arn, _parameters(role)
        )
        credentials = _renewed_by(fetcher)
    return credentials


def _first_source(session: Session, aws: AwsConfig) -> boto.Credentials:
    if aws.keys:
        return boto.Credentials(*aws.keys)
    if aws.web_identity:
        return _web_identity(session, aws.web_identity)
    if not aws.profile:
        if keys := _environment_keys(session).load():
            return keys
        if "AWS_WEB_IDENTITY_TOKEN_FILE" in session.environment:
            return _web_identity(session, WebIdentity())
    if found := _profile_chain(session, aws).load_credentials():
        return found
    raise NoCredentialsError


def _environment_keys(session: Session) -> boto.EnvProvider:
    environment = session.environment
    key = "AWS_ACCESS_KEY_ID" if "AWS_ACCESS_KEY_ID" in environment else "AWS_ACCESS_KEY"
    secret = "AWS_SECRET_ACCESS_KEY" if "AWS_SECRET_ACCESS_KEY" in environment else "AWS_SECRET_KEY"
    names: dict[str, Any] = {
        "access_key": key,
        "secret_key": secret,
        "token": ["AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN"],
    }
    # The AWS provider passes over half a pair.
    return boto.EnvProvider(environment if secret in environment else {}, names)


def _profile_chain(session: Session, aws: AwsConfig) -> boto.CredentialResolver:
    """Return a resolver that tries the profile, then the container, then the instance."""
    profile = session.profile or "default"
    machine: list[boto.CredentialProvider] = [boto.ContainerProvider(session.environment)]
    if not aws.skip_instance_metadata:
        machine.append(session.get_component("credential_provider").get_provider("iam-role"))
    builder = _ProfileProviders(session, cache={})
    role = boto.AssumeRoleProvider(
        lambda: session.full_config,
        session.create_client,
        cache={},
        profile_name=profile,
        credential_sourcer=boto.CanonicalNameCredentialSourcer(
            [_environment_keys(session), *machine]
        ),
        profile_provider_builder=builder,
    )
    # The AWS provider reads neither of these, so they must not hide a source that it does read.
    legacy = [boto.OriginalEC2Provider(session.environment), boto.BotoProvider(session.environment)]
    return boto.CredentialResolver([role, *builder.providers(profile), *machine, *legacy])


class _ProfileProviders(boto.ProfileProviderBuilder):
    """Ranks the sources of credentials within one profile."""

    def providers(self, profile_name: str, disable_env_vars: bool = True) -> list[Any]:
        # With the variables on, a stray AWS_ROLE_ARN would take the place of the profile's role.
        providers = super().providers(profile_name, disable_env_vars=True)
        return sorted(providers, key=lambda each: each.METHOD not in _FIRST_IN_A_PROFILE)


def _web_identity(session: Session, identity: WebIdentity) -> boto.Credentials:
    environment = session.environment
    arn = identity.role.arn or environment.get("AWS_ROLE_ARN")
    token_file = identity.token_file or environment.get("AWS_WEB_IDENTITY_TOKEN_FILE", "")
    if not arn:
        raise RoutekeeperError("The web identity has no role. Configure one, or set AWS_ROLE_ARN.")
    if not (identity.token or token_file):
        raise RoutekeeperError(
            "The web identity has no token. Configure one, or set AWS_WEB_IDENTITY_TOKEN_FILE."
        )
    fetcher = boto.AssumeRoleWithWebIdentityCredentialFetcher(
        session.create_client,
        lambda: identity.token or expanded(token_file).read_text().strip(),
        arn,
        _parameters(identity.role, environment.get("AWS_ROLE_SESSION_NAME")),
    )
    return _renewed_by(fetcher)


def _parameters(role: Role, session_name: str | None = None) -> dict[str, Any]:
    return {"RoleSessionName": session_name or "routekeeper", **json.loads(role.parameters)}


def _renewed_by(fetcher: boto.CachedCredentialFetcher) -> boto.Credentials:
    return boto.DeferredRefreshableCredentials(fetcher.fetch_credentials, "role")
