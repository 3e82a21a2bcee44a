"""What a failure shows: the message alone, a traceback for a bug, and never a secret."""

import json

import pytest
from pulumi import Alias, ComponentResource, Output, ResourceOptions
from pulumi.runtime import get_root_resource

from pulumi_routekeeper import Route, Routes, RouteTable, Tier, Via, VpcRouting
from routekeeper.ec2.kinds.route import VpcRoute
from tests.cli.support import export
from tests.engine.support import ANYWHERE, default_route, fails_saying, on_both_engines, said

BLOCK = "10.77.0.0/16"


def stored_text(stack, tmp_path):
    return export(stack, tmp_path / "state.json", show_secrets=False).read_text()


@on_both_engines
def test_a_mistake_shows_its_message_and_no_traceback(stack, sandbox, network, table):
    nat, clean = network.nat_gateway_id, {"without": ["Traceback"]}
    with fails_saying("has host bits set", **clean):
        stack.preview(lambda: Routes("r", route_table_id=table, routes={"10.9.0.1/16": nat}))

    sandbox.obstruct("CreateRoute", "UnauthorizedOperation")
    with fails_saying("Allow ec2:CreateRoute", **clean):
        stack.up(default_route(table, nat))


@pytest.mark.parametrize(
    ("program", "phrase"),
    [
        (lambda: Route("r", destinaton=BLOCK), "did you mean destination"),
        (lambda: Route("r", route_table_id="rtb-1", destination="10/8", target="nat-1"), "CIDR"),
        (lambda: RouteTable("t", vpc_id="vpc-1", routes=["nat-1"]), "a route looks like"),
        (lambda: VpcRouting("net", vpc_id="subnet-1", tiers={}), "expected an ID like vpc-"),
    ],
)
def test_bad_input_shows_no_traceback(stack, program, phrase):
    with fails_saying(phrase, without=["Traceback"]):
        stack.preview(program)


def test_a_conflict_shows_no_traceback(stack, sandbox, network, table):
    route = {"RouteTableId": table, "DestinationCidrBlock": ANYWHERE}
    sandbox.act("CreateRoute", **route, GatewayId=network.internet_gateway_id)
    with fails_saying("not to its declared target", without=["Traceback"]):
        stack.up(default_route(table, network.nat_gateway_id))


@pytest.mark.in_process
@pytest.mark.parametrize("packed", [False, True])
def test_a_bug_keeps_its_traceback_and_loses_no_route(stack, network, table, monkeypatch, packed):
    create = VpcRoute.create

    def create_with_a_bug(self, slot, *rest):
        return {}["a bug"] if slot.key == BLOCK else create(self, slot, *rest)

    monkeypatch.setattr(VpcRoute, "create", create_with_a_bug)
    routes = dict.fromkeys([ANYWHERE, BLOCK], network.nat_gateway_id)

    with fails_saying("Traceback", "create_with_a_bug", "KeyError"):
        stack.up(
            lambda: Routes("r", route_table_id=table, routes=routes, packed=packed),
            continue_on_error=True,
        )

    assert ANYWHERE in json.dumps(stack.resources)


@pytest.mark.parametrize("packed", [False, True])
def test_no_spelling_of_a_secret_block_is_shown(stack, network, table, packed):
    nat = network.nat_gateway_id

    def program(*blocks):
        def run():
            routes = {f"r{n}": Via(nat, destination=Output.secret(b)) for n, b in enumerate(blocks)}
            Routes("r", route_table_id=table, routes=routes, packed=packed)

        return run

    with fails_saying("host bits", without=["10.77"]):
        stack.preview(program("10.77.0.1/16"))
    with fails_saying("Keep one", without=["db8", "DB8"]):
        stack.preview(program("2001:DB8:0:0::/64", "2001:db8::0/64"))


def test_a_secret_tag_hides_no_other_text(stack, sandbox, network):
    def program():
        RouteTable("t", vpc_id=network.vpc_id, tags={"Key": Output.secret("k"), "Zone": "a"})

    sandbox.obstruct("CreateRouteTable", "UnauthorizedOperation")
    with fails_saying("Allow ec2:CreateRouteTable for these credentials", without=["[secret]a"]):
        stack.up(program)


