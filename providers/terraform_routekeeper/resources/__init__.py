"""The provider's resource types."""

from collections.abc import Mapping

from routekeeper.ec2.kinds.association import ASSOCIATION
from routekeeper.ec2.kinds.endpoint_association import ENDPOINT_ASSOCIATION
from routekeeper.ec2.kinds.prefix_list_reference import PREFIX_LIST_REFERENCE
from routekeeper.ec2.kinds.propagation import VPN_PROPAGATION
from routekeeper.ec2.kinds.transit_association import TRANSIT_ASSOCIATION
from routekeeper.ec2.kinds.transit_propagation import TRANSIT_PROPAGATION
from routekeeper.ec2.kinds.transit_route import TRANSIT_ROUTE
from terraform_routekeeper.resources.base import Resource
from terraform_routekeeper.resources.main_association import MainAssociation
from terraform_routekeeper.resources.route import Route
from terraform_routekeeper.resources.route_table import RouteTable
from terraform_routekeeper.resources.routes import Routes
from terraform_routekeeper.resources.single import Single
from terraform_routekeeper.resources.transit_table import TransitGatewayRouteTable
from terraform_routekeeper.tagging import Tagging

# Each has the name of its AWS twin, which for a transit gateway begins with ec2_.
_SINGLES = {
    "route_table_association": (ASSOCIATION, "subnet-1/rtb-1"),
    "vpc_endpoint_route_table_association": (ENDPOINT_ASSOCIATION, "vpce-1/rtb-1"),
    "vpn_gateway_route_propagation": (VPN_PROPAGATION, "vgw-1_rtb-1"),
    "ec2_transit_gateway_route": (TRANSIT_ROUTE, "tgw-rtb-1_10.9.0.0/16"),
    "ec2_transit_gateway_prefix_list_reference": (PREFIX_LIST_REFERENCE, "tgw-rtb-1_pl-1"),
    "ec2_transit_gateway_route_table_association": (TRANSIT_ASSOCIATION, "tgw-rtb-1_tgw-attach-1"),
    "ec2_transit_gateway_route_table_propagation": (TRANSIT_PROPAGATION, "tgw-rtb-1_tgw-attach-1"),
}


def resource_types(tagging: Tagging) -> Mapping[str, Resource]:
    return {
        "routekeeper_route": Route(),
        "routekeeper_routes": Routes(),
        "routekeeper_route_table": RouteTable(tagging),
        "routekeeper_transit_gateway_route_table": TransitGatewayRouteTable(tagging),
        "routekeeper_main_route_table_association": MainAssociation(),
        **{
            f"routekeeper_{name.removeprefix('ec2_')}": Single(signature, f"aws_{name}", import_id)
            for name, (signature, import_id) in _SINGLES.items()
        },
    }


# For what needs no provider block: schemas, validation and moves.
RESOURCES = resource_types(Tagging())
