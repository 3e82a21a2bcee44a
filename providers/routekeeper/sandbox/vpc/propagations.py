"""Answer the actions that make a VPN gateway propagate routes to a VPC table."""

from routekeeper.sandbox.errors import refusal
from routekeeper.sandbox.formats import Json
from routekeeper.sandbox.request import Request
from routekeeper.sandbox.vpc.vpcs import Vpcs


class PropagationActions:
    """Each public method answers the EC2 action of that name."""

    def __init__(self, vpcs: Vpcs) -> None:
        self._vpcs, self._inventory = vpcs, vpcs.inventory

    def enable_vgw_route_propagation(self, request: Request) -> Json:
        table, gateway_id = self._vpcs.table_to_write(request), request.params["GatewayId"]
        self._inventory.require(gateway_id)
        attachments = self._inventory.find(gateway_id).attachments
        if table.vpc_id not in attachments or attachments[table.vpc_id].state != "attached":
            raise refusal("Gateway.NotAttached", f"{gateway_id} is not attached to {table.vpc_id}")
        table.set_propagation(request, gateway_id, enabled=True)
        return {}

    def disable_vgw_route_propagation(self, request: Request) -> Json:
        self._vpcs.table_to_write(request).set_propagation(
            request, request.params["GatewayId"], enabled=False
        )
        return {}
