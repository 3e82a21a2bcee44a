import pulumi
import pytest
from pulumi import ResourceOptions

from pulumi_routekeeper import (
    Route,
    RoutesReady,
    RouteTable,
    RouteTableAssociation,
    TransitGatewayRoute,
)
from routekeeper.sandbox import Weather
from tests.engine.support import ANYWHERE, default_route, fails_saying


@pytest.mark.real_engine
def test_the_gate_holds_dependents_until_reads_agree(stack, sandbox, network, table):
    nat, subnet, transit = network.nat_gateway_id, network.subnet_id, network.new_transit_table()

    def program():
        route = default_route(table, nat)()
        sink = TransitGatewayRoute(
            "sink",
            transit_gateway_route_table_id=transit,
            destination_cidr_block=ANYWHERE,
            blackhole=True,
        )
        association = RouteTableAssociation("a", route_table_id=table, subnet_id=subnet)
        gate = RoutesReady("gate", routes=[route, sink], associations=[association])
        RouteTable("workload", vpc_id=network.vpc_id, opts=ResourceOptions(depends_on=[gate]))

    def catch_up_late(_):
        if sandbox.count("SearchTransitGatewayRoutes") == 3:
            sandbox.catch_up()

    sandbox.weather = Weather(replica_lag_seconds=(600,))
    sandbox.after_call = catch_up_late
    stack.preview(program)
    assert sandbox.calls == []

    assert "0 of 3 ready" in stack.up().stdout
    assert sandbox.calls[-1].action == "CreateRouteTable"
    assert sandbox.count("SearchTransitGatewayRoutes") == 4
    stack.up(expect_no_changes=True)


def test_a_timeout_names_what_is_not_ready_and_costs_no_route(stack, sandbox, network, table):
    nat, peering = network.nat_gateway_id, network.peering_id
    stack.up(default_route(table, nat))
    sandbox.ec2.delete_nat_gateway(NatGatewayId=nat)
    sandbox.catch_up()
    sandbox.weather = Weather(replica_lag_seconds=(600,))

    def program():
        new = Route("new", route_table_id=table, destination="10.9.0.0/16", target=peering)
        gate = RoutesReady("gate", routes=[default_route(table, nat)(), new], timeout_seconds=1)
        pulumi.export(
            "id", RouteTable("workload", ResourceOptions(depends_on=gate), vpc_id=network.vpc_id).id
        )

    with fails_saying(f"its target {nat} is gone", f"10.9.0.0/16 in {table} is not visible yet"):
        stack.up(program)

    assert stack.resources.keys() == {"default", "new"}
