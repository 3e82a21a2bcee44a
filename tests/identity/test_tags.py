"""Default and ignored tags, from stack config and the AWS provider's variables."""

import pytest

from pulumi_routekeeper.plugin.config import read_default_tags
from routekeeper.errors import RoutekeeperError
from routekeeper.model.tags import IgnoredTags
from tests.identity.support import config, lookup


@pytest.mark.parametrize(
    "given", [{"tags": {"team": "net"}}, {"Tags": {"team": "net"}}, {"team": "net"}]
)
def test_default_tags_are_understood(given):
    assert read_default_tags(lookup(defaultTags=given)) == {"team": "net"}


@pytest.mark.parametrize("keys", [{}, {"defaultTags": {}}, {"defaultTags": {"tags": None}}])
def test_there_may_be_no_default_tags(keys):
    assert read_default_tags(lookup(**keys)) == {}


@pytest.mark.parametrize(
    "given", [{"tag": {"team": "net"}}, {"tags": {"a": "b"}, "team": "net"}, {"tags": "a"}, "a=b"]
)
def test_default_tags_that_would_be_dropped_are_refused(given):
    with pytest.raises(RoutekeeperError, match="aws:defaultTags"):
        read_default_tags(lookup(defaultTags=given))


def test_configured_default_tags_outrank_the_environments(setenv):
    setenv(TF_AWS_DEFAULT_TAGS_Team="env", TF_AWS_DEFAULT_TAGS_a="x=y", TF_AWS_DEFAULT_TAGS_b="")

    assert read_default_tags(lookup()) == {"Team": "env", "a": "x=y", "b": ""}
    assert read_default_tags(lookup(defaultTags={"tags": {"Team": "net"}}))["Team"] == "net"


def test_a_bad_tag_from_the_environment_is_traced_to_it(setenv):
    setenv(**{"TF_AWS_DEFAULT_TAGS_routekeeper:owner": "me"})

    with pytest.raises(RoutekeeperError, match=r"^TF_AWS_DEFAULT_TAGS_.*reserved"):
        read_default_tags(lookup())


@pytest.mark.parametrize(
    "given",
    [
        {"keys": ["1"], "keyPrefixes": ["k8s/"]},
        {"Keys": [1], "key_prefixes": ["k8s/"]},
        [{"keys": ["1"]}, {"keys": [], "key-prefixes": ["k8s/"]}, {"keyPrefixes": None}],
    ],
)
def test_ignored_tags_are_understood(given):
    assert config(ignoreTags=given).ignored_tags == IgnoredTags(("1",), ("k8s/",))


@pytest.mark.parametrize("given", [{"prefixes": ["k8s/"]}, {"keys": [{"a": "b"}]}, {"keys": "a"}])
def test_ignored_tags_that_would_be_dropped_are_refused(given):
    with pytest.raises(RoutekeeperError, match="aws:ignoreTags"):
        config(ignoreTags=given)


def test_the_environment_adds_to_the_ignored_tags(setenv):
    setenv(TF_AWS_IGNORE_TAGS_KEYS="b, c,", TF_AWS_IGNORE_TAGS_KEY_PREFIXES=" k8s/ ,,")

    assert config().ignored_tags == IgnoredTags(("b", "c"), ("k8s/",))
    assert config(ignoreTags={"keys": ["a"]}).ignored_tags.keys == ("a", "b", "c")
