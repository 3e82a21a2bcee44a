"""Reads the arguments that tiers and segments have in common: names, IDs and tags."""

from collections.abc import Mapping
from typing import Any

from pulumi_routekeeper.layout.arguments import INVALID, ArgumentReader, is_deferred, parse_name
from pulumi_routekeeper.layout.routes import MOST_ZONES
from pulumi_routekeeper.layout.spec import Value
from pulumi_routekeeper.layout.tables import Path
from routekeeper.model import values
from routekeeper.model.arguments import at
from routekeeper.model.tags import MOST_TAGS, DefaultTag, parse_tags
from routekeeper.model.values import id_of


class LayoutBuilder:
    """The base of the builders for a VPC and for a hub. A group is a tier or a segment."""

    def __init__(self, reader: ArgumentReader, component_name: str, tags: object) -> None:
        self._reader, self._component_name = reader, component_name
        self._tags = self._read_tags("tags", tags)
        # The argument that first used each ID, and each present or previous name of a group.
        self._used_ids: dict[Value, str] = {}
        self._used_names: dict[str, str] = {}

    def _read_groups(self, path: str, given: object, most: int, noun: str) -> dict[str, Any]:
        if is_empty(given):
            self._reader.complain(path, f"is empty. Give at least one {noun}")
        groups = self._reader.named(path, given, most)
        self._used_names = {name: at(path, name) for name in groups}
        return groups

    def _read_previous_name(self, path: str, given: object, present: str) -> str | None:
        previous = None if values.is_unset(given) else self._reader.plain(path, given, parse_name)
        if previous is None or previous == present:
            return None
        first = self._used_names.setdefault(previous, path)
        if first != path:
            self._reader.complain(
                path, f"is also {first}. Rename that one first, and reuse its name in a later run"
            )
        return previous

    def _read_unique_ids(
        self,
        path: str,
        given: object,
        prefix: str,
        *,
        optional: bool = False,
        most: int = MOST_ZONES,
    ) -> dict[str, Value]:
        """Read a dict of IDs by zone or key. The whole layout may use each ID only once."""
        ids = {}
        for key, given_id in self._reader.named(path, given, most).items():
            if optional and values.is_unset(given_id):
                continue
            ids[key] = self._reader.required(at(path, key), given_id, id_of(prefix))
            self._require_unique(at(path, key), ids[key])
        return ids

    def _require_unique(self, path: str, identifier: Value) -> None:
        """Note a problem if another argument has used `identifier` already."""
        first = self._used_ids.setdefault(identifier, path)
        if first != path and identifier != INVALID:
            is_table = path.rpartition("[")[0].endswith(".adopt_ids")
            hint = ", or shared_table=True for a tier's one table" if is_table else ""
            self._reader.complain(path, f"is also {first}. Use each ID once{hint}")

    def _read_tags(self, path: str, given: object) -> dict[str, Value]:
        tags = self._reader.mapping(path, given, MOST_TAGS)
        if not all(isinstance(key, str) for key in tags):
            self._reader.complain(path, "a key must be text. Put it in quotes")
            return {}
        deferred = {
            key: self._reader.required(path, value, str)
            for key, value in tags.items()
            if is_deferred(value)
        }
        # A blank stands in for each Output, so that its key is checked too.
        plain = self._reader.plain(path, {**tags, **dict.fromkeys(deferred, "")}, parse_tags)
        return {**(plain or {}), **deferred}

    def _table_tags(self, table: Path, group_tags: Mapping[str, Value]) -> dict[str, Value]:
        """Merge a default Name, the component's tags and the group's tags. Later ones win."""
        name = DefaultTag("-".join([self._component_name, *table]))
        tags = {"Name": name, **self._tags, **group_tags}
        if len(tags) > MOST_TAGS:
            self._reader.complain(
                "tags",
                f"with Name, {table[0]} has {len(tags)}; the limit is {MOST_TAGS}. Drop some",
            )
        return tags


def is_empty(given: object) -> bool:
    return values.is_unset(given) or given == {}
