"""Route public, private and data tiers with Routekeeper. Pulumi.yaml describes the config."""

from typing import Any

import pulumi

from pulumi_routekeeper import Tier, TransitGatewayRoutes, VpcRouting

EGRESS = {"public": "internet", "private": "nat", "data": "none"}
# These are Pulumi.yaml's defaults. The engine hands them over as if the stack had set them.
NEW_VPC_DEFAULTS = {"cidrBlock": "10.0.0.0/16", "zones": ["a", "b", "c"], "sharedNatZone": ""}

config = pulumi.Config()


def refuse_secret(key: str) -> None:
    if pulumi.runtime.is_config_secret(config.full_key(key)):
        raise pulumi.RunError(f"{key} would show in resource names and IDs. Set it as --plaintext.")


def read_text(key: str) -> str:
    refuse_secret(key)
    return (config.get(key) or "").strip()


def read_object(key: str) -> Any:
    refuse_secret(key)
    return config.get_object(key) or {}


vpc_id: pulumi.Input[str] = read_text("vpcId")
internet_gateway_id: pulumi.Input[str] = read_text("internetGatewayId")
subnet_ids, nat_gateway_ids = read_object("subnetIds"), read_object("natGatewayIds")

if vpc_id:
    unused = []
    for key, default in NEW_VPC_DEFAULTS.items():
        value = read_object(key) if key == "zones" else read_text(key)
        if value and value != default:
            unused.append(key)
    if unused:
        raise pulumi.RunError(f"With vpcId, no VPC is built. Remove {', '.join(unused)}.")
else:
    if internet_gateway_id or subnet_ids or nat_gateway_ids:
        raise pulumi.RunError("Subnet and gateway IDs are for an existing VPC. Set vpcId too.")
    # The import is here so that routing an existing VPC needs no pulumi-aws plugin.
    from templates.vpc.network import Network

    network = Network(
        "net",
        cidr_block=read_text("cidrBlock"),
        zones=read_object("zones"),
        shared_nat_zone=read_text("sharedNatZone"),
    )
    vpc_id, internet_gateway_id = network.vpc_id, network.internet_gateway_id
    subnet_ids, nat_gateway_ids = network.subnet_ids, network.nat_gateway_ids

if not subnet_ids or subnet_ids.keys() - EGRESS.keys():
    raise pulumi.RunError(
        f"subnetIds takes the tiers {', '.join(EGRESS)}, and has {', '.join(subnet_ids) or 'none'}."
    )
routes = {tier: read_object(f"{tier}Routes") for tier in EGRESS}
for tier in EGRESS:
    if routes[tier] and tier not in subnet_ids:
        raise pulumi.RunError(f"{tier}Routes needs a {tier} tier. Add one to subnetIds.")

routing = VpcRouting(
    "net",
    vpc_id=vpc_id,
    internet_gateway_id=internet_gateway_id,
    nat_gateway_ids=nat_gateway_ids,
    tiers={
        tier: Tier(subnets=subnets, egress=EGRESS[tier], routes=routes[tier])
        for tier, subnets in subnet_ids.items()
    },
    on_loss=read_text("onLoss"),
    accepted_losses=read_object("acceptedLosses"),
    wait_until_ready=bool(config.get_bool("waitUntilReady")),
    packed=True,
)

if transit_routes := read_object("transitRoutes"):
    TransitGatewayRoutes(
        read_text("transitRoutesName") or "transit",
        transit_gateway_route_table_id=read_text("transitRouteTableId"),
        routes=transit_routes,
        packed=True,
    )

pulumi.export("vpcId", vpc_id)
pulumi.export("subnetIds", routing.subnet_ids_by_zone)
pulumi.export("routeTableIds", routing.route_table_ids)
pulumi.export("diagram", routing.diagram)
