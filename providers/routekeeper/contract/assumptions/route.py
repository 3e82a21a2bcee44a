"""Check routes in a VPC table."""

from routekeeper.contract import reads
from routekeeper.contract.assumption import assumes
from routekeeper.contract.checker import Checker
from routekeeper.contract.client import ACCEPTED, Json
from routekeeper.contract.resource_types import (
    INTERFACE,
    INTERNET_GATEWAY,
    NAT_GATEWAY,
    PEERING,
    ResourceType,
)
from routekeeper.contract.scratch_network import ScratchNetwork

TAKEN = "RouteAlreadyExists"
NO_ROUTE = "InvalidRoute.NotFound"
_NO_TARGET = r"Invalid(?!RouteTable)\w+I[Dd].NotFound|InvalidParameterException"
_ACCEPTED_OR_TAKEN = "is accepted, or refused with RouteAlreadyExists."


@assumes("A new route reads back with its target, as active, with the origin CreateRoute.")
def create(ec2: Checker, network: ScratchNetwork) -> None:
    slot = network.new_slot()
    ec2.expect(ACCEPTED, "CreateRoute", **slot, GatewayId=network.internet_gateway)
    route = ec2.wait_until_steady(
        "the route", lambda: reads.route(ec2, slot, GatewayId=network.internet_gateway)
    )
    ec2.require("Origin", route.get("Origin"), "CreateRoute")
    ec2.require("State", route.get("State"), "active")


@assumes(f"An identical create to an internet gateway {_ACCEPTED_OR_TAKEN}")
def identical_to_gateway(ec2: Checker, network: ScratchNetwork) -> None:
    _create_twice(ec2, network.new_slot() | {"GatewayId": network.internet_gateway})


@assumes(f"An identical create to an interface {_ACCEPTED_OR_TAKEN}")
def identical_to_interface(ec2: Checker, network: ScratchNetwork) -> None:
    _create_twice(ec2, network.new_slot() | {"NetworkInterfaceId": network.interface})


@assumes(f"An identical create to a peering {_ACCEPTED_OR_TAKEN}")
def identical_to_peering(ec2: Checker, network: ScratchNetwork) -> None:
    _create_twice(ec2, network.new_slot() | {"VpcPeeringConnectionId": network.peering})


@assumes(f"An identical create to a NAT gateway {_ACCEPTED_OR_TAKEN}", paid=True)
def identical_to_nat(ec2: Checker, network: ScratchNetwork) -> None:
    _create_twice(ec2, network.new_slot() | {"NatGatewayId": network.nat_gateway})


@assumes(f"A create never overwrites a route to another target: it is refused with {TAKEN}.")
def taken(ec2: Checker, network: ScratchNetwork) -> None:
    _create_over_another_target(ec2, network, network.new_slot())


@assumes("A create never overwrites an IPv6 route to another target either.")
def taken_ipv6(ec2: Checker, network: ScratchNetwork) -> None:
    _create_over_another_target(ec2, network, _ipv6_slot(network, "2001:db8:1::/48"))


@assumes("A replace changes a route's target in place.")
def replace(ec2: Checker, network: ScratchNetwork) -> None:
    slot, target = network.new_slot(), {"NetworkInterfaceId": network.interface}
    ec2.prepare("CreateRoute", **slot, GatewayId=network.internet_gateway)
    ec2.expect(ACCEPTED, "ReplaceRoute", **slot, **target)
    route = ec2.wait_until_steady("the new target", lambda: reads.route(ec2, slot, **target))
    ec2.require("the old target", route.get("GatewayId", "gone"), "gone")


@assumes("A replace of a missing route is refused, in words that say that it is missing.")
def replace_missing(ec2: Checker, network: ScratchNetwork) -> None:
    missing = f"{NO_ROUTE}|InvalidParameterValue: .*no route defined"
    ec2.expect(missing, "ReplaceRoute", **network.new_slot(), GatewayId=network.internet_gateway)


@assumes(f"A delete removes a route, and its repeat is accepted or refused with {NO_ROUTE}.")
def delete(ec2: Checker, network: ScratchNetwork) -> None:
    slot = network.new_slot()
    ec2.prepare("CreateRoute", **slot, GatewayId=network.internet_gateway)
    ec2.wait_until_steady("the route", lambda: reads.route(ec2, slot))
    ec2.expect(ACCEPTED, "DeleteRoute", **slot)
    ec2.wait_until_steady("the delete", lambda: not reads.route(ec2, slot))
    ec2.expect(f"{NO_ROUTE}|{ACCEPTED}", "DeleteRoute", **slot)


