"""Joins components into one network, so that a test can trace through it with no EC2."""

from collections.abc import Mapping
from typing import Any, Unpack

from pulumi import Input, Output

from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.routing import Routing
from pulumi_routekeeper.layout.network_view import Facts, LayoutView
from pulumi_routekeeper.layout.resolved import ResolvedLayout
from pulumi_routekeeper.resources.errors import without_traceback
from routekeeper.model.arguments import Problems
from routekeeper.network.trace import Trace


class Topology:
    """The network that some `VpcRouting` and `TransitGatewayRouting` components describe."""

    def __init__(self, *components: Routing, **facts: Unpack[Facts]) -> None:
        problems = Problems("Topology")
        for name in facts.keys() - Facts.__annotations__.keys():
            problems.complain(name, f"is no argument. Give {', '.join(Facts.__annotations__)}")
        for name in (name for name, given in facts.items() if not isinstance(given, Mapping)):
            problems.complain(name, "expected a dict by ID")
        if not all(isinstance(each, Routing) for each in components):
            problems.complain("components", "give VpcRouting and TransitGatewayRouting, one by one")
        with without_traceback():
            problems.raise_problems()
        known: Output[Any] = Output.all(dict(facts), *map(_resolved, components))
        self._view = known.apply(lambda given: LayoutView(given[1:], given[0]))

    def trace(self, source: Input[str] | tuple[str, str], to: Input[str]) -> Output[Trace]:
        """Follow a packet from a subnet to the address `to`, and its reply back."""
        asked: Output[Any] = Output.all(self._view, source, to)
        return asked.apply(lambda given: LayoutView.trace(*given))


def _resolved(component: Routing) -> Output[ResolvedLayout]:
    """Resolve a layout as an Output, so that a trace is unknown or secret if any input is."""
    layout, name = component._layout, component.pulumi_resource_name
    table_ids = {table.path: names.part(name, *table.path) for table in layout.tables}
    outputs = layout.outputs()
    texts: Output[Any] = Output.from_input(outputs)
    return texts.apply(
        lambda known: ResolvedLayout(layout, dict(zip(outputs, known, strict=True)), table_ids)
    )
