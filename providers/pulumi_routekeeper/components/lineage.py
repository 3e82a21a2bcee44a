"""Which child in state each of a component's children is, when its name has changed.

A child's name says where the layout has it, but what it is lies in its slot. So a new child takes
the place of an old one with the same slot, and the engine plans an update.
"""

import asyncio
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import pulumi
from pulumi import Alias, Output

from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.component import Setup
from pulumi_routekeeper.components.deployed import Deployed, id_of_table, read_deployed
from pulumi_routekeeper.components.known import forecast
from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.resources import engine
from routekeeper.model import values
from routekeeper.model.snapshot import Snapshot
from routekeeper.network.laid import LaidTable, Layout, Path
from routekeeper.network.spec import Value


class Lineage:
    def __init__(
        self, component: pulumi.Resource, setup: Setup, layout: Layout, children: Collection[str]
    ) -> None:
        self._component, self._setup, self._layout = component, setup, layout
        self._name, self._children = component.pulumi_resource_name, children
        self.deployed = asyncio.ensure_future(self._read())
        self._orphans = asyncio.ensure_future(self._find_orphans())
        self._renamed = asyncio.ensure_future(self._find_renamed_tables())

    def of_table(self, table: LaidTable) -> Output[Alias]:
        async def former() -> Alias:
            return Alias(name=await self._former_name(table))

        return Output.from_input(former())

    def of_user(self, name: str, user: Value) -> Output[Alias]:
        return Output.from_input(self._alias(name, None, user))

    def of_entry(self, name: str, table: LaidTable, key: Value) -> Output[Alias]:
        return Output.from_input(self._alias(name, table, key))

    async def has(self, table: LaidTable) -> bool:
        """Whether it is there already."""
        is_stored = (
            not (await self.deployed).children.keys().isdisjoint(await self._table_names(table))
        )
        return is_stored or table.adopt_id is not None

    async def table_id(self, table: LaidTable, seen: Snapshot) -> str | None:
        """Of the table in `seen` that this one keeps."""
        own = await self._table_names(table)
        owners = await _names_in(self._setup.aliases, self._name)
        renamed = {owner + each.removeprefix(self._name) for owner in owners for each in own}
        return (await self.deployed).table_id(own | renamed, seen)

    async def _read(self) -> Deployed:
        if engine.is_mocked():
            return Deployed({}, [])
        urn = str(await self._component.urn.future())
        return await read_deployed(urn, await _names_in(self._setup.aliases, self._name))

    async def _find_orphans(self) -> set[str]:
        """The children in state that the program no longer has, under any name that it gives."""
        orphans = set((await self.deployed).children).difference(self._children)
        for child in self._setup.child_aliases if orphans else ():
            orphans -= await self._names_of(child)
        return orphans

    async def _is_new(self, name: str) -> bool:
        has_orphans = bool(await self._orphans)
        return has_orphans and (await self.deployed).children.keys().isdisjoint(
            await self._names_of(name)
        )

    async def _find_renamed_tables(self) -> dict[Path, str]:
        """A segment's table must be kept, as no attachment can move to another without a gap."""
        deployed, renamed = await self.deployed, dict[Path, str]()
        left = {
            id_of_table(deployed.children[name]): name
            for name in await self._orphans
            if state.table_form(deployed.children[name])
        }
        if not (left and self._layout.is_transit):
            return renamed
        tables_of = {r.slot.place: r.target for r in deployed.records.values() if not r.slot.key}
        shared: Counter[tuple[Path, str]] = Counter()
        for table in self._layout.tables:
            if await self._is_new(self._name_of(table)) and table.adopt_id is None:
                plan = await forecast(self._layout, table.serves.values())
                were_on = (tables_of.get(plan.id(user) or "") for user in table.serves.values())
                shared.update((table.path, left[each]) for each in were_on if each and each in left)
        for (path, name), _ in shared.most_common():
            if path not in renamed and name not in renamed.values():
                renamed[path] = name
        return renamed

    async def _table_names(self, table: LaidTable) -> set[str]:
        return {*await self._names_of(self._name_of(table)), await self._former_name(table)}

    async def _former_name(self, table: LaidTable) -> str:
        return (await self._renamed).get(table.path, self._name_of(table))

    async def _alias(self, name: str, table: LaidTable | None, key: Value) -> Alias:
        """With no past, an alias of its own name, which does nothing."""
        if not await self._is_new(name):
            return Alias(name=name)
        deployed, plan = await self.deployed, await forecast(self._layout, [key])
        known = plan.text(key, values.destination) or plan.id(key)
        slots = {(known, "")}
        if table:
            own = await self._table_names(table)
            slots = {
                (id_of_table(deployed.children[n]), known or "")
                for n in own & deployed.children.keys()
            }
        formers = {deployed.names_by_slot.get(slot) for slot in slots} & await self._orphans
        return Alias(name=next(filter(None, formers), name))

    async def _names_of(self, child: str) -> set[str]:
        return await _names_in(self._setup.child_aliases.get(child, ()), child)

    def _name_of(self, table: LaidTable) -> str:
        return names.part(self._name, *table.path)


async def _names_in(aliases: Sequence[Any], present: str) -> set[str]:
    found = {present}
    for each in aliases:
        alias = await Output.from_input(each).future()
        name = alias.name if isinstance(alias, Alias) else str(alias).split("::", 3)[-1]
        found |= {name} if isinstance(name, str) else set()
    return found
