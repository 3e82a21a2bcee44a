"""Which child in state each of a component's children is, when its name has changed.

A child's name says where the layout has it, but what it is lies in its slot. So a new child takes
the place of an old one with the same slot, and the engine plans an update.
"""

import asyncio
from collections.abc import Callable, Collection

import pulumi
from pulumi import Alias, Output

from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.component import Setup, names_in
from pulumi_routekeeper.components.deployed import Deployed, id_of_table, read_deployed
from pulumi_routekeeper.components.resolve import forecast
from pulumi_routekeeper.layout.segment_renames import refuse_reused_names, renamed
from pulumi_routekeeper.layout.spec import Value
from pulumi_routekeeper.layout.tables import Layout, TableLayout
from pulumi_routekeeper.resources import engine
from routekeeper.model import values
from routekeeper.model.snapshot import Snapshot


class Renames:
    def __init__(
        self, component: pulumi.Resource, setup: Setup, layout: Layout, children: Collection[str]
    ) -> None:
        self._component, self._setup, self._layout = component, setup, layout
        self._name, self._children = component.pulumi_resource_name, children
        self.deployed = asyncio.ensure_future(self._read())
        self._orphans = asyncio.ensure_future(self._find_orphans())
        self._renamed = asyncio.ensure_future(self._find_renamed_tables())

    def of_table(self, table: TableLayout, part: Callable[[str], str] = str) -> Output[Alias]:
        """Its own, or that of the `part` that is named after it."""

        async def former() -> Alias:
            return Alias(name=part(await self._former_name(table)))

        return Output.from_input(former())

    def of_user(self, name: str, user: Value) -> Output[Alias]:
        return Output.from_input(self._alias(name, None, user))

    def of_entry(self, name: str, table: TableLayout, key: Value) -> Output[Alias]:
        return Output.from_input(self._alias(name, table, key))

    async def members_of(self, table: TableLayout) -> set[str]:
        """Those that state has in it."""
        members = (await self.deployed).members
        return {user for name in await self._table_names(table) for user in members.get(name, ())}

    async def has_association(self, name: str) -> bool:
        """Whether state has that child, under any name that the program gives it."""
        return not (await self.deployed).associations.isdisjoint(await self._names_of(name))

    async def table_id(self, table: TableLayout, seen: Snapshot) -> str | None:
        """Of the table in `seen` that this one keeps."""
        own = await self._table_names(table)
        owners = await names_in(self._setup.aliases, self._name)
        inherited = {owner + each.removeprefix(self._name) for owner in owners for each in own}
        return (await self.deployed).table_id(own | inherited, seen)

    async def _read(self) -> Deployed:
        if engine.is_mocked():
            return Deployed({}, [], set())
        urn = str(await self._component.urn.future())
        return await read_deployed(urn, await names_in(self._setup.aliases, self._name))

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

    async def _find_renamed_tables(self) -> dict[str, str]:
        deployed, orphans = await self.deployed, await self._orphans
        if not (self._layout.is_transit and deployed.members):
            return {}
        tables = {self._name_of(table): table for table in self._layout.tables}
        plan = await forecast(self._layout, self._layout.deferred())
        members = {n: {plan.id(user) or n for user in t.serves.values()} for n, t in tables.items()}
        adopted = {plan.id(t.adopt_id): n for n, t in tables.items() if t.adopt_id is not None}
        refuse_reused_names(members, deployed.members, tables.keys() - adopted.values())
        left = {id_of_table(deployed.children[n]): n for n in orphans & deployed.members.keys()}
        new = [name for name in tables if await self._is_new(name)]
        by_id = {
            adopted[each]: left[each]
            for each in adopted.keys() & left.keys()
            if adopted[each] in new
        }
        return by_id | renamed(
            {name: members[name] for name in new if name not in adopted.values()},
            {name: deployed.members[name] for key, name in left.items() if key not in adopted},
        )

    async def _table_names(self, table: TableLayout) -> set[str]:
        return {*await self._names_of(self._name_of(table)), await self._former_name(table)}

    async def _former_name(self, table: TableLayout) -> str:
        return (await self._renamed).get(name := self._name_of(table), name)

    async def _alias(self, name: str, table: TableLayout | None, key: Value) -> Alias:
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
        return await names_in(self._setup.child_aliases.get(child, ()), child)

    def _name_of(self, table: TableLayout) -> str:
        return names.part(self._name, *table.path)
