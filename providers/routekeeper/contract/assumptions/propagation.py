"""Check a virtual private gateway's propagation into a VPC table."""

from routekeeper.contract.assumption import assumes
from routekeeper.contract.checker import Checker
from routekeeper.contract.client import ACCEPTED
from routekeeper.contract.resource_types import TABLE
from routekeeper.contract.scratch_network import ScratchNetwork

_UNATTACHED = "Gateway.NotAttached|Invalid(Vpn)?GatewayID.NotFound"


@assumes("Propagation from an unattached gateway is accepted, or refused as that.")
def unattached(ec2: Checker, network: ScratchNetwork) -> None:
    pair = {"RouteTableId": network.other_table, "GatewayId": network.vpn_gateway}
    ec2.expect(f"{ACCEPTED}|{_UNATTACHED}", "EnableVgwRoutePropagation", **pair)


@assumes("Propagation shows in the table, and can be enabled twice and disabled twice.")
def repeat(ec2: Checker, network: ScratchNetwork) -> None:
    pair = {"RouteTableId": network.table, "GatewayId": network.vpn_gateway}

    def is_propagating() -> bool:
        listed = TABLE.read(ec2.client, network.table).get("PropagatingVgws", ())
        return {"GatewayId": network.vpn_gateway} in listed

    ec2.prepare("AttachVpnGateway", VpnGatewayId=network.vpn_gateway, VpcId=network.vpc)
    not_yet = f"{_UNATTACHED}|InvalidRouteTableID.NotFound"
    ec2.expect_eventually("EnableVgwRoutePropagation", pair, during=not_yet, until=ACCEPTED)
    ec2.wait_until_steady("the propagation", is_propagating)
    ec2.expect(ACCEPTED, "EnableVgwRoutePropagation", **pair)
    ec2.expect(ACCEPTED, "DisableVgwRoutePropagation", **pair)
    ec2.wait_until_steady("its end", lambda: not is_propagating())
    ec2.expect(f"{ACCEPTED}|{_UNATTACHED}", "DisableVgwRoutePropagation", **pair)
