"""Lists the provider's resource types."""

from collections.abc import Mapping

from routekeeper.ec2.kinds import RESOURCE_SIGNATURES
from terraform_routekeeper.resources.base import Resource
from terraform_routekeeper.resources.main_association import MainAssociation
from terraform_routekeeper.resources.route import Route
from terraform_routekeeper.resources.route_table import RouteTable
from terraform_routekeeper.resources.routes import Routes
from terraform_routekeeper.resources.single_entry import SingleEntry
from terraform_routekeeper.resources.transit_table import TransitGatewayRouteTable
from terraform_routekeeper.tagging import Tagging


def resource_types(tagging: Tagging) -> Mapping[str, Resource]:
    """Return each resource type by its name, for a provider block with these tag settings."""
    plain = [SingleEntry(each) for each in RESOURCE_SIGNATURES if each.terraform_type]
    # These come second, so that each takes the place of any plain type of the same name.
    special = [
        Route(),
        MainAssociation(),
        Routes(),
        RouteTable(tagging),
        TransitGatewayRouteTable(tagging),
    ]
    return {resource.type_name: resource for resource in (*plain, *special)}


# These serve the calls that need no provider block: schemas, validation and moves.
RESOURCES = resource_types(Tagging())
