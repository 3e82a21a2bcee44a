"""Pass each routing action to the class that answers it."""

from collections.abc import Callable
from dataclasses import replace

from botocore import xform_name

from routekeeper.sandbox.formats import Json
from routekeeper.sandbox.inventory import Inventory
from routekeeper.sandbox.request import Request
from routekeeper.sandbox.tagging import TagActions
from routekeeper.sandbox.transit.associations import TransitAssociationActions
from routekeeper.sandbox.transit.gateways import Gateways
from routekeeper.sandbox.transit.propagations import TransitPropagationActions
from routekeeper.sandbox.transit.references import TransitReferenceActions
from routekeeper.sandbox.transit.routes import TransitRouteActions
from routekeeper.sandbox.transit.tables import TransitTableActions
from routekeeper.sandbox.vpc.associations import AssociationActions
from routekeeper.sandbox.vpc.endpoints import EndpointActions
from routekeeper.sandbox.vpc.propagations import PropagationActions
from routekeeper.sandbox.vpc.routes import RouteActions
from routekeeper.sandbox.vpc.tables import TableActions
from routekeeper.sandbox.vpc.vpcs import Vpcs

# Each public method of these classes answers the action of that name.
_VPC_ACTIONS = (TableActions, RouteActions, AssociationActions, PropagationActions, EndpointActions)
_TRANSIT_ACTIONS = (
    TransitTableActions,
    TransitRouteActions,
    TransitAssociationActions,
    TransitPropagationActions,
    TransitReferenceActions,
)
# This maps an action, such as "CreateRoute", to the class that answers it.
ACTIONS = {
    method.title().replace("_", ""): action_class
    for action_class in (*_VPC_ACTIONS, *_TRANSIT_ACTIONS, TagActions)
    for method in vars(action_class)
    if not method.startswith("_")
}


class Routing:
    """A Routing holds the VPC tables and transit tables of one account in one region."""

    def __init__(self, inventory: Inventory, new_id: Callable[[str], str]) -> None:
        self._vpcs, self._gateways = Vpcs(inventory, new_id), Gateways(inventory, new_id)
        handlers = (
            *(action_class(self._vpcs) for action_class in _VPC_ACTIONS),
            *(action_class(self._gateways) for action_class in _TRANSIT_ACTIONS),
            TagActions(self._vpcs, self._gateways),
        )
        self._handlers = {type(handler): handler for handler in handlers}

    def apply(self, action: str, request: Request) -> Json:
        """Run one action and return its reply, or raise EC2's error."""
        action_class = ACTIONS[action]
        # The history must not blame this call for what moto has deleted.
        without_call = replace(request, call=None)
        self._vpcs.drop_deleted_endpoints(without_call)
        # This looks at every gateway in the process, which a VPC's calls need not wait for.
        if action_class not in _VPC_ACTIONS:
            self._gateways.sync_with_moto(without_call)
        method: Callable[[Request], Json] = getattr(
            self._handlers[action_class], xform_name(action)
        )
        return method(request)

    def sync_with_moto(self, request: Request) -> None:
        """Bring the tables in line with what moto has created and deleted."""
        self._vpcs.drop_deleted_endpoints(request)
        self._vpcs.drop_deleted_associations(request)
        self._gateways.sync_with_moto(request)
