"""Lists the public names of the package, which `__init__.py` loads on first use."""

from pulumi_routekeeper.components.route_sets import Routes, TransitGatewayRoutes
from pulumi_routekeeper.components.topology import Topology
from pulumi_routekeeper.components.transit_routing import TransitGatewayRouting
from pulumi_routekeeper.components.vpc_routing import VpcRouting
from pulumi_routekeeper.layout.spec import Segment, Tier, Via
from pulumi_routekeeper.plugin.access import Access
from pulumi_routekeeper.resources.associations import (
    MainRouteTableAssociation,
    RouteTableAssociation,
)
from pulumi_routekeeper.resources.route_table import RouteTable
from pulumi_routekeeper.resources.routes import Route, TransitGatewayRoute
from pulumi_routekeeper.resources.routes_ready import RoutesReady
from pulumi_routekeeper.resources.sources import (
    VpcEndpointRouteTableAssociation,
    VpnGatewayRoutePropagation,
)
from pulumi_routekeeper.resources.transit import (
    TransitGatewayPrefixListReference,
    TransitGatewayRouteTable,
    TransitGatewayRouteTableAssociation,
    TransitGatewayRouteTablePropagation,
)
from routekeeper.network.trace import Trace

__all__ = [
    "Access",
    "MainRouteTableAssociation",
    "Route",
    "RouteTable",
    "RouteTableAssociation",
    "Routes",
    "RoutesReady",
    "Segment",
    "Tier",
    "Topology",
    "Trace",
    "TransitGatewayPrefixListReference",
    "TransitGatewayRoute",
    "TransitGatewayRouteTable",
    "TransitGatewayRouteTableAssociation",
    "TransitGatewayRouteTablePropagation",
    "TransitGatewayRoutes",
    "TransitGatewayRouting",
    "Via",
    "VpcEndpointRouteTableAssociation",
    "VpcRouting",
    "VpnGatewayRoutePropagation",
]
