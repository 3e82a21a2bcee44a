"""A VPC made by hand, and states in each provider's shapes."""

import json

from routekeeper.model.slots import Record, Slot
from routekeeper.model.tables import TableRecord
from routekeeper.rules.records import to_text

ANYWHERE, OFFICE = "0.0.0.0/0", "192.168.0.0/16"
ACCOUNT = "123456789012"
AWKWARD_TAGS = {
    "Name": 'app "blue"\nimport os # ${var.x} %{ if }',
    "cost centre": "$${a} {b} \\n 100% 東京 🙂\t",
    "${key}": "",
}
_FIELDS = {"nat": "NatGatewayId", "pcx": "VpcPeeringConnectionId", "tgw": "TransitGatewayId"}
_FIELDS |= {"eni": "NetworkInterfaceId", "vpce": "VpcEndpointId"}


def by_hand(sandbox, table, destination, target=None, action="CreateRoute"):
    name = "PrefixListId" if "pl-" in destination else "Ipv6" * (":" in destination) + "CidrBlock"
    way = {_FIELDS.get(target.split("-")[0], "GatewayId"): target} if target else {}
    sandbox.act(action, RouteTableId=table, **{f"Destination{name}": destination}, **way)


class HandMade:
    """Two subnets share a table, the NAT gateway's has a public one, and one uses the main one."""

    def __init__(self, sandbox, network):
        self.sandbox, self.vpc = sandbox, network.vpc_id
        self.nat, self.peering, self.vpn = (
            network.nat_gateway_id,
            network.peering_id,
            network.vpn_gateway_id,
        )
        self.subnets = [network.subnet_id, *(network.new_subnet() for _ in range(3))]
        self.public, self.app = sandbox.new_table(self.vpc), sandbox.new_table(self.vpc)
        self.main, self.endpoint = (
            sandbox.truth.main_table(self.vpc),
            network.new_gateway_endpoint(),
        )
        for table, destination, target in [
            (self.main, OFFICE, self.peering),
            (self.public, ANYWHERE, network.internet_gateway_id),
            (self.public, "::/0", network.internet_gateway_id),
            (self.app, ANYWHERE, self.nat),
            (self.app, OFFICE, self.peering),
        ]:
            by_hand(sandbox, table, destination, target)
        sandbox.act("ModifyVpcEndpoint", VpcEndpointId=self.endpoint, AddRouteTableIds=[self.app])
        sandbox.act("EnableVgwRoutePropagation", RouteTableId=self.app, GatewayId=self.vpn)
        by_hand(sandbox, self.app, "10.8.0.0/16", self.vpn, "LearnRoute")
        for subnet, table in zip(self.subnets, [self.public, self.app, self.app], strict=False):
            sandbox.act("AssociateRouteTable", SubnetId=subnet, RouteTableId=table)
        tags = [{"Key": key, "Value": value} for key, value in AWKWARD_TAGS.items()]
        sandbox.act("CreateTags", Resources=[self.app], Tags=tags)

    def routes(self):
        return [self.sandbox.truth.subnet_routes(subnet) for subnet in self.subnets]

    def changes(self, since):
        """All but to our own tags."""
        made = self.sandbox.history[since:]
        return [(c.kind, c.key) for c in made if not c.key.startswith("routekeeper:")]


def terraform_state(*resources):
    return {"version": 4, "terraform_version": "1.15.5", "resources": list(resources)}


def resource(type_, name="it", sensitive=(), mode="managed", more=None, **attributes):
    paths = [[{"type": "get_attr", "value": each}] for each in sensitive]
    instance = {"attributes": attributes, "sensitive_attributes": paths} | (more or {})
    return {"mode": mode, "type": type_, "name": name, "instances": [instance]}


def ours(entries, table=None, vpc=None, name="it", account=ACCOUNT, written_at=0, **more):
    """A resource of ours with a target for each (kind, place, key), and perhaps its table."""
    records = [Record(Slot(*slot), to, to, written_at) for slot, to in entries.items()]
    held = table and to_text(TableRecord(table, vpc, {}, f"tag of {table}", 0, account))
    return resource(
        "routekeeper_route_table" if table else "routekeeper_routes",
        name,
        records={record.slot.id: to_text(record) for record in records},
        table_record=held,
        actual_region="us-east-1",
        account_id=account,
        **more,
    )


def export(stack, path, *, show_secrets=True):
    options = ["--show-secrets"] if show_secrets else []
    done = stack.automation.workspace._run_pulumi_cmd_sync(["stack", "export", *options])
    path.write_text(done.stdout)
    assert json.loads(done.stdout)["deployment"]
    return path


class Hub:
    """A transit gateway whose spokes send everything to it. Their attachments are in no table."""

    def __init__(self, sandbox, network, *spokes, default_tables=False):
        self.sandbox, self.id = sandbox, network.new_transit_gateway(default_tables=default_tables)
        self.vpcs = {name: sandbox.network(f"10.{n}") for n, name in enumerate(spokes, 1)}
        self.attachments = {name: vpc.attach(self.id) for name, vpc in self.vpcs.items()}
        for vpc in self.vpcs.values():
            by_hand(sandbox, sandbox.truth.main_table(vpc.vpc_id), ANYWHERE, self.id)

    def host(self, spoke):
        return self.vpcs[spoke].cidr.replace("0.0/16", "1.9")

    def table(self, name, members, heard, routes=()):
        tags = [
            {
                "ResourceType": "transit-gateway-route-table",
                "Tags": [{"Key": "Name", "Value": name}],
            }
        ]
        made = self.sandbox.act(
            "CreateTransitGatewayRouteTable", TransitGatewayId=self.id, TagSpecifications=tags
        )
        table = made["TransitGatewayRouteTable"]["TransitGatewayRouteTableId"]
        for spoke in members:
            self.act("AssociateTransitGatewayRouteTable", table, spoke)
        for spoke in heard:
            self.act("EnableTransitGatewayRouteTablePropagation", table, spoke)
        for destination, spoke in dict(routes).items():
            self.route(table, destination, spoke)
        return table

    def route(self, table, destination, spoke=None):
        if destination.startswith("pl-"):
            self.act(
                "CreateTransitGatewayPrefixListReference", table, spoke, PrefixListId=destination
            )
        else:
            self.act("CreateTransitGatewayRoute", table, spoke, DestinationCidrBlock=destination)

    def act(self, action, table, spoke, **more):
        way = (
            {"TransitGatewayAttachmentId": self.attachments[spoke]}
            if spoke
            else {"Blackhole": True}
        )
        self.sandbox.act(action, TransitGatewayRouteTableId=table, **way, **more)

    def routes(self):
        return {k: self.sandbox.truth.attachment_routes(v) for k, v in self.attachments.items()}
