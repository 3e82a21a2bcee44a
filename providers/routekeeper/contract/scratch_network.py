"""Build the temporary network on which the assumptions are tried."""

from collections.abc import Callable
from functools import cached_property
from itertools import count
from typing import Any, TypeVar

from routekeeper.contract.checker import Checker
from routekeeper.contract.client import Json
from routekeeper.contract.errors import NotTried
from routekeeper.contract.resource_types import (
    ATTACHMENT,
    ENDPOINT,
    INTERFACE,
    INTERNET_GATEWAY,
    NAT_GATEWAY,
    PEERING,
    PREFIX_LIST,
    SUBNET,
    TABLE,
    TRANSIT_GATEWAY,
    TRANSIT_TABLE,
    VPC,
    VPN_GATEWAY,
    ResourceType,
)
from routekeeper.contract.rows import state_of

T = TypeVar("T")

VPC_BLOCK, _OTHER_VPC_BLOCK = "10.250.0.0/16", "10.251.0.0/16"
_LISTED_BLOCK = "198.19.0.0/24"
_READY = ("available", "create-complete", "pending-acceptance")


def _created_once(make: Callable[["ScratchNetwork"], T]) -> "cached_property[T]":
    """Make a cached property that also remembers a failure.

    Otherwise a lost reply or a quota would have every later check try the create again.
    """

    def make_once(network: "ScratchNetwork") -> T:
        if make not in network.failures:
            try:
                with network.ec2.preparing():
                    return make(network)
            except NotTried as failure:
                network.failures[make] = str(failure)
        raise NotTried(network.failures[make])

    return cached_property(make_once)


