"""Some components as one network, for tests that trace through it with no EC2."""

from collections.abc import Mapping
from typing import Any, TypedDict, Unpack

from pulumi import Input, Output

from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.routing import Routing
from pulumi_routekeeper.layout.network_view import LayoutView, Surroundings
from pulumi_routekeeper.layout.resolved import ResolvedLayout
from routekeeper.model.arguments import Problems
from routekeeper.network.trace import Trace


class Facts(TypedDict, total=False):
    """By ID, what a layout does not say. A key may be an Output, and a value one item or a list."""

    vpc_blocks: Mapping[Any, Any]
    subnet_blocks: Mapping[Any, Any]
    prefix_lists: Mapping[Any, Any]  # each one's blocks
    gateway_subnets: Mapping[Any, Any]  # where a NAT gateway or a firewall's endpoint is
    attachment_subnets: Mapping[Any, Any]
    peerings: Mapping[Any, Any]  # the two VPCs, or the two transit gateways


class Topology:
    def __init__(self, *components: Routing, **facts: Unpack[Facts]) -> None:
        """`components` are `VpcRouting`s and `TransitGatewayRouting`s."""
        problems = Problems("Topology")
        for name in facts.keys() - Facts.__annotations__.keys():
            problems.complain(name, f"is no argument. Give {', '.join(Facts.__annotations__)}")
        for name in (name for name, given in facts.items() if not isinstance(given, Mapping)):
            problems.complain(name, "expected a dict by ID")
        if not all(isinstance(each, Routing) for each in components):
            problems.complain("components", "give VpcRouting and TransitGatewayRouting, one by one")
        problems.raise_problems()
        known: Output[Any] = Output.all(dict(facts), *map(_forecast, components))
        self._atlas = known.apply(lambda given: LayoutView(given[1:], Surroundings(**given[0])))

    def trace(self, source: Input[str] | tuple[str, str], to: Input[str]) -> Output[Trace]:
        """The way from a subnet to the address `to`, and back."""
        asked: Output[Any] = Output.all(self._atlas, source, to)
        return asked.apply(lambda given: LayoutView.trace(*given))


def _forecast(component: Routing) -> Output[ResolvedLayout]:
    layout, owner = component._layout, component.pulumi_resource_name
    deferred, tables = (
        layout.deferred(),
        {t.path: names.part(owner, *t.path) for t in layout.tables},
    )
    texts: Output[Any] = Output.from_input(deferred)
    return texts.apply(
        lambda known: ResolvedLayout(layout, dict(zip(deferred, known, strict=True)), tables)
    )