@on_both_engines
def test_an_inline_routes_secret_destination_stays_secret(stack, sandbox, network, tmp_path):
    def program(hide):
        def run():
            routes = [{"cidr_block": hide(BLOCK), "nat_gateway_id": network.nat_gateway_id}]
            RouteTable("t", vpc_id=network.vpc_id, routes=routes)

        return run

    shown = said(stack.up(program(Output.secret)))
    assert "10.77" not in shown + stored_text(stack, tmp_path)


@pytest.mark.real_engine
@pytest.mark.parametrize("packed", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_an_ignored_secret_target_stays_secret_when_the_program_turns_plain(
    stack, network, table, tmp_path, packed
):
    nat, opts = network.nat_gateway_id, ResourceOptions(ignore_changes=["target"])

    def program(routes):
        return Routes("r", opts, route_table_id=table, routes=routes, packed=packed)

    stack.up(lambda: program({ANYWHERE: Output.secret(nat)}))
    shown = said(stack.up(lambda: program(dict.fromkeys([ANYWHERE, BLOCK], network.peering_id))))
    shown += said(stack.refresh())

    assert nat not in shown + stored_text(stack, tmp_path)


def test_a_target_that_is_no_longer_secret_is_stored_in_plain(stack, network, table, tmp_path):
    nat = network.nat_gateway_id
    stack.up(lambda: default_route(table, Output.secret(nat))())
    stack.up(default_route(table, nat))
    assert f'"written": "{nat}"' in stored_text(stack, tmp_path)


def test_a_loss_warning_shows_no_secret(stack, network):
    nat = network.nat_gateway_id

    def program(name, routes):
        tiers = {name: Tier(subnets={"a": network.subnet_id}, egress="none", routes=routes)}
        VpcRouting("net", vpc_id=network.vpc_id, tiers=tiers)

    stack.up(lambda: program("a", {"x": Via(Output.secret(nat), destination=Output.secret(BLOCK))}))
    shown = said(stack.preview(lambda: program("b", {})))

    assert "[secret] is lost. Today it goes to [secret]." in shown


def test_a_secret_inline_route_keeps_its_name_when_others_come(stack, sandbox, network):
    def program(target, *others):
        def run():
            secret = {"cidr_block": Output.secret(BLOCK), "target": target}
            more = [{"cidr_block": hide(block), "target": target} for hide, block in others]
            RouteTable("t", vpc_id=network.vpc_id, routes=[*more, secret])

        return run

    stack.up(program(network.nat_gateway_id))
    sandbox.calls.clear()

    stack.up(program(network.peering_id, (str, ANYWHERE), (Output.secret, "10.1.0.0/16")))

    assert sorted(sandbox.writes) == ["CreateRoute", "CreateRoute", "ReplaceRoute"]


def test_a_secret_table_to_adopt_is_refused(stack, network, table):
    with fails_saying("Output.unsecret", without=[table]):
        stack.preview(lambda: RouteTable("t", vpc_id=network.vpc_id, adopt_id=Output.secret(table)))


def test_a_table_to_adopt_may_have_been_secret_before(stack, network, table):
    def program(**more):
        return lambda: RouteTable("t", vpc_id=network.vpc_id, adopt_id=table, **more)

    stack.up(lambda: program(tags={"Was": Output.secret(table)})())
    stack.up(program())
    assert stack.resources["t"]["id"] == table


def secret_table(name, network, routes, hide=Output.secret, **options):
    listed = [{"cidr_block": hide(block), "target": target} for block, target in routes.items()]
    RouteTable(name, vpc_id=network.vpc_id, routes=listed, opts=ResourceOptions(**options))


def test_secret_inline_routes_take_no_name_from_another_table(stack, network):
    routes = dict.fromkeys([BLOCK, ANYWHERE], network.nat_gateway_id)

    def program():
        secret_table("app", network, routes)
        for name in ("app-a", "app-b"):
            secret_table(name, network, dict(reversed(routes.items())))

    stack.up(program)
    stack.up(expect_no_changes=True)


@on_both_engines
def test_tables_of_one_name_number_their_secret_routes_apart(stack, network):
    def program():
        for owner, blocks in {"App": [BLOCK, ANYWHERE], "Db": [ANYWHERE, BLOCK]}.items():
            parent = ComponentResource(f"acme:index:{owner}", owner)
            secret_table("t", network, dict.fromkeys(blocks, network.peering_id), parent=parent)

    stack.up(program)
    stack.up(expect_no_changes=True)


def test_a_table_that_an_alias_renames_keeps_its_own_secret_numbers(stack, sandbox, network):
    def program(name, target, **options):
        secret_table("a", network, dict.fromkeys([BLOCK, ANYWHERE], network.peering_id))
        secret_table(name, network, dict.fromkeys([ANYWHERE, BLOCK], target), **options)

    stack.up(lambda: program("b", network.peering_id))
    stack.up(lambda: program("c", network.nat_gateway_id, aliases=[Alias(name="b")]))

    assert sandbox.writes.count("ReplaceRoute") == 2


def test_a_parents_alias_keeps_a_tables_secret_numbers(stack, sandbox, network):
    def owner(name, blocks, target, **options):
        parent = ComponentResource("acme:index:Net", name, None, ResourceOptions(**options))
        secret_table(f"{name}-t", network, dict.fromkeys(blocks, target), parent=parent)

    def program(name, target, **options):
        owner("a", [BLOCK, ANYWHERE], network.peering_id)
        owner(name, [ANYWHERE, BLOCK], target, **options)

    stack.up(lambda: program("b", network.peering_id))
    stack.up(lambda: program("c", network.nat_gateway_id, aliases=[Alias(name="b")]))

    assert sandbox.writes.count("ReplaceRoute") == 2


def test_a_table_under_the_root_stack_keeps_its_secret_numbers(stack, network):
    def program():
        peer, app = network.peering_id, ComponentResource("acme:index:App", "app")
        secret_table("t", network, dict.fromkeys([BLOCK, ANYWHERE], peer), parent=app)
        root = get_root_resource()
        secret_table("t", network, dict.fromkeys([ANYWHERE, BLOCK], peer), parent=root)

    stack.up(program)
    stack.up(expect_no_changes=True)


@pytest.mark.real_engine
def test_a_stored_stack_trace_has_only_the_programs_own_frames(stack, network, table):
    stack.up(lambda: Route("r", route_table_id=table, destination=BLOCK, target=network.peering_id))

    frames = [frame["sourcePosition"] for frame in stack.resources["r"]["stackTrace"]]
    assert "test_messages.py" in frames[0]
    assert not any("asyncio" in frame for frame in frames)


@pytest.mark.parametrize(("was", "now"), [(Output.secret, str), (str, Output.secret)])
def test_an_inline_destination_turns_secret_or_plain_in_place(stack, sandbox, network, was, now):
    stack.up(lambda: secret_table("t", network, {BLOCK: network.nat_gateway_id}, was))
    stack.up(lambda: secret_table("t", network, {BLOCK: network.peering_id}, now))
    assert sandbox.writes == ["CreateRouteTable", "CreateRoute", "ReplaceRoute"]


@pytest.mark.real_engine
def test_a_saved_plan_shows_no_secret_destination(stack, network, tmp_path):
    stack.automation.workspace.env_vars["PULUMI_EXPERIMENTAL"] = "true"
    plan = tmp_path / "plan.json"
    stack.preview(lambda: secret_table("t", network, {BLOCK: network.peering_id}), plan=str(plan))
    assert "10.77" not in plan.read_text()


def test_a_forced_replacement_of_a_pack_names_no_secret_that_it_drops(stack, network, table):
    nat = network.nat_gateway_id

    def pack(routes):
        Routes("p", route_table_id=table, routes=routes, packed=True)

    stack.up(lambda: pack({"x": Via(Output.secret(nat), destination=Output.secret(BLOCK))}))
    forced = [stack.resources["p-routes"]["urn"]]

    shown = said(stack.preview(lambda: pack({ANYWHERE: network.peering_id}), replace=forced))

    assert "deletes [secret] (was [secret])" in shown
