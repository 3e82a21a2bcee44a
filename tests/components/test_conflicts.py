"""A conflict that a component has read fails the preview, with the code that mends it."""

import re

import pulumi
import pytest
from pulumi import Alias, ResourceOptions
from pulumi.automation import CommandError

from pulumi_routekeeper import Segment, Tier, TransitGatewayRouting, VpcRouting
from routekeeper.sandbox import Weather
from tests.cli.support import Hub, by_hand
from tests.engine.support import ANYWHERE, fails_saying, on_both_engines


@pytest.fixture
def routing(network):
    subnet, nat = network.subnet_id, network.nat_gateway_id

    def declare(name="net", opts=None, on_conflict=None, **tier):
        tiers = {"app": Tier(**{"subnets": {"a": subnet}, "egress": nat} | tier)}
        VpcRouting(name, opts, vpc_id=network.vpc_id, tiers=tiers, on_conflict=on_conflict)

    return declare


def suggested_aliases(stack, program):
    with pytest.raises(CommandError) as failure:
        stack.preview(program)
    code = re.search(r"give it (ResourceOptions\(.+?\]\))", str(failure.value))[1]
    return eval(code, {"ResourceOptions": ResourceOptions, "Alias": Alias, "pulumi": pulumi})


@on_both_engines
def test_a_rename_without_an_alias_gives_the_alias(stack, sandbox, routing):
    stack.up(routing)
    sandbox.calls.clear()

    with fails_saying('ResourceOptions(aliases=[Alias(name="net")])', without=["Traceback"]):
        stack.up(lambda: routing("core"))
    assert sandbox.writes == []

    opts = suggested_aliases(stack, lambda: routing("core"))
    stack.up(lambda: routing("core", opts))
    assert sandbox.writes == ["CreateTags"]


def test_a_renamed_hub_gives_the_alias(stack, sandbox, network):
    hub = Hub(sandbox, network, "apps")

    def program(name):
        segments = {"prod": Segment(attachments=hub.attachments)}
        return lambda: TransitGatewayRouting(name, transit_gateway_id=hub.id, segments=segments)

    stack.up(program("hub"))

    with fails_saying('ResourceOptions(aliases=[Alias(name="hub")])'):
        stack.preview(program("core"))


def test_a_new_parent_without_an_alias_gives_the_alias(stack, sandbox, routing):
    def under(parent_type, opts=None):
        parent = ResourceOptions(parent=pulumi.ComponentResource(parent_type, "parent"))
        routing(opts=parent.merge(opts or ResourceOptions()))

    stack.up(routing)
    for parent_type in ("test:index:First", "test:index:Second"):
        sandbox.calls.clear()

        opts = suggested_aliases(stack, lambda each=parent_type: under(each))
        stack.preview(lambda each=parent_type, opts=opts: under(each, opts))
        stack.up()

        assert sandbox.writes == ["CreateTags"]


def test_a_subnet_on_a_hand_made_table_gives_adopt_ids(stack, sandbox, network, table, routing):
    subnets = {"a": network.subnet_id, "b": network.new_subnet()}
    for subnet in subnets.values():
        sandbox.act("AssociateRouteTable", SubnetId=subnet, RouteTableId=table)

    with fails_saying(f'adopt_ids={{"a": "{table}"}}', 'on_conflict="replace"'):
        stack.preview(routing)
    with fails_saying(f'shared_table=True, adopt_ids="{table}"'):
        stack.up(lambda: routing(subnets=subnets))
    assert sandbox.writes == []

    stack.preview(lambda: routing(adopt_ids={"a": table}))
    stack.preview(lambda: routing(on_conflict="replace"))


def test_a_hand_made_route_with_another_target_is_named(stack, sandbox, network, table, routing):
    theirs = network.new_nat_gateway()
    by_hand(sandbox, table, ANYWHERE, theirs)

    with fails_saying(f'declare "{ANYWHERE}": "{theirs}"', 'on_conflict="replace"'):
        stack.preview(lambda: routing(adopt_ids={"a": table}))
    with fails_saying(f"{network.cidr} belongs to the VPC itself"):
        stack.preview(lambda: routing(routes={network.cidr: theirs}))

    stack.preview(lambda: routing(adopt_ids={"a": table}, egress=theirs))


def test_a_read_that_is_behind_a_destroy_shows_no_conflict(stack, sandbox, network, routing):
    stack.up(routing)
    sandbox.catch_up()
    sandbox.weather = Weather(replica_lag_seconds=(300,))
    stack.destroy()

    stack.up(routing)

    assert sandbox.truth.subnet_routes(network.subnet_id) == {ANYWHERE: network.nat_gateway_id}


def test_a_conflict_that_only_the_first_read_shows_is_none(stack, sandbox, network, table, routing):
    made = sandbox.act("AssociateRouteTable", SubnetId=network.subnet_id, RouteTableId=table)

    def leave(_):
        sandbox.after_call = lambda _: None
        sandbox.act("DisassociateRouteTable", AssociationId=made["AssociationId"])

    sandbox.after_call = leave
    stack.preview(routing)

    assert sandbox.count("DescribeRouteTables") == 2
