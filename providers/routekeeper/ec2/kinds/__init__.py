"""Each kind of slot has a file here, with its arguments, its calls and its error codes.

`routekeeper.ec2.kind` says how to add one.
"""

from routekeeper.ec2.kind import Kind
from routekeeper.ec2.kinds.association import Association
from routekeeper.ec2.kinds.endpoint_association import EndpointAssociation
from routekeeper.ec2.kinds.main_association import MainAssociation
from routekeeper.ec2.kinds.prefix_list_reference import PrefixListReference
from routekeeper.ec2.kinds.propagation import VPN_PROPAGATION, Propagation
from routekeeper.ec2.kinds.route import VpcRoute
from routekeeper.ec2.kinds.transit_association import TransitAssociation
from routekeeper.ec2.kinds.transit_propagation import TransitPropagation
from routekeeper.ec2.kinds.transit_route import REFERENCE, TransitRoute
from routekeeper.model.slots import Slot

KINDS: tuple[type[Kind], ...] = (
    VpcRoute,
    Association,
    MainAssociation,
    Propagation,
    EndpointAssociation,
    TransitRoute,
    PrefixListReference,
    TransitAssociation,
    TransitPropagation,
)
SIGNATURES = {kind.signature.kind: kind.signature for kind in KINDS}
# A VPN propagation can be declared in two ways, so that kind has two resource types.
RESOURCE_SIGNATURES = (*SIGNATURES.values(), VPN_PROPAGATION)


def route_slot(table_id: str, destination: str) -> Slot:
    """Return the slot of a route, in a VPC's table or in a transit gateway's."""
    if not table_id.startswith("tgw-"):
        return Slot(VpcRoute.signature.kind, table_id, destination)
    kind = REFERENCE if destination.startswith("pl-") else TransitRoute.signature.kind
    return Slot(kind, table_id, destination)
