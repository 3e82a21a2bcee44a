"""Everything but routing, as moto's server has it: VPCs, subnets, gateways and the like."""

from typing import Any

from moto.ec2.models import ec2_backends

from routekeeper.sandbox.request import not_found

# For each kind of ID: where moto keeps it, and EC2's code for one that does not exist.
_KINDS = {
    "vpc": ("vpcs", "InvalidVpcID.NotFound"),
    "subnet": ("subnets", "InvalidSubnetID.NotFound"),
    "igw": ("internet_gateways", "InvalidGatewayID.NotFound"),
    "vgw": ("vpn_gateways", "InvalidGatewayID.NotFound"),
    "eigw": ("egress_only_internet_gateways", "InvalidGatewayID.NotFound"),
    "nat": ("nat_gateways", "InvalidNatGatewayID.NotFound"),
    "pcx": ("vpc_pcxs", "InvalidVpcPeeringConnectionID.NotFound"),
    "eni": ("enis", "InvalidNetworkInterfaceID.NotFound"),
    "i": ("reservations", "InvalidInstanceID.NotFound"),
    "vpce": ("vpc_end_points", "InvalidVpcEndpointId.NotFound"),
    "cagw": ("carrier_gateways", "InvalidCarrierGatewayID.NotFound"),
    "pl": ("managed_prefix_lists", "InvalidPrefixListID.NotFound"),
    "tgw": ("transit_gateways", "InvalidTransitGatewayID.NotFound"),
    "tgw-rtb": ("transit_gateways_route_tables", "InvalidRouteTableID.NotFound"),
    "tgw-attach": ("transit_gateway_attachments", "InvalidTransitGatewayAttachmentID.NotFound"),
}
# Any account in the region can use these, as if they had been shared with it.
_SHARED = ("tgw", "tgw-attach", "pcx")


def prefix_of(identifier: str) -> str:
    return identifier.rpartition("-")[0]


class Inventory:
    def __init__(self, account_id: str, region: str) -> None:
        self._region = region
        self._backend: Any = ec2_backends[account_id][region]

    def is_alive(self, identifier: str) -> bool:
        """moto has no local gateways, core networks or ODB networks, so any of those is."""
        return prefix_of(identifier) not in _KINDS or self.find(identifier) is not None

    def require(self, identifier: str) -> None:
        if not self.is_alive(identifier):
            raise not_found(_KINDS[prefix_of(identifier)][1], identifier)

    def find(self, identifier: str) -> Any:
        prefix = prefix_of(identifier)
        if prefix == "i":
            instance = self._backend.get_instance_by_id(identifier)
            return instance if instance and instance.state != "terminated" else None
        backends = [self._backend]
        if prefix in _SHARED:
            accounts = list(ec2_backends.values())
            backends += [account[self._region] for account in accounts]
        shelves = [getattr(backend, _KINDS[prefix][0]) for backend in backends]
        if prefix == "subnet":
            shelves = list(shelves[0].values())
        found = next((shelf[identifier] for shelf in shelves if identifier in shelf), None)
        return None if getattr(found, "state", "") == "deleted" else found

    def vpc_of(self, identifier: str) -> str | None:
        """The VPC of a subnet, or the one that an internet gateway is attached to."""
        self.require(identifier)
        found = self.find(identifier)
        if prefix_of(identifier) == "subnet":
            return str(found.vpc_id)
        return str(found.vpc.id) if found.vpc else None

    def main_tables(self) -> dict[str, str]:
        """The table that moto made with each VPC, by VPC."""
        return {table.vpc_id: table.id for table in list(self._backend.route_tables.values())}

    def blocks(self, vpc_id: str) -> list[str]:
        vpc = self.find(vpc_id)
        return [
            association["cidr_block"]
            for ipv6 in (False, True)
            for association in vpc.get_cidr_block_association_set(ipv6=ipv6)
        ]
