"""Build VPCs in segments around a transit gateway. Pulumi.yaml describes the config."""

import pulumi
import pulumi_aws as aws
from egress import route_egress
from inspection import route_inspection
from segments import route_hub
from settings import EGRESS, FLAT, INSPECTION, read_settings
from spoke import Spoke, route_workloads

settings = read_settings()

gateway = aws.ec2transitgateway.TransitGateway(
    "hub",
    # A new attachment reaches nothing until a segment takes it.
    default_route_table_association="disable",
    default_route_table_propagation="disable",
    tags={"Name": "hub"},
)
spokes = {name: Spoke(name, plan, settings.zones, gateway) for name, plan in settings.vpcs.items()}

routing = {}
for name, spoke in spokes.items():
    if spoke.plan.segment == EGRESS:
        routing[name] = route_egress(spoke, settings)
    elif spoke.plan.segment == INSPECTION:
        routing[name] = route_inspection(spoke, settings)
    else:
        routing[name] = route_workloads(spoke, settings)
hub = route_hub(gateway, spokes, routing, settings)

workloads = {name: each for name, each in routing.items() if "private" in each.subnet_ids}
pulumi.export("transitGatewayId", gateway.id)
pulumi.export("transitRouteTableIds", hub.route_table_ids)
if FLAT in hub.route_table_ids:
    pulumi.export("transitRouteTableId", hub.route_table_ids[FLAT])
pulumi.export("vpcIds", {name: spoke.vpc_id for name, spoke in spokes.items()})
pulumi.export("subnetIds", {name: r.subnet_ids_by_zone["private"] for name, r in workloads.items()})
pulumi.export("hubDiagram", hub.diagram)
pulumi.export("diagrams", {name: each.diagram for name, each in routing.items()})
