"""Each sort of thing that the check creates: how many, at what price, and how it is removed."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from routekeeper.contract.calls import Calls, Json, filters

Writes = Iterator[tuple[str, Json]]


@dataclass(frozen=True)
class Sort:
    name: str
    noun: str  # as in its actions' names
    resource_type: str
    id_field: str
    most: int  # that one run creates
    price: str = ""
    has_tag_filter: bool = True  # according to EC2's documentation
    # Gives the writes that must come before its delete.
    release: Callable[[Calls, Json], Writes] | None = None

    @property
    def create(self) -> str:
        return f"Create{self.noun}"

    @property
    def describe(self) -> str:
        return f"Describe{self.noun}s"

    @property
    def key(self) -> str:
        """Its name in a reply."""
        return self.noun.removeprefix("Managed")

    def deletion(self, identifier: str) -> tuple[str, Json]:
        if self is ENDPOINT:
            return "DeleteVpcEndpoints", {"VpcEndpointIds": [identifier]}
        return f"Delete{self.noun}", {self.id_field: identifier}

    def find(self, calls: Calls, wanted: dict[str, str]) -> list[Json]:
        params: Json = {"Filter" if self is NAT_GATEWAY else "Filters": filters(wanted)}
        paging = {} if self is VPN_GATEWAY else {"MaxResults": 100}
        return calls.rows(self.describe, f"{self.key}s", params | paging)

    def read(self, calls: Calls, identifier: str) -> Json:
        """Empty if this read does not show it."""
        name = re.sub(r"\B(?=[A-Z])", "-", self.id_field).lower()
        found = self.find(calls, {name: identifier})
        return next((row for row in found if row[self.id_field] == identifier), {})


def state_of(row: Json) -> str:
    if "VpcPeeringConnectionId" in row:
        return str(row["Status"]["Code"])
    return str(row.get("State", "available")).lower() if row else "absent"


def is_going(row: Json) -> bool:
    return state_of(row) in ("deleting", "deleted", "delete-in-progress", "delete-complete")


def tags_of(row: Json) -> dict[str, str]:
    listed = row.get("Tags") or row.get("TagSet") or ()
    return {tag["Key"]: tag.get("Value", "") for tag in listed}


def _disassociate(_: Calls, table: Json) -> Writes:
    for each in table.get("Associations", ()):
        if not each.get("Main"):
            yield "DisassociateRouteTable", {"AssociationId": each["RouteTableAssociationId"]}


def _detach_internet_gateway(_: Calls, gateway: Json) -> Writes:
    for each in gateway.get("Attachments", ()):
        pair = {"InternetGatewayId": gateway["InternetGatewayId"], "VpcId": each["VpcId"]}
        yield "DetachInternetGateway", pair


def _detach_vpn_gateway(_: Calls, gateway: Json) -> Writes:
    for each in gateway.get("VpcAttachments", ()):
        yield "DetachVpnGateway", {"VpnGatewayId": gateway["VpnGatewayId"], "VpcId": each["VpcId"]}


def _empty_transit_table(calls: Calls, row: Json) -> Writes:
    """That its contents go with a table is one of the assumptions, so it cannot be relied on."""
    table = {"TransitGatewayRouteTableId": row["TransitGatewayRouteTableId"]}
    static = table | {"Filters": filters({"type": "static"})}
    for each in calls.rows("SearchTransitGatewayRoutes", "Routes", static):
        if "PrefixListId" not in each:
            block = {"DestinationCidrBlock": each["DestinationCidrBlock"]}
            yield "DeleteTransitGatewayRoute", table | block
    action, key = "GetTransitGatewayPrefixListReferences", "TransitGatewayPrefixListReferences"
    for each in calls.rows(action, key, table):
        reference = table | {"PrefixListId": each["PrefixListId"]}
        yield "DeleteTransitGatewayPrefixListReference", reference


ENDPOINT = Sort("gateway endpoint", "VpcEndpoint", "vpc-endpoint", "VpcEndpointId", 3)
NAT_GATEWAY = Sort("private NAT gateway", "NatGateway", "natgateway", "NatGatewayId", 1, "$0.045")
ATTACHMENT = Sort(
    "transit gateway attachment",
    "TransitGatewayVpcAttachment",
    "transit-gateway-attachment",
    "TransitGatewayAttachmentId",
    most=1,
    price="$0.05",
    has_tag_filter=False,
)
TRANSIT_TABLE = Sort(
    "transit gateway route table",
    "TransitGatewayRouteTable",
    "transit-gateway-route-table",
    "TransitGatewayRouteTableId",
    most=11,
    has_tag_filter=False,
    release=_empty_transit_table,
)
TABLE = Sort("route table", "RouteTable", "route-table", "RouteTableId", 17, release=_disassociate)
INTERFACE = Sort(
    "network interface", "NetworkInterface", "network-interface", "NetworkInterfaceId", 2
)
PEERING = Sort(
    "VPC peering", "VpcPeeringConnection", "vpc-peering-connection", "VpcPeeringConnectionId", 1
)
INTERNET_GATEWAY = Sort(
    "internet gateway",
    "InternetGateway",
    "internet-gateway",
    "InternetGatewayId",
    most=3,
    release=_detach_internet_gateway,
)
VPN_GATEWAY = Sort(
    "virtual private gateway",
    "VpnGateway",
    "vpn-gateway",
    "VpnGatewayId",
    most=1,
    release=_detach_vpn_gateway,
)
SUBNET = Sort("subnet", "Subnet", "subnet", "SubnetId", 6)
TRANSIT_GATEWAY = Sort(
    "transit gateway",
    "TransitGateway",
    "transit-gateway",
    "TransitGatewayId",
    most=1,
    has_tag_filter=False,
)
VPC = Sort("VPC", "Vpc", "vpc", "VpcId", 3)
PREFIX_LIST = Sort(
    "prefix list", "ManagedPrefixList", "prefix-list", "PrefixListId", 1, has_tag_filter=False
)

# In the order of removal.
SORTS = (
    *(ENDPOINT, NAT_GATEWAY, ATTACHMENT, TRANSIT_TABLE, TABLE, INTERFACE, PEERING),
    *(INTERNET_GATEWAY, VPN_GATEWAY, SUBNET, TRANSIT_GATEWAY, VPC, PREFIX_LIST),
)
