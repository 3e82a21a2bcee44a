"""Build a VPC that is attached to the hub, and route one that holds workloads."""

from collections.abc import Iterable, Sequence
from ipaddress import IPv4Network

import pulumi
import pulumi_aws as aws
from settings import EGRESS, INSPECTION, ZONE_LETTERS, Settings, VpcPlan

from pulumi_routekeeper import Tier, Via, VpcRouting


class Spoke(pulumi.ComponentResource):
    """A spoke declares a VPC, its subnets and its attachment with pulumi-aws, and no routing."""

    def __init__(
        self,
        name: str,
        plan: VpcPlan,
        zones: Sequence[str],
        gateway: aws.ec2transitgateway.TransitGateway,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("network:index:Spoke", name, None, opts)
        self.name, self.plan, self._zones = name, plan, zones
        self._region = aws.get_region_output(opts=pulumi.InvokeOptions(parent=self)).region
        child = pulumi.ResourceOptions(parent=self)

        self.vpc_id = aws.ec2.Vpc(
            name,
            cidr_block=str(plan.block),
            enable_dns_hostnames=True,
            tags={"Name": name},
            opts=child,
        ).id
        eighths = list(plan.block.subnets(3))
        self.subnet_ids = self.attachment_subnet_ids = self._subnets(eighths)
        if plan.has_attachment_subnets:
            small = eighths[-1].subnets(new_prefix=28)
            self.attachment_subnet_ids = self._subnets(small, suffix="-attachment")
        self.attachment = aws.ec2transitgateway.VpcAttachment(
            name,
            transit_gateway_id=gateway.id,
            vpc_id=self.vpc_id,
            subnet_ids=list(self.attachment_subnet_ids.values()),
            # A firewall drops a reply that comes by another zone than its request did.
            appliance_mode_support="enable" if plan.segment == INSPECTION else None,
            transit_gateway_default_route_table_association=False,
            transit_gateway_default_route_table_propagation=False,
            tags={"Name": name},
            opts=child,
        )
        # EC2 refuses a route to a transit gateway until the VPC is attached to it.
        self.to_hub = Via(gateway.id, depends_on=self.attachment)
        self.register_outputs({})

    def _subnets(
        self, blocks: Iterable[IPv4Network], suffix: str = ""
    ) -> dict[str, pulumi.Output[str]]:
        """Declare a subnet in each zone. Zone a takes the first block, b the second, and so on."""
        return {
            zone: aws.ec2.Subnet(
                f"{self.name}-{zone}{suffix}",
                vpc_id=self.vpc_id,
                availability_zone=pulumi.Output.concat(self._region, zone),
                cidr_block=str(block),
                tags={"Name": f"{self.name}-{zone}{suffix}"},
                opts=pulumi.ResourceOptions(parent=self),
            ).id
            for zone, block in zip(ZONE_LETTERS, blocks, strict=False)
            if zone in self._zones
        }


def route_workloads(spoke: Spoke, settings: Settings) -> VpcRouting:
    """Send a spoke's traffic for other VPCs, and for the internet if any, to the hub."""
    tiers = {
        "private": Tier(
            subnets=spoke.subnet_ids,
            egress=spoke.to_hub if settings.names_in(EGRESS) else "none",
            routes={str(settings.supernet): spoke.to_hub},
        )
    }
    if spoke.plan.has_attachment_subnets:
        tiers["attachment"] = Tier(
            subnets=spoke.attachment_subnet_ids, egress="none", shared_table=True
        )
    return VpcRouting(
        spoke.name, vpc_id=spoke.vpc_id, isolate_main_table=True, packed=True, tiers=tiers
    )
