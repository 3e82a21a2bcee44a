"""A table's tags: the user's, the ones to ignore, and our own."""

from collections.abc import Mapping
from dataclasses import dataclass

from routekeeper.errors import RoutekeeperError
from routekeeper.model.values import UNKNOWN

Tags = Mapping[str, str]

OWNER_TAG = "routekeeper:owner"
RETIRED = "retired"  # in place of an owner, on a table that is to go once nothing uses it
ORIGINAL_MAIN_TAG = "routekeeper:original-main-table"
PROBE_TAG = "routekeeper:probe"
_RESERVED_PREFIXES = ("aws:", "routekeeper:")
# EC2 allows 50, and a table bears up to two of ours.
MOST_TAGS = 48
_LONGEST_KEY = 128
_LONGEST_VALUE = 256
_DEFAULT_TAG_VARIABLE = "TF_AWS_DEFAULT_TAGS_"


@dataclass(frozen=True)
class IgnoredTags:
    keys: tuple[str, ...] = ()
    key_prefixes: tuple[str, ...] = ()

    def with_environment(self, environment: Mapping[str, str]) -> "IgnoredTags":
        """These, and the ones that the AWS provider's variables list."""

        def listed(name: str) -> tuple[str, ...]:
            return tuple(filter(None, map(str.strip, environment.get(name, "").split(","))))

        return IgnoredTags(
            self.keys + listed("TF_AWS_IGNORE_TAGS_KEYS"),
            self.key_prefixes + listed("TF_AWS_IGNORE_TAGS_KEY_PREFIXES"),
        )

    def removed_from(self, tags: Tags) -> dict[str, str]:
        prefixes = _RESERVED_PREFIXES + self.key_prefixes
        return {k: v for k, v in tags.items() if k not in self.keys and not k.startswith(prefixes)}


def default_tags(configured: Tags, environment: Mapping[str, str]) -> dict[str, str]:
    """The tags in the AWS provider's variables, and over them the configured ones."""
    ambient = {
        name.removeprefix(_DEFAULT_TAG_VARIABLE): value
        for name, value in sorted(environment.items())
        if name.startswith(_DEFAULT_TAG_VARIABLE)
    }
    try:
        return parse_tags(ambient) | dict(configured)
    except ValueError as error:
        raise RoutekeeperError(f"{_DEFAULT_TAG_VARIABLE}* in the environment: {error}.") from None


def parse_tags(value: object) -> dict[str, str]:
    """The known tags, as text. Raises ValueError with every problem."""
    if not isinstance(value, Mapping):
        raise ValueError('expected a mapping like {"Name": "private"}')
    if len(value) > MOST_TAGS:
        raise ValueError(f"a table takes at most {MOST_TAGS} tags, not {len(value)}")
    known = {k: v for k, v in value.items() if v is not None and v is not UNKNOWN}
    if problems := [problem for k, v in known.items() if (problem := _problem(k, v))]:
        raise ValueError("; ".join(problems))
    return {key: as_text(tag) for key, tag in known.items()}


def _problem(key: object, value: object) -> str | None:
    if not isinstance(key, str):
        return f"the key {key!r} must be text"
    if not key.strip() or len(key) > _LONGEST_KEY:
        return f"a key takes 1 to {_LONGEST_KEY} characters, not {key[:40]!r}"
    if key.lower().startswith(_RESERVED_PREFIXES):
        return f"{key!r} has a reserved prefix. Rename it"
    if not isinstance(value, str | int | float):
        return f"the value of {key!r} must be text"
    if len(as_text(value)) > _LONGEST_VALUE:
        return f"the value of {key!r} is over {_LONGEST_VALUE} characters. Shorten it"
    return None


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    # Pulumi hands whole numbers over as floats.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
