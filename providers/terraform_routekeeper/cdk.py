"""Defines the CDK constructs. Each has the arguments and outputs of the block that it makes."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Required, TypedDict, TypeVar, Unpack, cast

from constructs import Construct

from terraform_routekeeper import SOURCE
from terraform_routekeeper.cdk_settings import (
    AssumeRole,
    AssumeRoleWithWebIdentity,
    DefaultTags,
    Endpoints,
    IgnoreTags,
    ProviderArguments,
)

# cdktf.py runs this file too, to build the same classes on its own library.
if not TYPE_CHECKING and __name__ == "terraform_routekeeper.cdktf":
    import cdktf as library
else:
    import cdktn as library

__all__ = [
    "AssumeRole",
    "AssumeRoleWithWebIdentity",
    "DefaultTags",
    "Endpoints",
    "IgnoreTags",
    "InlineRoute",
    "MainRouteTableAssociation",
    "Route",
    "RouteTable",
    "RouteTableAssociation",
    "RoutekeeperProvider",
    "Routes",
    "Timeouts",
    "TransitGatewayPrefixListReference",
    "TransitGatewayRoute",
    "TransitGatewayRouteTable",
    "TransitGatewayRouteTableAssociation",
    "TransitGatewayRouteTablePropagation",
    "VpcEndpointRouteTableAssociation",
    "VpnGatewayRoutePropagation",
]

_T = TypeVar("_T")
_STRING = library.TerraformResource.get_string_attribute
_BOOL = library.TerraformResource.get_boolean_attribute
_MAP = library.TerraformResource.get_string_map_attribute


class Timeouts(TypedDict, total=False):
    """Lists the arguments of the `timeouts` block."""

    create: str
    update: str
    delete: str


class _MetaArguments(TypedDict, total=False):
    """Lists the arguments that Terraform itself gives every resource."""

    count: float | library.TerraformCount
    depends_on: Sequence[library.ITerraformDependable]
    for_each: library.ITerraformIterator
    lifecycle: library.TerraformResourceLifecycle
    provider: library.TerraformProvider


class _CommonArguments(_MetaArguments, total=False):
    """Lists the arguments that every Routekeeper resource takes."""

    region: str
    on_conflict: str
    delete_adopted: bool
    timeouts: Timeouts


class _DestinationAndTarget(TypedDict, total=False):
    """Lists the arguments that a route and an inline route share."""

    destination: str
    destination_prefix_list_id: str
    target: str
    carrier_gateway_id: str
    core_network_arn: str
    egress_only_gateway_id: str
    gateway_id: str
    instance_id: str
    local_gateway_id: str
    nat_gateway_id: str
    network_interface_id: str
    odb_network_arn: str
    transit_gateway_id: str
    vpc_endpoint_id: str
    vpc_peering_connection_id: str


class InlineRoute(_DestinationAndTarget, total=False):
    """Lists the arguments of a table's `route` block."""

    cidr_block: str
    ipv6_cidr_block: str


class _RouteArguments(_CommonArguments, _DestinationAndTarget, total=False):
    """Lists the arguments of `Route`."""

    route_table_id: Required[str]
    destination_cidr_block: str
    destination_ipv6_cidr_block: str


class _RoutesArguments(_CommonArguments):
    """Lists the arguments of `Routes`."""

    route_table_id: str
    routes: Mapping[str, str]


class _RouteTableArguments(_CommonArguments, total=False):
    """Lists the arguments of `RouteTable`."""

    vpc_id: Required[str]
    tags: Mapping[str, str]
    owner: str
    adopt_id: str
    route: Sequence[InlineRoute]
    propagating_vgws: Sequence[str]


class _AssociationArguments(_CommonArguments, total=False):
    """Lists the arguments of `RouteTableAssociation`."""

    route_table_id: Required[str]
    subnet_id: str
    gateway_id: str


class _MainArguments(_CommonArguments):
    """Lists the arguments of `MainRouteTableAssociation`."""

    vpc_id: str
    route_table_id: str


