"""Build a VPC with public, private and data tiers. Pulumi.yaml describes the config."""

import pulumi
from network import Network

from pulumi_routekeeper import Tier, VpcRouting

config = pulumi.Config()
ipv6 = config.get_bool("ipv6") or False
if pulumi.runtime.is_config_secret(config.full_key("privateRoutes")):
    raise pulumi.RunError("privateRoutes would show in state. Set it as --plaintext.")

network = Network(
    "net",
    cidr_block=config.require("cidrBlock"),
    zones=config.require_object("zones"),
    shared_nat_zone=config.get("sharedNatZone") or "",
    ipv6=ipv6,
)

routing = VpcRouting(
    "net",
    vpc_id=network.vpc_id,
    internet_gateway_id=network.internet_gateway_id,
    nat_gateway_ids=network.nat_gateway_ids,
    egress_only_gateway_id=network.egress_only_gateway_id,
    ipv6=ipv6,
    isolate_main_table=True,
    packed=True,
    tiers={
        "public": Tier(subnets=network.subnet_ids["public"], egress="internet"),
        "private": Tier(
            subnets=network.subnet_ids["private"],
            egress="nat",
            routes=config.get_object("privateRoutes"),
        ),
        "data": Tier(subnets=network.subnet_ids["data"], egress="none"),
    },
)

pulumi.export("vpcId", network.vpc_id)
pulumi.export("subnetIds", routing.subnet_ids_by_zone)
pulumi.export("routeTableIds", routing.route_table_ids)
pulumi.export("diagram", routing.diagram)
