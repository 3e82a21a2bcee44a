"""Reads a component's `accepted_losses`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from pulumi_routekeeper.layout.arguments import ArgumentReader, is_deferred
from pulumi_routekeeper.layout.tables import Layout
from routekeeper.model import values
from routekeeper.model.arguments import at

ALL = "all"

_ARGUMENT = "accepted_losses"
# This is more than any component has subnets or attachments.
_MOST_KEYS = 20_000


@dataclass(frozen=True)
class AcceptedLosses:
    """Holds the destinations whose loss the user has accepted. ALL stands for every destination."""

    everywhere: frozenset[str] = frozenset()
    # The key is the name of a tier or a segment, or the ID of a subnet or an attachment.
    by_key: Mapping[str, frozenset[str]] = field(default_factory=dict)

    def of(self, member: str, group: str | None) -> frozenset[str]:
        """Return what is accepted for a member that ends up in the tier or segment `group`."""
        for_group = self.by_key.get(group, ()) if group else ()
        return self.everywhere.union(self.by_key.get(member, ()), for_group)


def read_accepted_losses(reader: ArgumentReader, given: object, layout: Layout) -> AcceptedLosses:
    """Read a list of destinations, or a dict of such lists by tier, segment or member."""
    groups = {table.path[0] for table in layout.tables}
    noun, prefix = ("segment", "tgw-attach") if layout.is_transit else ("tier", "subnet")

    def is_key(text: str) -> bool:
        return text in groups or values.prefix_of(text) == prefix

    def parse_key(key: object) -> str:
        if not is_key(text := values.text(key).lower()):
            raise ValueError(
                f"there is no such {noun}. Give one of {sorted(groups)!s:.200}, or an ID like "
                f"{prefix}-0123abcd"
            )
        return text

    def parse_listed(item: object) -> str:
        if is_key(text := values.text(item).lower()):
            raise ValueError(f'a list takes destinations. Write {{"{text}": "{ALL}"}}')
        return values.destination(item)

    if not isinstance(given, Mapping):
        return AcceptedLosses(_read_list(reader, _ARGUMENT, given, parse_listed))
    by_key: dict[str, frozenset[str]] = {}
    for key, listed in reader.mapping(_ARGUMENT, given, _MOST_KEYS).items():
        path = at(_ARGUMENT, key)
        name = reader.plain(path, key, parse_key) or ""
        by_key[name] = _read_list(reader, path, listed, _destination_or_all).union(
            by_key.get(name, ())
        )
    return AcceptedLosses(by_key=by_key)


def _read_list(
    reader: ArgumentReader, path: str, given: object, parse: values.Parser
) -> frozenset[str]:
    is_one = isinstance(given, str) or is_deferred(given)
    items = given if isinstance(given, Collection) and not is_one else [given]
    parsed = (reader.plain(path, item, parse) for item in items if not values.is_unset(item))
    return frozenset(filter(None, parsed))


def _destination_or_all(given: object) -> str:
    return ALL if values.text(given).lower() == ALL else values.destination(given)
