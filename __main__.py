"""Public, private and data tiers, routed by Routekeeper. Pulumi.yaml describes the config."""

from typing import Any

import pulumi

from pulumi_routekeeper import Tier, TransitGatewayRoutes, VpcRouting

EGRESS = {"public": "internet", "private": "nat", "data": "none"}
# Pulumi.yaml's defaults, which the engine hands over as if the stack had set them.
NEW_VPC_DEFAULTS = {"cidrBlock": "10.0.0.0/16", "zones": ["a", "b", "c"], "sharedNatZone": ""}

config = pulumi.Config()


def plain(key: str) -> str:
    if pulumi.runtime.is_config_secret(config.full_key(key)):
        raise pulumi.RunError(f"{key} would show in resource names and IDs. Set it as --plaintext.")
    return key


def text(key: str) -> str:
    return (config.get(plain(key)) or "").strip()


def structure(key: str) -> Any:
    return config.get_object(plain(key)) or {}


vpc_id: pulumi.Input[str] = text("vpcId")
internet_gateway_id: pulumi.Input[str] = text("internetGatewayId")
subnet_ids, nat_gateway_ids = structure("subnetIds"), structure("natGatewayIds")

if vpc_id:
    if unused := [
        key
        for key, default in NEW_VPC_DEFAULTS.items()
        if (value := structure(key) if key == "zones" else text(key)) and value != default
    ]:
        raise pulumi.RunError(f"With vpcId, no VPC is built. Remove {', '.join(unused)}.")
else:
    if internet_gateway_id or subnet_ids or nat_gateway_ids:
        raise pulumi.RunError("Subnet and gateway IDs are for an existing VPC. Set vpcId too.")
    # Imported here, so that routing an existing VPC needs no pulumi-aws plugin.
    from templates.vpc.network import Network

    network = Network(
        "net",
        cidr_block=text("cidrBlock"),
        zones=structure("zones"),
        shared_nat_zone=text("sharedNatZone"),
    )
    vpc_id, internet_gateway_id = network.vpc_id, network.internet_gateway_id
    subnet_ids, nat_gateway_ids = network.subnet_ids, network.nat_gateway_ids

if not subnet_ids or subnet_ids.keys() - EGRESS.keys():
    raise pulumi.RunError(
        f"subnetIds takes the tiers {', '.join(EGRESS)}, and has {', '.join(subnet_ids) or 'none'}."
    )
routes = {"private": structure("privateRoutes")}
if routes["private"] and "private" not in subnet_ids:
    raise pulumi.RunError("privateRoutes needs a private tier. Add one to subnetIds.")

routing = VpcRouting(
    "net",
    vpc_id=vpc_id,
    internet_gateway_id=internet_gateway_id,
    nat_gateway_ids=nat_gateway_ids,
    tiers={
        tier: Tier(subnets=subnets, egress=EGRESS[tier], routes=routes.get(tier))
        for tier, subnets in subnet_ids.items()
    },
    on_loss=text("onLoss"),
    wait_until_ready=bool(config.get_bool("waitUntilReady")),
    packed=True,
)

if transit_routes := structure("transitRoutes"):
    TransitGatewayRoutes(
        text("transitRoutesName") or "transit",
        transit_gateway_route_table_id=text("transitRouteTableId"),
        routes=transit_routes,
        packed=True,
    )

pulumi.export("vpcId", vpc_id)
pulumi.export("subnetIds", routing.subnet_ids_by_zone)
pulumi.export("routeTableIds", routing.route_table_ids)
pulumi.export("diagram", routing.diagram)
