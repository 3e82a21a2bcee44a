"""Hold the contents of one VPC route table."""

from dataclasses import dataclass, field

from routekeeper.sandbox.formats import Json
from routekeeper.sandbox.request import Request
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
    name = "DestinationIpv6CidrBlock" if ":" in block else "DestinationCidrBlock"
    return {name: block, "GatewayId": LOCAL, "Origin": LOCAL_ORIGIN}


def target_of(route: Json) -> str:
    return str(next(route[name] for name in TARGETS if name in route))


def _is_static(route: Json | None) -> bool:
    return route is not None and route["Origin"] == "CreateRoute"


def _recorded_target(route: Json | None) -> str | None:
    """Return the target for the history, in which a plain local route counts as absent."""
    return target_of(route) if route and target_of(route) != LOCAL else None


@dataclass
class Table:
    """A Table changes through its `set_` methods, which record each change in the history."""

    id: str
    vpc_id: str
    created_at: float
    routes: Timeline[Json] = field(default_factory=Timeline)
    learned: Timeline[Json] = field(default_factory=Timeline)
    tags: Timeline[str] = field(default_factory=Timeline)
    propagating: Timeline[str] = field(default_factory=Timeline)
    endpoints: Timeline[str] = field(default_factory=Timeline)  # prefix lists, by endpoint
    static_count: int = 0  # how many routes count against the quota

    def listed_routes(self, as_of: float) -> list[Json]:
        """Return the local, static, endpoint and learned routes as they were at `as_of`."""
        of_endpoints = (
            {"DestinationPrefixListId": list_id, "GatewayId": endpoint_id, "Origin": "CreateRoute"}
            for endpoint_id, list_id in self.endpoints.at(as_of).items()
        )
        return [*self.routes.at(as_of).values(), *of_endpoints, *self.learned.at(as_of).values()]

    def is_local(self, destination: str) -> bool:
        """Tell whether the destination is one of the VPC's own blocks, whatever its target."""
        return self.routes.now.get(destination, {}).get("Origin") == LOCAL_ORIGIN

    def has_endpoint_for(self, destination: str) -> bool:
        return destination in self.endpoints.now.values()

    def set_route(self, request: Request, destination: str, route: Json | None) -> None:
        former = self.routes.put(destination, route, request.now)
        self.static_count += _is_static(route) - _is_static(former)
        request.record(
            "route", self.id, destination, _recorded_target(former), _recorded_target(route)
        )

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
        """Remove everything but the plain local routes, so that the history shows each loss."""
        for destination, route in list(self.routes.now.items()):
            if target_of(route) != LOCAL:
                self.set_route(request, destination, None)
        for gateway_id in list(self.propagating.now):
            self.set_propagation(request, gateway_id, enabled=False)
        for endpoint_id in list(self.endpoints.now):
            self.set_endpoint(request, endpoint_id, None)
        for key in list(self.tags.now):
            self.set_tag(request, key, None)
