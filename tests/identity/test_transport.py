"""Where calls go, and through what."""

import pytest

from routekeeper.errors import RoutekeeperError
from tests.identity.aws import FakeAws
from tests.identity.support import ENV_KEYS, arn, connection, profile_keys


@pytest.fixture(autouse=True)
def _identities(setenv, profiles, tmp_path):
    setenv(**ENV_KEYS)
    (tmp_path / "token").write_text("token")
    profiles(
        keys=profile_keys("keys"),
        role={"role_arn": arn("role"), "source_profile": "keys"},
        web={"role_arn": arn("web"), "web_identity_token_file": tmp_path / "token"},
    )


@pytest.mark.parametrize("profile", ["role", "web"])
@pytest.mark.parametrize("sts_region", [None, "us-gov-east-1"])
@pytest.mark.parametrize("spelling", ["sts", "STS"])
def test_every_sts_call_honours_the_region_and_endpoint(aws, other, profile, sts_region, spelling):
    connection(
        profile=profile,
        region="us-gov-west-1",
        assumeRoles=[{"roleArn": arn("top")}],
        endpoints=[{spelling: other.url}],
        stsRegion=sts_region or "",
    ).send("DescribeRouteTables", {})

    assert len(other.calls) == 3
    assert {call.region for call in other.calls if call.key} == {sts_region or "us-gov-west-1"}
    assert [call[:3] for call in aws.calls] == [("DescribeRouteTables", "top", "us-gov-west-1")]


@pytest.mark.parametrize(
    ("environment", "is_proxied"),
    [
        ({}, True),
        ({"NO_PROXY": "example.com"}, True),
        ({"NO_PROXY": "example.com, 127.0.0.1"}, False),
        ({"no_proxy": "*"}, False),
        ({"NO_PROXY": "*.0.0.1"}, False),
    ],
)
def test_no_proxy_holds_for_a_configured_proxy(aws, other, setenv, environment, is_proxied):
    setenv(**environment)

    connection(profile="role", httpProxy=other.url).send("DescribeRouteTables", {})

    assert (len(other.calls), len(aws.calls)) == ((3, 0) if is_proxied else (0, 3))


@pytest.mark.parametrize(
    ("configured", "ambient", "is_proxied"), [("127.0.0.1", "", False), ("example.com", "*", True)]
)
def test_a_configured_no_proxy_outranks_the_variable(
    aws, other, setenv, configured, ambient, is_proxied
):
    setenv(NO_PROXY=ambient)

    connection(profile="role", httpProxy=other.url, noProxy=configured)

    assert (bool(other.calls), bool(aws.calls)) == (is_proxied, not is_proxied)


def test_no_proxy_is_asked_about_each_endpoint(aws, other, setenv):
    with FakeAws() as ec2:
        setenv(NO_PROXY=ec2.url.removeprefix("http://"))
        opened = connection(httpProxy=other.url, endpoints=[{"ec2": ec2.url}])
        opened.send("DescribeRouteTables", {})

    assert (other.actions, ec2.actions) == (["GetCallerIdentity"], ["DescribeRouteTables"])


@pytest.mark.parametrize(
    ("winner", "loser"),
    [("httpsProxy", "HTTPS_PROXY"), ("HTTPS_PROXY", "httpProxy"), ("httpProxy", "HTTP_PROXY")],
)
def test_https_proxies_are_ranked_as_the_aws_provider_ranks_them(aws, other, setenv, winner, loser):
    given = {winner: other.url, loser: aws.url}
    setenv(**{name: url for name, url in given.items() if name.isupper()})
    setenv(AWS_ENDPOINT_URL=aws.url.replace("http:", "https:"))

    with pytest.raises(RoutekeeperError, match="proxy"):
        connection(**{name: url for name, url in given.items() if not name.isupper()})

    assert (set(other.actions), aws.actions) == ({"CONNECT"}, [])


def test_a_proxy_for_one_scheme_leaves_the_others_alone(aws, other, setenv):
    setenv(HTTP_PROXY=other.url)

    connection(httpsProxy=aws.url)

    assert (other.actions, aws.actions) == (["GetCallerIdentity"], [])


@pytest.mark.parametrize("path", ["~/ca.pem", "$HOME/ca.pem"])
def test_the_path_of_a_ca_bundle_is_expanded(monkeypatch, tmp_path, path):
    trusted = []
    monkeypatch.setattr(
        "botocore.httpsession.URLLib3Session._setup_ssl_cert",
        lambda _self, _connection, _url, verify: trusted.append(verify),
    )

    connection(profile="role", customCaBundle=path).send("DescribeRouteTables", {})

    assert trusted == [str(tmp_path / "ca.pem")] * 3
