"""Decide who reaches whom, with a transit gateway table for each segment that has a VPC."""

from collections.abc import Mapping

import pulumi_aws as aws
from settings import DEVELOPMENT, EGRESS, FLAT, INSPECTION, PRODUCTION, SHARED, Settings
from spoke import Spoke

from pulumi_routekeeper import Segment, TransitGatewayRouting, Via, VpcRouting

# Each segment reaches its own VPCs, and those of the segments listed here. A reply needs a route
# too, so list each pair both ways.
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
    """Declare each segment's table, with its attachments, propagations and static routes."""
    supernet = str(settings.supernet)
    in_use = {spoke.plan.segment for spoke in spokes.values()}

    def via(name: str) -> Via | None:
        """Return a target for the egress or inspection VPC, or None if the stack lacks that VPC."""
        if name not in in_use:
            return None
        # Traffic is sent to the VPC only once its own routes can pass the traffic on.
        return Via(spokes[name].attachment.id, depends_on=routing[name])

    egress, firewall = via(EGRESS), via(INSPECTION)

    def spokes_in(*segments: str) -> list[Spoke]:
        return [spokes[name] for name in settings.names_in(*segments)]

    def segment(name: str) -> Segment:
        # Without this blackhole, the default route would take development to production, by way
        # of the egress or the inspection VPC.
        routes = {supernet: "blackhole"}
        if egress and name != EGRESS:
            routes[ANYWHERE] = egress if name == INSPECTION else firewall or egress

        if name == EGRESS and firewall:
            sources, routes = [], {supernet: firewall}
        elif name in (EGRESS, INSPECTION):
            sources = list(REACHES)
        elif firewall:
            sources = [name]
            routes |= {str(each.plan.block): firewall for each in spokes_in(*REACHES[name])}
        else:
            sources = [name, *REACHES[name]]

        return Segment(
            attachments={each.name: each.attachment.id for each in spokes_in(name)},
            propagate_from=[each for each in sources if each in in_use],
            routes=routes,
        )

    return TransitGatewayRouting(
        "hub",
        transit_gateway_id=gateway.id,
        segments={name: segment(name) for name in sorted(in_use)},
        packed=True,
    )
