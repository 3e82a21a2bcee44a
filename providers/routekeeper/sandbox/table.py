"""One VPC route table. Its contents change through these methods, which keep the history."""

from dataclasses import dataclass, field

from routekeeper.sandbox.request import Json, Request
from routekeeper.sandbox.timeline import Timeline

DESTINATIONS = ("DestinationCidrBlock", "DestinationIpv6CidrBlock", "DestinationPrefixListId")
TARGETS = (
    *("GatewayId", "NatGatewayId", "TransitGatewayId", "VpcPeeringConnectionId"),
    *("NetworkInterfaceId", "InstanceId", "EgressOnlyInternetGatewayId", "VpcEndpointId"),
    *("CarrierGatewayId", "LocalGatewayId", "CoreNetworkArn", "OdbNetworkArn"),
)


def target_of(route: Json) -> str:
    return str(next(route[name] for name in TARGETS if name in route))


@dataclass
class Table:
    id: str
    vpc_id: str
    created_at: float
    routes: Timeline[Json] = field(default_factory=Timeline)
    learned: Timeline[Json] = field(default_factory=Timeline)
    tags: Timeline[str] = field(default_factory=Timeline)
    propagating: Timeline[str] = field(default_factory=Timeline)

    def set_route(self, request: Request, destination: str, route: Json | None) -> None:
        former = self.routes.put(destination, route, request.now)
        before, after = (target_of(each) if each else None for each in (former, route))
        request.record("route", self.id, destination, before, after)

    def set_tag(self, request: Request, key: str, value: str | None) -> None:
        request.record("tag", self.id, key, self.tags.put(key, value, request.now), value)

    def set_propagation(self, request: Request, gateway_id: str, *, enabled: bool) -> None:
        after = "enabled" if enabled else None
        before = self.propagating.put(gateway_id, after, request.now)
        request.record("propagation", self.id, gateway_id, before, after)

    def empty(self, request: Request) -> None:
        for destination, route in list(self.routes.now.items()):
            if target_of(route) != "local":
                self.set_route(request, destination, None)
        for gateway_id in list(self.propagating.now):
            self.set_propagation(request, gateway_id, enabled=False)
        for key in list(self.tags.now):
            self.set_tag(request, key, None)
