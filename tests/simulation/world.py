"""The EC2 of one history, and what is truly in it."""

from functools import cache
from types import SimpleNamespace

from routekeeper.ec2.kinds import FORMS
from routekeeper.model.forms import PROPAGATING
from routekeeper.model.settings import Settings
from routekeeper.model.slots import Slot
from routekeeper.model.tables import table_slot
from routekeeper.model.tags import OWNER_TAG
from routekeeper.sandbox import Sandbox, VirtualClock
from routekeeper.sandbox.vpc_routing import DESTINATIONS, target_of

# No other test has VPCs here, so a history runs alike alone and in the whole suite.
REGION = "eu-north-1"
SETTLE_SECONDS = Settings().settle_seconds
ROUTE, TRANSIT, ASSOCIATION, MAIN, PROPAGATION = FORMS


@cache
def scenery():
    """Made once: moto keeps it for the process, and no history changes it."""
    with Sandbox(region=REGION) as sandbox:
        network = sandbox.network()
        return SimpleNamespace(
            vpc=network.vpc_id,
            # Few of everything, so that declarations collide.
            associable=[network.subnet_id, network.new_subnet(), network.internet_gateway_id],
            gateways=[network.internet_gateway_id, network.nat_gateway_id, network.peering_id],
            vpn_gateway=network.vpn_gateway_id,
            transit_table=network.new_transit_table(),
            transit_targets=[network.new_attachment(), network.new_attachment(), "blackhole"],
        )


def spell(tags):
    """A table's tags stand in for its target."""
    return ",".join(f"{k}={v}" for k, v in sorted(tags.items()) if not k.startswith("routekeeper:"))


def tags_in(spelled):
    return dict(pair.split("=") for pair in spelled.split(",") if pair)


class World:
    def __init__(self, seed):
        self.vpc = scenery().vpc
        self.clock = VirtualClock()
        self.sandbox = Sandbox(seed=seed, clock=self.clock, region=REGION)
        # Tables that the program uses but does not manage.
        self.shared_tables = [self.sandbox.new_table(self.vpc) for _ in range(2)]

    def survey(self):
        """Each occupied slot's target and mark, read without the adapters under test.

        A mark tells two versions with one target apart: an association's ID, a table's owner.
        """
        in_vpc = [{"Name": "vpc-id", "Values": [self.vpc]}]
        truth, marks = {}, {}
        for table in self.sandbox.act("DescribeRouteTables", Filters=in_vpc)["RouteTables"]:
            table_id = table["RouteTableId"]
            tags = {tag["Key"]: tag["Value"] for tag in table["Tags"]}
            truth[table_slot(table_id)] = spell(tags)
            marks[table_slot(table_id)] = tags.get(OWNER_TAG)
            for route in table["Routes"]:
                if route["Origin"] == "CreateRoute":
                    key = next(route[name] for name in DESTINATIONS if name in route)
                    truth[Slot(ROUTE, table_id, key)] = target_of(route)
            for each in table["Associations"]:
                user = each.get("SubnetId") or each.get("GatewayId")
                slot = Slot(ASSOCIATION, user) if user else Slot(MAIN, self.vpc)
                truth[slot] = table_id
                marks[slot] = each["RouteTableAssociationId"]
            for each in table["PropagatingVgws"]:
                truth[Slot(PROPAGATION, table_id, each["GatewayId"])] = PROPAGATING
        transit_table = scenery().transit_table
        for key, target in self.sandbox.truth.routes(transit_table).items():
            truth[Slot(TRANSIT, transit_table, key)] = target
        return truth, marks
