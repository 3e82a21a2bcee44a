"""The component that declares all the routing of one transit gateway."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, Unpack

import pulumi
from pulumi import Input, Output, ResourceOptions

from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.component import ComponentOptions
from pulumi_routekeeper.components.route_sets import TRANSIT_TARGETS, transit_route
from pulumi_routekeeper.components.routing import Routing, with_alias
from pulumi_routekeeper.layout.arguments import ArgumentReader
from pulumi_routekeeper.layout.route_order import Waits, associations_to_wait_for
from pulumi_routekeeper.layout.spec import Losses, Segment, Value
from pulumi_routekeeper.layout.tables import Path, TableLayout
from pulumi_routekeeper.layout.transit_layout import lay_out_hub
from pulumi_routekeeper.plugin.pack_state import TRANSIT_PACK
from pulumi_routekeeper.resources import tasks
from pulumi_routekeeper.resources.transit import (
    SegmentAssociation,
    TransitGatewayRouteTable,
    TransitGatewayRouteTablePropagation,
)
from routekeeper.model.values import BLACKHOLE

_TABLE, _ATTACHMENT = "transit_gateway_route_table_id", "transit_gateway_attachment_id"


class TransitGatewayRouting(Routing):
    """A table for each segment, with its routes, its propagations and its attachments."""

    _target_arguments, _pack_kind = TRANSIT_TARGETS, TRANSIT_PACK

    route_table_ids: dict[str, Output[str]]

    def __init__(
        self,
        resource_name: str,
        opts: ResourceOptions | None = None,
        *,
        transit_gateway_id: Input[str],
        segments: Mapping[str, Segment],
        tags: Mapping[str, Input[str]] | None = None,
        on_loss: str | None = None,
        accepted_losses: Losses | None = None,
        packed: bool = False,
        **options: Unpack[ComponentOptions],
    ) -> None:
        reader = ArgumentReader(f"TransitGatewayRouting {resource_name!r}")
        layout = lay_out_hub(reader, resource_name, transit_gateway_id, segments, tags)
        type_ = "routekeeper:index:TransitGatewayRouting"
        super().__init__(
            type_, resource_name, opts, options, reader, layout, on_loss, accepted_losses, packed
        )

        self._associations: dict[Path, SegmentAssociation] = {}
        self._waits = tasks.start(self._find_waits())
        # An association waits for the entries of its table, and for its attachment's propagations.
        self._entries: dict[Path, list[pulumi.Resource]] = defaultdict(list)
        self._propagations: dict[Path, list[pulumi.Resource]] = defaultdict(list)
        resources = {table.path: self._declare_table(table) for table in layout.tables}
        self.route_table_ids = {path[0]: resource.id for path, resource in resources.items()}
        for table in layout.tables:
            self._declare_associations(table, resources[table.path])
        self._finish({"routeTableIds": self.route_table_ids})

    def _declare_table(self, table: TableLayout) -> TransitGatewayRouteTable:
        """Declare a table with its routes and propagations."""
        name, renames = names.part(self.pulumi_resource_name, *table.path), self._renames
        gateway = {"transit_gateway_id": self._layout.parent_id}
        arguments = self._placement | gateway | {"tags": table.tags, "adopt_id": table.adopt_id}
        opts = with_alias(self._child(name, self._loss_check.passed), renames.table_alias(table))
        resource = TransitGatewayRouteTable(name, arguments, opts)
        in_table = self._slot_options | {_TABLE: resource.id}

        self._entries[table.path] += self._declare_routes(name, table, in_table)
        for path, attachment in table.sources.items():
            child = names.source(name, path)
            opts = with_alias(self._child(child), renames.entry_alias(child, table, attachment))
            propagation = TransitGatewayRouteTablePropagation(
                child, in_table | {_ATTACHMENT: attachment}, opts
            )
            self._entries[table.path].append(propagation)
            self._propagations[path].append(propagation)
        return resource

    def _declare_routes(
        self, name: str, table: TableLayout, in_table: dict[str, Any]
    ) -> Iterator[pulumi.Resource]:
        if self._is_packed and table.routes:
            wait = self._wait_for_targets(table, {route.target for route in table.routes})
            alias = partial(self._renames.table_alias, table)
            yield self._pack(name, table.routes, in_table, wait, alias)
            return
        for route in table.routes:
            child = names.route(name, route)
            opts = with_alias(
                self._route(child, route.depends_on),
                self._renames.entry_alias(child, table, route.destination),
            )
            opts = opts.merge(self._wait_for_targets(table, {route.target}))
            yield transit_route(child, route, in_table, opts)

    def _declare_associations(self, table: TableLayout, resource: TransitGatewayRouteTable) -> None:
        in_table = self._slot_options | {_TABLE: resource.id}
        self._check_table(table, resource, self._entries[table.path])
        for path, attachment in table.serves.items():
            name = names.association(self.pulumi_resource_name, path)
            opts = with_alias(
                self._child(name, [*self._entries[table.path], *self._propagations[path]]),
                self._renames.association_alias(name, attachment),
            )
            arguments = in_table | {_ATTACHMENT: attachment}
            previous = self._loss_check.previous_association(table, attachment)
            self._associations[path] = SegmentAssociation(name, arguments, opts, previous)

    async def _find_waits(self) -> Waits:
        resolved, tables = await self._resolver.all(), self._layout.tables
        stored = {table.path: await self._renames.stored_members(table) for table in tables}
        in_use = [t.path for t in tables if stored[t.path] or t.adopt_id is not None]
        associated = [
            path
            for table in tables
            for path, attachment in table.serves.items()
            if resolved.id(attachment) in stored[table.path]
        ]
        return associations_to_wait_for(resolved, in_use, associated)

    def _wait_for_targets(self, table: TableLayout, targets: set[Value]) -> ResourceOptions:
        """Return options that hold back routes of `table` until their targets are associated.

        Which associations to wait for depends on IDs that a preview may not know, and `up --plan`
        refuses a resource whose dependencies differ from the preview's. So the program does the
        waiting. It names an association as a dependency only if that failed or was skipped, which
        makes the engine skip the routes too.
        """
        attachments = targets - {BLACKHOLE}
        if not attachments or pulumi.runtime.is_dry_run():
            return ResourceOptions()
        failed: Output[Any] = Output.from_input(self._await_associations(table, attachments))
        return ResourceOptions(depends_on=failed)

    async def _await_associations(
        self, table: TableLayout, attachments: set[Value]
    ) -> list[pulumi.Resource]:
        """Wait until `attachments` are associated. Return the associations that were not made."""
        resolved, waits = await self._resolver.all(), await self._waits
        members = {waits.get((table.path, resolved.id(each) or "")) for each in attachments}
        associations = [self._associations[member] for member in members if member]
        # In an update, only a resource that failed or was skipped has unknown outputs.
        return [
            association
            for association in associations
            if not await association.transit_gateway_attachment_id.is_known()
        ]
