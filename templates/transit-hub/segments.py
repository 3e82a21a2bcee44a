"""Who reaches whom: a table in the transit gateway for each segment that has a VPC."""

from collections.abc import Mapping

import pulumi_aws as aws
from settings import DEVELOPMENT, EGRESS, FLAT, INSPECTION, PRODUCTION, SHARED, Settings
from spoke import Spoke

from pulumi_routekeeper import Segment, TransitGatewayRouting, Via, VpcRouting

# Besides its own VPCs. A reply needs a route too, so list each pair both ways.
REACHES = {
    PRODUCTION: [SHARED, FLAT],
    DEVELOPMENT: [SHARED, FLAT],
    SHARED: [PRODUCTION, DEVELOPMENT, FLAT],
    FLAT: [PRODUCTION, DEVELOPMENT, SHARED],
}
ANYWHERE = "0.0.0.0/0"


def route_hub(
    gateway: aws.ec2transitgateway.TransitGateway,
    spokes: Mapping[str, Spoke],
    routing: Mapping[str, VpcRouting],
    settings: Settings,
) -> TransitGatewayRouting:
    supernet, in_use = str(settings.supernet), {spoke.plan.segment for spoke in spokes.values()}
    # Traffic is sent to these only once they can pass it on.
    egress, firewall = (
        Via(spokes[name].attachment.id, depends_on=routing[name]) if name in in_use else None
        for name in (EGRESS, INSPECTION)
    )

    def spokes_in(*segments: str) -> list[Spoke]:
        return [spokes[name] for name in settings.names_in(*segments)]

    def table(name: str) -> Segment:
        # Without it, the default route would take development to production, by way of the
        # egress or the inspection VPC.
        routes = {supernet: "blackhole"}
        if egress and name != EGRESS:
            routes[ANYWHERE] = egress if name == INSPECTION else firewall or egress

        if name == EGRESS and firewall:
            heard, routes = [], {supernet: firewall}
        elif name in (EGRESS, INSPECTION):
            heard = list(REACHES)
        elif firewall:
            heard = [name]
            routes |= {str(each.plan.block): firewall for each in spokes_in(*REACHES[name])}
        else:
            heard = [name, *REACHES[name]]

        return Segment(
            attachments={each.name: each.attachment.id for each in spokes_in(name)},
            propagate_from=[each for each in heard if each in in_use],
            routes=routes,
        )

    return TransitGatewayRouting(
        "hub",
        transit_gateway_id=gateway.id,
        segments={name: table(name) for name in sorted(in_use)},
        packed=True,
    )
