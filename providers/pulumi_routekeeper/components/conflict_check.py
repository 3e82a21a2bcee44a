"""Foresees the conflicts that a component's writes would meet, and says what mends each."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import pulumi

from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.current_network import CurrentNetwork
from pulumi_routekeeper.components.deployed import id_of_table
from pulumi_routekeeper.components.renames import Renames
from pulumi_routekeeper.layout.resolved import UNKNOWN_TARGET, ResolvedLayout
from pulumi_routekeeper.layout.tables import INGRESS, MAIN, SHARED, Path, TableLayout
from pulumi_routekeeper.plugin.stack_state import StackState, StoredResource
from routekeeper.ec2.kinds import route_slot
from routekeeper.model import values
from routekeeper.model.secrets import shown
from routekeeper.model.snapshot import LOCAL
from routekeeper.model.tables import owner_tag
from routekeeper.model.tags import OWNER_TAG
from routekeeper.network.conflicts import Taken, taken_slots
from routekeeper.rules.membership import is_own_table

_TABLE_TYPE = "pulumi-python:dynamic/routekeeper:{}RouteTable"
_TAKE_OVER = 'To take over what is there, whoever made it, set on_conflict="replace".'
_MAY_BE_LAG = "If that has only just changed, run again once EC2's reads have caught up."


class ConflictCheck:
    """Finds the slots of a layout that are someone else's, in one read of the network."""

    def __init__(
        self,
        component: pulumi.Resource,
        urn: str,
        renames: Renames,
        network: CurrentNetwork,
        resolved: ResolvedLayout,
        stack: StackState,
    ) -> None:
        self._component, self._name = component, component.pulumi_resource_name
        self._types = urn.split("::", 3)[2]
        self._renames, self._network, self._resolved = renames, network, resolved
        self._layout, self._stack = resolved.layout, stack
        self._tables = {resolved.table_ids[table.path]: table for table in self._layout.tables}

    async def conflicts(self, *, ignores_targets: bool) -> list[str]:
        """Describe each conflict and its fix. The list is empty if there is none."""
        known = {slot: to for slot, to in self._resolved.entries.items() if to != UNKNOWN_TARGET}
        taken = list(taken_slots(self._network.snapshot, known))
        reserved = [self._describe_reserved(each) for each in taken if each.is_reserved]
        taken = [each for each in taken if not each.is_reserved]
        if reserved or not taken or await self._network.may_replace():
            return reserved
        lines = list(self._describe_members(await self._foreign_members(taken)))
        # An ignored target may be a failover, which only the provider can tell.
        if not ignores_targets:
            lines += map(self._describe_route, await self._foreign_routes(taken))
        return [*lines, _TAKE_OVER, _MAY_BE_LAG] if lines else []

    async def missing_alias(self, table: TableLayout, new: pulumi.CustomResource) -> list[str]:
        """Describe the conflict of a component that has changed parent, and has no alias.

        Only the engine knows the aliases of a parent. Without one, its preview creates the table.
        """
        table_id = self._resolved.table_ids[table.path]
        is_new_here = not self._network.deployed.children and table.adopt_id is None
        if not (is_new_here and table_id in self._stored_tables) or await new.id.is_known():
            return []
        if await self._network.may_replace():
            return []
        return list(self._describe_members(dict.fromkeys(table.serves, table_id)))

    async def _foreign_members(self, taken: Sequence[Taken]) -> dict[Path, str]:
        """Return the present table of each member that the component may not take from there."""
        network, resolved = self._network, self._resolved
        tables = self._layout.tables
        paths = {resolved.id(user): path for t in tables for path, user in t.serves.items()}
        stored = {record.slot.place for record in network.records}
        # Just after a destroy, a read may still show the component's last tables.
        own_tags = await self._owner_tags()
        own_tables = {
            table_id
            for table_id in {each.target for each in taken if not each.slot.key}
            if network.snapshot.tables[table_id].tags.get(OWNER_TAG) in own_tags
            or is_own_table(table_id, network.records, self._tables)
        }
        found = {}
        for slot, table_id, _ in taken:
            if slot.key or slot.place in stored or table_id in own_tables:
                continue
            path = paths[slot.place]
            # Any main association of this stack hands over to the next.
            is_handed_over = path == MAIN and table_id in self._stack.tables_in_use
            is_aliased = await self._renames.is_stored(names.association(self._name, path))
            if not (is_handed_over or is_aliased):
                found[path] = table_id
        return found

    async def _foreign_routes(self, taken: Sequence[Taken]) -> list[Taken]:
        """Return the routes that no resource of the stack has, not even through an alias."""
        unheld = {
            (each.slot.place, each.slot.key): each
            for each in taken
            if each.slot.key and not self._stack.holders_of(route_slot(*each.slot[1:]))
        }
        found = []
        for table_id in sorted({table_id for table_id, _ in unheld}):
            table = self._tables[table_id]
            for route in table.routes:
                destination = self._resolved.text(route.destination, values.destination) or ""
                child = names.route(names.part(self._name, *table.path), route)
                each = unheld.get((table_id, destination))
                if each and not await self._renames.is_stored(child):
                    found.append(each)
        return found

    async def _owner_tags(self) -> set[str]:
        type_ = _TABLE_TYPE.format("TransitGateway" if self._layout.is_transit else "")
        table_names = (names.part(self._name, *table.path) for table in self._layout.tables)
        urns = [pulumi.create_urn(name, type_, self._component) for name in table_names]
        return {owner_tag(str(await urn.future()), self._network.parent_id) for urn in urns}

    def _describe_members(self, table_ids: Mapping[Path, str]) -> Iterator[str]:
        """Name the table that each member is in, and then the code that would keep it there."""
        by_group: dict[str, dict[str, str]] = defaultdict(dict)
        aliases: dict[str, None] = {}
        for path, table_id in table_ids.items():
            where = f"{self._noun(path)} is in {shown(table_id)}"
            yield f"{names.association(self._name, path)}: {where}, which is not this component's."
            if alias := self._alias_for(table_id):
                aliases[alias] = None
            elif path not in (MAIN, INGRESS):
                by_group[path[0]][path[1]] = shown(table_id)
        for alias in aliases:
            options = f"ResourceOptions(aliases=[{alias}])"
            yield f"If you renamed or moved the component, give it {options}."
        for group, by_key in by_group.items():
            others = (each.values() for name, each in by_group.items() if name != group)
            # A table can be adopted only once.
            is_alone = all(set(by_key.values()).isdisjoint(each) for each in others)
            if is_alone and (argument := self._adopting(group, by_key)):
                yield f'To keep the present routing of "{group}", give it {argument}.'

    def _noun(self, path: Path) -> str:
        member = "attachment" if self._layout.is_transit else "subnet"
        return {MAIN: "the VPC's main association", INGRESS: "its gateway"}.get(
            path, f"its {member}"
        )

    def _adopting(self, group: str, by_key: Mapping[str, str]) -> str | None:
        """Return the argument with which a tier or a segment would adopt its members' tables."""
        first, *others = sorted(set(by_key.values()))
        if self._layout.is_transit:
            return None if others else f'adopt_id="{first}"'
        is_shared = (group, SHARED) in self._resolved.table_ids
        if not is_shared and len(others) + 1 == len(by_key):
            return f"adopt_ids={json.dumps(by_key)}"
        return None if others else f'shared_table=True, adopt_ids="{first}"'

    def _alias_for(self, table_id: str) -> str | None:
        """Return the alias that makes this component the one that state has the table under."""
        table = self._stored_tables.get(table_id)
        if table is None:
            return None
        start, types = table.urn.split("::", 2)[:2], table.parent_types
        # A table's name is its component's, and then one or two names in brackets.
        for name in (table.name.rsplit("[", depth)[0] for depth in (1, 2)):
            if (urn := "::".join([*start, types, name])) not in self._stack.resources:
                continue
            if types == self._types:
                return f"Alias(name={json.dumps(name)})"
            if "$" not in types:
                return f"Alias(name={json.dumps(name)}, parent=pulumi.ROOT_STACK_RESOURCE)"
            return json.dumps(urn)
        return None

    @cached_property
    def _stored_tables(self) -> dict[str | None, StoredResource]:
        """Return the tables that state has under any routing component, by ID."""
        return {
            id_of_table(each.outputs): each
            for each in self._stack.resources.values()
            if each.has_record
            and each.type.endswith("RouteTable")
            and each.parent_types.endswith((":VpcRouting", ":TransitGatewayRouting"))
        }

    def _describe_route(self, taken: Taken) -> str:
        destination, target = shown(taken.slot.key), shown(taken.target)
        return (
            f"{self._table_name(taken)}: {destination} points to {target}, not to its declared "
            f'target. To keep that, declare "{destination}": "{target}", or no route.'
        )

    def _describe_reserved(self, taken: Taken) -> str:
        owner = f"the gateway endpoint {shown(taken.target)}"
        if taken.target == LOCAL:
            owner = "the VPC itself, and only an interface or a firewall can take it"
        route = f"{self._table_name(taken)}: {shown(taken.slot.key)}"
        return f"{route} belongs to {owner}. Remove it from routes."

    def _table_name(self, taken: Taken) -> str:
        return names.part(self._name, *self._tables[taken.slot.place].path)