@assumes("A block with host bits is refused, or reads back without them.")
def host_bits(ec2: Checker, network: ScratchNetwork) -> None:
    slot = network.new_slot()
    block, gateway = slot["DestinationCidrBlock"], {"GatewayId": network.internet_gateway}
    typed = slot | {"DestinationCidrBlock": block.replace(".0/", ".7/")}
    handled = f"{ACCEPTED}|InvalidParameterValue: (?!.*different networks)"
    if not ec2.expect(handled, "CreateRoute", **typed, **gateway).code:
        route = ec2.wait_until_steady("the route", lambda: reads.route(ec2, slot))
        ec2.require("the block", route["DestinationCidrBlock"], block)


@assumes("The short spelling of an IPv6 block names a route that was created with a longer one.")
def ipv6_spelling(ec2: Checker, network: ScratchNetwork) -> None:
    typed, short = _ipv6_slot(network, "2001:db8:2::0/48"), _ipv6_slot(network, "2001:db8:2::/48")
    ec2.prepare("CreateRoute", **typed, GatewayId=network.internet_gateway)
    route = ec2.wait_until_steady("the route", lambda: reads.route(ec2, short))
    ec2.notes.append(f"the block: {route['DestinationIpv6CidrBlock']}")
    ec2.expect(ACCEPTED, "DeleteRoute", **short)


@assumes("A route to a prefix list reads back under the list's ID.")
def prefix_list(ec2: Checker, network: ScratchNetwork) -> None:
    slot = {"RouteTableId": network.table, "DestinationPrefixListId": network.prefix_list}
    ec2.expect(ACCEPTED, "CreateRoute", **slot, GatewayId=network.internet_gateway)
    ec2.wait_until_steady("the route", lambda: reads.route(ec2, slot, Origin="CreateRoute"))


@assumes("A route to a gateway that EC2 cannot see is refused with a NotFound code.")
def missing_gateway(ec2: Checker, network: ScratchNetwork) -> None:
    slot, gateway_id = network.new_slot(), network.new(INTERNET_GATEWAY)
    network.delete(INTERNET_GATEWAY, gateway_id)
    ec2.expect(_NO_TARGET, "CreateRoute", **slot, GatewayId=gateway_id)


@assumes("A route to an interface that EC2 cannot see is refused with a NotFound code.")
def missing_interface(ec2: Checker, network: ScratchNetwork) -> None:
    interface_id = network.delete(INTERFACE, network.new_interface())
    ec2.expect(_NO_TARGET, "CreateRoute", **network.new_slot(), NetworkInterfaceId=interface_id)


@assumes("A route to an unattached internet gateway is accepted, or refused as that.")
def unattached_gateway(ec2: Checker, network: ScratchNetwork) -> None:
    slot, gateway_id = network.new_slot(), network.new(INTERNET_GATEWAY)
    handled = f"{ACCEPTED}|InvalidParameterValue: .*different networks|Gateway.NotAttached"
    ec2.expect(f"{handled}|{_NO_TARGET}", "CreateRoute", **slot, GatewayId=gateway_id)


@assumes("A route to an unattached transit gateway is accepted, or refused with a NotFound code.")
def unattached_transit_gateway(ec2: Checker, network: ScratchNetwork) -> None:
    route = network.new_slot() | {"TransitGatewayId": network.transit_gateway}
    ec2.expect(f"{ACCEPTED}|{_NO_TARGET}", "CreateRoute", **route)


@assumes("A route whose peering is deleted stays, as a blackhole that names it.")
def deleted_peering(ec2: Checker, network: ScratchNetwork) -> None:
    _delete_target(ec2, network, PEERING, network.peering)


@assumes("A route whose NAT gateway is deleted stays, as a blackhole that names it.", paid=True)
def deleted_nat(ec2: Checker, network: ScratchNetwork) -> None:
    _delete_target(ec2, network, NAT_GATEWAY, network.nat_gateway)


def _create_twice(ec2: Checker, route: Json) -> None:
    ec2.prepare("CreateRoute", **route)
    ec2.expect(f"{ACCEPTED}|{TAKEN}", "CreateRoute", **route)


def _create_over_another_target(ec2: Checker, network: ScratchNetwork, slot: Json) -> None:
    interface_id = network.interface
    ec2.prepare("CreateRoute", **slot, GatewayId=network.internet_gateway)
    ec2.expect(TAKEN, "CreateRoute", **slot, NetworkInterfaceId=interface_id)


def _delete_target(
    ec2: Checker, network: ScratchNetwork, resource_type: ResourceType, target_id: str
) -> None:
    slot, target = network.new_slot(), {resource_type.id_field: target_id}
    ec2.prepare("CreateRoute", **slot, **target)
    network.delete(resource_type, target_id)
    ec2.wait_until_steady(
        "a blackhole", lambda: reads.route(ec2, slot, **target, State="blackhole")
    )


def _ipv6_slot(network: ScratchNetwork, block: str) -> Json:
    return {"RouteTableId": network.table, "DestinationIpv6CidrBlock": block}
