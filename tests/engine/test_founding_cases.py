"""The five reported failures that started the project."""

import pytest
from pulumi import ResourceOptions

from pulumi_routekeeper import Route, RouteTable, RouteTableAssociation, TransitGatewayRoute
from routekeeper.sandbox import Weather
from tests.engine.support import ANYWHERE, default_route, timeout

pytestmark = pytest.mark.real_engine


@pytest.mark.both_answers
def test_a_route_inserted_before_five_named_by_index(stack, sandbox, network, table, repeat):
    peerings = {f"10.{n}.0.0/16": network.new_peering() for n in range(1, 7)}

    def program(routes):
        for index, (block, peering) in enumerate(routes):
            Route(
                f"peer-{index}",
                route_table_id=table,
                destination_cidr_block=block,
                vpc_peering_connection_id=peering,
            )

    stack.up(lambda: program(list(peerings.items())[1:]))
    stack.up(lambda: program(peerings.items()))

    assert sandbox.truth.routes(table) == peerings
    assert sandbox.writes == ["CreateRoute"] * 6 + repeat * 5
    assert len(stack.resources) == 6


def test_a_route_invisible_for_longer_than_the_timeout(stack, sandbox, network, table):
    sandbox.weather = Weather(replica_lag_seconds=(3600,))

    stack.up(default_route(table, network.nat_gateway_id, custom_timeouts=timeout("2s")))

    assert stack.resources["default"]["id"] == f"{table}_{ANYWHERE}"
    assert [call.action for call in sandbox.calls] == ["DescribeRouteTables", "CreateRoute"]
    stack.up(expect_no_changes=True)


def test_the_first_read_after_a_create_is_stale(stack, sandbox, network, table):
    sandbox.weather = Weather(replica_lag_seconds=(300,))
    stack.up(default_route(table, network.nat_gateway_id))

    stack.refresh()
    assert stack.resources["default"]["outputs"]["state"] == "unconfirmed"

    stack.up()
    assert sandbox.writes == ["CreateRoute", "ReplaceRoute"]

    sandbox.catch_up()
    stack.refresh()
    assert stack.resources["default"]["outputs"]["state"] == "active"


def test_ten_transit_routes_with_one_replica_far_behind(stack, sandbox, network):
    table, attachment = network.new_transit_table(), network.new_attachment()
    routes = {f"10.{n}.0.0/16": attachment for n in range(10)}
    sandbox.weather = Weather(replica_lag_seconds=(0, 90))

    def program():
        for block in routes:
            TransitGatewayRoute(
                block,
                transit_gateway_route_table_id=table,
                destination_cidr_block=block,
                transit_gateway_attachment_id=attachment,
            )

    stack.up(program)
    assert stack.resources.keys() == routes.keys()
    for lags in [(0, 90), (90,)]:
        sandbox.weather = Weather(replica_lag_seconds=lags)
        stack.refresh()
        assert stack.resources.keys() == routes.keys()
    assert sandbox.truth.routes(table) == routes


def test_tables_and_associations_when_reads_hit_then_miss(stack, sandbox, network):
    subnets = [network.new_subnet() for _ in range(6)]

    def program():
        tables = [RouteTable(f"table-{n}", vpc_id=network.vpc_id) for n in range(3)]
        for n, subnet in enumerate(subnets):
            RouteTableAssociation(
                subnet, ResourceOptions(), route_table_id=tables[n % 3].id, subnet_id=subnet
            )

    sandbox.weather = Weather(replica_lag_seconds=(0, 300))
    stack.up(program)
    for lags in [(0,), (300,)]:
        sandbox.weather = Weather(replica_lag_seconds=lags)
        stack.refresh()
        assert len(stack.resources) == 9

    stack.up()
    assert len(sandbox.truth.tables(network.vpc_id)) == 1 + 3
    assert sandbox.truth.associations(network.vpc_id).keys() == set(subnets)
    stack.destroy()
    assert len(sandbox.truth.tables(network.vpc_id)) == 1
