"""AWS routing for Pulumi that never loses a route."""

from pulumi_routekeeper.access import Access
from pulumi_routekeeper.associations import MainRouteTableAssociation, RouteTableAssociation
from pulumi_routekeeper.components.route_sets import Routes, TransitGatewayRoutes
from pulumi_routekeeper.components.spec import Tier, Via
from pulumi_routekeeper.components.vpc_routing import VpcRouting
from pulumi_routekeeper.route_table import RouteTable
from pulumi_routekeeper.routes import Route, TransitGatewayRoute
from pulumi_routekeeper.routes_ready import RoutesReady

__all__ = [
    "Access",
    "MainRouteTableAssociation",
    "Route",
    "RouteTable",
    "RouteTableAssociation",
    "Routes",
    "RoutesReady",
    "Tier",
    "TransitGatewayRoute",
    "TransitGatewayRoutes",
    "Via",
    "VpcRouting",
]
