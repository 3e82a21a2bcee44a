"""Taking over what exists, by import or by adoption."""

import pytest

from terraform_routekeeper.resources import RESOURCES
from tests.cli.support import by_hand
from tests.terraform import manual, twins
from tests.terraform.twins import OFFICE, PEER, imported
from tests.terraform.workspace import block, resource


@pytest.mark.both_engines
def test_every_type_is_imported_with_no_write(tofu, sandbox, network, table):
    site, routes = (
        twins.Site(tofu, sandbox, network),
        dict.fromkeys([PEER, "::/0"], network.peering_id),
    )
    declared = (
        manual.OUR_PROVIDER,
        twins.METADATA,
        resource("routes", route_table_id=table, routes=routes),
    )
    tofu.apply(*declared)
    made, outputs = tofu.state, twins.outputs(tofu)
    (tofu.folder / "terraform.tfstate").unlink()
    ids = {address: twins.import_id(address, made) for address in twins.addresses(twins.METADATA)}
    ids["routekeeper_routes.it"] = f" {table.upper()}_{PEER},::0/0 "
    ids["routekeeper_transit_gateway_route.egress"] += "@us-east-1"
    assert {address.partition(".")[0] for address in ids} == RESOURCES.keys()

    said = tofu.apply(*declared, *(imported(*each) for each in ids.items()))

    # The two tables with inline entries change.
    assert f"{len(ids)} imported, 0 added, 2 changed, 0 destroyed" in said
    assert sandbox.writes == []
    assert twins.outputs(tofu) == outputs
    site.assert_routed()
    assert sandbox.truth.routes(table) == routes
    tofu.plan(status=0)


def test_a_map_imports_only_the_routes_that_its_id_names(tofu, sandbox, network, table):
    peering = network.peering_id
    for destination in (PEER, OFFICE):
        by_hand(sandbox, table, destination, peering)

    tofu.apply(
        resource("routes", route_table_id=table, routes={PEER: peering}),
        imported("routekeeper_routes.it", table),
    )
    assert sandbox.writes == []

    tofu.destroy()
    assert sandbox.truth.routes(table) == {OFFICE: peering}


def test_an_import_of_nothing_says_what_to_do(tofu, network, table):
    route = {"route_table_id": table, "target": network.peering_id}

    said = tofu.plan(
        resource("route", "garbled", destination="::/0", **route),
        imported("routekeeper_route.garbled", table),
        resource("route", "local", destination=network.cidr, **route),
        imported("routekeeper_route.local", f"{table}_{network.cidr}"),
        resource("routes", route_table_id=table, routes={}),
        imported("routekeeper_routes.it", f"{table}_office"),
        status=1,
    )

    assert "is not an import ID of the form rtb-1_10.9.0.0/16:" in said
    assert f"No read showed a static route {network.cidr}" in said
    assert "is not an import ID of the form rtb-1_10.9.0.0/16,::/0:" in said


@pytest.mark.both_answers
@pytest.mark.both_engines
def test_a_map_takes_over_from_a_removed_route_that_a_moved_block_cannot_give_it(
    tofu, sandbox, network, table, repeat
):
    peering = network.peering_id
    tofu.apply(resource("route", route_table_id=table, destination="::/0", target=peering))
    routes = resource("routes", route_table_id=table, routes={"::/0": peering})
    old = "from = routekeeper_route.it\n"

    said = tofu.plan(routes, block("moved", old + "to = routekeeper_routes.it"), status=1)
    assert "Replace the moved block with a removed block" in said

    tofu.apply(routes, block("removed", old + "lifecycle { destroy = false }"))
    assert list(tofu.state) == ["routes.it"]
    assert sandbox.writes == repeat
