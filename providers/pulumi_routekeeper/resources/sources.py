"""Declares what writes its own routes into a VPC's table: a gateway endpoint or a VPN gateway."""

from typing import Unpack

from pulumi import Input, ResourceOptions

from pulumi_routekeeper.resources.arguments import SlotOptions
from pulumi_routekeeper.resources.base import output
from pulumi_routekeeper.resources.slot import SlotResource
from routekeeper.ec2.kinds.endpoint_association import ENDPOINT_ASSOCIATION
from routekeeper.ec2.kinds.propagation import VPN_PROPAGATION


class VpcEndpointRouteTableAssociationArguments(SlotOptions, total=False):
    """Lists the keyword arguments of `VpcEndpointRouteTableAssociation`."""

    route_table_id: Input[str] | None
    vpc_endpoint_id: Input[str] | None


class VpcEndpointRouteTableAssociation(
    SlotResource, module="routekeeper", name="VpcEndpointRouteTableAssociation"
):
    """Gives a table the route of an S3 or DynamoDB gateway endpoint."""

    _signature = ENDPOINT_ASSOCIATION

    route_table_id = output[str]()
    vpc_endpoint_id = output[str]()

    def __init__(
        self,
        resource_name: str,
        args: object = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[VpcEndpointRouteTableAssociationArguments],
    ) -> None:
        self._register_slot(resource_name, args, opts, arguments)


class VpnGatewayRoutePropagationArguments(SlotOptions, total=False):
    """Lists the keyword arguments of `VpnGatewayRoutePropagation`."""

    route_table_id: Input[str] | None
    vpn_gateway_id: Input[str] | None


class VpnGatewayRoutePropagation(
    SlotResource, module="routekeeper", name="VpnGatewayRoutePropagation"
):
    """Gives a table the routes that a virtual private gateway learns."""

    _signature = VPN_PROPAGATION

    route_table_id = output[str]()
    vpn_gateway_id = output[str]()

    def __init__(
        self,
        resource_name: str,
        args: object = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[VpnGatewayRoutePropagationArguments],
    ) -> None:
        self._register_slot(resource_name, args, opts, arguments)
