"""What the hub's routing is called in a stack that began as one flat table, with no segments."""

from collections.abc import Mapping

import pulumi
from settings import FLAT
from spoke import Spoke


def former_names(spokes: Mapping[str, Spoke], supernet: str) -> dict[str, pulumi.Alias]:
    """By each child's present name. In any other stack they match nothing."""
    aliases = {
        f"hub[{spoke.plan.segment}][{name}]-association": pulumi.Alias(name=name, parent=spoke)
        for name, spoke in spokes.items()
    }
    if blocks := [spoke.plan.block for spoke in spokes.values() if spoke.plan.segment == FLAT]:
        aliases[f"hub[{FLAT}]"] = pulumi.Alias(name="hub", parent=pulumi.ROOT_STACK_RESOURCE)
        routes = pulumi.create_urn("hub", "routekeeper:index:TransitGatewayRoutes")
        for block in [*blocks, supernet]:
            aliases[f"hub[{FLAT}]-{block}"] = pulumi.Alias(name=f"hub-{block}", parent=routes)
    return aliases
