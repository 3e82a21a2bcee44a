"""Answer the actions on the routes of a VPC table."""

from routekeeper.sandbox.errors import refusal
from routekeeper.sandbox.formats import Json, without_host_bits
from routekeeper.sandbox.request import Request
from routekeeper.sandbox.vpc.table import DESTINATIONS, TARGETS, Table, local_route, target_of
from routekeeper.sandbox.vpc.vpcs import Vpcs


class RouteActions:
    """Each public method answers the action of that name."""

    def __init__(self, vpcs: Vpcs) -> None:
        self._vpcs, self._inventory = vpcs, vpcs.inventory

    def create_route(self, request: Request) -> Json:
        table, destination, route = self._route(request)
        existing = table.routes.now.get(destination)
        if existing == route and request.accepts_identical_create():
            return {"Return": True}
        if existing or table.has_endpoint_for(destination):
            message = f"The route identified by {destination} already exists."
            raise refusal("RouteAlreadyExists", message)
        if table.static_count >= request.weather.routes_per_table:
            raise refusal("RouteLimitExceeded", "The maximum number of routes has been reached.")
        table.set_route(request, destination, route)
        return {"Return": True}

    def replace_route(self, request: Request) -> Json:
        if request.params.get("LocalTarget"):
            return self._restore_local_route(request)
        table, destination, route = self._route(request)
        if not _can_see_route(request, table, destination):
            message = f"There is no route defined for '{destination}' in the route table."
            raise refusal("InvalidParameterValue", message)
        if table.is_local(destination) and not self._is_middlebox(target_of(route)):
            message = "A local route takes an interface or a Gateway Load Balancer endpoint"
            raise refusal("InvalidParameterValue", message)
        origin = table.routes.now[destination]["Origin"]
        table.set_route(request, destination, route | {"Origin": origin})
        return {}

    def delete_route(self, request: Request) -> Json:
        table, (_, destination) = self._vpcs.table_to_write(request), _destination(request.params)
        if not _can_see_route(request, table, destination):
            raise refusal("InvalidRoute.NotFound", f"no route to {destination} in {table.id}")
        if table.is_local(destination):
            raise refusal("InvalidParameterValue", f"cannot remove local route {destination}")
        table.set_route(request, destination, None)
        return {}

    def learn_route(self, request: Request) -> Json:
        """Add a route as if a gateway had advertised it over BGP. EC2 has no such action."""
        table, destination, route = self._route(request)
        learned = route | {"Origin": "EnableVgwRoutePropagation"}
        table.learned.put(destination, learned, request.now)
        return {}

    def _restore_local_route(self, request: Request) -> Json:
        table, (_, destination) = self._vpcs.table_to_write(request), _destination(request.params)
        if any(name in request.params for name in TARGETS):
            raise refusal("InvalidParameterCombination", "The request needs exactly one target")
        if not table.is_local(destination):
            raise refusal("InvalidParameterValue", f"{destination} is not a block of the VPC")
        table.set_route(request, destination, local_route(destination))
        return {}

    def _is_middlebox(self, target: str) -> bool:
        """Tell whether the target is an interface or a Gateway Load Balancer endpoint."""
        if target.startswith("vpce-"):
            return bool(self._inventory.find(target).vpc_endpoint_type == "GatewayLoadBalancer")
        return target.startswith("eni-")

    def _route(self, request: Request) -> tuple[Table, str, Json]:
        """Check a write's parameters, and return its table, its destination and its route."""
        table, (name, destination) = (
            self._vpcs.table_to_write(request),
            _destination(request.params),
        )
        targets = {each: request.params[each] for each in TARGETS if each in request.params}
        if len(targets) != 1:
            raise refusal("InvalidParameterCombination", "The request needs exactly one target")
        [(target_name, target)] = targets.items()
        self._inventory.require(destination)
        self._inventory.require(target)
        if target.startswith(("igw-", "nat-")) and self._inventory.vpc_of(target) != table.vpc_id:
            pair = f"route table {table.id} and network gateway {target}"
            raise refusal("InvalidParameterValue", f"{pair} belong to different networks")
        if target_name == "VpcEndpointId":
            targets = {"GatewayId": target}
        elif target_name in ("NetworkInterfaceId", "InstanceId"):
            found = self._inventory.find(target)
            interface = found.nics[0] if target_name == "InstanceId" else found
            targets = {"NetworkInterfaceId": interface.id}
            if interface.instance:
                targets |= {
                    "InstanceId": interface.instance.id,
                    "InstanceOwnerId": self._inventory.account_id,
                }
        return table, destination, {name: destination, "Origin": "CreateRoute"} | targets


def _destination(params: Json) -> tuple[str, str]:
    """Return the name and the value of the one parameter that gives the destination."""
    names = [name for name in DESTINATIONS if name in params]
    if len(names) != 1:
        raise refusal("InvalidParameterCombination", "The request needs exactly one destination")
    given = params[names[0]]
    return names[0], given if given.startswith("pl-") else without_host_bits(given)


def _can_see_route(request: Request, table: Table, destination: str) -> bool:
    """Tell whether a write finds the route. Refuse a write to an endpoint's route."""
    if table.has_endpoint_for(destination):
        message = f"The route to {destination} belongs to a VPC endpoint"
        raise refusal("InvalidParameterValue", message)
    route = table.routes.now.get(destination)
    if route and route["Origin"] == "CreateRoute":
        return not request.is_entry_too_new(table.routes.added_at(destination))
    return route is not None
