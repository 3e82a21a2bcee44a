"""No route is lost or forgotten when a run fails, is targeted, or follows half a destroy."""

from itertools import product

import pytest

from pulumi_routekeeper import Route, Routes
from tests.components.test_dropped_routes import Stubborn
from tests.engine.support import SETTLED, fails_saying, on_both_engines

A, B, TAKEN = "10.1.0.0/16", "10.2.0.0/16", "10.3.0.0/16"


@pytest.fixture
def peers(network, table):
    def program(*destinations, packed=True):
        routes = dict.fromkeys(destinations, network.peering_id)
        return lambda: Routes("peers", route_table_id=table, routes=routes, packed=packed)

    return program


@pytest.fixture
def rival(sandbox, network, table):
    route = {"DestinationCidrBlock": TAKEN, "GatewayId": network.internet_gateway_id}
    sandbox.act("CreateRoute", RouteTableId=table, **route)


def test_a_new_pack_whose_only_write_fails_keeps_the_routes_that_passed_to_it(
    stack, sandbox, table, peers
):
    stack.up(peers(A, packed=False))
    sandbox.obstruct("CreateRoute", "UnauthorizedOperation")

    with fails_saying("UnauthorizedOperation"):
        stack.up(peers(A, B), continue_on_error=True)
    assert sandbox.truth.routes(table).keys() == {A}

    stack.destroy()
    assert sandbox.truth.routes(table) == {}


@pytest.mark.parametrize("includes_the_marker", [True, False])
def test_a_route_dropped_without_the_marker_goes_when_its_pack_is_replaced(
    stack, sandbox, table, peers, includes_the_marker
):
    stack.up(peers(A, B))
    pack = [stack.resources["peers-routes"]["urn"]]
    stack.up(peers(A), target=pack)
    assert sandbox.truth.routes(table).keys() == {A, B}

    stack.up(peers(A), replace=pack, **({} if includes_the_marker else {"target": pack}))

    assert sandbox.truth.routes(table).keys() == {A}


@pytest.mark.usefixtures("rival")
def test_a_pack_that_has_recovered_from_a_failed_update_is_not_read_again(
    stack, sandbox, table, peers
):
    stack.up(peers(A))
    with fails_saying(f"{TAKEN} in {table} points to"):
        stack.up(peers(A, B, TAKEN))
    stack.up(peers(A, B))

    sandbox.calls.clear()
    stack.up(peers(A, B))

    assert sandbox.calls == []


@pytest.mark.both_answers
def test_a_run_that_leaves_a_pack_out_does_not_give_up_on_its_dropped_route(
    stack, sandbox, table, peers
):
    stack.up(peers(A, B))
    pack = stack.resources["peers-routes"]["urn"]
    marker = pack.replace("PackedRoutes", "RoutesWritten") + "-written"
    stubborn = "::".join([*pack.split("::")[:2], "pulumi-python:dynamic:Resource", "create"])
    with fails_saying("refused"):
        stack.up(lambda: Stubborn("create", peers(A)()), target=[pack, stubborn])
    stack.destroy(target=[marker])
    stack.up(peers(A), target=[pack.split("$")[0] + "::peers"])

    stack.up(peers(A))

    assert sandbox.truth.routes(table).keys() == {A}


@pytest.mark.usefixtures("rival")
@pytest.mark.real_engine
def test_a_pack_whose_replacement_fails_removes_nothing(stack, sandbox, table, peers):
    stack.up(peers(A, B))
    pack = stack.resources["peers-routes"]["urn"]

    # The second run fails without a write, and so without state.
    for replaced in ([pack], []):
        with fails_saying(f"{TAKEN} in {table} points to", "deletes nothing"):
            stack.up(peers(A, TAKEN), replace=replaced, continue_on_error=True)
        assert sandbox.truth.routes(table).keys() == {A, B, TAKEN}

    stack.up(peers(A))
    assert sandbox.truth.routes(table).keys() == {A, TAKEN}


def test_a_local_route_that_a_destroy_restored_under_its_old_resource_is_retargeted_again(
    stack, sandbox, network, table
):
    appliance = network.new_interface()

    def route(name):
        return Route(name, route_table_id=table, destination=network.cidr, target=appliance)

    stack.up(lambda: route("old"))
    with fails_saying("refused"):
        stack.up(lambda: Stubborn("create", route("new")))
    stack.destroy(target=[stack.resources["old"]["urn"]])
    assert sandbox.truth.routes(table).get(network.cidr) != appliance

    stack.up(lambda: route("new"))

    assert sandbox.truth.routes(table)[network.cidr] == appliance


@on_both_engines
@pytest.mark.parametrize(("was_packed", "is_packed"), list(product([False, True], repeat=2)))
def test_a_block_stays_while_the_halves_that_replace_it_fail(
    stack, sandbox, table, peers, was_packed, is_packed
):
    stack.up(peers(A, B, packed=was_packed))
    sandbox.obstruct("CreateRoute", "RouteLimitExceeded")
    halves = peers(A, "10.2.0.0/17", "10.2.128.0/17", packed=is_packed)

    with fails_saying("RouteLimitExceeded", "deletes nothing"):
        stack.up(halves, continue_on_error=True)

    assert sandbox.truth.routes(table).keys() == {A, B}


def test_a_pack_forgets_a_local_route_that_it_restored(stack, network, table):
    def pack(routes):
        return lambda: Routes("p", route_table_id=table, routes=routes, packed=True)

    stack.configure(SETTLED)
    kept = {A: network.peering_id}
    stack.up(pack(kept | {network.cidr: network.new_interface()}))
    stack.up(pack(kept))
    stack.refresh()

    assert "dropped" not in stack.resources["p-routes"]["outputs"]["routekeeper"]["record"]
