"""`up --plan` refuses a resource whose dependencies differ from those that its preview had."""

import pytest

from pulumi_routekeeper import Routes, RouteTable, Segment, Tier, TransitGatewayRouting, VpcRouting
from tests.cli.support import Hub
from tests.components.support import made_later, routes_of
from tests.engine.support import ANYWHERE, fails_saying

pytestmark = pytest.mark.real_engine

ASSOCIATE = "AssociateTransitGatewayRouteTable"


@pytest.fixture
def up_with_plan(stack, tmp_path):
    stack.automation.workspace.env_vars["PULUMI_EXPERIMENTAL"] = "true"

    def run(program):
        plan = str(tmp_path / "plan.json")
        stack.preview(program, plan=plan)
        stack.up(plan=plan)

    return run


def hub_with_a_new_wall(hub, packed=False):
    apps, wall = hub.attachments.values()

    def program():
        new_wall = made_later("wall", wall)
        segments = {
            "prod": Segment(attachments={"apps": apps}, routes={ANYWHERE: new_wall}),
            "inspection": Segment(attachments={"wall": new_wall}),
        }
        TransitGatewayRouting("hub", transit_gateway_id=hub.id, segments=segments, packed=packed)

    return program


@pytest.mark.parametrize("packed", [False, True])
def test_a_static_route_to_a_new_attachment_applies_and_still_waits_for_it(
    up_with_plan, sandbox, network, packed
):
    hub = Hub(sandbox, network, "apps", "wall")
    sandbox.calls.clear()

    up_with_plan(hub_with_a_new_wall(hub, packed))

    assert hub.routes()["apps"] == {ANYWHERE: hub.attachments["wall"]}
    assert sandbox.writes[-3:] == [ASSOCIATE, "CreateTransitGatewayRoute", ASSOCIATE]


def test_a_static_route_is_not_written_if_its_attachment_fails_to_join(stack, sandbox, network):
    hub = Hub(sandbox, network, "apps", "wall")
    sandbox.obstruct(ASSOCIATE, "UnauthorizedOperation")

    with fails_saying("UnauthorizedOperation"):
        stack.up(hub_with_a_new_wall(hub), continue_on_error=True)

    assert sandbox.count("CreateTransitGatewayRoute") == 0


def test_ipv6_behind_a_new_nat_gateway_applies(up_with_plan, sandbox, network):
    nat, egress_only = network.nat_gateway_id, network.egress_only_gateway_id
    vpc, subnet = network.vpc_id, network.subnet_id

    def program():
        VpcRouting(
            "net",
            vpc_id=vpc,
            egress_only_gateway_id=made_later("egress-only", egress_only),
            ipv6=True,
            tiers={"app": Tier(subnets={"a": subnet}, egress=made_later("nat", nat))},
            on_loss="fail",
        )

    up_with_plan(program)

    assert routes_of(sandbox, network, subnet).items() >= {(ANYWHERE, nat), ("::/0", egress_only)}


def test_a_pack_drops_a_route_and_then_gains_one(up_with_plan, stack, sandbox, network, table):
    def pack(*destinations):
        routes = dict.fromkeys(destinations, network.nat_gateway_id)
        return lambda: Routes("peers", route_table_id=table, routes=routes, packed=True)

    stack.up(pack(ANYWHERE, "10.1.0.0/16"))
    up_with_plan(pack(ANYWHERE))
    up_with_plan(pack(ANYWHERE, "10.2.0.0/16"))

    assert sandbox.truth.routes(table).keys() == {ANYWHERE, "10.2.0.0/16"}


@pytest.mark.both_answers
def test_an_adopted_table_is_renamed(up_with_plan, stack, sandbox, network, table):
    def named(name):
        routes = [{"cidr_block": ANYWHERE, "nat_gateway_id": network.nat_gateway_id}]
        return lambda: RouteTable(name, vpc_id=network.vpc_id, adopt_id=table, routes=routes)

    stack.up(named("old"))
    up_with_plan(named("new"))

    assert sandbox.truth.routes(table).keys() == {ANYWHERE}
