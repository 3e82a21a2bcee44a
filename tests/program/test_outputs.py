"""Outputs have the shapes that pulumi-aws gives them, under mocks too."""

import pytest
from pulumi import Output

from pulumi_routekeeper import Route, RouteTable
from tests.program.support import APPLIANCE, NAT, mocked


def table(routes=(NAT, APPLIANCE), **more):
    return RouteTable("t", vpc_id="vpc_id", routes=routes, **more)


@pytest.mark.parametrize(
    ("read", "value"),
    [
        (lambda t: t.routes, [NAT, APPLIANCE]),
        (lambda t: t.routes[0].nat_gateway_id, "nat-1"),
        (lambda t: t.routes[0].gateway_id, None),
        (lambda t: t.routes[0]["gateway_id"], None),
        (lambda t: t.routes[1]["cidr_block"], "10.9.0.0/16"),
        (lambda t: t.routes.apply(lambda all_: all_[1].get("ipv6_cidr_block")), None),
        (lambda t: t.routes.apply(lambda all_: hasattr(all_[0], "gateway")), False),
        (lambda t: t.propagating_vgws, ["vgw-1"]),
        (lambda t: t.tags, {}),
        (lambda t: t.arn, "t_arn"),
    ],
)
def test_a_table(read, value):
    assert mocked(lambda: read(table(propagating_vgws=["vgw-1"]))).result == value


def test_routes_keep_their_made_up_ids_and_a_deferred_one_comes_last():
    def program():
        late = Output.from_input("::/0").apply(str).apply(str)
        return table([{"ipv6_cidr_block": late, "gateway_id": "igw_id"}, NAT]).routes

    assert mocked(program).result == [NAT, {"ipv6_cidr_block": "::/0", "gateway_id": "igw_id"}]


def test_one_tables_routes_suit_another():
    run = mocked(lambda: RouteTable("copy", vpc_id="vpc_id", routes=table().routes).routes)

    assert run.result == [NAT, APPLIANCE]


def test_a_route_has_both_spellings():
    def program():
        route = Route("r", route_table_id="t_id", destination="::/0", target="igw-1")
        return Output.all(route.destination_ipv6_cidr_block, route.gateway_id, route.nat_gateway_id)

    assert mocked(program).result == ["::/0", "igw-1", None]