class _TransitTargetArguments(_CommonArguments, total=False):
    """Lists the arguments that a transit route and a prefix list reference share."""

    transit_gateway_route_table_id: Required[str]
    transit_gateway_attachment_id: str
    blackhole: bool


class _TransitRouteArguments(_TransitTargetArguments, total=False):
    """Lists the arguments of `TransitGatewayRoute`."""

    destination_cidr_block: str
    prefix_list_id: str


class _ReferenceArguments(_TransitTargetArguments):
    """Lists the arguments of `TransitGatewayPrefixListReference`."""

    prefix_list_id: str


class _TransitTableArguments(_CommonArguments, total=False):
    """Lists the arguments of `TransitGatewayRouteTable`."""

    transit_gateway_id: Required[str]
    tags: Mapping[str, str]
    owner: str
    adopt_id: str


class _TransitPair(_CommonArguments):
    """Lists the arguments that pair an attachment with a table."""

    transit_gateway_route_table_id: str
    transit_gateway_attachment_id: str


class _TransitAssociationArguments(_TransitPair, total=False):
    """Lists the arguments of `TransitGatewayRouteTableAssociation`."""

    replace_existing_association: bool


class _EndpointArguments(_CommonArguments):
    """Lists the arguments of `VpcEndpointRouteTableAssociation`."""

    route_table_id: str
    vpc_endpoint_id: str


class _VpnPropagationArguments(_CommonArguments):
    """Lists the arguments of `VpnGatewayRoutePropagation`."""

    route_table_id: str
    vpn_gateway_id: str


class RoutekeeperProvider(library.TerraformProvider):
    """Makes the `routekeeper` provider block."""

    def __init__(self, scope: Construct, id: str, **arguments: Unpack[ProviderArguments]) -> None:
        self._arguments: dict[str, Any] = dict(arguments)
        super().__init__(
            scope, id, terraform_resource_type="routekeeper", terraform_provider_source=SOURCE
        )

    @property
    def alias(self) -> str | None:
        return self._arguments.get("alias")

    @alias.setter
    def alias(self, alias: str | None) -> None:
        self._arguments["alias"] = alias

    def _synthesize_attributes(self) -> Mapping[str, Any]:
        return self._arguments


class _Output(Generic[_T]):
    """Refers to the resource's attribute of the same name."""

    def __init__(self, refer: Callable[[Any, str], _T]) -> None:
        self._refer = refer

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, resource: object, owner: type) -> _T:
        return cast(_T, self) if resource is None else self._refer(resource, self._name)


class _Resource(library.TerraformResource):
    """Makes a resource block, and has the outputs that every resource has."""

    id = _Output(_STRING)
    account_id = _Output(_STRING)
    region = _Output(_STRING)
    actual_region = _Output(_STRING)

    def __init__(self, scope: Construct, id: str, type_name: str, given: Mapping[str, Any]) -> None:
        meta = {name: given[name] for name in given.keys() & _MetaArguments.__optional_keys__}
        self._arguments = {name: value for name, value in given.items() if name not in meta}
        super().__init__(scope, id, terraform_resource_type=f"routekeeper_{type_name}", **meta)

    def _synthesize_attributes(self) -> Mapping[str, Any]:
        return self._arguments


class _Entry(_Resource):
    """Adds the outputs of a resource that holds one entry."""

    adopted = _Output(_BOOL)
    state = _Output(_STRING)


class _AttachmentEntry(_Entry):
    """Adds the outputs that describe an attachment."""

    resource_id = _Output(_STRING)
    resource_type = _Output(_STRING)


class _Table(_Resource):
    """Adds the outputs of a table."""

    arn = _Output(_STRING)
    owner_id = _Output(_STRING)
    state = _Output(_STRING)
    tags_all = _Output(_MAP)


class Routes(_Resource):
    """Makes a `routekeeper_routes` block."""

    states = _Output(_MAP)
    old_routes = _Output(library.TerraformResource.get_list_attribute)

    def __init__(self, scope: Construct, id: str, **arguments: Unpack[_RoutesArguments]) -> None:
        super().__init__(scope, id, "routes", arguments)


