"""Parses a table's tags, and defines the tags that Routekeeper ignores or writes for itself."""

from collections.abc import Mapping
from dataclasses import dataclass

from routekeeper.errors import RoutekeeperError
from routekeeper.model.secrets import SECRET, is_secret, quoted
from routekeeper.model.values import UNKNOWN

Tags = Mapping[str, str]

OWNER_TAG = "routekeeper:owner"
RETIRED = "retired"  # in place of an owner, on a table that is to go once nothing uses it
ORIGINAL_MAIN_TAG = "routekeeper:original-main-table"
PROBE_TAG = "routekeeper:probe"
_RESERVED_PREFIXES = ("aws:", "routekeeper:")
# EC2 allows 50, and a table carries up to two of Routekeeper's own.
MOST_TAGS = 48
_LONGEST_KEY = 128
_LONGEST_VALUE = 256
_DEFAULT_TAG_VARIABLE = "TF_AWS_DEFAULT_TAGS_"


class DefaultTag(str):
    """Marks a tag's value as only a default, such as the Name that a component makes up."""


@dataclass(frozen=True)
class IgnoredTags:
    """Says which tags Routekeeper neither reports nor removes."""

    keys: tuple[str, ...] = ()
    key_prefixes: tuple[str, ...] = ()

    def with_environment(self, environment: Mapping[str, str]) -> "IgnoredTags":
        """Return a copy that also ignores the tags that the AWS provider's variables list."""

        def listed(name: str) -> tuple[str, ...]:
            entries = environment.get(name, "").split(",")
            return tuple(entry.strip() for entry in entries if entry.strip())

        return IgnoredTags(
            self.keys + listed("TF_AWS_IGNORE_TAGS_KEYS"),
            self.key_prefixes + listed("TF_AWS_IGNORE_TAGS_KEY_PREFIXES"),
        )

    def removed_from(self, tags: Tags) -> dict[str, str]:
        """Return `tags` without the ignored and the reserved ones."""
        prefixes = _RESERVED_PREFIXES + self.key_prefixes
        return {
            key: value
            for key, value in tags.items()
            if key not in self.keys and not key.startswith(prefixes)
        }


def default_tags(configured: Tags, environment: Mapping[str, str]) -> dict[str, str]:
    """Merge the tags in the AWS provider's variables with the configured ones, which win."""
    from_environment = {
        name.removeprefix(_DEFAULT_TAG_VARIABLE): value
        for name, value in sorted(environment.items())
        if name.startswith(_DEFAULT_TAG_VARIABLE)
    }
    try:
        return parse_tags(from_environment) | dict(configured)
    except ValueError as error:
        raise RoutekeeperError(f"{_DEFAULT_TAG_VARIABLE}* in the environment: {error}.") from None


def parse_tags(value: object) -> dict[str, str]:
    """Return the tags whose values are known, as text. Raise ValueError with every problem."""
    if not isinstance(value, Mapping):
        raise ValueError('expected a mapping like {"Name": "private"}')
    if len(value) > MOST_TAGS:
        raise ValueError(f"a table takes at most {MOST_TAGS} tags, not {len(value)}")
    known = {key: tag for key, tag in value.items() if tag is not None and tag is not UNKNOWN}
    problems = [_problem(key, tag) for key, tag in known.items()]
    if any(problems):
        raise ValueError("; ".join(filter(None, problems)))
    return {key: as_text(tag) for key, tag in known.items()}


def _problem(key: object, value: object) -> str | None:
    if not isinstance(key, str):
        return f"the key {quoted(key)} must be text"
    if not key.strip() or len(key) > _LONGEST_KEY:
        start = SECRET if is_secret(key) else repr(key[:40])
        return f"a key takes 1 to {_LONGEST_KEY} characters, not {start}"
    if key.lower().startswith(_RESERVED_PREFIXES):
        return f"{quoted(key)} has a reserved prefix. Rename it"
    if not isinstance(value, str | int | float):
        return f"the value of {quoted(key)} must be text"
    if len(as_text(value)) > _LONGEST_VALUE:
        return f"the value of {quoted(key)} is over {_LONGEST_VALUE} characters. Shorten it"
    return None


def as_text(value: object) -> str:
    """Return a flag or a number as the text that the user typed."""
    if isinstance(value, bool):
        return str(value).lower()
    # Pulumi hands whole numbers over as floats.
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)
