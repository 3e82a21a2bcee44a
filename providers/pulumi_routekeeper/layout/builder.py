"""What the layouts of a VPC and of a transit gateway read alike: names, IDs and tags."""

from collections.abc import Mapping
from typing import Any

from pulumi_routekeeper.layout.arguments import INVALID, ArgumentReader, is_deferred, name
from pulumi_routekeeper.layout.routes import MOST_ZONES
from pulumi_routekeeper.layout.spec import Value
from pulumi_routekeeper.layout.tables import Path
from routekeeper.model import values
from routekeeper.model.arguments import at
from routekeeper.model.tags import MOST_TAGS, parse_tags
from routekeeper.model.values import id_of


class LayoutBuilder:
    def __init__(self, reader: ArgumentReader, component: str, tags: object) -> None:
        self._reader, self._name = reader, component
        self._tags = self._read_tags("tags", tags)
        self._claims: dict[Value, str] = {}
        self._group_names: dict[str, str] = {}  # present and previous, to the argument that has it

    def _groups(self, path: str, given: object, most: int, noun: str) -> dict[str, Any]:
        """The tiers or the segments."""
        if is_empty(given):
            self._reader.complain(path, f"is empty. Give at least one {noun}")
        groups = self._reader.named(path, given, most)
        self._group_names = {each: at(path, each) for each in groups}
        return groups

    def _previous_name(self, path: str, given: object, present: str) -> str | None:
        previous = None if values.is_unset(given) else self._reader.plain(path, given, name)
        if previous is None or previous == present:
            return None
        if (first := self._group_names.setdefault(previous, path)) != path:
            self._reader.complain(
                path, f"is also {first}. Rename that one first, and reuse its name in a later run"
            )
        return previous

    def _claim(
        self,
        path: str,
        given: object,
        prefix: str,
        *,
        optional: bool = False,
        most: int = MOST_ZONES,
    ) -> dict[str, Value]:
        """IDs by zone or key, each of which the whole layout may use once."""
        claimed = {}
        for zone, each in self._reader.named(path, given, most).items():
            if optional and values.is_unset(each):
                continue
            here = at(path, zone)
            claimed[zone] = self._once(here, self._reader.required(here, each, id_of(prefix)))
        return claimed

    def _once(self, path: str, identifier: Value) -> Value:
        first = self._claims.setdefault(identifier, path)
        if first != path and identifier != INVALID:
            is_table = path.rpartition("[")[0].endswith(".adopt_ids")
            hint = ", or shared_table=True for a tier's one table" if is_table else ""
            self._reader.complain(path, f"is also {first}. Use each ID once{hint}")
        return identifier

    def _read_tags(self, path: str, given: object) -> dict[str, Value]:
        tags = self._reader.mapping(path, given, MOST_TAGS)
        if not all(isinstance(key, str) for key in tags):
            self._reader.complain(path, "a key must be text. Put it in quotes")
            return {}
        deferred = {
            key: self._reader.required(path, tag, str)
            for key, tag in tags.items()
            if is_deferred(tag)
        }
        plain = self._reader.plain(path, {**tags, **dict.fromkeys(deferred, "")}, parse_tags)
        return {**(plain or {}), **deferred}

    def _tags_of(self, path: Path, own: Mapping[str, Value]) -> dict[str, Value]:
        tags = {"Name": "-".join([self._name, *path]), **self._tags, **own}
        if len(tags) > MOST_TAGS:
            self._reader.complain(
                "tags", f"with Name, {path[0]} has {len(tags)}; the limit is {MOST_TAGS}. Drop some"
            )
        return tags


def is_empty(given: object) -> bool:
    return values.is_unset(given) or given == {}
