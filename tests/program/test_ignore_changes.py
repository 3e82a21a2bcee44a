"""Each spelling of a path reaches what it names, or is warned of."""

import pytest
from pulumi import ResourceOptions

from pulumi_routekeeper import Route, Routes, RouteTable
from tests.program.support import APPLIANCE, NAT, mocked

FIRST, SECOND, GATEWAY = "t-0.0.0.0/0", "t-10.9.0.0/16", "t-vgw-1"


def table(*paths):
    opts = ResourceOptions(ignore_changes=list(paths))
    lists = {"routes": [NAT, APPLIANCE], "propagating_vgws": ["vgw-1"]}
    return mocked(lambda: RouteTable("t", opts, vpc_id="vpc-1", **lists))


def ignoring_targets(run):
    return {name for name, each in run.inputs.items() if each["routekeeper"].get("ignoreTarget")}


@pytest.mark.parametrize(
    ("path", "ignoring", "retained"),
    [
        ("routes", {FIRST, SECOND}, {FIRST, SECOND}),
        ('["routes"]', {FIRST, SECOND}, {FIRST, SECOND}),
        ("routes[*]", {FIRST, SECOND}, {FIRST, SECOND}),
        ("routes[1]", {SECOND}, {SECOND}),
        ("routes[1].networkInterfaceId", {SECOND}, set()),
        ('["routes"][1]["network_interface_id"]', {SECOND}, set()),
        ("routes[0].networkInterfaceId", set(), set()),
        ("routes[*].nat_gateway_id", {FIRST}, set()),
        ("routes[*].target", {FIRST, SECOND}, set()),
        ("propagatingVgws", set(), {GATEWAY}),
        ("propagating_vgws[0]", set(), {GATEWAY}),
        ("*", {FIRST, SECOND}, {FIRST, SECOND, GATEWAY}),
        ("[*]", {FIRST, SECOND}, {FIRST, SECOND, GATEWAY}),
    ],
)
def test_a_path_into_a_list_reaches_its_children(path, ignoring, retained):
    run = table(path)

    assert ignoring_targets(run) == ignoring
    assert {name for name, each in run.requests.items() if each.retainOnDelete} == retained
    assert run.warnings == ""


@pytest.mark.parametrize(
    "path", ["routes[0].cidrBlock", "routes.natGatewayId", "routes[*].nat", "route"]
)
def test_a_path_that_cannot_be_honoured_is_warned_of(path):
    assert path in table(path).warnings


@pytest.mark.parametrize(
    ("path", "stored"),
    [
        ("tags.cost_centre", "tags.cost_centre"),
        ('["tags"]["a.b"]', 'tags["a.b"]'),
        ("tags_all", "routekeeper.defaultTags"),
        ("access.role_arn", "access.roleArn"),
    ],
)
def test_the_engine_gets_states_spelling(path, stored):
    assert list(table(path).requests["t"].ignoreChanges) == [stored]


def test_children_stay_in_an_ignored_region():
    assert "region" in table("region").requests[FIRST].ignoreChanges


def test_a_value_is_ignored_under_all_its_names():
    opts = ResourceOptions(ignore_changes=['["nat_gateway_id"]', "destinationCidrBlock"])

    run = mocked(lambda: Route("r", opts, route_table_id="rtb-1", destination="::/0", target="i-1"))

    assert ignoring_targets(run) == {"r"}
    assert {"destination", "target", "gatewayId"} <= set(run.requests["r"].ignoreChanges)


@pytest.mark.parametrize("given", [['["target"]'], "target"])
def test_a_component_takes_any_spelling(given):
    opts = ResourceOptions(ignore_changes=given)

    run = mocked(lambda: Routes("s", opts, route_table_id="rtb-1", routes={"::/0": "igw-1"}))

    assert ignoring_targets(run) == {"s-__/0"}
