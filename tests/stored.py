"""Build the routing that a stored state file describes, without the code under test."""

from hashlib import sha256
from string import Template

ORIGINAL_MAIN_TAG = "routekeeper:original-main-table"
_TARGET_FIELDS = {
    "eigw": "EgressOnlyInternetGatewayId",
    "eni": "NetworkInterfaceId",
    "igw": "GatewayId",
    "nat": "NatGatewayId",
    "pcx": "VpcPeeringConnectionId",
    "tgw": "TransitGatewayId",
    "vpce": "VpcEndpointId",
}


def owner_tag(owner, vpc_id):
    return sha256(f"{owner}\n{vpc_id}".encode()).hexdigest()[:32]


class Scene:
    """A scene holds routing in the sandbox, and the ID for each of a state file's blanks.

    A blank is a placeholder such as `${nat}`. The methods take the names of blanks, not IDs.
    """

    def __init__(self, sandbox, **ids):
        self.ids, self._sandbox = ids, sandbox
        self._given_transit_tables, self._hubs = set(self._with_prefix("tgw-rtb-")), set()

    def table(self, name, vpc, owner, tags):
        table_id = self._sandbox.new_table(self.ids[vpc])
        self.ids |= {name: table_id, f"{name}_owner": owner}
        self._tag(name, tags | {"routekeeper:owner": owner})

    def transit_table(self, name, hub, owner, tags, *, members=(), heard=()):
        made = self._sandbox.act("CreateTransitGatewayRouteTable", TransitGatewayId=self.ids[hub])
        table_id = made["TransitGatewayRouteTable"]["TransitGatewayRouteTableId"]
        self.ids |= {name: table_id, f"{name}_owner": owner}
        self._hubs.add(self.ids[hub])
        self._tag(name, tags | {"routekeeper:owner": owner})
        for member in members:
            self._in_transit("AssociateTransitGatewayRouteTable", name, member)
        for source in heard:
            self._in_transit("EnableTransitGatewayRouteTablePropagation", name, source)

    def routes(self, table, routes):
        for destination, target in routes.items():
            if self.ids[table].startswith("tgw-"):
                self._transit_route(table, destination, target)
            else:
                self._route(table, destination, self.ids[target])

    def point_at(self, table, destination, interface):
        """Retarget a route to a network interface, as a failover script would."""
        way = {"DestinationCidrBlock": destination, "NetworkInterfaceId": self.ids[interface]}
        self._sandbox.act("ReplaceRoute", RouteTableId=self.ids[table], **way)

    def propagate(self, table, gateway):
        self._sandbox.act(
            "EnableVgwRoutePropagation", RouteTableId=self.ids[table], GatewayId=self.ids[gateway]
        )

    def serve(self, table, endpoint):
        self._sandbox.act(
            "ModifyVpcEndpoint",
            VpcEndpointId=self.ids[endpoint],
            AddRouteTableIds=[self.ids[table]],
        )

    def associate(self, table, user):
        field = "SubnetId" if self.ids[user].startswith("subnet-") else "GatewayId"
        reply = self._sandbox.act(
            "AssociateRouteTable", RouteTableId=self.ids[table], **{field: self.ids[user]}
        )
        self.ids[f"{table}_association"] = reply["AssociationId"]

    def make_main(self, table, original):
        found = self._sandbox.act("DescribeRouteTables", RouteTableIds=[self.ids[original]])
        [main] = found["RouteTables"][0]["Associations"]
        reply = self._sandbox.act(
            "ReplaceRouteTableAssociation",
            AssociationId=main["RouteTableAssociationId"],
            RouteTableId=self.ids[table],
        )
        self.ids[f"{table}_association"] = reply["NewAssociationId"]
        self._tag(table, {ORIGINAL_MAIN_TAG: self.ids[original]})

    def fill(self, path):
        return Template(path.read_text()).safe_substitute(self.ids, endpoint=self._sandbox.url)

    def targets(self):
        """Return the target of each route, by table and destination."""
        return {
            (table_id, destination): target
            for table_id in self.tables() | self._given_transit_tables
            for destination, target in self._sandbox.truth.routes(table_id).items()
        }

    def tables(self):
        truth = self._sandbox.truth
        in_vpcs = {table_id for vpc in self._with_prefix("vpc-") for table_id in truth.tables(vpc)}
        return in_vpcs.union(*map(truth.transit_tables, self._hubs))

    def assert_retargeted(self, before, **new_ids):
        """Check that each route to these blanks moved by one call, and no other route changed."""
        moves = {self.ids[name]: new_id for name, new_id in new_ids.items()}
        assert self.targets() == {slot: moves.get(old, old) for slot, old in before.items()}
        assert len(self._sandbox.writes) == sum(old in moves for old in before.values())
        assert set(self._sandbox.writes) <= {"ReplaceRoute", "ReplaceTransitGatewayRoute"}

    def assert_nothing_written(self):
        """Check that no write was even tried, as EC2 might have accepted one that it refused."""
        assert [call for call in self._sandbox.calls if call.is_write] == []

    def _with_prefix(self, prefix):
        return [each for each in self.ids.values() if each.startswith(prefix)]

    def _tag(self, table, tags):
        pairs = [{"Key": key, "Value": value} for key, value in tags.items()]
        self._sandbox.act("CreateTags", Resources=[self.ids[table]], Tags=pairs)

    def _route(self, table, destination, target_id):
        field = "DestinationIpv6CidrBlock" if ":" in destination else "DestinationCidrBlock"
        field = "DestinationPrefixListId" if destination.startswith("pl-") else field
        way = {field: destination, _TARGET_FIELDS[target_id.partition("-")[0]]: target_id}
        self._sandbox.act("CreateRoute", RouteTableId=self.ids[table], **way)

    def _transit_route(self, table, destination, target):
        if destination.startswith("pl-"):
            action, key = "CreateTransitGatewayPrefixListReference", "PrefixListId"
        else:
            action, key = "CreateTransitGatewayRoute", "DestinationCidrBlock"
        self._in_transit(action, table, target, **{key: destination})

    def _in_transit(self, action, table, target, **more):
        way = {"Blackhole": True}
        if target != "blackhole":
            way = {"TransitGatewayAttachmentId": self.ids[target]}
        self._sandbox.act(action, TransitGatewayRouteTableId=self.ids[table], **way, **more)
