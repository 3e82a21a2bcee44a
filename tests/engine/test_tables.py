import pulumi
import pytest
from pulumi import Alias, Output, ResourceOptions

from pulumi_routekeeper import MainRouteTableAssociation, Route, RouteTable, RouteTableAssociation
from routekeeper.sandbox import Weather
from tests.engine.support import ANYWHERE, SETTLED, fails_saying, timeout


def made_tables(sandbox, network):
    main = sandbox.truth.main_table(network.vpc_id)
    return [table for table in sandbox.truth.tables(network.vpc_id) if table != main]


def user_tags(sandbox, table):
    return {k: v for k, v in sandbox.truth.tags(table).items() if not k.startswith("routekeeper:")}


@pytest.mark.real_engine
def test_a_subnet_lands_on_a_table_only_once_it_has_its_routes(stack, sandbox, network):
    subnet, nat, vgw = network.subnet_id, network.nat_gateway_id, network.vpn_gateway_id
    seen = []
    sandbox.after_call = lambda _: seen.extend(
        sandbox.truth.routes(table) for table in sandbox.truth.associations(network.vpc_id).values()
    )

    def program(name):
        late = pulumi.Output.from_input
        routes = [{"cidr_block": late(ANYWHERE), "nat_gateway_id": nat, "gateway_id": ""}]
        table = RouteTable(name, vpc_id=network.vpc_id, routes=routes, propagating_vgws=[late(vgw)])
        RouteTableAssociation("a", route_table_id=table.id, subnet_id=subnet)
        pulumi.export("table", [table.routes, table.propagating_vgws])

    sandbox.weather = Weather(latency_seconds=0.1)
    outputs = stack.up(lambda: program("old")).outputs
    stack.up(lambda: program("new"))

    assert outputs["table"].value == [[{"cidr_block": ANYWHERE, "nat_gateway_id": nat}], [vgw]]
    [table] = made_tables(sandbox, network)
    assert sandbox.truth.associations(network.vpc_id) == {subnet: table}
    assert sandbox.truth.propagating(table) == {vgw}
    assert "DisassociateRouteTable" not in sandbox.writes
    stack.destroy()
    assert seen
    assert all(routes == {ANYWHERE: nat} for routes in seen)


def test_a_refresh_reads_each_table_once_and_ignores_foreign_routes(stack, sandbox, network):
    subnet, nat, vgw = network.subnet_id, network.nat_gateway_id, network.vpn_gateway_id

    def program():
        routes = [{"cidr_block": ANYWHERE, "nat_gateway_id": nat}]
        table = RouteTable("t", vpc_id=network.vpc_id, routes=routes, propagating_vgws=[vgw])
        RouteTableAssociation("a", route_table_id=table.id, subnet_id=subnet)
        RouteTableAssociation("edge", route_table_id=table.id, gateway_id=vgw)
        MainRouteTableAssociation("main", route_table_id=table.id, vpc_id=network.vpc_id)

    stack.configure(SETTLED)
    stack.up(program)
    [table] = made_tables(sandbox, network)
    sandbox.act(
        "CreateRoute", RouteTableId=table, DestinationCidrBlock="10.9.0.0/16", NatGatewayId=nat
    )
    sandbox.calls.clear()

    stack.up(refresh=True, expect_no_changes=True)

    assert [call.action for call in sandbox.calls] == ["DescribeRouteTables"]
    assert "10.9.0.0/16" in sandbox.truth.routes(table)


def test_tags_follow_the_program_the_defaults_and_the_ignore_list(stack, sandbox, network):
    def program(tags):
        table = RouteTable("t", vpc_id=network.vpc_id, tags=tags)
        pulumi.export("all", table.tags_all)

    defaults = {"aws:defaultTags": {"tags": {"team": "net", "env": "any"}}}
    stack.configure(SETTLED | defaults | {"aws:ignoreTags": {"keyPrefixes": ["k8s/"]}})
    wanted = {"team": "net", "env": "prod", "vpc_id": "a*<&>?", "rank": "1", "empty": ""}
    outputs = stack.up(lambda: program(wanted | {"rank": 1, "unset": None})).outputs
    [table] = made_tables(sandbox, network)
    assert user_tags(sandbox, table) == outputs["all"].value == wanted
    stack.up(refresh=True, expect_no_changes=True)

    theirs = [{"Key": key, "Value": "x"} for key in ("k8s/role", "stray", "env")]
    sandbox.act("CreateTags", Resources=[table], Tags=theirs)
    sandbox.act("DeleteTags", Resources=[table], Tags=[{"Key": "team"}])
    stack.up(refresh=True)
    assert user_tags(sandbox, table) == wanted | {"k8s/role": "x", "stray": "x"}

    stack.up(lambda: program(None))
    assert user_tags(sandbox, table) == {"team": "net", "env": "any", "k8s/role": "x", "stray": "x"}


def test_a_table_dropped_from_the_program_goes_in_a_run_that_refreshes(stack, sandbox, network):
    stack.up(lambda: RouteTable("t", vpc_id=network.vpc_id))

    stack.up(lambda: None, refresh=True)

    assert made_tables(sandbox, network) == []


