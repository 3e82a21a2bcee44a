"""The network that the assumptions are tried on. Each part is made when first asked for."""

from collections.abc import Callable
from functools import cached_property
from itertools import count
from typing import Any, TypeVar

from routekeeper.contract import sorts
from routekeeper.contract.calls import Json, Untried
from routekeeper.contract.probe import Probe
from routekeeper.contract.sorts import Sort, state_of

T = TypeVar("T")

VPC_BLOCK, _OTHER_VPC_BLOCK = "10.250.0.0/16", "10.251.0.0/16"
LISTED_BLOCK = "198.19.0.0/24"
_READY = ("available", "create-complete", "pending-acceptance")


def _shared(make: Callable[["Lab"], T]) -> "cached_property[T]":
    """Tried only once, so that neither a lost reply nor a quota has it made over and over."""

    def make_once(lab: "Lab") -> T:
        if make not in lab.failures:
            try:
                with lab.ec2.preparing():
                    return make(lab)
            except Untried as failure:
                lab.failures[make] = str(failure)
        raise Untried(lab.failures[make])

    return cached_property(make_once)


class Lab:
    def __init__(self, ec2: Probe, region: str) -> None:
        self.ec2, self._region = ec2, region
        self.failures: dict[object, str] = {}
        self.moved_to = ""  # the attachment's table, once it has left the default one
        self._numbers = count(1)

    def new(self, sort: Sort, **params: Any) -> str:
        identifier: str = self.ec2.prepare(sort.create, **params)[sort.key][sort.id_field]
        self.wait_for(sort, identifier, *_READY)
        return identifier

    def delete(self, sort: Sort, identifier: str) -> str:
        """Gives an ID that is well formed, names nothing, and cannot be someone else's."""
        action, params = sort.deletion(identifier)
        self.ec2.prepare(action, **params)
        self.wait_for(sort, identifier, "absent", "deleted")
        return identifier

    def tag_as_own(self, sort: Sort, identifier: str) -> str:
        """For the table that EC2 makes along with our VPC or gateway, before any write to it."""
        self.ec2.made.own(sort, identifier, self.ec2.calls.clock.now())
        self.ec2.prepare("CreateTags", Resources=[identifier], Tags=self.ec2.made.tags)
        return identifier

    def wait_for(self, sort: Sort, identifier: str, *states: str) -> None:
        with self.ec2.preparing():
            self.ec2.first(
                f"{identifier} as {states[0]}",
                lambda: state_of(sort.read(self.ec2.calls, identifier)) in states,
            )

    def new_table(self) -> str:
        return self.new(sorts.TABLE, VpcId=self.vpc)

    def new_subnet(self) -> str:
        return self.new(
            sorts.SUBNET, VpcId=self.vpc, CidrBlock=f"10.250.{next(self._numbers)}.0/24"
        )

    def new_interface(self) -> str:
        return self.new(sorts.INTERFACE, SubnetId=self.subnet)

    def new_endpoint(self) -> str:
        service = f"com.amazonaws.{self._region}.s3"
        return self.new(
            sorts.ENDPOINT, VpcId=self.vpc, VpcEndpointType="Gateway", ServiceName=service
        )

    def new_transit_table(self) -> str:
        return self.new(sorts.TRANSIT_TABLE, TransitGatewayId=self.transit_gateway)

    def new_block(self) -> str:
        """From a range that is set aside for tests, and that no other assumption has used."""
        return f"198.18.{next(self._numbers)}.0/24"

    def new_slot(self, table_id: str = "") -> Json:
        return {"RouteTableId": table_id or self.table, "DestinationCidrBlock": self.new_block()}

    def new_transit_slot(self, table_id: str = "") -> Json:
        table = {"TransitGatewayRouteTableId": table_id or self.transit_table}
        return table | {"DestinationCidrBlock": self.new_block()}

    @_shared
    def vpc(self) -> str:
        return self.new(sorts.VPC, CidrBlock=VPC_BLOCK, AmazonProvidedIpv6CidrBlock=True)

    @_shared
    def deleted_vpc(self) -> str:
        return self.delete(sorts.VPC, self.new(sorts.VPC, CidrBlock=_OTHER_VPC_BLOCK))

    @_shared
    def subnet(self) -> str:
        return self.new_subnet()

    @_shared
    def table(self) -> str:
        return self.new_table()

    @_shared
    def other_table(self) -> str:
        return self.new_table()

    @_shared
    def deleted_table(self) -> str:
        return self.delete(sorts.TABLE, self.new_table())

    @_shared
    def interface(self) -> str:
        return self.new_interface()

    @_shared
    def internet_gateway(self) -> str:
        vpc_id, gateway_id = self.vpc, self.new(sorts.INTERNET_GATEWAY)
        self.ec2.prepare("AttachInternetGateway", InternetGatewayId=gateway_id, VpcId=vpc_id)
        return gateway_id

    @_shared
    def vpn_gateway(self) -> str:
        """As yet unattached."""
        return self.new(sorts.VPN_GATEWAY, Type="ipsec.1")

    @_shared
    def nat_gateway(self) -> str:
        return self.new(sorts.NAT_GATEWAY, SubnetId=self.subnet, ConnectivityType="private")

    @_shared
    def peering(self) -> str:
        vpc_id, peer_id = self.vpc, self.new(sorts.VPC, CidrBlock=_OTHER_VPC_BLOCK)
        peering_id = self.new(sorts.PEERING, VpcId=vpc_id, PeerVpcId=peer_id)
        self.ec2.prepare("AcceptVpcPeeringConnection", VpcPeeringConnectionId=peering_id)
        self.wait_for(sorts.PEERING, peering_id, "active")
        return peering_id

    @_shared
    def endpoint(self) -> str:
        return self.new_endpoint()

    @_shared
    def prefix_list(self) -> str:
        return self.new(
            sorts.PREFIX_LIST,
            PrefixListName="routekeeper-check",
            AddressFamily="IPv4",
            MaxEntries=1,
            Entries=[{"Cidr": LISTED_BLOCK}],
        )

    @_shared
    def transit_gateway(self) -> str:
        return self.new(sorts.TRANSIT_GATEWAY)

    @_shared
    def transit_table(self) -> str:
        return self.new_transit_table()

    @_shared
    def deleted_transit_table(self) -> str:
        return self.delete(sorts.TRANSIT_TABLE, self.new_transit_table())

    @_shared
    def default_transit_table(self) -> str:
        def read() -> str:
            gateway = sorts.TRANSIT_GATEWAY.read(self.ec2.calls, self.transit_gateway)
            return str(gateway.get("Options", {}).get("AssociationDefaultRouteTableId", ""))

        table_id = self.ec2.first("the gateway's default table", read)
        return self.tag_as_own(sorts.TRANSIT_TABLE, table_id)

    @_shared
    def attachment(self) -> str:
        pair = {"TransitGatewayId": self.transit_gateway, "VpcId": self.vpc}
        return self.new(sorts.ATTACHMENT, **pair, SubnetIds=[self.subnet])
