"""Give every spoke a way to the internet, through a NAT gateway in each zone."""

import pulumi
import pulumi_aws as aws
from settings import Settings
from spoke import Spoke

from pulumi_routekeeper import Tier, VpcRouting


def route_egress(spoke: Spoke, settings: Settings) -> VpcRouting:
    """Declare the egress VPC's gateways and its routing."""
    internet = aws.ec2.InternetGateway(
        spoke.name,
        vpc_id=spoke.vpc_id,
        tags={"Name": spoke.name},
        opts=pulumi.ResourceOptions(parent=spoke),
    )
    return VpcRouting(
        spoke.name,
        vpc_id=spoke.vpc_id,
        internet_gateway_id=internet.id,
        nat_gateway_ids={zone: _nat_gateway(spoke, zone, internet).id for zone in settings.zones},
        isolate_main_table=True,
        packed=True,
        tiers={
            "attachment": Tier(subnets=spoke.attachment_subnet_ids, egress="nat"),
            "public": Tier(
                subnets=spoke.subnet_ids,
                egress="internet",
                routes={str(settings.supernet): spoke.to_hub},  # for the replies
            ),
        },
    )


def _nat_gateway(spoke: Spoke, zone: str, internet: pulumi.Resource) -> aws.ec2.NatGateway:
    name = f"{spoke.name}-{zone}"
    # EC2 fails a NAT gateway whose VPC has no internet gateway yet.
    opts = pulumi.ResourceOptions(parent=spoke, depends_on=[internet])
    address = aws.ec2.Eip(name, domain="vpc", tags={"Name": name}, opts=opts)
    return aws.ec2.NatGateway(
        name,
        subnet_id=spoke.subnet_ids[zone],
        allocation_id=address.allocation_id,
        tags={"Name": name},
        opts=opts,
    )
