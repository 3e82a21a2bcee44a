"""Check the local route, which every table has for its VPC's own block."""

from routekeeper.contract import reads
from routekeeper.contract.assumption import assumes
from routekeeper.contract.checker import Checker
from routekeeper.contract.client import ACCEPTED, Json
from routekeeper.contract.scratch_network import VPC_BLOCK, ScratchNetwork

_REFUSED = "InvalidParameterValue"


@assumes("The local route reads with the gateway `local`, and can be neither created nor deleted.")
def fixed(ec2: Checker, network: ScratchNetwork) -> None:
    slot = _new_slot(network)
    route = ec2.wait_for("the local route", lambda: reads.route(ec2, slot))
    ec2.require("GatewayId", route.get("GatewayId"), "local")
    ec2.expect("RouteAlreadyExists", "CreateRoute", **slot, NetworkInterfaceId=network.interface)
    ec2.expect(_REFUSED, "DeleteRoute", **slot)


@assumes(
    "A replace sends it to an interface, under either origin. A delete is then still refused with "
    f"{_REFUSED}, and LocalTarget restores it."
)
def retarget(ec2: Checker, network: ScratchNetwork) -> None:
    slot, target = _new_slot(network), {"NetworkInterfaceId": network.interface}
    ec2.expect(ACCEPTED, "ReplaceRoute", **slot, **target)
    route = ec2.wait_until_steady("the new target", lambda: reads.route(ec2, slot, **target))
    ec2.require("Origin", route.get("Origin"), "CreateRouteTable", "CreateRoute")
    ec2.require("GatewayId", route.get("GatewayId", "none"), "none")
    ec2.expect(_REFUSED, "DeleteRoute", **slot)
    ec2.expect(ACCEPTED, "ReplaceRoute", **slot, LocalTarget=True)
    ec2.wait_until_steady("the local target", lambda: reads.route(ec2, slot, GatewayId="local"))


def _new_slot(network: ScratchNetwork) -> Json:
    return {"RouteTableId": network.new_table(), "DestinationCidrBlock": VPC_BLOCK}
