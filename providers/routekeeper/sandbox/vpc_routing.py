"""VPC route tables as EC2 keeps them. Each public method is the action of that name."""

from dataclasses import dataclass, field
from math import inf
from random import Random

from routekeeper.sandbox.inventory import Inventory
from routekeeper.sandbox.request import Json, Request, masked, not_found, refusal
from routekeeper.sandbox.timeline import Timeline

DESTINATIONS = ("DestinationCidrBlock", "DestinationIpv6CidrBlock", "DestinationPrefixListId")
TARGETS = (
    *("GatewayId", "NatGatewayId", "TransitGatewayId", "VpcPeeringConnectionId"),
    *("NetworkInterfaceId", "InstanceId", "EgressOnlyInternetGatewayId", "VpcEndpointId"),
    *("CarrierGatewayId", "LocalGatewayId", "CoreNetworkArn", "OdbNetworkArn"),
)


@dataclass
class Table:
    id: str
    vpc_id: str
    created_at: float
    routes: Timeline[Json] = field(default_factory=Timeline)
    learned: Timeline[Json] = field(default_factory=Timeline)
    tags: Timeline[str] = field(default_factory=Timeline)
    propagating: Timeline[bool] = field(default_factory=Timeline)


@dataclass(frozen=True)
class Association:
    id: str
    table_id: str


def target_of(route: Json) -> str:
    return str(next(route[name] for name in TARGETS if name in route))


