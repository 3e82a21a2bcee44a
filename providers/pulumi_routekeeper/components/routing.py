"""The base class of `VpcRouting` and `TransitGatewayRouting`."""

from collections.abc import Sequence
from typing import Any

import pulumi
from pulumi import Alias, Output, ResourceOptions

from pulumi_routekeeper.components import inherited_aliases, names
from pulumi_routekeeper.components.component import Component, ComponentOptions
from pulumi_routekeeper.components.loss_check import LossCheck
from pulumi_routekeeper.components.names import Children
from pulumi_routekeeper.components.renames import Renames
from pulumi_routekeeper.components.resolve import LayoutResolver
from pulumi_routekeeper.layout.accepted_losses import read_accepted_losses
from pulumi_routekeeper.layout.arguments import ArgumentReader
from pulumi_routekeeper.layout.diagram import mermaid
from pulumi_routekeeper.layout.loss_rules import LossOptions
from pulumi_routekeeper.layout.tables import Layout, TableLayout
from routekeeper.model import values


class Routing(Component):
    """A component that declares a whole layout, follows its renames and checks it for losses."""

    diagram: Output[str]

    def __init__(
        self,
        type_: str,
        name: str,
        opts: ResourceOptions | None,
        options: ComponentOptions,
        reader: ArgumentReader,
        layout: Layout,
        on_loss: object,
        accepted_losses: object,
        packed: object,
    ) -> None:
        mode = _read_on_loss(reader, on_loss)
        accepted = read_accepted_losses(reader, accepted_losses, layout)
        is_packed, tables = reader.flag("packed", packed), layout.tables
        children = Children(
            {names.part(name, *table.path): table.routes for table in tables},
            is_packed,
            {child for table in tables for child in names.of_table(name, table, packed=is_packed)},
        )
        super().__init__(type_, name, opts, options, reader, children)

        parent = opts.parent if opts else None
        self._old_urns = inherited_aliases.old_urns(self._setup.aliases, name, type_, parent)
        for table in tables:
            for child, previous in names.previous(name, table, packed=is_packed).items():
                if previous not in children.all:
                    self._child_aliases.setdefault(child, []).append(Alias(name=previous))
        self._layout, self._resolver = layout, LayoutResolver(layout)
        self._renames = Renames(self, self._setup, self._resolver, children.all)
        is_retained = bool(self._inherited.retain_on_delete)
        losses = LossOptions(mode, accepted, self._ignores_targets, is_retained)
        self._loss_check = LossCheck(self, self._setup, self._resolver, self._renames, losses)
        self.diagram = Output.from_input(self._draw())

    def _child(
        self, name: str, after: Sequence[pulumi.Resource] | Output[Any] = ()
    ) -> ResourceOptions:
        opts, suffix = super()._child(name, after), name.removeprefix(self.pulumi_resource_name)
        for old_urn in self._old_urns:
            opts = with_alias(opts, inherited_aliases.child_alias(old_urn, suffix))
        return opts

    def _check_table(
        self,
        table: TableLayout,
        resource: pulumi.CustomResource,
        entries: Sequence[pulumi.Resource],
    ) -> None:
        """Give the loss check a table's resources. A pack has the records, and not its marker."""
        self._loss_check.add_table(table, resource, [self._packs.get(e, e) for e in entries])

    async def _draw(self) -> str:
        """Draw the layout with placeholders, so that the diagram is never unknown or secret."""
        resolved = await self._resolver.all()
        hidden = {value: f"(secret {number})" for number, value in enumerate(resolved.secrets, 1)}
        return mermaid(self._layout, {**resolved.texts, **hidden})


def with_alias(opts: ResourceOptions, alias: Output[Any]) -> ResourceOptions:
    return opts.merge(ResourceOptions(aliases=[alias]))


def _read_on_loss(reader: ArgumentReader, given: object) -> str | None:
    return None if values.is_unset(given) else reader.plain("on_loss", given, values.on_loss)
