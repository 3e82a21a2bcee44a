"""Routes in VPC and transit gateway tables."""

from collections.abc import Mapping
from typing import Any, Unpack

from pulumi import Input, ResourceOptions

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.state import Props
from pulumi_routekeeper.resources.base import SlotOptions, SlotResource, output
from routekeeper.ec2.kinds.route import ROUTE
from routekeeper.ec2.kinds.transit_route import TRANSIT_ROUTE
from routekeeper.model import values


class RouteArguments(SlotOptions, total=False):
    route_table_id: Input[str] | None
    destination: Input[str] | None
    destination_cidr_block: Input[str] | None
    destination_ipv6_cidr_block: Input[str] | None
    destination_prefix_list_id: Input[str] | None
    target: Input[str] | None
    carrier_gateway_id: Input[str] | None
    core_network_arn: Input[str] | None
    egress_only_gateway_id: Input[str] | None
    gateway_id: Input[str] | None
    instance_id: Input[str] | None
    local_gateway_id: Input[str] | None
    nat_gateway_id: Input[str] | None
    network_interface_id: Input[str] | None
    odb_network_arn: Input[str] | None
    transit_gateway_id: Input[str] | None
    vpc_endpoint_id: Input[str] | None
    vpc_peering_connection_id: Input[str] | None


class Route(SlotResource, module="routekeeper", name="Route"):
    """One destination and one target, by pulumi-aws's names or as `destination` and `target`."""

    _form = ROUTE
    _aws_type = "aws:ec2/route:Route"

    route_table_id = output[str]()
    destination = output[str]()
    destination_cidr_block = output[str | None]()
    destination_ipv6_cidr_block = output[str | None]()
    destination_prefix_list_id = output[str | None]()
    target = output[str]()
    carrier_gateway_id = output[str | None]()
    core_network_arn = output[str | None]()
    egress_only_gateway_id = output[str | None]()
    gateway_id = output[str | None]()
    instance_id = output[str | None]()
    instance_owner_id = output[str | None]()
    local_gateway_id = output[str | None]()
    nat_gateway_id = output[str | None]()
    network_interface_id = output[str | None]()
    odb_network_arn = output[str | None]()
    transit_gateway_id = output[str | None]()
    vpc_endpoint_id = output[str | None]()
    vpc_peering_connection_id = output[str | None]()
    origin = output[str]()

    def __init__(
        self,
        resource_name: str,
        args: object = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[RouteArguments],
    ) -> None:
        super().__init__(resource_name, args, opts, arguments)

    def implied(self, props: Props) -> Mapping[str, Any]:
        record = state.load_record(props)
        return {
            **super().implied(props),
            "origin": "CreateRoute",
            "destination": record.slot.key,
            "target": record.target,
            values.destination_argument(record.slot.key): record.slot.key,
            values.target_argument(record.target): record.target,
        }


class TransitGatewayRouteArguments(SlotOptions, total=False):
    transit_gateway_route_table_id: Input[str] | None
    destination_cidr_block: Input[str] | None
    transit_gateway_attachment_id: Input[str] | None
    blackhole: Input[bool] | None


class TransitGatewayRoute(SlotResource, module="routekeeper", name="TransitGatewayRoute"):
    """A static IPv4 or IPv6 route to an attachment, or a blackhole."""

    _form = TRANSIT_ROUTE
    _aws_type = "aws:ec2transitgateway/route:Route"

    transit_gateway_route_table_id = output[str]()
    destination_cidr_block = output[str]()
    transit_gateway_attachment_id = output[str | None]()
    blackhole = output[bool]()

    def __init__(
        self,
        resource_name: str,
        args: object = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[TransitGatewayRouteArguments],
    ) -> None:
        super().__init__(resource_name, args, opts, arguments)

    def implied(self, props: Props) -> Mapping[str, Any]:
        return {**super().implied(props), "blackhole": False}
