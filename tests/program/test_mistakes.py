"""A slip in a call is understood, or is named."""

from functools import partial

import pytest
from pulumi import Alias, CustomTimeouts, Output, ResourceOptions

from pulumi_routekeeper import Route, Routes, RoutesReady, RouteTable, TransitGatewayRoutes
from routekeeper.errors import BadInput, RoutekeeperError
from tests.program.support import mocked

route = partial(Route, "r", route_table_id="rtb-1", destination="::/0", target="igw-1")
table = partial(RouteTable, "t", vpc_id="vpc-1")
routes = partial(Routes, "s", route_table_id="rtb-1", routes={"::/0": "igw-1"})
gate = partial(RoutesReady, "g")

on_each = pytest.mark.parametrize("declare", [route, table, routes, gate])


@on_each
@pytest.mark.parametrize(
    ("opts", "message"),
    [
        ({"protect": True}, "opts.*ResourceOptions"),
        (ResourceOptions(aliases=["old"]), r"aliases .* Alias\(name='old'\)"),
        (ResourceOptions(custom_timeouts="5m"), "custom_timeouts: expected CustomTimeouts"),
        (ResourceOptions(custom_timeouts={"creat": "5m"}), "custom_timeouts: expected"),
        (ResourceOptions(custom_timeouts=CustomTimeouts(create=5)), "custom_timeouts: expected"),
        (ResourceOptions(ignore_changes=[1]), "ignore_changes takes a list of names"),
        (ResourceOptions(parent="vpc-1"), "parent takes the resource"),
        (ResourceOptions(provider="aws"), "provider and providers take"),
    ],
)
def test_a_bad_option_is_named(declare, opts, message):
    with pytest.raises(RoutekeeperError, match=message):
        mocked(lambda: declare(opts=opts))


@on_each
def test_a_plain_meaning_is_accepted(declare):
    opts = ResourceOptions(custom_timeouts={"create": "5m"}, aliases=Alias(name="old"))

    [request] = mocked(lambda: declare(opts=opts)).requests.values()

    assert request.customTimeouts.create == "5m"


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (lambda: table(tags={1: "a"}), "tags: the key 1 must be text"),
        (lambda: table(tags=Output.from_input("").apply(lambda _: {1: "a"})), "tags: the key 1"),
        (lambda: Route("r", "rtb-1"), "by keyword"),
        (lambda: table(routes=[{"destination": d} for d in ("::/0", " 0::/0")]), "::/0 twice"),
        (lambda: table(routes=5), "routes takes a list"),
        (lambda: table(routes=["0.0.0.0/0"]), "in routes, a route looks like"),
        (lambda: table(routes=Output.from_input({"cidr_block": "::/0"})), "routes takes a list"),
        (lambda: table(propagating_vgws=Output.from_input("vgw-1")), "propagating_vgws takes a l"),
        (lambda: table(propagating_vgws=[route()]), "propagating_vgws takes IDs"),
        (lambda: table({"protect": True}), r"opts=ResourceOptions\(protect="),
        (lambda: route({1: "a"}), "no argument 1"),
        (lambda: route(access="admin"), "access takes Access"),
        (lambda: gate([route()]), "routes="),
        (lambda: gate(route()), "routes="),
        (lambda: gate(routes="r"), "routes takes .* not a str"),
        (lambda: gate(associations=route().id), "associations takes .* not a Output"),
    ],
)
def test_a_bad_argument_is_named(program, message):
    with pytest.raises(RoutekeeperError, match=message):
        mocked(program)


@pytest.mark.parametrize("form", [lambda d: d, dict.values, lambda d: set(d.values())])
def test_the_gate_takes_any_collection(form):
    run = mocked(lambda: gate(routes=form(routes().routes)))

    assert len(run.requests["g"].dependencies) == 1


@pytest.mark.parametrize(
    "declare",
    [routes, partial(TransitGatewayRoutes, "s", transit_gateway_route_table_id="tgw-rtb-1")],
)
@pytest.mark.parametrize("unset", [None, ""])
def test_unset_routes_are_refused(declare, unset):
    with pytest.raises(BadInput, match=r"routes: is unset.*write routes=\{\}"):
        mocked(lambda: declare(routes=unset))
    assert mocked(lambda: declare(routes={})).warnings == ""
