"""CDK constructs. Each takes the arguments of the block that it makes, and gives its outputs."""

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

# The module of that name runs this file too, to have the same classes on its own library's bases.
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
    create: str
    update: str
    delete: str


class _MetaArguments(TypedDict, total=False):
    count: float | library.TerraformCount
    depends_on: Sequence[library.ITerraformDependable]
    for_each: library.ITerraformIterator
    lifecycle: library.TerraformResourceLifecycle
    provider: library.TerraformProvider


class _CommonArguments(_MetaArguments, total=False):
    region: str
    on_conflict: str
    timeouts: Timeouts


class _Way(TypedDict, total=False):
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


class InlineRoute(_Way, total=False):
    cidr_block: str
    ipv6_cidr_block: str


class _RouteArguments(_CommonArguments, _Way, total=False):
    route_table_id: Required[str]
    destination_cidr_block: str
    destination_ipv6_cidr_block: str


class _RoutesArguments(_CommonArguments):
    route_table_id: str
    routes: Mapping[str, str]


class _RouteTableArguments(_CommonArguments, total=False):
    vpc_id: Required[str]
    tags: Mapping[str, str]
    owner: str
    route: Sequence[InlineRoute]
    propagating_vgws: Sequence[str]


class _AssociationArguments(_CommonArguments, total=False):
    route_table_id: Required[str]
    subnet_id: str
    gateway_id: str


class _MainArguments(_CommonArguments):
    vpc_id: str
    route_table_id: str


class _TransitWay(_CommonArguments, total=False):
    transit_gateway_route_table_id: Required[str]
    transit_gateway_attachment_id: str
    blackhole: bool


class _TransitRouteArguments(_TransitWay, total=False):
    destination_cidr_block: str
    prefix_list_id: str


class _ReferenceArguments(_TransitWay):
    prefix_list_id: str


class _TransitTableArguments(_CommonArguments, total=False):
    transit_gateway_id: Required[str]
    tags: Mapping[str, str]
    owner: str


class _TransitPair(_CommonArguments):
    transit_gateway_route_table_id: str
    transit_gateway_attachment_id: str


class _TransitAssociationArguments(_TransitPair, total=False):
    replace_existing_association: bool


class _EndpointArguments(_CommonArguments):
    route_table_id: str
    vpc_endpoint_id: str


class _VpnPropagationArguments(_CommonArguments):
    route_table_id: str
    vpn_gateway_id: str


class RoutekeeperProvider(library.TerraformProvider):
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
    """A reference to the resource's attribute of the same name."""

    def __init__(self, refer: Callable[[Any, str], _T]) -> None:
        self._refer = refer

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, resource: object, owner: type) -> _T:
        return cast(_T, self) if resource is None else self._refer(resource, self._name)


class _Resource(library.TerraformResource):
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
    adopted = _Output(_BOOL)
    state = _Output(_STRING)


class _AttachmentEntry(_Entry):
    resource_id = _Output(_STRING)
    resource_type = _Output(_STRING)


class _Table(_Resource):
    arn = _Output(_STRING)
    owner_id = _Output(_STRING)
    state = _Output(_STRING)
    tags_all = _Output(_MAP)


class Routes(_Resource):
    states = _Output(_MAP)
    old_routes = _Output(library.TerraformResource.get_list_attribute)

    def __init__(self, scope: Construct, id: str, **arguments: Unpack[_RoutesArguments]) -> None:
        super().__init__(scope, id, "routes", arguments)


class Route(_Entry):
    instance_id = _Output(_STRING)
    instance_owner_id = _Output(_STRING)
    origin = _Output(_STRING)

    def __init__(self, scope: Construct, id: str, **arguments: Unpack[_RouteArguments]) -> None:
        super().__init__(scope, id, "route", arguments)


class RouteTable(_Table):
    states = _Output(_MAP)

    def __init__(
        self, scope: Construct, id: str, **arguments: Unpack[_RouteTableArguments]
    ) -> None:
        # Stored routes have their unset keys as empty text, and null would show as a change.
        unset = dict.fromkeys(sorted(InlineRoute.__optional_keys__), "")
        routes = [{**unset, **route} for route in arguments.get("route") or ()]
        super().__init__(scope, id, "route_table", {**arguments, "route": routes or None})


class RouteTableAssociation(_Entry):
    association_id = _Output(_STRING)

    def __init__(
        self, scope: Construct, id: str, **arguments: Unpack[_AssociationArguments]
    ) -> None:
        super().__init__(scope, id, "route_table_association", arguments)


class MainRouteTableAssociation(_Entry):
    association_id = _Output(_STRING)
    original_route_table_id = _Output(_STRING)

    def __init__(self, scope: Construct, id: str, **arguments: Unpack[_MainArguments]) -> None:
        super().__init__(scope, id, "main_route_table_association", arguments)


class TransitGatewayRoute(_Entry):
    def __init__(
        self, scope: Construct, id: str, **arguments: Unpack[_TransitRouteArguments]
    ) -> None:
        super().__init__(scope, id, "transit_gateway_route", arguments)


class TransitGatewayRouteTable(_Table):
    default_association_route_table = _Output(_BOOL)
    default_propagation_route_table = _Output(_BOOL)

    def __init__(
        self, scope: Construct, id: str, **arguments: Unpack[_TransitTableArguments]
    ) -> None:
        super().__init__(scope, id, "transit_gateway_route_table", arguments)


class TransitGatewayRouteTableAssociation(_AttachmentEntry):
    def __init__(
        self, scope: Construct, id: str, **arguments: Unpack[_TransitAssociationArguments]
    ) -> None:
        super().__init__(scope, id, "transit_gateway_route_table_association", arguments)


class TransitGatewayRouteTablePropagation(_AttachmentEntry):
    def __init__(self, scope: Construct, id: str, **arguments: Unpack[_TransitPair]) -> None:
        super().__init__(scope, id, "transit_gateway_route_table_propagation", arguments)


class TransitGatewayPrefixListReference(_Entry):
    prefix_list_owner_id = _Output(_STRING)

    def __init__(self, scope: Construct, id: str, **arguments: Unpack[_ReferenceArguments]) -> None:
        super().__init__(scope, id, "transit_gateway_prefix_list_reference", arguments)


class VpcEndpointRouteTableAssociation(_Entry):
    def __init__(self, scope: Construct, id: str, **arguments: Unpack[_EndpointArguments]) -> None:
        super().__init__(scope, id, "vpc_endpoint_route_table_association", arguments)


class VpnGatewayRoutePropagation(_Entry):
    def __init__(
        self, scope: Construct, id: str, **arguments: Unpack[_VpnPropagationArguments]
    ) -> None:
        super().__init__(scope, id, "vpn_gateway_route_propagation", arguments)