class VpcRouting:
    def __init__(self, inventory: Inventory, account_id: str, random: Random) -> None:
        self._inventory, self._account_id, self._random = inventory, account_id, random
        self._tables: Timeline[Table] = Timeline()
        # By subnet or gateway, and each main association by VPC.
        self._associations: Timeline[Association] = Timeline()
        self._tokens: dict[str, Json] = {}

    def create_route_table(self, request: Request) -> Json:
        token = request.params.get("ClientToken") or self._new_id("token")
        if token not in self._tokens:
            self._inventory.require(request.params["VpcId"])
            table = self._add_table(self._new_id("rtb"), request.params["VpcId"], request.now)
            for specification in request.params.get("TagSpecifications", ()):
                for tag in specification["Tags"]:
                    table.tags.put(tag["Key"], tag.get("Value", ""), request.now)
            self._tokens[token] = {"RouteTable": self._describe(table, {}, inf)}
        return self._tokens[token]

    def delete_route_table(self, request: Request) -> Json:
        table = self._table(request)
        if any(each.table_id == table.id for each in self._associations.now.values()):
            message = f"The routeTable '{table.id}' has dependencies and cannot be deleted."
            raise refusal("DependencyViolation", message)
        self._tables.put(table.id, None, request.now)
        return {}

    def create_tags(self, request: Request) -> Json:
        for table_id in request.params["Resources"]:
            for tag in request.params["Tags"]:
                self._table(request, table_id).tags.put(
                    tag["Key"], tag.get("Value", ""), request.now
                )
        return {}

    def delete_tags(self, request: Request) -> Json:
        for table_id in request.params["Resources"]:
            tags = self._table(request, table_id).tags
            for key in [tag["Key"] for tag in request.params.get("Tags", ())] or list(tags.now):
                tags.put(key, None, request.now)
        return {}

    def create_route(self, request: Request) -> Json:
        table, (destination, route) = self._table(request), self._route(request)
        existing = table.routes.now.get(destination)
        if existing == route and request.accepts_identical_create():
            return {"Return": True}
        if existing:
            message = f"The route identified by {destination} already exists."
            raise refusal("RouteAlreadyExists", message)
        static = sum(each["Origin"] == "CreateRoute" for each in table.routes.now.values())
        if static >= request.weather.routes_per_table:
            raise refusal("RouteLimitExceeded", "The maximum number of routes has been reached.")
        table.routes.put(destination, route, request.now)
        return {"Return": True}

    def replace_route(self, request: Request) -> Json:
        table, (destination, route) = self._table(request), self._route(request)
        if destination not in table.routes.now:
            message = f"There is no route defined for '{destination}' in the route table."
            raise refusal("InvalidParameterValue", message)
        origin = table.routes.now[destination]["Origin"]
        table.routes.put(destination, route | {"Origin": origin}, request.now)
        return {}

    def delete_route(self, request: Request) -> Json:
        table, (_, destination) = self._table(request), _destination(request.params)
        if destination not in table.routes.now:
            raise refusal("InvalidRoute.NotFound", f"no route to {destination} in {table.id}")
        if table.routes.now[destination]["Origin"] == "CreateRouteTable":
            raise refusal("InvalidParameterValue", f"cannot remove local route {destination}")
        table.routes.put(destination, None, request.now)
        return {}

    def learn_route(self, request: Request) -> Json:
        """Not an EC2 action: a gateway advertises a route over BGP."""
        destination, route = self._route(request)
        learned = route | {"Origin": "EnableVgwRoutePropagation"}
        self._table(request).learned.put(destination, learned, request.now)
        return {}

    def associate_route_table(self, request: Request) -> Json:
        table = self._table(request)
        user = request.params.get("SubnetId") or request.params["GatewayId"]
        self._require_in_vpc(user, table)
        if existing := self._associations.now.get(user):
            if existing.table_id == table.id and request.accepts_identical_create():
                return {"AssociationId": existing.id}
            raise refusal("Resource.AlreadyAssociated", f"{user} already has a route table")
        return {"AssociationId": self._associate(user, table.id, request.now)}

    def replace_route_table_association(self, request: Request) -> Json:
        user, table = self._user_of(request), self._table(request)
        self._require_in_vpc(user, table)
        return {"NewAssociationId": self._associate(user, table.id, request.now)}

    def disassociate_route_table(self, request: Request) -> Json:
        user = self._user_of(request)
        if user.startswith("vpc-"):
            raise refusal("InvalidParameterValue", "cannot disassociate the main route table")
        self._associations.put(user, None, request.now)
        return {}

    def enable_vgw_route_propagation(self, request: Request) -> Json:
        table, gateway_id = self._table(request), request.params["GatewayId"]
        self._inventory.require(gateway_id)
        attachments = self._inventory.find(gateway_id).attachments
        if table.vpc_id not in attachments or attachments[table.vpc_id].state != "attached":
            raise refusal("Gateway.NotAttached", f"{gateway_id} is not attached to {table.vpc_id}")
        table.propagating.put(gateway_id, True, request.now)
        return {}

    def disable_vgw_route_propagation(self, request: Request) -> Json:
        self._table(request).propagating.put(request.params["GatewayId"], None, request.now)
        return {}

    def describe_route_tables(self, request: Request) -> Json:
        self._notice_new_vpcs()
        tables = self._tables.at(request.as_of)
        wanted = request.params.get("RouteTableIds") or list(tables)
        if missing := set(wanted) - set(tables):
            raise not_found("InvalidRouteTableID.NotFound", min(missing))
        users: dict[str, dict[str, Association]] = {table_id: {} for table_id in tables}
        for user, association in self._associations.at(request.as_of).items():
            users[association.table_id][user] = association
        filters = request.filters.items()
        found = [
            self._describe(table, users[table.id], request.as_of)
            for table in (tables[table_id] for table_id in wanted)
            if all(
                set(values) & _filter_values(name, table, users[table.id], request.as_of)
                for name, values in filters
            )
        ]
        page, more = request.page(found, len(found))
        return {"RouteTables": page} | more

    def _describe(self, table: Table, users: dict[str, Association], as_of: float) -> Json:
        routes = [*table.routes.at(as_of).values(), *table.learned.at(as_of).values()]
        if table.learned.now and int(table.id[-1], 16) % 2:
            # EC2 promises no order between a learned and a static route to one destination.
            routes.reverse()
        alive = {each: self._inventory.is_alive(each) for each in {target_of(r) for r in routes}}
        return {
            "RouteTableId": table.id,
            "VpcId": table.vpc_id,
            "OwnerId": self._account_id,
            "Routes": [
                route | {"State": "active" if alive[target_of(route)] else "blackhole"}
                for route in routes
            ],
            "Associations": [_describe_association(*each) for each in users.items()],
            "PropagatingVgws": [{"GatewayId": each} for each in table.propagating.at(as_of)],
            "Tags": [{"Key": key, "Value": value} for key, value in table.tags.at(as_of).items()],
        }

    def _table(self, request: Request, table_id: str | None = None) -> Table:
        table_id = table_id or request.params["RouteTableId"]
        if table_id not in self._tables.now:
            self._notice_new_vpcs()
        table = self._tables.now.get(table_id)
        if table and request.now < table.created_at + request.weather.new_table_seconds:
            request.faults["unseen new table"] += 1
            table = None
        if table is None:
            raise not_found("InvalidRouteTableID.NotFound", table_id)
        return table

    def _route(self, request: Request) -> tuple[str, Json]:
        name, destination = _destination(request.params)
        targets = {each: request.params[each] for each in TARGETS if each in request.params}
        if len(targets) != 1:
            raise refusal("InvalidParameterCombination", "The request needs exactly one target")
        [(target_name, target)] = targets.items()
        self._inventory.require(destination)
        self._inventory.require(target)
        if target_name == "VpcEndpointId":
            targets = {"GatewayId": target}
        elif target_name in ("NetworkInterfaceId", "InstanceId"):
            found = self._inventory.find(target)
            interface = found.nics[0] if target_name == "InstanceId" else found
            targets = {"NetworkInterfaceId": interface.id}
            if interface.instance:
                targets |= {
                    "InstanceId": interface.instance.id,
                    "InstanceOwnerId": self._account_id,
                }
        return destination, {name: destination, "Origin": "CreateRoute"} | targets

    def _user_of(self, request: Request) -> str:
        self._notice_new_vpcs()
        for user, association in self._associations.now.items():
            if association.id == request.params["AssociationId"]:
                return user
        raise not_found("InvalidAssociationID.NotFound", request.params["AssociationId"])

    def _require_in_vpc(self, user: str, table: Table) -> None:
        self._inventory.require(user)
        vpc_id = self._inventory.find(user).vpc_id if user.startswith("subnet-") else user
        if vpc_id.startswith("vpc-") and vpc_id != table.vpc_id:
            message = f"{table.id} and {user} belong to different networks"
            raise refusal("InvalidParameterValue", message)

    def _associate(self, user: str, table_id: str, time: float) -> str:
        association = Association(self._new_id("rtbassoc"), table_id)
        self._associations.put(user, association, time)
        return association.id

    def _notice_new_vpcs(self) -> None:
        for vpc_id, table_id in self._inventory.main_tables().items():
            if vpc_id not in self._associations.now and self._inventory.is_alive(vpc_id):
                self._add_table(table_id, vpc_id, -inf)
                self._associate(vpc_id, table_id, -inf)

    def _add_table(self, table_id: str, vpc_id: str, time: float) -> Table:
        table = Table(table_id, vpc_id, time)
        for block in map(masked, self._inventory.blocks(vpc_id)):
            local = {DESTINATIONS[":" in block]: block, "GatewayId": "local"}
            table.routes.put(block, local | {"Origin": "CreateRouteTable"}, time)
        self._tables.put(table_id, table, time)
        return table

    def _new_id(self, prefix: str) -> str:
        return f"{prefix}-{self._random.getrandbits(68):017x}"


