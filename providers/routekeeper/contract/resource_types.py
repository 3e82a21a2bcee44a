"""List the types of resource that the checks create, with their prices and how to delete them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from routekeeper.contract.client import Client, Json, filters

Writes = Iterator[tuple[str, Json]]


@dataclass(frozen=True)
class ResourceType:
    """A ResourceType knows the EC2 actions that create, read and delete its resources."""

    name: str
    noun: str  # as in the names of its actions, such as "RouteTable"
    tag_type: str  # its ResourceType in TagSpecifications
    id_field: str
    max_count: int  # how many one run creates at most
    price: str = ""
    has_tag_filter: bool = True  # according to EC2's documentation
    # This yields the writes that must come before a delete, such as a detach.
    release: Callable[[Client, Json], Writes] | None = None

    @property
    def create_action(self) -> str:
        return f"Create{self.noun}"

    @property
    def describe_action(self) -> str:
        return f"Describe{self.noun}s"

    @property
    def reply_key(self) -> str:
        """Return the key under which a create's reply describes the resource."""
        return self.noun.removeprefix("Managed")

    def deletion(self, identifier: str) -> tuple[str, Json]:
        """Return the action and the parameters that delete a resource."""
        if self is ENDPOINT:
            return "DeleteVpcEndpoints", {"VpcEndpointIds": [identifier]}
        return f"Delete{self.noun}", {self.id_field: identifier}

    def find(self, client: Client, wanted: dict[str, str]) -> list[Json]:
        """Return the resources that match the `wanted` filters."""
        params: Json = {"Filter" if self is NAT_GATEWAY else "Filters": filters(wanted)}
        paging = {} if self is VPN_GATEWAY else {"MaxResults": 100}
        return client.rows(self.describe_action, f"{self.reply_key}s", params | paging)

    def read(self, client: Client, identifier: str) -> Json:
        """Return one resource's row, or an empty row if this read does not show it."""
        name = re.sub(r"\B(?=[A-Z])", "-", self.id_field).lower()
        found = self.find(client, {name: identifier})
        return next((row for row in found if row[self.id_field] == identifier), {})


def _disassociate(_: Client, table: Json) -> Writes:
    for each in table.get("Associations", ()):
        if not each.get("Main"):
            yield "DisassociateRouteTable", {"AssociationId": each["RouteTableAssociationId"]}


def _detach_internet_gateway(_: Client, gateway: Json) -> Writes:
    for each in gateway.get("Attachments", ()):
        pair = {"InternetGatewayId": gateway["InternetGatewayId"], "VpcId": each["VpcId"]}
        yield "DetachInternetGateway", pair


def _detach_vpn_gateway(_: Client, gateway: Json) -> Writes:
    for each in gateway.get("VpcAttachments", ()):
        yield "DetachVpnGateway", {"VpnGatewayId": gateway["VpnGatewayId"], "VpcId": each["VpcId"]}


def _empty_transit_table(client: Client, row: Json) -> Writes:
    """Yield deletes for a table's contents. That they go with the table is only assumed."""
    table = {"TransitGatewayRouteTableId": row["TransitGatewayRouteTableId"]}
    static = table | {"Filters": filters({"type": "static"})}
    for each in client.rows("SearchTransitGatewayRoutes", "Routes", static):
        if "PrefixListId" not in each:
            block = {"DestinationCidrBlock": each["DestinationCidrBlock"]}
            yield "DeleteTransitGatewayRoute", table | block
    action, key = "GetTransitGatewayPrefixListReferences", "TransitGatewayPrefixListReferences"
    for each in client.rows(action, key, table):
        reference = table | {"PrefixListId": each["PrefixListId"]}
        yield "DeleteTransitGatewayPrefixListReference", reference


ENDPOINT = ResourceType("gateway endpoint", "VpcEndpoint", "vpc-endpoint", "VpcEndpointId", 3)
NAT_GATEWAY = ResourceType(
    "private NAT gateway", "NatGateway", "natgateway", "NatGatewayId", 1, "$0.045"
)
ATTACHMENT = ResourceType(
    "transit gateway attachment",
    "TransitGatewayVpcAttachment",
    "transit-gateway-attachment",
    "TransitGatewayAttachmentId",
    max_count=1,
    price="$0.05",
    has_tag_filter=False,
)
TRANSIT_TABLE = ResourceType(
    "transit gateway route table",
    "TransitGatewayRouteTable",
    "transit-gateway-route-table",
    "TransitGatewayRouteTableId",
    max_count=11,
    has_tag_filter=False,
    release=_empty_transit_table,
)
TABLE = ResourceType(
    "route table", "RouteTable", "route-table", "RouteTableId", 17, release=_disassociate
)
INTERFACE = ResourceType(
    "network interface", "NetworkInterface", "network-interface", "NetworkInterfaceId", 2
)
PEERING = ResourceType(
    "VPC peering", "VpcPeeringConnection", "vpc-peering-connection", "VpcPeeringConnectionId", 1
)
INTERNET_GATEWAY = ResourceType(
    "internet gateway",
    "InternetGateway",
    "internet-gateway",
    "InternetGatewayId",
    max_count=3,
    release=_detach_internet_gateway,
)
VPN_GATEWAY = ResourceType(
    "virtual private gateway",
    "VpnGateway",
    "vpn-gateway",
    "VpnGatewayId",
    max_count=1,
    release=_detach_vpn_gateway,
)
SUBNET = ResourceType("subnet", "Subnet", "subnet", "SubnetId", 6)
TRANSIT_GATEWAY = ResourceType(
    "transit gateway",
    "TransitGateway",
    "transit-gateway",
    "TransitGatewayId",
    max_count=1,
    has_tag_filter=False,
)
VPC = ResourceType("VPC", "Vpc", "vpc", "VpcId", 3)
PREFIX_LIST = ResourceType(
    "prefix list", "ManagedPrefixList", "prefix-list", "PrefixListId", 1, has_tag_filter=False
)

# The cleanup deletes resources in this order.
RESOURCE_TYPES = (
    *(ENDPOINT, NAT_GATEWAY, ATTACHMENT, TRANSIT_TABLE, TABLE, INTERFACE, PEERING),
    *(INTERNET_GATEWAY, VPN_GATEWAY, SUBNET, TRANSIT_GATEWAY, VPC, PREFIX_LIST),
)
