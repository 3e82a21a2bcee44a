"""Replacements and renames: a route that stays declared stays in EC2, and in some state."""

import json

import pytest

from tests.terraform.workspace import block, provider, resource

pytestmark = pytest.mark.both_engines

A, B, C = (f"10.{n}.0.0/16" for n in range(1, 4))
MISTYPED = "pcx-0123456789abcdef0"
IMPATIENT = provider(timeout_seconds=1)


def test_failed_applies_keep_what_the_first_wrote(tofu, sandbox, network, table):
    peering, nat = network.peering_id, network.nat_gateway_id

    for target, in_ec2 in [(peering, peering), (peering, peering), (MISTYPED, peering), (nat, nat)]:
        routes = resource("routes", route_table_id=table, routes={A: target, B: MISTYPED})
        tofu.apply(IMPATIENT, routes, status=1)
        assert "DeleteRoute" not in sandbox.writes
        assert tofu.state["routes.it"]["routes"] == sandbox.truth.routes(table) == {A: in_ec2}


@pytest.mark.both_answers
def test_a_failed_rename_leaves_the_route_in_state(tofu, sandbox, network, table):
    routes = {A: network.peering_id}
    tofu.apply(resource("routes", "old", route_table_id=table, routes=routes))

    renamed = resource("routes", "new", route_table_id=table, routes=routes | {B: MISTYPED})
    tofu.apply(IMPATIENT, renamed, status=1)

    assert [each["routes"] for each in tofu.state.values()] == [routes]
    assert sandbox.truth.routes(table) == routes


def test_unknown_targets_may_turn_out_unchanged_or_unset(tofu, sandbox, network, table):
    peering = network.peering_id
    routes = {key: f'${{terraform_data.later.output["{key}"]}}' for key in (A, B, C)}
    body = "routes = " + json.dumps(routes).replace('\\"', '"')

    def apply(*targets, options=()):
        later = resource("terraform_data", "later", input=dict(zip(routes, targets, strict=True)))
        tofu.apply(later, resource("routes", body=body, route_table_id=table), options=options)

    apply(peering, peering, peering)
    apply(peering, peering, "")
    assert sandbox.writes == ["DeleteRoute"]

    apply(peering, "", "", options=["-replace=routekeeper_routes.it"])
    assert sandbox.writes == ["ReplaceRoute", "DeleteRoute"]
    assert sandbox.truth.routes(table) == {A: peering}


@pytest.mark.both_answers
def test_a_removed_block_drops_a_duplicate_that_no_plan_could_see(tofu, sandbox, network, table):
    route = {"route_table_id": table, "target": network.peering_id}
    first = resource("route", "first", destination=A, **route)
    tofu.apply(first)
    later = resource("terraform_data", "later", input=A)
    second = resource("route", "second", destination="${terraform_data.later.output}", **route)
    assert "Adopted the existing route" in tofu.apply(first, later, second)
    assert "declared twice" in tofu.plan(status=1)

    tofu.apply(
        first, block("removed", "from = routekeeper_route.second\nlifecycle { destroy = false }")
    )

    assert sandbox.truth.routes(table) == {A: network.peering_id}


def test_a_replaced_association_stays_unless_its_table_goes_too(tofu, sandbox, network):
    table = {"route_table_id": "${routekeeper_route_table.it.id}"}
    tofu.apply(
        resource("route_table", vpc_id=network.vpc_id),
        resource("route_table_association", subnet_id=network.subnet_id, **table),
    )
    association = "-replace=routekeeper_route_table_association.it"

    tofu.apply(options=[association])
    assert sandbox.writes == ["ReplaceRouteTableAssociation"]

    tofu.apply(options=[association, "-replace=routekeeper_route_table.it"])
    associated = sandbox.truth.associations(network.vpc_id)[network.subnet_id]
    assert associated == tofu.state["route_table.it"]["id"]
