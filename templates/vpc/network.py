"""Build a VPC with its subnets and gateways. `__main__.py` routes it."""

from collections.abc import Sequence
from ipaddress import IPv4Network, IPv6Network

import pulumi
import pulumi_aws as aws

TIERS = ("public", "private", "data")
# A subnet's block follows from its tier and its zone's letter, so a new zone moves no other.
ZONE_LETTERS = tuple("abcdefgh")
SUBNET_BITS = 5
# EC2's largest VPC is a /16. A /23 is the smallest that leaves each subnet a /28.
PREFIX_LENGTHS = range(16, 24)


class Network(pulumi.ComponentResource):
    """A network declares a VPC, its subnets and its gateways with pulumi-aws, and no routing."""

    def __init__(
        self,
        name: str,
        *,
        cidr_block: str,
        zones: Sequence[str],
        shared_nat_zone: str = "",
        ipv6: bool = False,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        zones = [str(zone).strip().lower() for zone in zones]
        shared_nat_zone, cidr_block = shared_nat_zone.strip().lower(), cidr_block.strip()
        if problems := _config_problems(cidr_block, zones, shared_nat_zone):
            raise pulumi.RunError("\n".join(problems))
        super().__init__("network:index:Network", name, None, opts)
        self._prefix, self._block, self._ipv6 = name, IPv4Network(cidr_block), ipv6
        self._region = aws.get_region_output(opts=pulumi.InvokeOptions(parent=self)).region

        child = pulumi.ResourceOptions(parent=self)
        self._vpc = aws.ec2.Vpc(
            name,
            cidr_block=cidr_block,
            assign_generated_ipv6_cidr_block=ipv6,
            enable_dns_hostnames=True,
            tags={"Name": name},
            opts=child,
        )
        self.vpc_id = self._vpc.id
        gateway = aws.ec2.InternetGateway(name, vpc_id=self.vpc_id, tags={"Name": name}, opts=child)
        self.internet_gateway_id = gateway.id
        self.egress_only_gateway_id = (
            aws.ec2.EgressOnlyInternetGateway(name, vpc_id=self.vpc_id, opts=child).id
            if ipv6
            else None
        )
        self.subnet_ids = {tier: {z: self._subnet(tier, z) for z in zones} for tier in TIERS}
        nat_zones = [shared_nat_zone] if shared_nat_zone else zones
        self.nat_gateway_ids = {zone: self._nat_gateway(zone, gateway) for zone in nat_zones}
        self.register_outputs({})

    def _subnet(self, tier: str, zone: str) -> pulumi.Output[str]:
        name = f"{self._prefix}-{tier}-{zone}"
        index = TIERS.index(tier) * len(ZONE_LETTERS) + ZONE_LETTERS.index(zone)

        def ipv6_block(vpc_block: str) -> str:
            return str(list(IPv6Network(vpc_block).subnets(new_prefix=64))[index])

        return aws.ec2.Subnet(
            name,
            vpc_id=self.vpc_id,
            availability_zone=pulumi.Output.concat(self._region, zone),
            cidr_block=str(list(self._block.subnets(SUBNET_BITS))[index]),
            ipv6_cidr_block=self._vpc.ipv6_cidr_block.apply(ipv6_block) if self._ipv6 else None,
            assign_ipv6_address_on_creation=self._ipv6,
            tags={"Name": name},
            opts=pulumi.ResourceOptions(parent=self),
        ).id

    def _nat_gateway(self, zone: str, internet_gateway: pulumi.Resource) -> pulumi.Output[str]:
        name = f"{self._prefix}-{zone}"
        # EC2 fails a NAT gateway whose VPC has no internet gateway yet.
        opts = pulumi.ResourceOptions(parent=self, depends_on=[internet_gateway])
        address = aws.ec2.Eip(name, domain="vpc", tags={"Name": name}, opts=opts)
        return aws.ec2.NatGateway(
            name,
            subnet_id=self.subnet_ids["public"][zone],
            allocation_id=address.allocation_id,
            tags={"Name": name},
            opts=opts,
        ).id


def _config_problems(cidr_block: str, zones: Sequence[str], shared_nat_zone: str) -> list[str]:
    problems = []
    try:
        if IPv4Network(cidr_block).prefixlen not in PREFIX_LENGTHS:
            problems.append(f"cidrBlock: {cidr_block} does not fit. Give a /16 to a /23.")
    except ValueError as error:
        problems.append(f"cidrBlock: {error}. Give a block like 10.0.0.0/16.")
    if not zones or len(set(zones)) < len(zones) or not set(zones) <= set(ZONE_LETTERS):
        problems.append(f"zones: expected different letters from a to h, not {list(zones)}.")
    if shared_nat_zone and shared_nat_zone not in zones:
        problems.append(f"sharedNatZone: {shared_nat_zone!r} is not in zones. Pick one of them.")
    return problems
