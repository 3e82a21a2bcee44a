"""VPC route tables as EC2 keeps them. Each public method is the action of that name."""

from collections.abc import Callable
from dataclasses import replace

from routekeeper.sandbox.associations import MAIN, Association
from routekeeper.sandbox.request import Json, Request, masked, not_found, refusal, tag_list
from routekeeper.sandbox.table import (
    DESTINATIONS,
    LOCAL,
    LOCAL_ORIGIN,
    TARGETS,
    Table,
    local_route,
    target_of,
)
from routekeeper.sandbox.vpcs import Vpcs


class VpcRouting:
    def __init__(self, vpcs: Vpcs, new_id: Callable[[str], str]) -> None:
        self._vpcs, self._inventory, self._new_id = vpcs, vpcs.inventory, new_id
        self._tables, self._associations = vpcs.tables, vpcs.associations
        self._tokens: dict[str, Json] = {}

    def create_route_table(self, request: Request) -> Json:
        token = request.params.get("ClientToken") or self._new_id("token")
        if token not in self._tokens:
            self._inventory.require(request.params["VpcId"])
            table = self._vpcs.add_table(self._new_id("rtb"), request.params["VpcId"], request.now)
            request.record("table", table.id, "", None, table.vpc_id)
            for key, value in request.specified_tags.items():
                table.set_tag(request, key, value)
            self._tokens[token] = {"RouteTable": self._describe(table, [], request)}
        return self._tokens[token]

    def delete_route_table(self, request: Request) -> Json:
        table = self._table(request)
        if any(each.table_id == table.id for each in self._associations.now.values()):
            message = f"The routeTable '{table.id}' has dependencies and cannot be deleted."
            raise refusal("DependencyViolation", message)
        self._vpcs.remove_table(request, table)
        return {}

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
        if not _sees_route(request, table, destination):
            message = f"There is no route defined for '{destination}' in the route table."
            raise refusal("InvalidParameterValue", message)
        if table.is_local(destination) and not self._is_middlebox(target_of(route)):
            message = "A local route takes an interface or a Gateway Load Balancer endpoint"
            raise refusal("InvalidParameterValue", message)
        origin = table.routes.now[destination]["Origin"]
        table.set_route(request, destination, route | {"Origin": origin})
        return {}

    def delete_route(self, request: Request) -> Json:
        table, (_, destination) = self._table(request), _destination(request.params)
        if not _sees_route(request, table, destination):
            raise refusal("InvalidRoute.NotFound", f"no route to {destination} in {table.id}")
        if table.is_local(destination):
            raise refusal("InvalidParameterValue", f"cannot remove local route {destination}")
        table.set_route(request, destination, None)
        return {}

    def learn_route(self, request: Request) -> Json:
        """Not an EC2 action: a gateway advertises a route over BGP."""
        table, destination, route = self._route(request)
        learned = route | {"Origin": "EnableVgwRoutePropagation"}
        table.learned.put(destination, learned, request.now)
        return {}

    def associate_route_table(self, request: Request) -> Json:
        table, (role, user) = self._table(request), _user(request.params)
        self._require_in_vpc(user, table)
        association = self._associations.now.get(user)
        if association is None:
            association = self._associate(request, role, user, table)
        elif association.table_id != table.id or not request.accepts_identical_create():
            raise refusal("Resource.AlreadyAssociated", f"{user} already has a route table")
        return {"AssociationId": association.id, "AssociationState": association.state(request)}

    def replace_route_table_association(self, request: Request) -> Json:
        old, table = self._association(request), self._table(request)
        self._require_in_vpc(old.user, table)
        new = self._associate(request, old.role, old.user, table)
        return {"NewAssociationId": new.id, "AssociationState": new.state(request)}

    def disassociate_route_table(self, request: Request) -> Json:
        association = self._association(request)
        if association.role == MAIN:
            raise refusal("InvalidParameterValue", "cannot disassociate the main route table")
        self._associations.change(request, association.user, None)
        return {}

    def associate_pool(self, request: Request) -> Json:
        """Not an EC2 action: a table gains an association with neither subnet nor gateway."""
        role, table = "PublicIpv4Pool", self._table(request)
        return {"AssociationId": self._associate(request, role, request.params[role], table).id}

    def fail_association(self, request: Request) -> Json:
        """Not an EC2 action: a subnet's or gateway's association stays listed, to no effect."""
        _, user = _user(request.params)
        if user not in self._associations.now:
            raise refusal("InvalidAssociationID.NotFound", f"{user} has no association")
        failed = replace(self._associations.now[user], failure=request.params["StatusMessage"])
        self._associations.change(request, user, failed)
        return {}

    def enable_vgw_route_propagation(self, request: Request) -> Json:
        table, gateway_id = self._table(request), request.params["GatewayId"]
        self._inventory.require(gateway_id)
        attachments = self._inventory.find(gateway_id).attachments
        if table.vpc_id not in attachments or attachments[table.vpc_id].state != "attached":
            raise refusal("Gateway.NotAttached", f"{gateway_id} is not attached to {table.vpc_id}")
        table.set_propagation(request, gateway_id, enabled=True)
        return {}

    def disable_vgw_route_propagation(self, request: Request) -> Json:
        self._table(request).set_propagation(request, request.params["GatewayId"], enabled=False)
        return {}

    def describe_route_tables(self, request: Request) -> Json:
        self._vpcs.notice()
        tables = self._tables.at(request.as_of)
        wanted = request.params.get("RouteTableIds") or list(tables)
        if missing := set(wanted) - set(tables):
            raise not_found("InvalidRouteTableID.NotFound", min(missing))
        users = self._associations.by_table(request)
        matches = [tables[table_id] for table_id in wanted]
        for name, values in request.filters.items():
            accepted = set(values)
            matches = [
                table
                for table in matches
                if accepted & _filter_values(name, table, users[table.id], request.as_of)
            ]
        found = [self._describe(table, users[table.id], request) for table in matches]
        page, more = request.page(found, len(found))
        return {"RouteTables": page} | more

    def _describe(self, table: Table, users: list[Association], request: Request) -> Json:
        as_of = request.as_of
        routes = table.listed_routes(as_of)
        if table.learned.now and int(table.id[-1], 16) % 2:
            # EC2 promises no order between a learned and a static route to one destination.
            routes.reverse()
        targets = list(map(target_of, routes))
        alive = {each: self._inventory.is_alive(each) for each in set(targets)}
        return {
            "RouteTableId": table.id,
            "VpcId": table.vpc_id,
            "OwnerId": self._inventory.account_id,
            "Routes": [
                self._describe_route(route, alive[target], request)
                for route, target in zip(routes, targets, strict=True)
            ],
            "Associations": [each.describe(request) for each in users],
            "PropagatingVgws": [{"GatewayId": each} for each in table.propagating.at(as_of)],
            "Tags": tag_list(table.tags.at(as_of)),
        }

    def _describe_route(self, route: Json, is_alive: bool, request: Request) -> Json:
        if route["Origin"] == LOCAL_ORIGIN and target_of(route) != LOCAL:
            route = route | {"Origin": request.either(LOCAL_ORIGIN, "CreateRoute")}
        if "InstanceId" in route and not self._inventory.is_alive(route["InstanceId"]):
            # EC2 forgets a terminated instance, and names only the interface that it had.
            route = {name: route[name] for name in route if not name.startswith("Instance")}
            is_alive = False
        return route | {"State": "active" if is_alive else "blackhole"}

    def _table(self, request: Request) -> Table:
        return self._vpcs.to_write(request, request.params["RouteTableId"])

    def _restore_local_route(self, request: Request) -> Json:
        table, (_, destination) = self._table(request), _destination(request.params)
        if any(name in request.params for name in TARGETS):
            raise refusal("InvalidParameterCombination", "The request needs exactly one target")
        if not table.is_local(destination):
            raise refusal("InvalidParameterValue", f"{destination} is not a block of the VPC")
        table.set_route(request, destination, local_route(destination))
        return {}

    def _is_middlebox(self, target: str) -> bool:
        if target.startswith("vpce-"):
            return bool(self._inventory.find(target).vpc_endpoint_type == "GatewayLoadBalancer")
        return target.startswith("eni-")

    def _route(self, request: Request) -> tuple[Table, str, Json]:
        table, (name, destination) = self._table(request), _destination(request.params)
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

    def _association(self, request: Request) -> Association:
        self._vpcs.notice()
        return self._associations.named_by(request)

    def _require_in_vpc(self, user: str, table: Table) -> None:
        self._inventory.require(user)
        vpc_id = self._inventory.find(user).vpc_id if user.startswith("subnet-") else user
        if vpc_id.startswith("vpc-") and vpc_id != table.vpc_id:
            message = f"{table.id} and {user} belong to different networks"
            raise refusal("InvalidParameterValue", message)

    def _associate(self, request: Request, role: str, user: str, table: Table) -> Association:
        association = Association(self._new_id("rtbassoc"), table.id, role, user, request.now)
        self._associations.change(request, user, association)
        return association


