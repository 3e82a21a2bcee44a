"""What this stack's state holds of one `VpcRouting`, as the run begins."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

from pulumi.runtime.rpc import is_rpc_secret, unwrap_rpc_secret

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.state import OURS, RETAINED, Props
from pulumi_routekeeper.resources import engine
from routekeeper.model.slots import Record
from routekeeper.model.snapshot import Snapshot
from routekeeper.model.tables import TABLE
from routekeeper.model.tags import OWNER_TAG

_TABLE_TYPES = ("routekeeper:RouteTable", "aws:ec2/routeTable:RouteTable")


@dataclass(frozen=True)
class Deployed:
    children: list[Props]  # the component's own
    tables: list[tuple[str, Props]]  # the whole stack's, with their names

    @cached_property
    def records(self) -> list[Record]:
        return [state.load_record(each) for each in self.children if each[OURS]["kind"] != TABLE]

    @property
    def unretained(self) -> list[Record]:
        slots = (each for each in self.children if each[OURS]["kind"] != TABLE)
        pairs = zip(slots, self.records, strict=True)
        return [record for props, record in pairs if RETAINED not in props[OURS]]

    @property
    def region(self) -> str | None:
        return next((state.pinned(child)[0] for child in self.children), None)

    def table_id(self, names: Collection[str], seen: Snapshot) -> str | None:
        """Of the table in `seen` that state has under one of `names`."""
        # The engine does not show an ID, but a table of ours is known by its tag.
        by_tag = {table.tags.get(OWNER_TAG): table.id for table in seen.tables.values()}
        ids = (
            props.get("id") if OURS not in props else by_tag.get(state.stored(props)["written"])
            for name, props in self.tables
            if name in names
        )
        return next((each for each in ids if each in seen.tables), None)

    def redacted(self, message: str) -> str:
        return reduce(state.redacted, self.children, message)


async def read_deployed(urn: str, names: Collection[str]) -> Deployed:
    """`names` are all that the component has had. A state that cannot be read counts as empty."""
    lineage, prefixes = urn.split("::", 3)[2], tuple(f"{name}[" for name in names)
    children, tables = [], []
    for stored_urn, outputs in (await engine.stored_outputs() or {}).items():
        types, name = stored_urn.split("::", 3)[2:]
        if types.endswith(_TABLE_TYPES):
            tables.append((name, _plain(outputs)))
        is_child = types.rpartition("$")[0] == lineage and name.startswith(prefixes)
        if is_child and "record" in _plain(outputs.get(OURS, {})):
            children.append(_plain(outputs))
    return Deployed(children, tables)


def _plain(value: Any) -> Any:
    if is_rpc_secret(value):
        return _plain(unwrap_rpc_secret(value))
    return {k: _plain(each) for k, each in value.items()} if isinstance(value, Mapping) else value
