"""Answer the actions that create, delete and describe VPC tables."""

from routekeeper.sandbox.errors import not_found, refusal
from routekeeper.sandbox.formats import Json, tag_list
from routekeeper.sandbox.request import Request
from routekeeper.sandbox.vpc.association import MAIN, Association
from routekeeper.sandbox.vpc.table import LOCAL, LOCAL_ORIGIN, Table, target_of
from routekeeper.sandbox.vpc.vpcs import Vpcs


class TableActions:
    """Each public method answers the EC2 action of that name."""

    def __init__(self, vpcs: Vpcs) -> None:
        self._vpcs, self._inventory, self._new_id = vpcs, vpcs.inventory, vpcs.new_id
        self._tables, self._associations = vpcs.tables, vpcs.associations
        self._replies_by_token: dict[str, Json] = {}

    def create_route_table(self, request: Request) -> Json:
        token = request.params.get("ClientToken") or self._new_id("token")
        if token not in self._replies_by_token:
            self._inventory.require(request.params["VpcId"])
            table = self._vpcs.add_table(self._new_id("rtb"), request.params["VpcId"], request.now)
            request.record("table", table.id, "", None, table.vpc_id)
            for key, value in request.specified_tags.items():
                table.set_tag(request, key, value)
            self._replies_by_token[token] = {"RouteTable": self._describe(table, [], request)}
        return self._replies_by_token[token]

    def delete_route_table(self, request: Request) -> Json:
        table = self._vpcs.table_to_write(request)
        if any(each.table_id == table.id for each in self._associations.now.values()):
            message = f"The routeTable '{table.id}' has dependencies and cannot be deleted."
            raise refusal("DependencyViolation", message)
        self._vpcs.remove_table(request, table)
        return {}

    def describe_route_tables(self, request: Request) -> Json:
        self._vpcs.add_main_tables()
        tables = self._tables.at(request.as_of)
        wanted = request.params.get("RouteTableIds") or list(tables)
        if missing := set(wanted) - set(tables):
            raise not_found("InvalidRouteTableID.NotFound", min(missing))
        associations = self._associations.by_table(request)
        matches = [tables[table_id] for table_id in wanted]
        for name, values in request.filters.items():
            accepted = set(values)
            matches = [
                table
                for table in matches
                if accepted & _filter_values(name, table, associations[table.id], request.as_of)
            ]
        found = [self._describe(table, associations[table.id], request) for table in matches]
        page, more = request.page(found, len(found))
        return {"RouteTables": page} | more

    def _describe(self, table: Table, associations: list[Association], request: Request) -> Json:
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
            "Associations": [each.describe(request) for each in associations],
            "PropagatingVgws": [{"GatewayId": each} for each in table.propagating.at(as_of)],
            "Tags": tag_list(table.tags.at(as_of)),
        }

    def _describe_route(self, route: Json, is_alive: bool, request: Request) -> Json:
        if route["Origin"] == LOCAL_ORIGIN and target_of(route) != LOCAL:
            route = route | {"Origin": request.usual_or_other(LOCAL_ORIGIN, "CreateRoute")}
        if "InstanceId" in route and not self._inventory.is_alive(route["InstanceId"]):
            # EC2 forgets a terminated instance, and names only the interface that it had.
            route = {name: route[name] for name in route if not name.startswith("Instance")}
            is_alive = False
        return route | {"State": "active" if is_alive else "blackhole"}


def _filter_values(
    name: str, table: Table, associations: list[Association], as_of: float
) -> set[str | None]:
    """Return the values by which the filter `name` can match a table."""
    if name.startswith("tag:"):
        return {table.tags.at(as_of).get(name.removeprefix("tag:"))}
    match name:
        case "route-table-id":
            return {table.id}
        case "vpc-id":
            return {table.vpc_id}
        case "association.subnet-id" | "association.gateway-id":
            return {each.resource_id for each in associations}
        case "association.main":
            return {str(any(each.id_field == MAIN for each in associations)).lower()}
        case "association.route-table-association-id":
            return {each.id for each in associations}
    raise refusal("InvalidParameterValue", f"The sandbox has no filter '{name}'")
