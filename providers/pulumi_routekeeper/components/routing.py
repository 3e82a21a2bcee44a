"""What `VpcRouting` and `TransitGatewayRouting` share: a layout, held against state and EC2."""

from typing import Any

from pulumi import Alias, Output, ResourceOptions

from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.component import Children, Component, ComponentOptions
from pulumi_routekeeper.components.loss_check import LossCheck
from pulumi_routekeeper.components.renames import Renames
from pulumi_routekeeper.components.resolve import look_into
from pulumi_routekeeper.layout.arguments import ArgumentReader
from pulumi_routekeeper.layout.diagram import mermaid
from pulumi_routekeeper.layout.tables import Layout
from pulumi_routekeeper.resources.options import listed as options_listed
from routekeeper.model import values


class Routing(Component):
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
        is_given = not values.is_unset(on_loss)
        stops = is_given and reader.plain("on_loss", on_loss, values.on_loss) == "fail"
        listed = (each for each in options_listed(accepted_losses) if not values.is_unset(each))
        accepted = [
            reader.plain("accepted_losses", each, values.destination) or "" for each in listed
        ]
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
        self._layout, self._lineage = layout, Renames(self, self._setup, layout, children.all)
        self._lookout = LossCheck(
            self, self._setup, layout, self._lineage, stops=stops, accepted=accepted
        )
        self.diagram = Output.from_input(_diagram(layout))


def also_known_as(alias: Output[Any], opts: ResourceOptions) -> ResourceOptions:
    return opts.merge(ResourceOptions(aliases=[alias]))


async def _diagram(layout: Layout) -> str:
    """Known in a preview too, and never secret: such values are left out, not waited for."""
    known = await look_into(layout.deferred())
    hidden = {value: f"(secret {number})" for number, value in enumerate(known.secrets, 1)}
    return mermaid(layout, known.texts | hidden)
