"""Declares a transit gateway's tables, and what joins attachments and prefix lists to them."""

from collections.abc import Mapping
from typing import Any, Unpack

from pulumi import Input, ResourceOptions

from pulumi_routekeeper.plugin.state import Props
from pulumi_routekeeper.resources.arguments import SlotOptions, TableOptions
from pulumi_routekeeper.resources.base import output
from pulumi_routekeeper.resources.slot import ComponentAssociation, SlotResource
from pulumi_routekeeper.resources.table import TableResource
from routekeeper.ec2.kinds.prefix_list_reference import PREFIX_LIST_REFERENCE
from routekeeper.ec2.kinds.transit_association import TRANSIT_ASSOCIATION
from routekeeper.ec2.kinds.transit_propagation import TRANSIT_PROPAGATION
from routekeeper.ec2.tables.transit import FLAGS, TRANSIT_TABLE


class TransitGatewayRouteTableArguments(TableOptions, total=False):
    """Lists the keyword arguments of `TransitGatewayRouteTable`."""

    transit_gateway_id: Input[str] | None
    tags: Input[Mapping[str, Input[str]]] | None
    adopt_id: Input[str] | None


class TransitGatewayRouteTable(
    TableResource, module="routekeeper", name="TransitGatewayRouteTable"
):
    """Manages a transit gateway's table. Its routes and attachments are resources of their own."""

    _signature = TRANSIT_TABLE

    transit_gateway_id = output[str]()
    default_association_route_table = output[bool]()
    default_propagation_route_table = output[bool]()

    def __init__(
        self,
        resource_name: str,
        args: object = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[TransitGatewayRouteTableArguments],
    ) -> None:
        names = tuple(TransitGatewayRouteTableArguments.__annotations__)
        self._register(resource_name, args, opts, arguments, names)

    def implied(self, props: Props) -> Mapping[str, Any]:
        return {**dict.fromkeys(FLAGS, False), **super().implied(props)}


class TransitGatewayRouteTableAssociationArguments(SlotOptions, total=False):
    """Lists the keyword arguments of `TransitGatewayRouteTableAssociation`."""

    transit_gateway_route_table_id: Input[str] | None
    transit_gateway_attachment_id: Input[str] | None
    replace_existing_association: Input[bool] | None


class TransitGatewayRouteTableAssociation(
    SlotResource, module="routekeeper", name="TransitGatewayRouteTableAssociation"
):
    """Sets an attachment's table. A change interrupts its traffic, as briefly as EC2 allows."""

    _signature = TRANSIT_ASSOCIATION

    transit_gateway_route_table_id = output[str]()
    transit_gateway_attachment_id = output[str]()
    replace_existing_association = output[bool]()
    resource_id = output[str]()
    resource_type = output[str]()

    def __init__(
        self,
        resource_name: str,
        args: object = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[TransitGatewayRouteTableAssociationArguments],
    ) -> None:
        self._register_slot(resource_name, args, opts, arguments)

    def implied(self, props: Props) -> Mapping[str, Any]:
        return {**super().implied(props), "replace_existing_association": False}


class SegmentAssociation(
    ComponentAssociation,
    TransitGatewayRouteTableAssociation,
    module="routekeeper",
    name="TransitGatewayRouteTableAssociation",
):
    """Associates an attachment of a `TransitGatewayRouting`."""


class TransitGatewayRouteTablePropagationArguments(SlotOptions, total=False):
    """Lists the keyword arguments of `TransitGatewayRouteTablePropagation`."""

    transit_gateway_route_table_id: Input[str] | None
    transit_gateway_attachment_id: Input[str] | None


class TransitGatewayRouteTablePropagation(
    SlotResource, module="routekeeper", name="TransitGatewayRouteTablePropagation"
):
    """Gives a table the routes that an attachment advertises."""

    _signature = TRANSIT_PROPAGATION

    transit_gateway_route_table_id = output[str]()
    transit_gateway_attachment_id = output[str]()
    resource_id = output[str]()
    resource_type = output[str]()

    def __init__(
        self,
        resource_name: str,
        args: object = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[TransitGatewayRouteTablePropagationArguments],
    ) -> None:
        self._register_slot(resource_name, args, opts, arguments)


class TransitGatewayPrefixListReferenceArguments(SlotOptions, total=False):
    """Lists the keyword arguments of `TransitGatewayPrefixListReference`."""

    transit_gateway_route_table_id: Input[str] | None
    transit_gateway_attachment_id: Input[str] | None
    prefix_list_id: Input[str] | None
    blackhole: Input[bool] | None


class TransitGatewayPrefixListReference(
    SlotResource, module="routekeeper", name="TransitGatewayPrefixListReference"
):
    """Routes each block of a prefix list to an attachment, or to a blackhole."""

    _signature = PREFIX_LIST_REFERENCE

    transit_gateway_route_table_id = output[str]()
    transit_gateway_attachment_id = output[str | None]()
    prefix_list_id = output[str]()
    blackhole = output[bool]()
    prefix_list_owner_id = output[str]()

    def __init__(
        self,
        resource_name: str,
        args: object = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[TransitGatewayPrefixListReferenceArguments],
    ) -> None:
        self._register_slot(resource_name, args, opts, arguments)

    def implied(self, props: Props) -> Mapping[str, Any]:
        return {**super().implied(props), "blackhole": False}
