"""A virtual private gateway's propagation into a VPC's table."""

from routekeeper.contract import sorts
from routekeeper.contract.assumption import assumes
from routekeeper.contract.calls import ACCEPTED
from routekeeper.contract.lab import Lab
from routekeeper.contract.probe import Probe

_UNATTACHED = "Gateway.NotAttached|Invalid(Vpn)?GatewayID.NotFound"


@assumes("Propagation from an unattached gateway is accepted, or refused as that.")
def unattached(ec2: Probe, lab: Lab) -> None:
    pair = {"RouteTableId": lab.other_table, "GatewayId": lab.vpn_gateway}
    ec2.expect(f"{ACCEPTED}|{_UNATTACHED}", "EnableVgwRoutePropagation", **pair)


@assumes("Propagation shows in the table, and can be enabled twice and disabled twice.")
def repeat(ec2: Probe, lab: Lab) -> None:
    pair = {"RouteTableId": lab.table, "GatewayId": lab.vpn_gateway}

    def is_propagating() -> bool:
        listed = sorts.TABLE.read(ec2.calls, lab.table).get("PropagatingVgws", ())
        return {"GatewayId": lab.vpn_gateway} in listed

    ec2.prepare("AttachVpnGateway", VpnGatewayId=lab.vpn_gateway, VpcId=lab.vpc)
    not_yet = f"{_UNATTACHED}|InvalidRouteTableID.NotFound"
    ec2.repeat("EnableVgwRoutePropagation", pair, during=not_yet, until=ACCEPTED)
    ec2.shows("the propagation", is_propagating)
    ec2.expect(ACCEPTED, "EnableVgwRoutePropagation", **pair)
    ec2.expect(ACCEPTED, "DisableVgwRoutePropagation", **pair)
    ec2.shows("its end", lambda: not is_propagating())
    ec2.expect(f"{ACCEPTED}|{_UNATTACHED}", "DisableVgwRoutePropagation", **pair)
