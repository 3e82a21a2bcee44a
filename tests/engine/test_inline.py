"""A table's inline routes and propagations, through changes to the table itself."""

import pulumi
import pytest
from pulumi import Output, ResourceOptions, ResourceTransformResult

from pulumi_routekeeper import Route, RouteTable, Tier, VpcRouting
from tests.engine.support import ANYWHERE, SETTLED, default_route, fails_saying
from tests.engine.test_identity import files_of


def routes_to(target, *blocks):
    return [{"destination": block, "target": target} for block in blocks]


@pytest.mark.both_answers
def test_a_table_that_stays_loses_what_its_successor_drops(stack, sandbox, network, table):
    nat, vgw, peering = network.nat_gateway_id, network.vpn_gateway_id, network.peering_id
    kept, taken, first, second = (f"10.{n}.0.0/16" for n in range(6, 10))

    def program(name, *blocks, **more):
        def declare():
            routes = routes_to(Output.secret(nat), *blocks)
            RouteTable(name, vpc_id=network.vpc_id, adopt_id=table, routes=routes, **more)

        return declare

    stack.configure(SETTLED)
    stack.up(program("old", kept, taken, first, second, propagating_vgws=[vgw]))
    theirs = {"DestinationCidrBlock": taken, "VpcPeeringConnectionId": peering}
    sandbox.act("ReplaceRoute", RouteTableId=table, **theirs)

    stack.up(program("new", kept, second))
    assert sandbox.truth.routes(table) == {kept: nat, second: nat, taken: peering}
    assert sandbox.truth.propagating(table) == set()

    stack.up(program("new", kept), replace=[stack.resources["new"]["urn"]])
    assert sandbox.truth.routes(table) == {kept: nat, taken: peering}
    assert sandbox.count("DeleteRoute") == 2


def test_a_successor_drops_nothing_retained_and_names_no_secret(stack, sandbox, network):
    nat, vgw = network.nat_gateway_id, network.vpn_gateway_id

    def program(name, is_full, table=None, other=None):
        routes, gateways = routes_to(nat, ANYWHERE) * is_full, [Output.secret(vgw)] * is_full
        ignoring = ResourceOptions(ignore_changes=["routes"] * is_full)
        RouteTable(name, ignoring, vpc_id=network.vpc_id, adopt_id=table, routes=routes)
        RouteTable(f"{name}2", vpc_id=network.vpc_id, adopt_id=other, propagating_vgws=gateways)

    stack.up(lambda: program("old", True))
    table, other = (stack.resources[name]["id"] for name in ("old", "old2"))
    sandbox.obstruct("DisableVgwRoutePropagation", "UnauthorizedOperation")

    with fails_saying(f"unless still declared: the propagation [secret] in {other}"):
        stack.up(lambda: program("new", False, table, other), continue_on_error=True)

    assert sandbox.truth.routes(table) == {ANYWHERE: nat}


def test_the_lists_add_no_dependency_and_bare_no_secret(stack, sandbox, network, table, tmp_path):
    nat, vgw = network.nat_gateway_id, network.vpn_gateway_id

    def program():
        source = default_route(table, network.peering_id)()
        routes = routes_to(source.state.apply(lambda _: Output.secret(nat)), ANYWHERE)
        gateways = [Output.secret(vgw)]
        ours = RouteTable("t", vpc_id=network.vpc_id, routes=routes, propagating_vgws=gateways)
        pulumi.export("lists", [ours.routes[0].nat_gateway_id, ours.propagating_vgws])

    assert stack.preview(program).change_summary["create"] == 5
    result = stack.up()
    stack.refresh()

    assert result.outputs["lists"].value == [nat, [vgw]]
    assert not stack.resources["t"].get("dependencies")
    assert sandbox.truth.propagating(stack.resources["t"]["id"]) == {vgw}
    assert [secret for secret in (nat, vgw) if secret in files_of(tmp_path) + result.stdout] == []


