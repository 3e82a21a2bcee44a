"""Gives botocore the region, the endpoints and the proxies that the AWS provider would use."""

import os
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass_environment  # type: ignore[attr-defined]

import botocore.session
from botocore.config import Config
from botocore.configprovider import BOTOCORE_DEFAUT_SESSION_VARIABLES

from routekeeper.ec2.aws_config import AwsConfig
from routekeeper.errors import NoRegion

# For these settings the AWS provider reads other variables than botocore does. The first wins.
_VARIABLES = {
    "region": ["AWS_REGION", "AWS_DEFAULT_REGION"],
    "profile": ["AWS_PROFILE", "AWS_DEFAULT_PROFILE"],
    "ec2_metadata_service_endpoint": ["AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_METADATA_URL"],
}
# botocore's three attempts would give up on a throttled STS within seconds.
_DEFAULTS = {"max_attempts": 8}


class Session(botocore.session.Session):
    """Applies the settings to every client, even one that botocore makes for a profile's role."""

    def __init__(self, aws: AwsConfig, timeout_seconds: float) -> None:
        # botocore takes an empty variable for a value; the AWS provider takes it for unset.
        self.environment = {
            name: value.strip() for name, value in os.environ.items() if value.strip()
        }
        super().__init__(_session_variables(self.environment), profile=aws.profile)
        for name, value in aws.session_variables:
            self.set_config_variable(name, value)
        if ca_bundle := self.get_config_variable("ca_bundle"):
            self.set_config_variable("ca_bundle", str(expanded(ca_bundle)))
        self.region: str = aws.region or self.get_config_variable("region")
        if not self.region:
            raise NoRegion
        self.credentials: Any = None
        self._aws = aws
        self._timeouts = Config(
            connect_timeout=min(10, timeout_seconds), read_timeout=min(30, timeout_seconds)
        )

    def get_credentials(self) -> Any:
        return self.credentials

    def create_client(self, service_name: str, **options: Any) -> Any:  # type: ignore[override]
        aws = self._aws
        if service_name == "sts":
            options |= {
                "region_name": aws.sts_region or self.region,
                "endpoint_url": aws.sts_endpoint,
            }
        elif service_name == "ec2":
            options |= {"region_name": self.region, "endpoint_url": aws.ec2_endpoint}
        if aws.insecure:
            options["verify"] = False
        config = self._timeouts.merge(options.pop("config", None) or Config())
        create = partial(super().create_client, service_name, **options)
        proxies = _proxies(aws)
        client = create(config=config.merge(Config(proxies=proxies)))
        # botocore ignores NO_PROXY once it is handed proxies, and only a client knows its URL.
        if proxies and _is_exempt(client.meta.endpoint_url, aws):
            return create(config=config.merge(Config(proxies={})))
        return client


def expanded(path: str) -> Path:
    """Return the path with its variables and its "~" filled in."""
    return Path(os.path.expandvars(path)).expanduser()


def _session_variables(environment: dict[str, str]) -> dict[str, Any]:
    """Return botocore's table of settings, naming only the variables that are really set."""
    variables = {}
    for setting, (key, names, default, convert) in BOTOCORE_DEFAUT_SESSION_VARIABLES.items():
        botocore_names = [names] if isinstance(names, str) else names or []
        ranked = _VARIABLES.get(setting, botocore_names)
        present = [name for name in ranked if name in environment]
        variables[setting] = (key, present, _DEFAULTS.get(setting, default), convert)
    return variables


def _proxies(aws: AwsConfig) -> dict[str, Any]:
    from_environment = getproxies()
    chosen = {
        "http": aws.http_proxy or from_environment.get("http"),
        # The AWS provider sends HTTPS through a configured HTTP proxy when it has no other.
        "https": aws.https_proxy or from_environment.get("https") or aws.http_proxy,
    }
    return {scheme: url for scheme, url in chosen.items() if url}


def _is_exempt(url: str, aws: AwsConfig) -> bool:
    """Tell whether calls to `url` go past the proxy."""
    exempt = aws.no_proxy or getproxies().get("no", "")
    parts = urlsplit(url)
    # The AWS provider also takes "*.example.com", and "*" among other entries. Python does not.
    patterns = [entry.strip().lower() for entry in exempt.split(",")]
    matches = any(fnmatch(parts.hostname or "", pattern) for pattern in patterns)
    return matches or bool(proxy_bypass_environment(parts.netloc, {"no": exempt}))
