"""What release 1 stored otherwise is no change, until an update has stored it anew."""

from pulumi import CustomTimeouts, Output, ResourceOptions

from pulumi_routekeeper import RouteTable
from pulumi_routekeeper.plugin.state import has_changed
from tests.program.support import NAT, mocked

URN = "urn:pulumi:stack::project::pulumi-python:dynamic/routekeeper:RouteTable::t"
RELEASE_1 = {"vpcId": "vpc-1", "routekeeper": {"kind": "route_table", "urn": URN}}


def impatient(args):
    args.opts.custom_timeouts = CustomTimeouts(delete="1m")


def inputs(*transformations, **arguments):
    opts = ResourceOptions(transformations=list(transformations))
    run = mocked(lambda: RouteTable("t", opts, vpc_id="vpc-1", **arguments))
    return run.inputs["t"] | {"routekeeper": run.inputs["t"]["routekeeper"] | {"urn": URN}}


def test_an_upgrade_is_no_change():
    assert not has_changed(RELEASE_1, inputs(impatient, routes=[NAT]))
    assert has_changed(RELEASE_1, inputs(impatient, tags={"a": "b"}))


def test_once_stored_it_all_counts():
    assert has_changed(inputs(routes=[NAT]), inputs())
    assert has_changed(inputs(impatient), inputs())


def test_a_secret_gateways_child_answers_to_its_old_name():
    run = mocked(lambda: RouteTable("t", vpc_id="vpc-1", propagating_vgws=[Output.secret("vgw-1")]))

    [child] = (request for name, request in run.requests.items() if name != "t")
    assert "vgw-1" not in child.name
    assert [alias.spec.name for alias in child.aliases] == ["t-vgw-1"]
