"""The provider's resource types."""

from collections.abc import Mapping

from routekeeper.ec2.kinds.route import ROUTE
from routekeeper.ec2.kinds.transit_route import TRANSIT_ROUTE
from terraform_routekeeper.resources.base import Resource
from terraform_routekeeper.resources.routes import Routes
from terraform_routekeeper.resources.single import Association, Single
from terraform_routekeeper.resources.table import RouteTable

RESOURCES: Mapping[str, Resource] = {
    "routekeeper_routes": Routes(),
    "routekeeper_route": Single(ROUTE, "aws_route"),
    "routekeeper_route_table": RouteTable(),
    "routekeeper_route_table_association": Association(),
    "routekeeper_transit_gateway_route": Single(TRANSIT_ROUTE, "aws_ec2_transit_gateway_route"),
}