def _destination(params: Json) -> tuple[str, str]:
    names = [name for name in DESTINATIONS if name in params]
    if len(names) != 1:
        raise refusal("InvalidParameterCombination", "The request needs exactly one destination")
    given = params[names[0]]
    return names[0], given if given.startswith("pl-") else masked(given)


def _user(params: Json) -> tuple[str, str]:
    role = "SubnetId" if params.get("SubnetId") else "GatewayId"
    return role, params[role]


def _sees_route(request: Request, table: Table, destination: str) -> bool:
    if table.has_endpoint_for(destination):
        message = f"The route to {destination} belongs to a VPC endpoint"
        raise refusal("InvalidParameterValue", message)
    route = table.routes.now.get(destination)
    if route and route["Origin"] == "CreateRoute":
        return not request.misses_entry(table.routes.added_at(destination))
    return route is not None


def _filter_values(
    name: str, table: Table, users: list[Association], as_of: float
) -> set[str | None]:
    if name.startswith("tag:"):
        return {table.tags.at(as_of).get(name.removeprefix("tag:"))}
    match name:
        case "route-table-id":
            return {table.id}
        case "vpc-id":
            return {table.vpc_id}
        case "association.subnet-id" | "association.gateway-id":
            return {each.user for each in users}
        case "association.main":
            return {str(any(each.role == MAIN for each in users)).lower()}
        case "association.route-table-association-id":
            return {each.id for each in users}
    raise refusal("InvalidParameterValue", f"The sandbox has no filter '{name}'")
