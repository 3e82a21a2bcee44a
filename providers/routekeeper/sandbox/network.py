"""Create a VPC in the sandbox, and targets to route to."""

from functools import cached_property
from typing import Any

from routekeeper.sandbox.inventory import Inventory


class Network:
    """A Network is one VPC. Each `new_` method creates a resource and returns its ID.

    Each property creates its resource on first use. None of these resources lags, or adds to the
    sandbox's `calls`.
    """

    def __init__(self, ec2: Any, block: str = "10.0") -> None:
        """Create the VPC through the boto3 client `ec2`. `block` gives its first two octets."""
        self._ec2, self._block = ec2, block
        self._subnets_made = 0
        self.cidr = f"{block}.0.0/16"
        vpc = ec2.create_vpc(CidrBlock=self.cidr)["Vpc"]
        self.vpc_id: str = vpc["VpcId"]
        self._account_id: str = vpc["OwnerId"]

    def new_subnet(self, zone: str = "a") -> str:
        self._subnets_made += 1
        made = self._ec2.create_subnet(
            VpcId=self.vpc_id,
            CidrBlock=f"{self._block}.{self._subnets_made}.0/24",
            AvailabilityZone=self._ec2.meta.region_name + zone,
        )
        return str(made["Subnet"]["SubnetId"])

    def new_nat_gateway(self) -> str:
        address = self._ec2.allocate_address(Domain="vpc")["AllocationId"]
        made = self._ec2.create_nat_gateway(SubnetId=self.subnet_id, AllocationId=address)
        return str(made["NatGateway"]["NatGatewayId"])

    def new_peering(self) -> str:
        """Create another VPC, and a peering with it."""
        peer = Network(self._ec2, "172.20")
        made = self._ec2.create_vpc_peering_connection(VpcId=self.vpc_id, PeerVpcId=peer.vpc_id)
        return str(made["VpcPeeringConnection"]["VpcPeeringConnectionId"])

    def new_interface(self, subnet_id: str | None = None) -> str:
        """Create a network interface. A subnet that has one is in use, and can lose traffic."""
        made = self._ec2.create_network_interface(SubnetId=subnet_id or self.subnet_id)
        return str(made["NetworkInterface"]["NetworkInterfaceId"])

    def new_instance(self) -> str:
        made = self._ec2.run_instances(MinCount=1, MaxCount=1, SubnetId=self.subnet_id)
        return str(made["Instances"][0]["InstanceId"])

    def new_endpoint(self) -> str:
        """Create a Gateway Load Balancer endpoint, such as a firewall has."""
        made = self._ec2.create_vpc_endpoint(
            VpcId=self.vpc_id, VpcEndpointType="GatewayLoadBalancer", ServiceName="firewall"
        )
        return str(made["VpcEndpoint"]["VpcEndpointId"])

    def new_gateway_endpoint(self, service: str = "s3") -> str:
        name = f"com.amazonaws.{self._ec2.meta.region_name}.{service}"
        made = self._ec2.create_vpc_endpoint(
            VpcId=self.vpc_id, VpcEndpointType="Gateway", ServiceName=name
        )
        return str(made["VpcEndpoint"]["VpcEndpointId"])

    def new_prefix_list(self, *blocks: str) -> str:
        made = self._ec2.create_managed_prefix_list(
            PrefixListName="sandbox",
            MaxEntries=max(5, len(blocks)),
            AddressFamily="IPv6" if any(":" in block for block in blocks) else "IPv4",
            Entries=[{"Cidr": block} for block in blocks],
        )
        return str(made["PrefixList"]["PrefixListId"])

    def new_transit_gateway(self, *, default_tables: bool = True) -> str:
        switches = ("DefaultRouteTableAssociation", "DefaultRouteTablePropagation")
        options = dict.fromkeys(switches, "enable" if default_tables else "disable")
        made = self._ec2.create_transit_gateway(Options=options)
        return str(made["TransitGateway"]["TransitGatewayId"])

    def new_transit_table(self) -> str:
        """Create a transit table in moto, so that every sandbox and replica shows it at once."""
        inventory = Inventory(self._account_id, self._ec2.meta.region_name)
        return inventory.add_transit_table(self.transit_gateway_id)

    def new_attachment(self) -> str:
        """Create another VPC, and attach it to this network's transit gateway."""
        return Network(self._ec2, "172.21").attach(self.transit_gateway_id)

    def attach(self, gateway_id: str) -> str:
        """Attach this VPC to a transit gateway, and return the attachment's ID."""
        made = self._ec2.create_transit_gateway_vpc_attachment(
            TransitGatewayId=gateway_id, VpcId=self.vpc_id, SubnetIds=[self.subnet_id]
        )
        return str(made["TransitGatewayVpcAttachment"]["TransitGatewayAttachmentId"])

    @cached_property
    def subnet_id(self) -> str:
        return self.new_subnet()

    @cached_property
    def nat_gateway_id(self) -> str:
        return self.new_nat_gateway()

    @cached_property
    def peering_id(self) -> str:
        return self.new_peering()

    @cached_property
    def internet_gateway_id(self) -> str:
        made = self._ec2.create_internet_gateway()
        gateway_id: str = made["InternetGateway"]["InternetGatewayId"]
        self._ec2.attach_internet_gateway(InternetGatewayId=gateway_id, VpcId=self.vpc_id)
        return gateway_id

    @cached_property
    def egress_only_gateway_id(self) -> str:
        made = self._ec2.create_egress_only_internet_gateway(VpcId=self.vpc_id)
        return str(made["EgressOnlyInternetGateway"]["EgressOnlyInternetGatewayId"])

    @cached_property
    def vpn_gateway_id(self) -> str:
        gateway_id: str = self._ec2.create_vpn_gateway(Type="ipsec.1")["VpnGateway"]["VpnGatewayId"]
        self._ec2.attach_vpn_gateway(VpnGatewayId=gateway_id, VpcId=self.vpc_id)
        return gateway_id

    @cached_property
    def transit_gateway_id(self) -> str:
        return self.new_transit_gateway()
