"""What a program sees of `packed=True`, under Pulumi's mocks."""

import pytest
from pulumi import Output, ResourceOptions

from pulumi_routekeeper import (
    Route,
    Routes,
    RoutesReady,
    TransitGatewayPrefixListReference,
    TransitGatewayRoutes,
    Via,
)
from routekeeper.errors import BadInput
from tests.program.support import mocked

A = "10.1.0.0/16"


def peers(routes, **more):
    return Routes("peers", route_table_id="rtb-1", routes=routes, **{"packed": True} | more)


@pytest.mark.parametrize("packed", [True, False])
def test_each_route_has_the_same_outputs_either_way(packed):
    def program():
        named = Via("nat-1", destination=Output.from_input("pl-1"))
        routes = peers({A: "pcx-1", "offices": named}, packed=packed).routes
        hub = TransitGatewayRoutes(
            "hub",
            transit_gateway_route_table_id="tgw-rtb-1",
            routes={A: "blackhole", "pl-1": "tgw-attach-1"},
            packed=packed,
        ).routes
        assert isinstance(routes[A], Route)
        assert isinstance(hub["pl-1"], TransitGatewayPrefixListReference)
        RoutesReady("gate", routes=routes)
        return Output.all(
            *(routes[A].target, routes[A].destination_cidr_block, routes[A].nat_gateway_id),
            *(routes["offices"].destination_prefix_list_id, routes["offices"].route_table_id),
            *(hub[A].blackhole, hub["pl-1"].transit_gateway_attachment_id),
        )

    assert mocked(program).result == ["pcx-1", A, None, "pl-1", "rtb-1", True, "tgw-attach-1"]


def test_what_depends_on_a_route_waits_for_the_seal_and_the_pack_for_each_via():
    def program():
        first = Route("first", route_table_id="rtb-2", destination=A, target="pcx-1")
        route = peers({A: Via("pcx-1", depends_on=first)}).routes[A]
        for name, opts in {"after": {"depends_on": [route]}, "under": {"parent": route}}.items():
            Route(name, None, ResourceOptions(**opts), route_table_id="rtb-3", destination=A)

    requests = mocked(program).requests

    assert requests["peers-routes"].dependencies[0].endswith("::first")
    assert requests["after"].dependencies[0].endswith("::peers-routes-written")
    assert requests["under"].parent.endswith("::peers-routes-written")


def test_no_routes_make_no_pack():
    assert mocked(lambda: peers({})).requests == {}


@pytest.mark.parametrize(
    ("more", "advice"),
    [
        ({"child_aliases": {f"peers-{A}": "old"}}, "Run once with packed=False"),
        ({"packed": "maybe"}, "packed"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_declared(more, advice):
    with pytest.raises(BadInput, match=advice):
        mocked(lambda: peers({A: "pcx-1"}, **more))


def test_a_name_that_is_also_a_destination_cannot_hide_that_route():
    with pytest.raises(BadInput, match="is a name and a destination"):
        mocked(lambda: peers({"PL-1": "pcx-1", "pl-1": Via("pcx-1", destination=A)}))


@pytest.mark.parametrize("packed", [True, False])
def test_mocks_give_back_what_was_declared_whatever_its_form(packed):
    def program():
        made_up = Output.from_input("nat_id")
        route = peers({A: made_up}, packed=packed, region="eu-west-1").routes[A]
        RoutesReady("gate", routes=[route])
        listed = TransitGatewayRoutes(
            "hub",
            transit_gateway_route_table_id="tgw-rtb-1",
            routes={"offices": Via(made_up, destination=Output.from_input("pl-1"))},
            packed=packed,
        ).routes["offices"]
        return Output.all(route.target, route.region, listed.prefix_list_id)

    assert mocked(program).result == ["nat_id", "eu-west-1", "pl-1"]
