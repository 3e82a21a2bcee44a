"""Spoke VPCs around a transit gateway, routed both ways. Pulumi.yaml describes the config."""

import pulumi
import pulumi_aws as aws
from settings import read_settings
from spoke import Spoke

from pulumi_routekeeper import Tier, TransitGatewayRoutes, Via, VpcRouting

settings = read_settings()
supernet = str(settings.supernet)

hub = aws.ec2transitgateway.TransitGateway(
    "hub",
    default_route_table_association="disable",
    default_route_table_propagation="disable",
    tags={"Name": "hub"},
)
hub_table = aws.ec2transitgateway.RouteTable("hub", transit_gateway_id=hub.id, tags={"Name": "hub"})
spokes = {
    name: Spoke(name, block=block, zones=settings.zones, hub_table=hub_table)
    for name, block in settings.spokes.items()
}

to_spokes = {str(settings.spokes[name]): spoke.attachment.id for name, spoke in spokes.items()}
TransitGatewayRoutes(
    "hub",
    transit_gateway_route_table_id=hub_table.id,
    # The blackhole keeps traffic for unused blocks off any default route that is added later.
    routes={**to_spokes, supernet: "blackhole"},
)

routing = {
    name: VpcRouting(
        name,
        vpc_id=spoke.vpc_id,
        isolate_main_table=True,
        tiers={
            "private": Tier(
                subnets=spoke.subnet_ids,
                egress="none",
                # EC2 refuses a route to a transit gateway until the VPC is attached to it.
                routes={supernet: Via(hub.id, depends_on=[spoke.attachment, spoke.association])},
            )
        },
    )
    for name, spoke in spokes.items()
}

pulumi.export("transitGatewayId", hub.id)
pulumi.export("transitRouteTableId", hub_table.id)
pulumi.export("vpcIds", {name: spoke.vpc_id for name, spoke in spokes.items()})
pulumi.export("subnetIds", {name: r.subnet_ids_by_zone["private"] for name, r in routing.items()})
pulumi.export("diagrams", {name: each.diagram for name, each in routing.items()})
