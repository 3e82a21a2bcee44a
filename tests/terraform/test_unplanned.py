"""Some things never reach a plan or an apply: a tainted or forgotten table, an unchanged map."""

import pytest

from tests.terraform.workspace import block, provider, resource

A = "10.1.0.0/16"
FORGET_OLD = block("removed", "from = routekeeper_route_table.old\nlifecycle { destroy = false }")
pytestmark = pytest.mark.both_engines


def routed_table(name, network):
    """Return the blocks of a table and of its map."""
    in_table = f"route_table_id = routekeeper_route_table.{name}.id"
    return (
        resource("route_table", name, vpc_id=network.vpc_id),
        resource("routes", name, in_table, routes={A: network.nat_gateway_id}),
    )


def association(name, network):
    body = f"""route_table_id = routekeeper_route_table.{name}.id
        depends_on = [routekeeper_routes.{name}]"""
    return resource("route_table_association", body=body, subnet_id=network.subnet_id)


@pytest.mark.parametrize("waiting", ["first", "second"])
def test_a_dropped_route_goes_though_the_map_that_might_want_it_is_unchanged(
    tofu, sandbox, network, table, waiting
):
    nat = network.nat_gateway_id
    maybe = f'routes = {{ "{A}" = terraform_data.flag.output == "on" ? "{nat}" : null }}'
    waits = {"first": "", "second": ""}
    waits[waiting] = f"depends_on = [routekeeper_routes.{min(waits.keys() - {waiting})}]"

    def apply(flag, routes):
        tofu.apply(
            resource("terraform_data", "flag", input=flag),
            resource("routes", "first", waits["first"], route_table_id=table, routes=routes),
            resource("routes", "second", f"{maybe}\n{waits['second']}", route_table_id=table),
        )

    tofu.apply(resource("terraform_data", "flag", input="off"))
    apply("off", {A: nat})
    apply("still off", {})

    assert sandbox.truth.routes(table) == {}
    tofu.plan(status=0)


@pytest.fixture
def old_table(tofu, network):
    """Deploy the tables `old` and `new`, with a subnet on the first."""
    tables = *routed_table("old", network), *routed_table("new", network)
    tofu.apply(provider(settle_seconds=0), *tables, association("old", network))
    return tofu.state["route_table.old"]["id"]


def forget_old_table(tofu, network, status=0):
    rest = *routed_table("new", network), association("new", network)
    return tofu.apply(provider(settle_seconds=0), FORGET_OLD, *rest, status=status)


def test_a_forgotten_table_loses_its_dropped_routes_once_its_subnet_has_moved(
    tofu, sandbox, network, old_table
):
    forget_old_table(tofu, network)

    assert sandbox.writes == ["ReplaceRouteTableAssociation", "DeleteRoute"]
    assert sandbox.truth.routes(old_table) == {}


@pytest.mark.slow
def test_a_forgotten_table_keeps_a_route_that_someone_retargeted(tofu, sandbox, network, old_table):
    peering = network.peering_id
    route = {"RouteTableId": old_table, "DestinationCidrBlock": A}
    sandbox.act("ReplaceRoute", VpcPeeringConnectionId=peering, **route)

    forget_old_table(tofu, network)

    assert sandbox.truth.routes(old_table) == {A: peering}


@pytest.mark.slow
def test_a_forgotten_table_that_stays_in_use_loses_its_routes_in_the_next_apply(
    tofu, sandbox, network, old_table, engine
):
    sandbox.act("AssociateRouteTable", RouteTableId=old_table, SubnetId=network.new_subnet())

    assert "still uses that table" in forget_old_table(tofu, network, status=1)
    assert "routes.old" in tofu.state

    if engine == "terraform":  # OpenTofu has forgotten the table, despite the error
        tofu.run("state rm", "routekeeper_route_table.old")
    forget_old_table(tofu, network)
    assert sandbox.truth.routes(old_table) == {}


def test_a_tainted_table_keeps_its_routes_for_someone_elses_subnet(tofu, sandbox, network):
    in_table = "route_table_id = routekeeper_route_table.it.id"
    route = resource("route", body=in_table, destination=A, target=network.nat_gateway_id)
    tofu.apply(resource("route_table", vpc_id=network.vpc_id), route)
    table = tofu.state["route_table.it"]["id"]
    sandbox.act("AssociateRouteTable", RouteTableId=table, SubnetId=network.subnet_id)
    tofu.run("taint", "routekeeper_route_table.it")

    said = tofu.apply(resource("route_table", vpc_id=network.vpc_id), status=1)

    assert "DeleteRoute" not in sandbox.writes
    assert f"{network.subnet_id} still uses that table" in said
    assert "untaint" in said
