"""State of format 2 opens whole. state/format-2.json is this program's, after a run that failed.

Before that run the pack also had GONE, which an earlier run dropped and deleted, and WAITING.
"""

import pytest
from pulumi import Output

from pulumi_routekeeper import Route, Routes, RouteTable, RouteTableAssociation
from tests.engine.support import ANYWHERE
from tests.engine.test_stored_state import TABLE_URN, load
from tests.stored import Scene, owner_tag

GONE, WAITING, KEPT = (f"10.{n}.0.0/16" for n in (1, 2, 3))


def program(ids, destinations=(KEPT,)):
    table = RouteTable("app", vpc_id=ids["vpc"], tags={"Name": "app"})
    RouteTableAssociation("app", subnet_id=ids["subnet"], route_table_id=table.id)
    Route("out", route_table_id=table.id, destination=ANYWHERE, target=Output.secret(ids["nat"]))
    routes = dict.fromkeys(destinations, ids["peering"])
    return Routes("peers", route_table_id=ids["shared"], routes=routes, packed=True)


def given(sandbox, network):
    return {
        "vpc": network.vpc_id,
        "subnet": network.subnet_id,
        "nat": network.nat_gateway_id,
        "peering": network.peering_id,
        "shared": sandbox.new_table(network.vpc_id),
    }


@pytest.mark.parametrize("finishes_the_run", [False, True])
def test_it_opens_and_deletes_only_the_route_that_was_still_to_go(
    stack, sandbox, network, finishes_the_run
):
    scene = Scene(sandbox, **given(sandbox, network))
    scene.table(
        "app", "vpc", owner_tag(TABLE_URN.format("", "app"), network.vpc_id), {"Name": "app"}
    )
    scene.routes("app", {ANYWHERE: "nat"})
    scene.associate("app", "subnet")
    # Someone else has made the first of these again.
    scene.routes("shared", dict.fromkeys([GONE, WAITING, KEPT], "peering"))
    load(stack, scene, "format-2")

    if finishes_the_run:
        stack.up(lambda: program(scene.ids))
        assert sandbox.writes == ["DeleteRoute"]
    stack.destroy()

    assert scene.targets() == {(scene.ids["shared"], GONE): network.peering_id}
