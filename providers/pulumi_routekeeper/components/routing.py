"""The base class of `VpcRouting` and `TransitGatewayRouting`."""

from typing import Any

from pulumi import Alias, Output, ResourceOptions

from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.component import Component, ComponentOptions
from pulumi_routekeeper.components.loss_check import LossCheck
from pulumi_routekeeper.components.names import Children
from pulumi_routekeeper.components.renames import Renames
from pulumi_routekeeper.components.resolve import LayoutResolver
from pulumi_routekeeper.layout.arguments import ArgumentReader
from pulumi_routekeeper.layout.diagram import mermaid
from pulumi_routekeeper.layout.tables import Layout
from pulumi_routekeeper.resources.options import listed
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
        fails_on_loss = _read_on_loss(reader, on_loss) == "fail"
        accepted = _read_accepted_losses(reader, accepted_losses)
        is_packed, tables = reader.flag("packed", packed), layout.tables
        children = Children(
            {names.part(name, *table.path): table.routes for table in tables},
            is_packed,
            {child for table in tables for child in names.of_table(name, table, packed=is_packed)},
        )
        super().__init__(type_, name, opts, options, reader, children)

        for table in tables:
            for child, previous in names.previous(name, table, packed=is_packed).items():
                if previous not in children.all:
                    self._child_aliases.setdefault(child, []).append(Alias(name=previous))
        self._layout, self._resolver = layout, LayoutResolver(layout)
        self._renames = Renames(self, self._setup, self._resolver, children.all)
        self._loss_check = LossCheck(
            self,
            self._setup,
            self._resolver,
            self._renames,
            fails_on_loss=fails_on_loss,
            accepted_losses=accepted,
        )
        self.diagram = Output.from_input(self._draw())

    async def _draw(self) -> str:
        """Draw the layout with placeholders, so that the diagram is never unknown or secret."""
        resolved = await self._resolver.all()
        hidden = {value: f"(secret {number})" for number, value in enumerate(resolved.secrets, 1)}
        return mermaid(self._layout, {**resolved.texts, **hidden})


def with_alias(opts: ResourceOptions, alias: Output[Any]) -> ResourceOptions:
    return opts.merge(ResourceOptions(aliases=[alias]))


def _read_on_loss(reader: ArgumentReader, given: object) -> str | None:
    return None if values.is_unset(given) else reader.plain("on_loss", given, values.on_loss)


def _read_accepted_losses(reader: ArgumentReader, given: object) -> list[str]:
    return [
        reader.plain("accepted_losses", destination, values.destination) or ""
        for destination in listed(given)
        if not values.is_unset(destination)
    ]
