"""Writes and reads a VPN gateway's propagation into a table. The slot has only one target."""

from dataclasses import replace

from routekeeper.ec2.client import Json
from routekeeper.ec2.codes import NO_TABLE, Codes
from routekeeper.ec2.kind import Kind, Reading
from routekeeper.model.outcome import Outcome
from routekeeper.model.signatures import PROPAGATING, Signature
from routekeeper.model.slots import Current, Occupant, Record, Slot
from routekeeper.model.values import id_of
from routekeeper.timing.operation import Operation

# This is an item of a table's `propagating_vgws`. Only Pulumi makes a resource of each item.
PROPAGATION = Signature(
    "propagation",
    pulumi_type="Propagation",
    places={"route_table_id": id_of("rtb")},
    keys=dict.fromkeys(("gateway_id", "vpn_gateway_id"), id_of("vgw")),
)
# This is the same kind, declared as a resource of its own.
VPN_PROPAGATION = replace(
    PROPAGATION,
    pulumi_type="VpnGatewayRoutePropagation",
    pulumi_aws_type="aws:ec2/vpnGatewayRoutePropagation:VpnGatewayRoutePropagation",
    terraform_type="routekeeper_vpn_gateway_route_propagation",
    aws_type="aws_vpn_gateway_route_propagation",
    import_id="vgw-1_rtb-1",
    keys={"vpn_gateway_id": id_of("vgw")},
)

_MISSING = f"{NO_TABLE}|Gateway.NotAttached|Invalid(Vpn)?GatewayID.NotFound"
_ENABLE = Codes(
    not_yet=_MISSING,
    unattached="Gateway.NotAttached",
    advice={"Gateway.NotAttached": "Attach the gateway to the table's VPC."},
)
_DISABLE = Codes(empty=_MISSING)


class Propagation(Kind):
    """Makes the calls for a VPN gateway's propagation."""

    signature = PROPAGATION

    def create(self, slot: Slot, target: str, op: Operation) -> Outcome:
        return self._write("EnableVgwRoutePropagation", slot, _params(slot), _ENABLE, op)

    def replace(self, slot: Slot, target: str, over: Current, op: Operation) -> Outcome:
        return self.create(slot, target, op)

    def delete(self, record: Record, op: Operation) -> Outcome:
        slot = record.slot
        return self._write("DisableVgwRoutePropagation", slot, _params(slot), _DISABLE, op)

    def read(self, slot: Slot, target: str, since: float, op: Operation) -> Reading:
        table, began = self._tables.vpc.read(slot.place, since, op)
        propagating = table is not None and slot.key in table.propagating
        return Reading(Occupant(PROPAGATING, "active") if propagating else None, began)


def _params(slot: Slot) -> Json:
    return {"RouteTableId": slot.place, "GatewayId": slot.key}
