"""The five failures that started the project."""

import json

import pytest

from routekeeper.sandbox import Weather
from tests.terraform.workspace import provider, resource

pytestmark = pytest.mark.both_engines

FIVE = [f"10.{n}.0.0/16" for n in range(1, 6)]
SIX = ["10.100.0.0/16", *FIVE]
CREATE_FIRST = "lifecycle { create_before_destroy = true }"


@pytest.mark.both_answers
def test_a_sixth_route_inserted_first_deletes_nothing(tofu, sandbox, network, table, repeat):
    mapped_table, peering = sandbox.new_table(network.vpc_id), network.peering_id
    for destinations in (FIVE, SIX):
        routes = dict.fromkeys(destinations, peering)
        tofu.apply(
            resource(
                "route",
                body=f"destination = {json.dumps(destinations)}[count.index]\n{CREATE_FIRST}",
                count=len(destinations),
                route_table_id=table,
                vpc_peering_connection_id=peering,
            ),
            resource("routes", route_table_id=mapped_table, routes=routes),
        )

    assert sandbox.truth.routes(table) == sandbox.truth.routes(mapped_table) == routes
    assert sandbox.writes == ["CreateRoute"] * 2 + repeat * 5
    assert sum(call.params.get("RouteTableId") == mapped_table for call in sandbox.calls) == 1


def test_a_route_that_no_read_shows_is_in_state_at_once_and_stays(tofu, sandbox, network, table):
    sandbox.weather = Weather(replica_lag_seconds=(3600,))
    route = resource(
        "route", route_table_id=table, destination="0.0.0.0/0", target=network.nat_gateway_id
    )

    tofu.apply(provider(timeout_seconds=6), route)
    assert [call.action for call in sandbox.calls] == ["DescribeRouteTables", "CreateRoute"]
    assert tofu.state["route.it"]["id"] == f"{table}_0.0.0.0/0"

    assert "0 to add, 1 to change, 0 to destroy" in tofu.apply()
    assert sandbox.writes == ["ReplaceRoute"]

    sandbox.catch_up()
    tofu.plan(status=0)


def test_a_longer_timeout_on_the_resource_is_honoured(tofu, sandbox, network, table):
    sandbox.obstruct("CreateRoute", "InvalidTransitGatewayID.NotFound")

    def clear_after_three(call):
        if sandbox.count("CreateRoute") == 3:
            sandbox.obstruct("CreateRoute", "", seconds=0)

    sandbox.after_call = clear_after_three
    routes = {"10.1.0.0/16": network.transit_gateway_id}
    tofu.apply(
        provider(timeout_seconds=0),
        resource("routes", body='timeouts { create = "10m" }', route_table_id=table, routes=routes),
    )

    assert sandbox.truth.routes(table) == routes


def test_stale_first_reads_do_not_fail_a_new_table_and_its_route(tofu, sandbox, network):
    sandbox.weather = Weather(replica_lag_seconds=(3600,), new_table_seconds=1)
    gateway = network.internet_gateway_id

    tofu.apply(
        resource("route_table", vpc_id=network.vpc_id),
        resource(
            "route",
            route_table_id="${routekeeper_route_table.it.id}",
            destination_cidr_block="0.0.0.0/0",
            gateway_id=gateway,
        ),
    )

    assert sandbox.truth.routes(tofu.state["route_table.it"]["id"]) == {"0.0.0.0/0": gateway}


def test_ten_transit_routes_stay_in_state_with_a_replica_behind(tofu, sandbox, network):
    table, attachment = network.new_transit_table(), network.new_attachment()
    sandbox.weather = Weather(replica_lag_seconds=(0, 90))

    tofu.apply(
        resource(
            "transit_gateway_route",
            count=10,
            transit_gateway_route_table_id=table,
            destination_cidr_block="10.${count.index}.0.0/16",
            transit_gateway_attachment_id=attachment,
        )
    )
    tofu.apply(options=["-refresh-only"])

    assert len(tofu.state) == len(sandbox.truth.routes(table)) == 10


def test_three_tables_and_six_associations_stay_when_reads_hit_then_miss(tofu, sandbox, network):
    subnets = json.dumps([network.new_subnet() for _ in range(6)])
    tofu.apply(
        resource("route_table", count=3, vpc_id=network.vpc_id),
        resource(
            "route_table_association",
            body=f"subnet_id = {subnets}[count.index]",
            count=6,
            route_table_id="${routekeeper_route_table.it[count.index % 3].id}",
        ),
    )

    for lag, states in [(0, {"active", "associated"}), (3600, {"unconfirmed"})]:
        sandbox.weather = Weather(replica_lag_seconds=(lag,))
        tofu.apply(options=["-refresh-only"])
        assert len(tofu.state) == 9
        assert {each["state"] for each in tofu.state.values()} == states

    tofu.apply(options=["-refresh=false"])
    assert len(sandbox.truth.associations(network.vpc_id)) == 6
    assert len(sandbox.truth.tables(network.vpc_id)) == 4

    tofu.run("destroy", "-auto-approve", "-refresh=false")
    assert len(sandbox.truth.tables(network.vpc_id)) == 1
