"""All the routing of one transit gateway."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Unpack

import pulumi
from pulumi import Input, Output, ResourceOptions

from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.component import ComponentOptions
from pulumi_routekeeper.components.resolve import forecast
from pulumi_routekeeper.components.route_sets import TRANSIT_TARGETS, transit_route
from pulumi_routekeeper.components.routing import Routing, also_known_as
from pulumi_routekeeper.layout.arguments import ArgumentReader
from pulumi_routekeeper.layout.route_order import awaited
from pulumi_routekeeper.layout.spec import Segment, Value
from pulumi_routekeeper.layout.tables import Path, TableLayout
from pulumi_routekeeper.layout.transit_layout import lay_out_hub
from pulumi_routekeeper.plugin.pack_state import TRANSIT_PACK
from pulumi_routekeeper.resources.transit import (
    SegmentAssociation,
    TransitGatewayRouteTable,
    TransitGatewayRouteTablePropagation,
)
from routekeeper.model.values import BLACKHOLE

_TABLE, _ATTACHMENT = "transit_gateway_route_table_id", "transit_gateway_attachment_id"


class TransitGatewayRouting(Routing):
    """A table for each segment, with its routes, its propagations and its attachments."""

    _target_arguments, _pack_form = TRANSIT_TARGETS, TRANSIT_PACK

    route_table_ids: dict[str, Output[str]]

    def __init__(
        self,
        resource_name: str,
        opts: ResourceOptions | None = None,
        *,
        transit_gateway_id: Input[str],
        segments: Mapping[str, Segment],
        tags: Mapping[str, Input[str]] | None = None,
        on_loss: str = "warn",
        accepted_losses: Sequence[str] | None = None,
        packed: bool = False,
        **options: Unpack[ComponentOptions],
    ) -> None:
        reader = ArgumentReader(f"TransitGatewayRouting {resource_name!r}")
        layout = lay_out_hub(reader, resource_name, transit_gateway_id, segments, tags)
        type_ = "routekeeper:index:TransitGatewayRouting"
        super().__init__(
            type_, resource_name, opts, options, reader, layout, on_loss, accepted_losses, packed
        )

        self._associations: dict[Path, pulumi.Resource] = {}
        self._awaited = asyncio.ensure_future(self._find_awaited())
        # By segment, what its table holds; and by attachment, its propagations.
        self._filling: dict[Path, list[pulumi.Resource]] = defaultdict(list)
        self.route_table_ids = {table.path[0]: self._declare(table) for table in layout.tables}
        for table in layout.tables:
            self._associate(table)
        self.register_outputs({"routeTableIds": self.route_table_ids})

    def _declare(self, laid: TableLayout) -> Output[str]:
        name, lineage = names.part(self.pulumi_resource_name, *laid.path), self._lineage
        gateway = {"transit_gateway_id": self._layout.parent_id}
        arguments = self._placement | gateway | {"tags": laid.tags, "adopt_id": laid.adopt_id}
        opts = also_known_as(lineage.of_table(laid), self._child(name, self._lookout.clearance))
        table_id = TransitGatewayRouteTable(name, arguments, opts).id
        in_table = self._slot_options | {_TABLE: table_id}

        self._filling[laid.path] += self._declare_routes(name, laid, in_table)
        for path, attachment in laid.sources.items():
            child = names.source(name, path)
            opts = also_known_as(lineage.of_entry(child, laid, attachment), self._child(child))
            made = TransitGatewayRouteTablePropagation(
                child, in_table | {_ATTACHMENT: attachment}, opts
            )
            self._filling[laid.path].append(made)
            self._filling[path].append(made)
        return table_id

    def _declare_routes(
        self, name: str, laid: TableLayout, in_table: dict[str, Any]
    ) -> Iterator[pulumi.Resource]:
        if self._is_packed and laid.routes:
            joined = self._once_joined(laid, {route.target for route in laid.routes})
            alias = partial(self._lineage.of_table, laid)
            yield self._pack(name, laid.routes, in_table, joined, alias)
            return
        for route in laid.routes:
            child = names.route(name, route)
            former = self._lineage.of_entry(child, laid, route.destination)
            opts = also_known_as(former, self._route(child, route.depends_on))
            opts = opts.merge(self._once_joined(laid, {route.target}))
            yield transit_route(child, route, in_table, opts)

    def _associate(self, laid: TableLayout) -> None:
        in_table = self._slot_options | {_TABLE: self.route_table_ids[laid.path[0]]}
        for path, attachment in laid.serves.items():
            name = names.association(self.pulumi_resource_name, path)
            after = self._child(name, [*self._filling[laid.path], *self._filling[path]])
            opts = also_known_as(self._lineage.of_user(name, attachment), after)
            arguments = in_table | {_ATTACHMENT: attachment}
            self._associations[path] = SegmentAssociation(
                name, arguments, opts, self._lookout.former(attachment)
            )

    async def _find_awaited(self) -> dict[tuple[Path, str], Path]:
        layout, lineage = self._layout, self._lineage
        plan = await forecast(layout, layout.deferred())
        deployed = {table.path: await lineage.members_of(table) for table in layout.tables}
        live = [t.path for t in layout.tables if deployed[t.path] or t.adopt_id is not None]
        return awaited(plan, live, [p for p, user in plan.users() if user in deployed[p[:1]]])

    def _once_joined(self, table: TableLayout, targets: set[Value]) -> ResourceOptions:
        async def associations(attachments: set[Value]) -> list[pulumi.Resource]:
            plan, awaited = await forecast(self._layout, attachments), await self._awaited
            members = {awaited.get((table.path, plan.id(each) or "")) for each in attachments}
            return [self._associations[member] for member in members if member]

        if not (attachments := targets - {BLACKHOLE}):
            return ResourceOptions()
        joined: Output[Any] = Output.from_input(associations(attachments))
        return ResourceOptions(depends_on=joined)