def _destination(params: Json) -> tuple[str, str]:
    names = [name for name in DESTINATIONS if name in params]
    if len(names) != 1:
        raise refusal("InvalidParameterCombination", "The request needs exactly one destination")
    given = params[names[0]]
    return names[0], given if given.startswith("pl-") else masked(given)


def _describe_association(user: str, association: Association) -> Json:
    kind = user.partition("-")[0]
    return {
        "RouteTableAssociationId": association.id,
        "RouteTableId": association.table_id,
        "Main": kind == "vpc",
        "AssociationState": {"State": "associated"},
    } | ({} if kind == "vpc" else {"SubnetId" if kind == "subnet" else "GatewayId": user})


def _filter_values(
    name: str, table: Table, users: dict[str, Association], as_of: float
) -> set[str | None]:
    if name.startswith("tag:"):
        return {table.tags.at(as_of).get(name.removeprefix("tag:"))}
    match name:
        case "route-table-id":
            return {table.id}
        case "vpc-id":
            return {table.vpc_id}
        case "association.subnet-id" | "association.gateway-id":
            return set(users)
        case "association.main":
            return {str(table.vpc_id in users).lower()}
        case "association.route-table-association-id":
            return {association.id for association in users.values()}
    raise refusal("InvalidParameterValue", f"The sandbox has no filter '{name}'")
