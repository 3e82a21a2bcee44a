"""The routing of one account in one region: which service answers each action."""

from collections.abc import Callable
from dataclasses import replace

from botocore import xform_name

from routekeeper.sandbox.endpoints import Endpoints
from routekeeper.sandbox.inventory import Inventory
from routekeeper.sandbox.request import Json, Request
from routekeeper.sandbox.tagging import Tagging
from routekeeper.sandbox.transit.associations import TransitAssociations
from routekeeper.sandbox.transit.gateways import Gateways
from routekeeper.sandbox.transit.propagations import TransitPropagations
from routekeeper.sandbox.transit.references import TransitReferences
from routekeeper.sandbox.transit.routes import TransitRoutes
from routekeeper.sandbox.transit.tables import TransitTables
from routekeeper.sandbox.vpc_routing import VpcRouting
from routekeeper.sandbox.vpcs import Vpcs

_SERVICES = (
    *(VpcRouting, Endpoints, Tagging, TransitTables, TransitRoutes),
    *(TransitAssociations, TransitPropagations, TransitReferences),
)
ACTIONS = {
    name.title().replace("_", ""): service
    for service in _SERVICES
    for name in vars(service)
    if not name.startswith("_") and name != "notice"
}


class Routing:
    def __init__(self, inventory: Inventory, new_id: Callable[[str], str]) -> None:
        vpcs, gateways = Vpcs(inventory, new_id), Gateways(inventory)
        self._vpcs, self._gateways, self._endpoints = vpcs, gateways, Endpoints(vpcs)
        services = (
            VpcRouting(vpcs, new_id),
            self._endpoints,
            Tagging(vpcs, gateways),
            TransitTables(gateways, new_id),
            TransitRoutes(gateways),
            TransitAssociations(gateways, new_id),
            TransitPropagations(gateways),
            TransitReferences(gateways),
        )
        self._services = {type(service): service for service in services}

    def apply(self, action: str, request: Request) -> Json:
        service, unasked = ACTIONS[action], replace(request, call=None)
        self._endpoints.notice(unasked)
        # It looks at every gateway in the process, which a VPC's calls need not wait for.
        if service is not VpcRouting:
            self._gateways.notice(unasked)
        handler: Callable[[Request], Json] = getattr(self._services[service], xform_name(action))
        return handler(request)

    def notice(self, request: Request) -> None:
        self._endpoints.notice(request)
        self._vpcs.notice_deletions(request)
        self._gateways.notice(request)