def test_a_new_table_may_take_the_old_name_of_a_renamed_one(stack, sandbox, network):
    def renamed(**opts):
        RouteTable("new", vpc_id=network.vpc_id, opts=ResourceOptions(**opts))

    stack.up(lambda: RouteTable("old", vpc_id=network.vpc_id))
    stack.up(lambda: renamed(aliases=[Alias(name="old")]))
    stack.up(lambda: (RouteTable("old", vpc_id=network.vpc_id), renamed()))

    assert len(made_tables(sandbox, network)) == 2


@pytest.mark.parametrize("delete_first", [False, True])
def test_a_forced_replacement_leaks_no_table(stack, sandbox, network, delete_first):
    routes = [{"cidr_block": ANYWHERE, "nat_gateway_id": network.nat_gateway_id}]

    def program(tags):
        opts = ResourceOptions(replacement_trigger=min(tags), delete_before_replace=delete_first)
        return lambda: RouteTable("t", vpc_id=network.vpc_id, tags=tags, routes=routes, opts=opts)

    stack.up(program({"a": "1"}))
    assert "replace" in stack.up(program({"b": "2"})).summary.resource_changes
    stack.up(replace=[stack.resources["t"]["urn"]])

    assert made_tables(sandbox, network) == [stack.resources["t"]["id"]]
    assert user_tags(sandbox, stack.resources["t"]["id"]) == {"b": "2"}
    assert sandbox.truth.routes(stack.resources["t"]["id"]) == {ANYWHERE: network.nat_gateway_id}


def test_an_adopted_table_survives_a_rename(stack, sandbox, network, table):
    for name in ("old", "new"):
        stack.up(lambda name=name: RouteTable(name, vpc_id=network.vpc_id, adopt_id=table))

    assert made_tables(sandbox, network) == [stack.resources["new"]["id"]] == [table]


def test_a_new_vpc_replaces_the_associations(stack, sandbox, network):
    other = sandbox.network("10.1")

    def program(vpc_id, subnet_id):
        table = RouteTable("t", vpc_id=vpc_id)
        RouteTableAssociation("a", route_table_id=table.id, subnet_id=subnet_id)

    for each in (network, other):
        stack.up(lambda ids=(each.vpc_id, each.subnet_id): program(*ids))

    assert "ReplaceRouteTableAssociation" not in sandbox.writes
    assert made_tables(sandbox, network) == []
    assert sandbox.truth.associations(other.vpc_id).keys() == {other.subnet_id}


def test_a_table_in_foreign_use_is_not_deleted(stack, sandbox, network):
    opts = ResourceOptions(custom_timeouts=timeout("1s"))
    routes = [{"cidr_block": ANYWHERE, "nat_gateway_id": network.nat_gateway_id}]
    stack.up(lambda: RouteTable("t", opts, vpc_id=network.vpc_id, routes=routes))
    [table] = made_tables(sandbox, network)
    sandbox.act("AssociateRouteTable", RouteTableId=table, SubnetId=network.subnet_id)

    with fails_saying("DependencyViolation", f"{network.subnet_id} uses it"):
        stack.destroy()

    assert sandbox.truth.associations(network.vpc_id) == {network.subnet_id: table}
    assert sandbox.truth.routes(table) == {ANYWHERE: network.nat_gateway_id}
    assert "t" in stack.resources


def test_inline_routes_survive_the_failure_of_their_source(stack, sandbox, network, table):
    nat = network.nat_gateway_id

    def program(target):
        source = Route("source", route_table_id=table, destination=ANYWHERE, target=target)
        routes = source.state.apply(lambda _: [{"cidr_block": ANYWHERE, "nat_gateway_id": nat}])
        RouteTable("t", vpc_id=network.vpc_id, routes=routes)

    stack.up(lambda: program(nat))
    sandbox.obstruct("ReplaceRoute", "UnauthorizedOperation")
    with fails_saying("are not known"):
        stack.up(lambda: program("pcx-1"), continue_on_error=True)

    assert "DeleteRoute" not in sandbox.writes


def test_a_retained_table_drops_a_route_but_keeps_the_rest(stack, sandbox, network):
    nat = network.nat_gateway_id

    def program(*blocks):
        routes = [{"cidr_block": block, "nat_gateway_id": nat} for block in blocks]
        RouteTable(
            "t", ResourceOptions(retain_on_delete=True), vpc_id=network.vpc_id, routes=routes
        )

    stack.up(lambda: program(ANYWHERE, "10.9.0.0/16"))
    stack.up(lambda: program(ANYWHERE))
    stack.destroy()

    [table] = made_tables(sandbox, network)
    assert sandbox.truth.routes(table) == {ANYWHERE: nat}


def test_a_renamed_main_association_restores_the_first_table(stack, sandbox, network, table):
    original = sandbox.truth.main_table(network.vpc_id)
    for name in ("old", "new"):
        stack.up(
            lambda n=name: MainRouteTableAssociation(n, vpc_id=network.vpc_id, route_table_id=table)
        )
        assert sandbox.truth.main_table(network.vpc_id) == table

    stack.destroy()

    assert sandbox.truth.main_table(network.vpc_id) == original
    assert sandbox.truth.tags(table) == {}


def test_a_preview_takes_tags_that_are_not_known_yet(stack, network):
    stack.up(lambda: RouteTable("t", vpc_id=network.vpc_id))

    def program():
        RouteTable("t", vpc_id=network.vpc_id, tags=Output.from_input(pulumi.UNKNOWN))

    assert stack.preview(program).change_summary == {"same": 1, "update": 1}
