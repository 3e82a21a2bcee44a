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
LOCAL = "local"
LOCAL_ORIGIN = "CreateRouteTable"


def local_route(block: str) -> Json:
    return {DESTINATIONS[":" in block]: block, "GatewayId": LOCAL, "Origin": LOCAL_ORIGIN}


def target_of(route: Json) -> str:
    return str(route[next(filter(route.__contains__, TARGETS))])


def _is_static(route: Json | None) -> bool:
    return route is not None and route["Origin"] == "CreateRoute"


@dataclass
class Table:
    id: str
    vpc_id: str
    created_at: float
    routes: Timeline[Json] = field(default_factory=Timeline)
    learned: Timeline[Json] = field(default_factory=Timeline)
    tags: Timeline[str] = field(default_factory=Timeline)
    propagating: Timeline[str] = field(default_factory=Timeline)
    endpoints: Timeline[str] = field(default_factory=Timeline)  # each one's prefix list
    static_count: int = 0  # of the routes that count against the quota

    def listed_routes(self, as_of: float) -> list[Json]:
        of_endpoints = (
            {"DestinationPrefixListId": list_id, "GatewayId": endpoint_id, "Origin": "CreateRoute"}
            for endpoint_id, list_id in self.endpoints.at(as_of).items()
        )
        return [*self.routes.at(as_of).values(), *of_endpoints, *self.learned.at(as_of).values()]

    def is_local(self, destination: str) -> bool:
        """Whether this is one of the VPC's own blocks, wherever it is sent."""
        return self.routes.now.get(destination, {}).get("Origin") == LOCAL_ORIGIN

    def has_endpoint_for(self, destination: str) -> bool:
        return destination in self.endpoints.now.values()

    def set_route(self, request: Request, destination: str, route: Json | None) -> None:
        former = self.routes.put(destination, route, request.now)
        self.static_count += _is_static(route) - _is_static(former)
        before, after = (
            target_of(each) if each and target_of(each) != LOCAL else None
            for each in (former, route)
        )
        request.record("route", self.id, destination, before, after)

    def set_tag(self, request: Request, key: str, value: str | None) -> None:
        request.record("tag", self.id, key, self.tags.put(key, value, request.now), value)

    def set_propagation(self, request: Request, gateway_id: str, *, enabled: bool) -> None:
        after = "enabled" if enabled else None
        before = self.propagating.put(gateway_id, after, request.now)
        request.record("propagation", self.id, gateway_id, before, after)

    def set_endpoint(self, request: Request, endpoint_id: str, list_id: str | None) -> None:
        former = self.endpoints.put(endpoint_id, list_id, request.now)
        before, after = ("associated" if each else None for each in (former, list_id))
        request.record("endpoint", self.id, endpoint_id, before, after)

    def empty(self, request: Request) -> None:
        for destination, route in list(self.routes.now.items()):
            if target_of(route) != LOCAL:
                self.set_route(request, destination, None)
        for gateway_id in list(self.propagating.now):
            self.set_propagation(request, gateway_id, enabled=False)
        for endpoint_id in list(self.endpoints.now):
            self.set_endpoint(request, endpoint_id, None)
        for key in list(self.tags.now):
            self.set_tag(request, key, None)