def test_a_target_may_wait_for_its_own_table(stack, sandbox, network, table):
    nat = network.nat_gateway_id

    def program():
        target, resolve = pulumi.deferred_output()
        routes = routes_to(target, ANYWHERE)
        opts = ResourceOptions(additional_secret_outputs=["routes"])
        ours = RouteTable("t", opts, vpc_id=network.vpc_id, adopt_id=table, routes=routes)
        resolve(ours.id.apply(lambda _: nat))
        pulumi.export("routes", ours.routes)

    assert stack.up(program).outputs["routes"].secret
    assert sandbox.truth.routes(table) == {ANYWHERE: nat}


def test_new_children_follow_their_table_to_its_region(stack, sandbox, network):
    nat, vgw = network.nat_gateway_id, network.vpn_gateway_id

    def program(grown):
        lists = {"routes": routes_to(nat, ANYWHERE), "propagating_vgws": [vgw]} if grown else {}
        table = RouteTable("t", vpc_id=network.vpc_id, **lists)
        tier = Tier(subnets={"a": network.subnet_id}, egress="nat" if grown else "none")
        VpcRouting("net", vpc_id=network.vpc_id, nat_gateway_ids=nat, tiers={"app": tier})
        if grown:
            Route("r", route_table_id=table.id, destination="10.9.0.0/16", target=nat)

    stack.up(lambda: program(False))
    stack.configure({"aws:region": "eu-west-1", "routekeeper:timeoutSeconds": 1})

    stack.up(lambda: program(True))

    table = stack.resources["t"]["id"]
    assert sandbox.truth.routes(table) == {ANYWHERE: nat, "10.9.0.0/16": nat}
    assert sandbox.truth.propagating(table) == {vgw}
    assert sandbox.truth.subnet_routes(network.subnet_id) == {ANYWHERE: nat}


def test_ignored_paths_are_honoured(stack, sandbox, network, table):
    appliance, nat = network.new_interface(), network.nat_gateway_id
    ignored = ["routes[0].networkInterfaceId", "routes[1]", 'tags["a.b"]']

    def program(*more):
        routes = [{"cidr_block": ANYWHERE, "network_interface_id": appliance}, *more]
        opts = ResourceOptions(ignore_changes=ignored)
        return lambda: RouteTable("t", opts, vpc_id=network.vpc_id, adopt_id=table, routes=routes)

    stack.configure(SETTLED)
    stack.up(program(*routes_to(nat, "10.9.0.0/16")))
    sandbox.act("ReplaceRoute", RouteTableId=table, DestinationCidrBlock=ANYWHERE, NatGatewayId=nat)
    sandbox.act("CreateTags", Resources=[table], Tags=[{"Key": "a.b", "Value": "theirs"}])

    stack.up(program(), refresh=True)

    assert sandbox.truth.routes(table) == {ANYWHERE: nat, "10.9.0.0/16": nat}
    assert sandbox.truth.tags(table)["a.b"] == "theirs"


@pytest.mark.real_engine
def test_transforms_reach_a_table_and_its_children(stack, sandbox, network, table):
    nat, peering = network.nat_gateway_id, network.peering_id

    def tag(args):
        if args.type_.endswith(":RouteTable"):
            return ResourceTransformResult(args.props | {"tags": {"team": "net"}}, args.opts)
        return None

    def retarget(args):
        target = {"target": peering} if args.type_.endswith(":Route") else {}
        return ResourceTransformResult(args.props | target, args.opts)

    def program():
        pulumi.runtime.register_resource_transform(tag)
        opts, routes = ResourceOptions(transforms=[retarget]), routes_to(nat, ANYWHERE)
        ours = RouteTable("t", opts, vpc_id=network.vpc_id, adopt_id=table, routes=routes)
        pulumi.export("tags", [ours.tags, ours.tags_all])

    assert stack.up(program).outputs["tags"].value == [{"team": "net"}] * 2
    stack.preview(expect_no_changes=True)

    assert sandbox.truth.tags(table)["team"] == "net"
    assert sandbox.truth.routes(table) == {ANYWHERE: peering}