class Route(_Entry):
    """Makes a `routekeeper_route` block."""

    instance_id = _Output(_STRING)
    instance_owner_id = _Output(_STRING)
    origin = _Output(_STRING)

    def __init__(self, scope: Construct, id: str, **arguments: Unpack[_RouteArguments]) -> None:
        super().__init__(scope, id, "route", arguments)


class RouteTable(_Table):
    """Makes a `routekeeper_route_table` block."""

    states = _Output(_MAP)

    def __init__(
        self, scope: Construct, id: str, **arguments: Unpack[_RouteTableArguments]
    ) -> None:
        # Stored routes have their unset keys as empty text, and null would show as a change.
        unset = dict.fromkeys(sorted(InlineRoute.__optional_keys__), "")
        routes = [{**unset, **route} for route in arguments.get("route") or ()]
        super().__init__(scope, id, "route_table", {**arguments, "route": routes or None})


class RouteTableAssociation(_Entry):
    """Makes a `routekeeper_route_table_association` block."""

    association_id = _Output(_STRING)

    def __init__(
        self, scope: Construct, id: str, **arguments: Unpack[_AssociationArguments]
    ) -> None:
        super().__init__(scope, id, "route_table_association", arguments)


class MainRouteTableAssociation(_Entry):
    """Makes a `routekeeper_main_route_table_association` block."""

    association_id = _Output(_STRING)
    original_route_table_id = _Output(_STRING)

    def __init__(self, scope: Construct, id: str, **arguments: Unpack[_MainArguments]) -> None:
        super().__init__(scope, id, "main_route_table_association", arguments)


class TransitGatewayRoute(_Entry):
    """Makes a `routekeeper_transit_gateway_route` block."""

    def __init__(
        self, scope: Construct, id: str, **arguments: Unpack[_TransitRouteArguments]
    ) -> None:
        super().__init__(scope, id, "transit_gateway_route", arguments)


class TransitGatewayRouteTable(_Table):
    """Makes a `routekeeper_transit_gateway_route_table` block."""

    default_association_route_table = _Output(_BOOL)
    default_propagation_route_table = _Output(_BOOL)

    def __init__(
        self, scope: Construct, id: str, **arguments: Unpack[_TransitTableArguments]
    ) -> None:
        super().__init__(scope, id, "transit_gateway_route_table", arguments)


class TransitGatewayRouteTableAssociation(_AttachmentEntry):
    """Makes a `routekeeper_transit_gateway_route_table_association` block."""

    def __init__(
        self, scope: Construct, id: str, **arguments: Unpack[_TransitAssociationArguments]
    ) -> None:
        super().__init__(scope, id, "transit_gateway_route_table_association", arguments)


class TransitGatewayRouteTablePropagation(_AttachmentEntry):
    """Makes a `routekeeper_transit_gateway_route_table_propagation` block."""

    def __init__(self, scope: Construct, id: str, **arguments: Unpack[_TransitPair]) -> None:
        super().__init__(scope, id, "transit_gateway_route_table_propagation", arguments)


class TransitGatewayPrefixListReference(_Entry):
    """Makes a `routekeeper_transit_gateway_prefix_list_reference` block."""

    prefix_list_owner_id = _Output(_STRING)

    def __init__(self, scope: Construct, id: str, **arguments: Unpack[_ReferenceArguments]) -> None:
        super().__init__(scope, id, "transit_gateway_prefix_list_reference", arguments)


class VpcEndpointRouteTableAssociation(_Entry):
    """Makes a `routekeeper_vpc_endpoint_route_table_association` block."""

    def __init__(self, scope: Construct, id: str, **arguments: Unpack[_EndpointArguments]) -> None:
        super().__init__(scope, id, "vpc_endpoint_route_table_association", arguments)


class VpnGatewayRoutePropagation(_Entry):
    """Makes a `routekeeper_vpn_gateway_route_propagation` block."""

    def __init__(
        self, scope: Construct, id: str, **arguments: Unpack[_VpnPropagationArguments]
    ) -> None:
        super().__init__(scope, id, "vpn_gateway_route_propagation", arguments)
