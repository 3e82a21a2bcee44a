"""The route that every table has for its VPC's own block."""

from routekeeper.contract import reads
from routekeeper.contract.assumption import assumes
from routekeeper.contract.calls import ACCEPTED, Json
from routekeeper.contract.lab import VPC_BLOCK, Lab
from routekeeper.contract.probe import Probe

_REFUSED = "InvalidParameterValue"


@assumes("The local route reads with the gateway `local`, and can be neither created nor deleted.")
def fixed(ec2: Probe, lab: Lab) -> None:
    slot = _new_slot(lab)
    route = ec2.first("the local route", lambda: reads.route(ec2, slot))
    ec2.require("GatewayId", route.get("GatewayId"), "local")
    ec2.expect("RouteAlreadyExists", "CreateRoute", **slot, NetworkInterfaceId=lab.interface)
    ec2.expect(_REFUSED, "DeleteRoute", **slot)


@assumes(
    "A replace sends it to an interface, under either origin. A delete is then still refused with "
    f"{_REFUSED}, and LocalTarget restores it."
)
def retarget(ec2: Probe, lab: Lab) -> None:
    slot, target = _new_slot(lab), {"NetworkInterfaceId": lab.interface}
    ec2.expect(ACCEPTED, "ReplaceRoute", **slot, **target)
    route = ec2.shows("the new target", lambda: reads.route(ec2, slot, **target))
    ec2.require("Origin", route.get("Origin"), "CreateRouteTable", "CreateRoute")
    ec2.require("GatewayId", route.get("GatewayId", "none"), "none")
    ec2.expect(_REFUSED, "DeleteRoute", **slot)
    ec2.expect(ACCEPTED, "ReplaceRoute", **slot, LocalTarget=True)
    ec2.shows("the local target", lambda: reads.route(ec2, slot, GatewayId="local"))


def _new_slot(lab: Lab) -> Json:
    return {"RouteTableId": lab.new_table(), "DestinationCidrBlock": VPC_BLOCK}
