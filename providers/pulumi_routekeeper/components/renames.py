"""Gives each renamed child of a component an alias to its old name in state.

A child is named after its tier, zone or key, but it is identified by its slot. So a new child takes
the place of a removed child that had the same slot, and the engine plans an update, not a delete.
"""

from collections.abc import Callable, Collection

import pulumi
from pulumi import Alias, Output

from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.child_aliases import names_in
from pulumi_routekeeper.components.component import Setup
from pulumi_routekeeper.components.deployed import Deployed, find_deployed, id_of_table
from pulumi_routekeeper.components.resolve import LayoutResolver
from pulumi_routekeeper.layout.segment_renames import match_renamed_tables, refuse_reused_names
from pulumi_routekeeper.layout.spec import Value
from pulumi_routekeeper.layout.tables import TableLayout
from pulumi_routekeeper.resources import engine, tasks
from routekeeper.model import values
from routekeeper.model.snapshot import Snapshot


class Renames:
    """Matches the children that a component declares with those that state has.

    A child that was not renamed gets an alias of its own name, which does nothing.
    """

    def __init__(
        self,
        component: pulumi.Resource,
        setup: Setup,
        resolver: LayoutResolver,
        children: Collection[str],
    ) -> None:
        self._component, self._setup, self._resolver = component, setup, resolver
        self._name, self._children = component.pulumi_resource_name, children
        self.deployed = tasks.start(self._read_state())
        self._removed = tasks.start(self._find_removed_children())
        self._old_table_names = tasks.start(self._find_renamed_tables())

    def table_alias(
        self, table: TableLayout, child_name: Callable[[str], str] = str
    ) -> Output[Alias]:
        """Return the alias of `table`, or of the child that `child_name` names after the table."""

        async def alias() -> Alias:
            return Alias(name=child_name(await self._old_name_of(table)))

        return Output.from_input(alias())

    def association_alias(self, name: str, member: Value) -> Output[Alias]:
        """Return the alias of the child `name`, which associates a subnet or an attachment."""
        return Output.from_input(self._slot_alias(name, None, member))

    def entry_alias(self, name: str, table: TableLayout, key: Value) -> Output[Alias]:
        """Return the alias of the child `name`, which is a route or a propagation in `table`."""
        return Output.from_input(self._slot_alias(name, table, key))

    async def stored_members(self, table: TableLayout) -> set[str]:
        """Return the subnets or attachments that state has in `table`."""
        members = (await self.deployed).members
        table_names = await self._all_names_of_table(table)
        return {member for name in table_names for member in members.get(name, ())}

    async def is_stored(self, name: str) -> bool:
        """Tell whether state has the child `name`, under that name or an alias."""
        stored = (await self.deployed).names
        return not stored.isdisjoint(await self._declared_names_of(name))

    async def table_id(self, table: TableLayout, snapshot: Snapshot) -> str | None:
        """Return the ID that state has for `table`, if `snapshot` shows that table."""
        table_names = await self._all_names_of_table(table)
        component_names = await names_in(self._setup.aliases, self._name)
        under_aliases = {
            component_name + table_name.removeprefix(self._name)
            for component_name in component_names
            for table_name in table_names
        }
        return (await self.deployed).table_id(table_names | under_aliases, snapshot)

    async def _read_state(self) -> Deployed:
        stack, urn = await engine.stack_state(), str(await self._component.urn.future())
        return find_deployed(stack, urn, await names_in(self._setup.aliases, self._name))

    async def _find_removed_children(self) -> set[str]:
        """Return the children in state that the program names neither directly nor by an alias."""
        removed = set((await self.deployed).children).difference(self._children)
        if removed:
            for child in self._setup.child_aliases:
                removed -= await self._declared_names_of(child)
        return removed

    async def _may_be_renamed(self, name: str) -> bool:
        """Tell whether state lacks the child `name`, and has a removed child that it could be."""
        if not await self._removed:
            return False
        stored = (await self.deployed).children
        return stored.keys().isdisjoint(await self._declared_names_of(name))

    async def _find_renamed_tables(self) -> dict[str, str]:
        """Return the old name of each table of a hub whose segment was renamed, by its new name."""
        deployed, removed, layout = await self.deployed, await self._removed, self._resolver.layout
        if not (layout.is_transit and deployed.members):
            return {}
        resolved = await self._resolver.all()
        tables = {self._name_of(table): table for table in layout.tables}
        # The table's name stands in for an unknown attachment, which then matches no other.
        members = {
            name: {resolved.id(member) or name for member in table.serves.values()}
            for name, table in tables.items()
        }
        adopters_by_id = {
            resolved.id(table.adopt_id): name
            for name, table in tables.items()
            if table.adopt_id is not None
        }
        adopters = set(adopters_by_id.values())
        refuse_reused_names(members, deployed.members, tables.keys() - adopters)

        added = [name for name in tables if await self._may_be_renamed(name)]
        removed_by_id = {
            id_of_table(deployed.children[name]): name for name in removed & deployed.members.keys()
        }
        matched_by_id = {
            name: removed_by_id[table_id]
            for table_id, name in adopters_by_id.items()
            if name in added and table_id in removed_by_id
        }
        matched_by_members = match_renamed_tables(
            added={name: members[name] for name in added if name not in adopters},
            removed={
                name: deployed.members[name]
                for table_id, name in removed_by_id.items()
                if table_id not in adopters_by_id
            },
        )
        return matched_by_id | matched_by_members

    async def _slot_alias(self, name: str, table: TableLayout | None, key: Value) -> Alias:
        """Return an alias to the removed child that had the same slot as the child `name`."""
        if not await self._may_be_renamed(name):
            return Alias(name=name)
        deployed, removed = await self.deployed, await self._removed
        for slot in await self._possible_slots(table, key):
            old_name = deployed.names_by_slot.get(slot)
            if old_name in removed:
                return Alias(name=old_name)
        return Alias(name=name)

    async def _possible_slots(
        self, table: TableLayout | None, key: Value
    ) -> set[tuple[str | None, str]]:
        """Return the place and key of an entry in `table`, or with no table of an association."""
        resolved = await self._resolver.only([key])
        text = resolved.text(key, values.destination) or resolved.id(key)
        if table is None:
            return {(text, "")}
        stored = (await self.deployed).children
        table_names = await self._all_names_of_table(table) & stored.keys()
        return {(id_of_table(stored[name]), text or "") for name in table_names}

    async def _all_names_of_table(self, table: TableLayout) -> set[str]:
        declared = await self._declared_names_of(self._name_of(table))
        return {*declared, await self._old_name_of(table)}

    async def _old_name_of(self, table: TableLayout) -> str:
        name = self._name_of(table)
        return (await self._old_table_names).get(name, name)

    async def _declared_names_of(self, child: str) -> set[str]:
        """Return the name of `child`, and the names in the aliases that the program gives it."""
        return await names_in(self._setup.child_aliases.get(child, ()), child)

    def _name_of(self, table: TableLayout) -> str:
        return names.part(self._name, *table.path)