class ScratchNetwork:
    """A ScratchNetwork creates resources for the checks, and returns their IDs.

    A `new_` method creates one for a single check. A property creates one on first use, which all
    the checks then share.
    """

    def __init__(self, ec2: Checker, region: str) -> None:
        self.ec2, self._region = ec2, region
        self.failures: dict[object, str] = {}
        self.attachment_table = ""  # the attachment's table, once it has left the default one
        self._numbers = count(1)

    def new(self, resource_type: ResourceType, **params: Any) -> str:
        """Create a resource, and wait until it is ready."""
        reply = self.ec2.prepare(resource_type.create_action, **params)
        identifier: str = reply[resource_type.reply_key][resource_type.id_field]
        self.wait_for_state(resource_type, identifier, *_READY)
        return identifier

    def delete(self, resource_type: ResourceType, identifier: str) -> str:
        """Delete a resource. Return its ID, which names nothing and cannot be someone else's."""
        action, params = resource_type.deletion(identifier)
        self.ec2.prepare(action, **params)
        self.wait_for_state(resource_type, identifier, "absent", "deleted")
        return identifier

    def tag_as_own(self, resource_type: ResourceType, identifier: str) -> str:
        """Tag and record a table that EC2 made with the run's VPC or gateway, to allow writes."""
        self.ec2.created.add(resource_type, identifier, self.ec2.client.clock.now())
        self.ec2.prepare("CreateTags", Resources=[identifier], Tags=self.ec2.created.tags)
        return identifier

    def wait_for_state(self, resource_type: ResourceType, identifier: str, *states: str) -> None:
        with self.ec2.preparing():
            self.ec2.wait_for(
                f"{identifier} as {states[0]}",
                lambda: state_of(resource_type.read(self.ec2.client, identifier)) in states,
            )

    def new_table(self) -> str:
        return self.new(TABLE, VpcId=self.vpc)

    def new_subnet(self) -> str:
        return self.new(SUBNET, VpcId=self.vpc, CidrBlock=f"10.250.{next(self._numbers)}.0/24")

    def new_interface(self) -> str:
        return self.new(INTERFACE, SubnetId=self.subnet)

    def new_endpoint(self) -> str:
        service = f"com.amazonaws.{self._region}.s3"
        return self.new(ENDPOINT, VpcId=self.vpc, VpcEndpointType="Gateway", ServiceName=service)

    def new_transit_table(self) -> str:
        return self.new(TRANSIT_TABLE, TransitGatewayId=self.transit_gateway)

    def new_block(self) -> str:
        """Return an unused CIDR block from a range that is reserved for tests."""
        return f"198.18.{next(self._numbers)}.0/24"

    def new_slot(self, table_id: str = "") -> Json:
        """Return the parameters that name an unused destination in a VPC table."""
        return {"RouteTableId": table_id or self.table, "DestinationCidrBlock": self.new_block()}

    def new_transit_slot(self, table_id: str = "") -> Json:
        """Return the parameters that name an unused destination in a transit table."""
        table = {"TransitGatewayRouteTableId": table_id or self.transit_table}
        return table | {"DestinationCidrBlock": self.new_block()}

    @_created_once
    def vpc(self) -> str:
        return self.new(VPC, CidrBlock=VPC_BLOCK, AmazonProvidedIpv6CidrBlock=True)

    @_created_once
    def deleted_vpc(self) -> str:
        return self.delete(VPC, self.new(VPC, CidrBlock=_OTHER_VPC_BLOCK))

    @_created_once
    def subnet(self) -> str:
        return self.new_subnet()

    @_created_once
    def table(self) -> str:
        return self.new_table()

    @_created_once
    def other_table(self) -> str:
        return self.new_table()

    @_created_once
    def deleted_table(self) -> str:
        return self.delete(TABLE, self.new_table())

    @_created_once
    def interface(self) -> str:
        return self.new_interface()

    @_created_once
    def internet_gateway(self) -> str:
        vpc_id, gateway_id = self.vpc, self.new(INTERNET_GATEWAY)
        self.ec2.prepare("AttachInternetGateway", InternetGatewayId=gateway_id, VpcId=vpc_id)
        return gateway_id

    @_created_once
    def vpn_gateway(self) -> str:
        """Create a VPN gateway, and leave it unattached."""
        return self.new(VPN_GATEWAY, Type="ipsec.1")

    @_created_once
    def nat_gateway(self) -> str:
        return self.new(NAT_GATEWAY, SubnetId=self.subnet, ConnectivityType="private")

    @_created_once
    def peering(self) -> str:
        vpc_id, peer_id = self.vpc, self.new(VPC, CidrBlock=_OTHER_VPC_BLOCK)
        peering_id = self.new(PEERING, VpcId=vpc_id, PeerVpcId=peer_id)
        self.ec2.prepare("AcceptVpcPeeringConnection", VpcPeeringConnectionId=peering_id)
        self.wait_for_state(PEERING, peering_id, "active")
        return peering_id

    @_created_once
    def endpoint(self) -> str:
        return self.new_endpoint()

    @_created_once
    def prefix_list(self) -> str:
        return self.new(
            PREFIX_LIST,
            PrefixListName="routekeeper-check",
            AddressFamily="IPv4",
            MaxEntries=1,
            Entries=[{"Cidr": _LISTED_BLOCK}],
        )

    @_created_once
    def transit_gateway(self) -> str:
        return self.new(TRANSIT_GATEWAY)

    @_created_once
    def transit_table(self) -> str:
        return self.new_transit_table()

    @_created_once
    def deleted_transit_table(self) -> str:
        return self.delete(TRANSIT_TABLE, self.new_transit_table())

    @_created_once
    def default_transit_table(self) -> str:
        def read() -> str:
            gateway = TRANSIT_GATEWAY.read(self.ec2.client, self.transit_gateway)
            return str(gateway.get("Options", {}).get("AssociationDefaultRouteTableId", ""))

        table_id = self.ec2.wait_for("the gateway's default table", read)
        return self.tag_as_own(TRANSIT_TABLE, table_id)

    @_created_once
    def attachment(self) -> str:
        pair = {"TransitGatewayId": self.transit_gateway, "VpcId": self.vpc}
        return self.new(ATTACHMENT, **pair, SubnetIds=[self.subnet])
