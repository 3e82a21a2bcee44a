"""A VPC with a subnet in each zone, attached to the hub, from pulumi-aws."""

from collections.abc import Sequence
from ipaddress import IPv4Network

import pulumi
import pulumi_aws as aws
from settings import LETTERS, SUBNET_BITS


class Spoke(pulumi.ComponentResource):
    def __init__(
        self,
        name: str,
        *,
        block: IPv4Network,
        zones: Sequence[str],
        hub_table: aws.ec2transitgateway.RouteTable,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("network:index:Spoke", name, None, opts)
        child = pulumi.ResourceOptions(parent=self)
        region = aws.get_region_output(opts=pulumi.InvokeOptions(parent=self)).region
        blocks = dict(zip(LETTERS, block.subnets(SUBNET_BITS), strict=True))

        self.vpc_id = aws.ec2.Vpc(
            name, cidr_block=str(block), enable_dns_hostnames=True, tags={"Name": name}, opts=child
        ).id
        self.subnet_ids = {
            zone: aws.ec2.Subnet(
                f"{name}-{zone}",
                vpc_id=self.vpc_id,
                availability_zone=pulumi.Output.concat(region, zone),
                cidr_block=str(blocks[zone]),
                tags={"Name": f"{name}-{zone}"},
                opts=child,
            ).id
            for zone in sorted(zones)
        }
        self.attachment = aws.ec2transitgateway.VpcAttachment(
            name,
            transit_gateway_id=hub_table.transit_gateway_id,
            vpc_id=self.vpc_id,
            subnet_ids=list(self.subnet_ids.values()),
            transit_gateway_default_route_table_association=False,
            transit_gateway_default_route_table_propagation=False,
            tags={"Name": name},
            opts=child,
        )
        self.association = aws.ec2transitgateway.RouteTableAssociation(
            name,
            transit_gateway_attachment_id=self.attachment.id,
            transit_gateway_route_table_id=hub_table.id,
            opts=child,
        )
        self.register_outputs({})
