"""Our classes against the installed pulumi_aws, and under Pulumi's mocks."""

import asyncio
import inspect
from typing import get_args, get_type_hints

import pulumi
import pulumi_aws as aws
import pytest

import pulumi_routekeeper as ours
from pulumi_routekeeper.resources.arguments import SlotOptions
from pulumi_routekeeper.resources.slot import SlotResource
from routekeeper.ec2.kinds.route import INLINE_ROUTE_NAMES, ROUTE

PAIRS = [
    (aws.ec2.Route, ours.Route),
    (aws.ec2.RouteTable, ours.RouteTable),
    (aws.ec2.RouteTableAssociation, ours.RouteTableAssociation),
    (aws.ec2.MainRouteTableAssociation, ours.MainRouteTableAssociation),
    (aws.ec2transitgateway.Route, ours.TransitGatewayRoute),
    (aws.ec2transitgateway.RouteTable, ours.TransitGatewayRouteTable),
    (aws.ec2transitgateway.RouteTableAssociation, ours.TransitGatewayRouteTableAssociation),
    (aws.ec2transitgateway.RouteTablePropagation, ours.TransitGatewayRouteTablePropagation),
    (aws.ec2transitgateway.PrefixListReference, ours.TransitGatewayPrefixListReference),
    (aws.ec2.VpcEndpointRouteTableAssociation, ours.VpcEndpointRouteTableAssociation),
    (aws.ec2.VpnGatewayRoutePropagation, ours.VpnGatewayRoutePropagation),
]


def parameters(function):
    names = inspect.signature(function).parameters
    return {name for name in names if not name.startswith("__")} - {"resource_name", "opts"}


def keywords(cls):
    [typed_dict] = get_args(get_type_hints(cls.__init__)["arguments"])
    return set(typed_dict.__annotations__)


@pytest.mark.parametrize(("theirs", "mine"), PAIRS)
def test_we_take_every_argument(theirs, mine):
    assert parameters(theirs._internal_init) <= keywords(mine)
    if issubclass(mine, SlotResource):
        assert keywords(mine) == {*mine._signature.names, *SlotOptions.__annotations__}


@pytest.mark.parametrize(("theirs", "mine"), PAIRS)
def test_we_give_every_output(theirs, mine):
    outputs = {name for name, member in vars(theirs).items() if isinstance(member, property)}
    assert outputs <= set(dir(mine))


@pytest.mark.parametrize(("theirs", "mine"), PAIRS)
def test_the_alias_is_pulumi_awss_type_token(theirs, mine):
    assert f"'{mine._signature.pulumi_aws_type}'" in inspect.getsource(theirs._internal_init)


def test_an_inline_route_takes_every_argument():
    inline = parameters(aws.ec2.RouteTableRouteArgs.__init__)
    assert {INLINE_ROUTE_NAMES.get(name, name) for name in inline} <= set(ROUTE.names)


class Echo(pulumi.runtime.Mocks):
    def new_resource(self, args):
        return f"{args.name}-id", args.inputs

    def call(self, args):
        return {}


@pytest.fixture
def _mocks():
    asyncio.set_event_loop(asyncio.new_event_loop())
    pulumi.runtime.set_mocks(Echo(), preview=False)


@pytest.mark.usefixtures("_mocks")
@pulumi.runtime.test
def test_a_mocked_table_has_the_default_tags_of_its_provider():
    provider = aws.Provider("west", region="us-west-2", default_tags={"tags": {"team": "net"}})
    opts = pulumi.ResourceOptions(provider=provider)
    table = ours.RouteTable("t", opts, vpc_id="vpc-1", tags={"Name": "t"})

    def check(tags):
        assert tags == {"team": "net", "Name": "t"}

    return table.tags_all.apply(check)


@pytest.mark.usefixtures("_mocks")
@pulumi.runtime.test
def test_a_users_mocked_test_reaches_for_no_aws():
    route = ours.Route("r", route_table_id="table-id", destination="::/0", target="gateway-id")
    gate = ours.RoutesReady("gate", routes=[route])

    def check(seen):
        assert seen == ["gate-id", "gateway-id", None]

    return pulumi.Output.all(gate.id, route.target, route.origin).apply(check)
