"""`packed=True` on the real engine. The simulation tries the same rules in every order."""

import json
import re
import signal
from contextlib import suppress
from threading import Lock

import psutil
import pulumi
import pytest
from pulumi import Alias, Output, ResourceOptions, dynamic
from pulumi.automation import CommandError

from pulumi_routekeeper import (
    Route,
    Routes,
    RoutesReady,
    Segment,
    Tier,
    TransitGatewayRoutes,
    TransitGatewayRouting,
    Via,
    VpcRouting,
)
from routekeeper.sandbox import Weather
from tests.cli.support import Hub, export
from tests.components.support import Site, StandIn, made_later, steps_of, subnet_in_use
from tests.engine.support import ANYWHERE, SETTLED, fails_saying, kill_at

A, B, C, D = (f"10.{n}.0.0/16" for n in range(1, 5))
RIVAL, TYPO = "10.99.0.0/16", "pcx-0123abcd"


def blocks(count):
    return [f"100.64.{n}.0/24" for n in range(count)]


class _Makes(dynamic.ResourceProvider):
    serialize_as_secret_always = False

    def create(self, props):
        return dynamic.CreateResult(props["id_"], props)


class Theirs(dynamic.Resource):
    """Another provider's resource, with that ID."""

    def __init__(self, name, id_, opts=None):
        super().__init__(_Makes(), name, {"id_": id_}, opts)


@pytest.fixture
def peers(table):
    def program(routes, opts=None, name="peers", packed=True):
        return lambda: Routes(name, opts, route_table_id=table, routes=routes, packed=packed)

    return program


@pytest.fixture
def rival(sandbox, network, table):
    """Somebody else's route, which no pack may take."""
    way = {"RouteTableId": table, "DestinationCidrBlock": RIVAL}
    sandbox.act("CreateRoute", **way, GatewayId=network.internet_gateway_id)
    return lambda: sandbox.act("DeleteRoute", **way)


def writes_of(sandbox, run, *arguments, **options):
    sandbox.calls.clear()
    run(*arguments, **options)
    return sandbox.writes


def changed_lines(shown):
    return re.findall(r"^\s*([-+~]) (\S+/\d+)\s*:", shown, re.MULTILINE)


@pytest.mark.real_engine
def test_a_preview_has_a_line_for_each_change_and_the_removal_comes_last(
    stack, sandbox, network, table, peers
):
    peering, nat = network.peering_id, network.nat_gateway_id
    many = dict.fromkeys(blocks(30), peering)
    stack.up(peers(many | {A: peering, B: peering}))
    edited = many | {B: nat, C: peering}

    shown = stack.preview(peers(edited), diff=True)

    assert sorted(changed_lines(shown.stdout)) == [("+", C), ("-", A), ("~", B)]
    assert shown.stdout.count("100.64.0.0/24") == 1
    assert f"peers: adds {C}" in shown.stderr
    assert f"warning: peers: changes {B} from {peering} to {nat}" in shown.stderr
    assert f"warning: peers: deletes {A} (was {peering})" in shown.stderr
    *writes, removal = writes_of(sandbox, stack.up)
    assert (sorted(writes), removal) == (["CreateRoute", "ReplaceRoute"], "DeleteRoute")
    assert sandbox.truth.routes(table) == edited
    stack.destroy()
    assert sandbox.truth.routes(table) == {}


def test_a_set_that_fails_in_part_keeps_its_writes_and_its_removals(
    stack, sandbox, network, table, peers, rival
):
    peering = network.peering_id
    stack.configure({"routekeeper:timeoutSeconds": 1})
    stack.up(peers({A: peering}))

    def program():
        routes = peers({B: peering, C: "pcx-0123abcd", RIVAL: peering})()
        StandIn("workload", routes.routes[B].target)

    with fails_saying(f"{C} in {table}", "pcx-0123abcd", f"{RIVAL} in {table} points to"):
        stack.up(program, continue_on_error=True)
    assert sandbox.truth.routes(table).keys() == {A, B, RIVAL}
    assert "workload" not in json.dumps(stack.automation.export_stack().deployment)

    rival()
    mended = dict.fromkeys([B, C, RIVAL], peering)
    sandbox.calls.clear()
    assert f"peers: deletes {A} (was {peering})" in stack.up(peers(mended)).stdout
    assert sandbox.writes == ["CreateRoute"] * 2 + ["DeleteRoute"]
    assert sandbox.truth.routes(table) == mended


def test_a_failure_fails_a_run_that_leaves_the_marker_out(stack, network, peers, rival):
    stack.configure({"routekeeper:timeoutSeconds": 1})
    stack.up(peers({A: network.peering_id}))

    with fails_saying(f"{RIVAL} in"):
        stack.up(
            peers(dict.fromkeys([A, RIVAL], network.peering_id)),
            target=[stack.resources["peers-routes"]["urn"]],
        )


@pytest.mark.both_answers
def test_routes_pass_between_sets_and_single_routes_in_either_order(
    stack, sandbox, network, table, peers
):
    peering = network.peering_id

    def program(first, second, single):
        def run():
            earlier = peers(dict.fromkeys(first, peering), name="first")()
            after = ResourceOptions(depends_on=[earlier])
            peers(dict.fromkeys(second, peering), after, name="second")()
            Route(f"r{single}", route_table_id=table, destination=single, target=peering)

        return run

    stack.up(program([A, B], [C], D))
    stack.up(program([C, D], [A], B))

    assert "DeleteRoute" not in sandbox.writes
    assert sandbox.truth.routes(table).keys() == {A, B, C, D}
    stack.destroy()
    assert sandbox.truth.routes(table) == {}


def test_turning_it_on_and_off_writes_nothing_and_keeps_a_failover(stack, sandbox, network, table):
    site, hub = Site(network), Hub(sandbox, network, "apps", "dns")
    apps, dns = hub.attachments.values()
    transit, offices = network.new_transit_table(), network.new_prefix_list("192.168.0.0/16")
    nat, peering = network.nat_gateway_id, network.peering_id
    ignoring = ResourceOptions(ignore_changes=["target"])
    segments = {"prod": Segment(attachments={"apps": apps}, routes={ANYWHERE: dns})}

    def program(packed, **more):
        vpc = site.program(["a"], packed=packed, wait_until_ready=True)

        def run():
            vpc()
            routes = {A: nat, "named": Via(nat, destination=Output.from_input(B))} | more
            Routes("peers", ignoring, route_table_id=table, routes=routes, packed=packed)
            TransitGatewayRoutes(
                "drop",
                transit_gateway_route_table_id=transit,
                routes={A: "blackhole", offices: "blackhole"},
                packed=packed,
            )
            TransitGatewayRouting(
                "hub", transit_gateway_id=hub.id, segments=segments, packed=packed
            )

        return run

    stack.up(program(False))
    sandbox.act(
        "ReplaceRoute", RouteTableId=table, DestinationCidrBlock=A, VpcPeeringConnectionId=peering
    )

    for packed in (True, False):
        sandbox.calls.clear()
        assert ("routes in state pass to a pack" in stack.up(program(packed)).stdout) is packed
        assert all(re.match("Describe|Get|Search", call.action) for call in sandbox.calls)
        assert ("peers-routes" in stack.resources) is packed
    assert sandbox.truth.routes(table) == {A: peering, B: nat}


@pytest.mark.both_answers
@pytest.mark.real_engine
def test_a_killed_up_is_taken_back_and_a_killed_destroy_is_undone(
    stack, sandbox, network, table, peers
):
    wanted = dict.fromkeys(blocks(100), network.peering_id)

    def crash(command, action):
        kill_at(sandbox, lambda _: sandbox.count(action) >= 10)
        with fails_saying():
            command()
        stack.automation.cancel()
        assert 0 < len(sandbox.truth.routes(table)) < len(wanted)

    sandbox.weather = Weather(latency_seconds=0.2)
    crash(lambda: stack.up(peers(wanted)), "CreateRoute")
    stack.up()
    crash(stack.destroy, "DeleteRoute")

    assert "was cut short" in stack.up().stdout
    assert sandbox.truth.routes(table) == wanted


@pytest.mark.real_engine
def test_a_long_write_shows_progress_and_ctrl_c_keeps_what_it_wrote(
    stack, sandbox, network, table, peers
):
    sandbox.weather, once = Weather(write_bucket=(5, 5)), Lock()

    def press_ctrl_c(_):
        if len(sandbox.truth.routes(table)) >= 40 and once.acquire(blocking=False):
            [engine] = (each for each in psutil.Process().children() if each.name() == "pulumi")
            engine.send_signal(signal.SIGINT)

    sandbox.after_call = press_ctrl_c
    with fails_saying("of 200 routes written"):
        stack.up(peers(dict.fromkeys(blocks(200), network.peering_id)))

    lines = stack.resources["peers-routes"]["outputs"]["routekeeper"]["record"]["routes"]
    assert {line.split()[0] for line in lines} == sandbox.truth.routes(table).keys()
    assert len(lines) < 200


@pytest.mark.real_engine
def test_a_refresh_finds_drift_and_the_gate_waits_for_each_route(
    stack, sandbox, network, table, peers
):
    peering, nat = network.peering_id, network.nat_gateway_id
    stack.configure(SETTLED)

    def program():
        routes = peers(dict.fromkeys([A, B, C], peering))()
        RoutesReady("gate", routes=routes, timeout_seconds=0.5)
        pulumi.export("peering", routes.routes[C].vpc_peering_connection_id)

    assert stack.up(program).outputs["peering"].value == peering
    sandbox.act("DeleteRoute", RouteTableId=table, DestinationCidrBlock=A)
    sandbox.act("ReplaceRoute", RouteTableId=table, DestinationCidrBlock=B, NatGatewayId=nat)
    with fails_saying(f"{A} in {table} is not visible", f"points to {nat}"):
        stack.up()

    stack.refresh()

    assert sorted(changed_lines(stack.preview(diff=True).stdout)) == [("+", A), ("~", B)]
    assert sorted(writes_of(sandbox, stack.up)) == ["CreateRoute", "ReplaceRoute"]


def test_a_subnet_joins_only_a_full_table_and_a_move_warns_of_packed_routes(
    stack, sandbox, network
):
    subnet, peering = subnet_in_use(network), network.peering_id
    stack.configure({"routekeeper:timeoutSeconds": 1})

    def program(**routes):
        tiers = {
            name: Tier(subnets={"a": subnet}, egress="none", routes=each)
            for name, each in routes.items()
        }
        return lambda: VpcRouting("net", vpc_id=network.vpc_id, tiers=tiers, packed=True)

    stack.up(program(app={A: peering, B: peering}))

    with fails_saying(f"{B} is lost", "pcx-0123abcd"):
        stack.up(program(web={A: peering, C: "pcx-0123abcd"}), continue_on_error=True)
    assert sandbox.truth.subnet_routes(subnet) == {A: peering, B: peering}


def test_a_renamed_segment_keeps_its_pack(stack, sandbox, network):
    hub = Hub(sandbox, network, "apps", "dns")
    apps, dns = hub.attachments.values()

    def program(name):
        segments = {
            name: Segment(attachments={"apps": apps}, routes={ANYWHERE: dns}),
            "shared": Segment(attachments={"dns": dns}),
        }
        opts = ResourceOptions(protect=True)
        return lambda: TransitGatewayRouting(
            "hub", opts, transit_gateway_id=hub.id, segments=segments, packed=True
        )

    stack.up(program("prod"))
    assert sandbox.writes[-2:] == [
        "CreateTransitGatewayRoute",
        "AssociateTransitGatewayRouteTable",
    ]

    assert {operation for operation, _ in steps_of(stack.up, program("live"))} == {"update"}


@pytest.mark.real_engine
def test_a_secret_stays_one_and_an_empty_output_drops_no_route(
    stack, sandbox, network, table, peers
):
    peering = network.peering_id

    def program(second):
        return lambda: peers({A: Output.secret(peering), B: made_later("later", second)})()

    shown = stack.up(program(network.nat_gateway_id), diff=True).stdout
    shown += stack.refresh().stdout
    assert peering not in shown + next(stack._directory.glob(".pulumi/stacks/*/*.json")).read_text()

    with fails_saying(f"routes['{B}']: is empty"):
        stack.up(lambda: peers({A: peering, B: Output.from_input(None)})())
    assert sandbox.truth.routes(table).keys() == {A, B}


@pytest.mark.real_engine
def test_an_ignored_target_is_no_change_but_a_new_route_is(stack, sandbox, network, table, peers):
    peering, nat = network.peering_id, network.nat_gateway_id
    ignoring = ResourceOptions(ignore_changes=["target"])
    stack.up(peers({A: peering, B: peering}, ignoring))

    shown = stack.up(peers({A: nat, C: nat}, ignoring), diff=True).stdout

    assert set(changed_lines(shown)) == {("+", C), ("-", B)}
    assert sandbox.truth.routes(table) == {A: peering, C: nat}


def test_a_run_that_leaves_a_pack_out_does_not_delete_a_route_that_is_passing_to_it(
    stack, sandbox, network, table, peers
):
    peering = network.peering_id

    def before():
        peers({A: peering})()
        Route("single", route_table_id=table, destination=B, target=peering)

    stack.up(before)

    with fails_saying("this run left that out"):
        stack.up(peers({A: peering, B: peering}), target=[stack.resources["single"]["urn"]])
    assert sandbox.truth.routes(table).keys() == {A, B}


def test_a_revert_after_two_failed_runs_finds_its_own_routes(stack, sandbox, network, table, peers):
    peering, nat = network.peering_id, network.nat_gateway_id
    stack.configure({"routekeeper:timeoutSeconds": 1})
    sandbox.weather = Weather(replica_lag_seconds=(120,))
    first = {A: peering, B: peering}
    stack.up(peers(first))
    for routes in ({B: nat, C: peering, D: TYPO}, {C: peering, D: TYPO}):
        with fails_saying(TYPO):
            stack.up(peers(routes))

    stack.up(peers(first))

    assert sandbox.truth.routes(table) == first


@pytest.mark.both_answers
def test_a_forced_replacement_retargets_its_own_route(stack, sandbox, network, table, peers):
    stack.up(peers(dict.fromkeys([A, B], network.peering_id)))
    edited = {A: network.nat_gateway_id}
    sandbox.calls.clear()

    stack.up(peers(edited), replace=[stack.resources["peers-routes"]["urn"]])

    assert sandbox.truth.routes(table) == edited
    assert "DescribeRouteTables" not in [call.action for call in sandbox.calls]  # it may be stale


@pytest.mark.parametrize("also_written", [[], [A]])
def test_a_target_outlives_every_run_that_fails_to_leave_it(
    stack, sandbox, network, peers, also_written
):
    def program(name, nat):
        others = dict.fromkeys(also_written * (name == "new"), network.peering_id)
        return lambda: peers({ANYWHERE: Theirs(name, nat).id} | others)()

    stack.up(program("old", network.nat_gateway_id))
    sandbox.obstruct("ReplaceRoute", "UnauthorizedOperation")
    new = program("new", network.new_nat_gateway())

    for _ in range(2):
        with fails_saying("UnauthorizedOperation"):
            stack.up(new, continue_on_error=True)
    with suppress(CommandError):
        stack.up(exclude=[each["urn"] for each in stack.resources.values()])

    stored = stack.automation.export_stack().deployment["resources"]
    assert network.nat_gateway_id in [each.get("id") for each in stored]


@pytest.mark.real_engine
def test_a_workload_goes_before_the_route_that_it_needs(stack, network, peers):
    peering, events = network.peering_id, []

    def program():
        routes = peers({A: Theirs("peering", peering).id, B: peering})().routes
        Theirs("workload", "it", ResourceOptions(depends_on=[routes[A]]))

    stack.up(program)
    stack.up(peers({B: peering}), on_event=events.append)

    begun = (each.resource_pre_event.metadata for each in events if each.resource_pre_event)
    deleted = [step.urn.split("::")[-1] for step in begun if "delete" in step.op.value]
    assert deleted == ["workload", "peers-routes-written", "peering"]


@pytest.mark.real_engine
def test_a_dropped_secret_is_not_named_and_a_dict_is_no_target(stack, network, peers):
    peering = network.peering_id
    stack.up(lambda: peers({A: peering, "lab": Via(peering, destination=Output.secret(B))})())

    shown = stack.preview(peers({A: peering}), diff=True)

    assert "deletes [secret]" in shown.stderr
    assert B not in shown.stdout + shown.stderr
    with fails_saying("expected text, not a dict"):
        stack.preview(
            lambda: peers({A: Output.from_input({"destination": C, "target": peering})})()
        )


def test_a_move_that_wrote_nothing_is_forgotten(stack, sandbox, network, table):
    def program(table_id, target):
        return lambda: Routes("peers", route_table_id=table_id, routes={A: target}, packed=True)

    stack.configure({"routekeeper:timeoutSeconds": 1})
    stack.up(program(table, network.peering_id))
    with fails_saying("rtb-0123abcd"):
        stack.up(program("rtb-0123abcd", network.nat_gateway_id))

    stack.up(program(table, network.nat_gateway_id))

    assert sandbox.truth.routes(table) == {A: network.nat_gateway_id}


def test_a_pack_is_not_taken_for_another_of_its_name(stack, sandbox, network, table, peers):
    transit = network.new_transit_table()

    def program(*destinations):
        first = peers(dict.fromkeys(destinations, network.peering_id))()
        opts = ResourceOptions(depends_on=[first], protect=True)
        inputs = {"transit_gateway_route_table_id": transit, "routes": {A: "blackhole"}}
        TransitGatewayRoutes("peers", opts, **inputs, packed=True)

    stack.up(peers(dict.fromkeys([A, B, C], network.peering_id)))
    stack.up(lambda: program(A, B))
    stack.up(lambda: program(A))

    assert sandbox.truth.routes(table) == {A: network.peering_id}


def test_a_tier_is_renamed_packed_and_retargeted_in_one_run(stack, sandbox, network):
    subnet, nat = network.subnet_id, network.new_nat_gateway()

    def program(name, egress, packed, **more):
        tiers = {name: Tier(subnets={"a": subnet}, egress=egress, **more)}
        return lambda: VpcRouting("net", vpc_id=network.vpc_id, tiers=tiers, packed=packed)

    stack.up(program("app", network.nat_gateway_id, False))
    stack.up(program("web", nat, True, previous_name="app"))

    assert sandbox.truth.subnet_routes(subnet) == {ANYWHERE: nat}


@pytest.mark.parametrize(("was", "now"), [(False, True), (True, False), (True, True)])
def test_drift_is_told_though_a_change_of_config_restarts_the_provider(
    stack, sandbox, network, table, peers, was, now
):
    routes, nat = dict.fromkeys([A, B], network.peering_id), network.nat_gateway_id
    opts = ResourceOptions(ignore_changes=["target"] if was and now else None)
    stack.configure(SETTLED)
    stack.up(peers(routes, opts, packed=was))
    sandbox.act("DeleteRoute", RouteTableId=table, DestinationCidrBlock=A)
    sandbox.act("ReplaceRoute", RouteTableId=table, DestinationCidrBlock=B, NatGatewayId=nat)
    stack.configure({"test:other": "1"})

    said = stack.up(peers(routes, opts, packed=now), refresh=True).stdout

    if was != now:
        assert sandbox.truth.routes(table) == {B: nat}
        assert "is missing. Run again with a refresh" in said
        assert f"points to {nat}. Run again with a refresh" in said
        stack.up(refresh=True)
    assert sandbox.truth.routes(table) == routes | ({B: nat} if was and now else {})


@pytest.mark.both_answers
def test_a_pack_that_was_half_deleted_ahead_of_its_table_is_put_back(
    stack, sandbox, network, table
):
    routes = dict.fromkeys(blocks(40), network.peering_id)

    def program(table_id):
        return lambda: Routes(
            "peers", route_table_id=made_later("table", table_id), routes=routes, packed=True
        )

    def deny_the_rest(call):
        if call.action == "DeleteRoute":
            sandbox.obstruct("DeleteRoute", "UnauthorizedOperation")

    stack.up(program(table))
    sandbox.after_call = deny_the_rest
    with fails_saying("UnauthorizedOperation"):
        stack.up(program(sandbox.new_table(network.vpc_id)))
    assert sandbox.truth.routes(table) != routes

    stack.up(program(table))

    assert sandbox.truth.routes(table) == routes


@pytest.mark.parametrize("was_packed", [True, False])
@pytest.mark.real_engine
def test_a_secret_that_a_new_pack_is_given_stays_one(
    stack, sandbox, network, peers, was_packed, tmp_path
):
    nat, plain = network.nat_gateway_id, peers({A: network.peering_id})
    stack.configure(SETTLED)
    stack.up(lambda: peers({A: Output.secret(nat)}, packed=was_packed)())
    forced = [stack.resources["peers-routes"]["urn"]] if was_packed else None
    sandbox.obstruct("ReplaceRoute", "UnauthorizedOperation")

    with fails_saying("UnauthorizedOperation"):
        stack.up(plain, replace=forced)
    shown = [stack.refresh().stdout, stack.preview(diff=True).stdout]
    shown.append(export(stack, tmp_path / "state.json", show_secrets=False).read_text())
    sandbox.obstruct("ReplaceRoute", "", seconds=0)
    shown.append(stack.up(plain, replace=forced).stdout)

    assert [line for text in shown for line in text.splitlines() if nat in line] == []


@pytest.mark.parametrize("then", ["moves", "unpacks"])
def test_a_failed_packs_old_target_outlives_a_second_failure(stack, sandbox, network, table, then):
    old, new = network.nat_gateway_id, network.new_nat_gateway()
    later = sandbox.new_table(network.vpc_id) if then == "moves" else table

    def program(nat, table_id=table, packed=True):
        routes = {ANYWHERE: Theirs(nat, nat).id}
        Routes("peers", route_table_id=table_id, routes=routes, packed=packed)

    stack.up(lambda: program(old))
    for action in ("ReplaceRoute", "CreateRoute"):
        sandbox.obstruct(action, "UnauthorizedOperation")
    for each in (lambda: program(new), lambda: program(new, later, packed=then == "moves")):
        with fails_saying("UnauthorizedOperation"):
            stack.up(each, continue_on_error=True)

    assert sandbox.truth.routes(table) == {ANYWHERE: old}
    in_state = stack.automation.export_stack().deployment["resources"]
    assert old in [each.get("id") for each in in_state]


@pytest.mark.parametrize(("was", "now"), [(False, True), (True, False), (True, True)])
def test_routes_that_this_run_deleted_are_not_carried(stack, sandbox, network, table, was, now):
    routes = dict.fromkeys([A, B], network.peering_id)
    opts = ResourceOptions(ignore_changes=["target"] if was and now else None)

    def program(version, packed):
        table_id = StandIn("table", version).id.apply(lambda _: table)
        Routes("peers", opts, route_table_id=table_id, routes=routes, packed=packed)

    stack.up(lambda: program(1, was))

    stack.up(lambda: program(2, now))

    assert sandbox.truth.routes(table) == routes


def test_a_secret_hides_nothing_of_another_pack(stack, network, table, peers):
    nat, peering = network.nat_gateway_id, network.peering_id

    def program(*destinations):
        peers({A: Output.secret(nat), D: peering}, name="peers-hidden")()
        plain = peers(dict.fromkeys(destinations, peering))()
        pulumi.export("target", plain.routes[B].target)

    stack.up(lambda: program(B))

    result = stack.up(lambda: program(B, C))

    assert not result.outputs["target"].secret
    assert "[secret]" not in result.stdout


@pytest.mark.parametrize("aliased", ["children", "grandparent"])
def test_a_renamed_pack_that_fails_keeps_its_old_secret(
    stack, sandbox, network, table, aliased, tmp_path
):
    def program(name, target, aliases=None, **more):
        app = pulumi.ComponentResource(
            "test:index:App", name, opts=ResourceOptions(aliases=aliases)
        )
        # A namesake under another parent.
        Routes("new-peers", route_table_id=table, routes={B: network.peering_id}, packed=True)
        given = {"route_table_id": table, "routes": {A: target}, "packed": True}
        Routes(f"{name}-peers", ResourceOptions(parent=app), **given, **more)

    stack.up(lambda: program("old", Output.secret(network.nat_gateway_id)))
    ends = ("peers-routes", "peers-routes-written")
    children = {f"new-{end}": stack.resources[f"old-{end}"]["urn"] for end in ends}
    how = {"child_aliases": children} if aliased == "children" else {"aliases": [Alias(name="old")]}
    sandbox.obstruct("ReplaceRoute", "UnauthorizedOperation")

    with fails_saying("UnauthorizedOperation"):
        stack.up(lambda: program("new", network.peering_id, **how))

    exported = export(stack, tmp_path / "state.json", show_secrets=False).read_text()
    assert network.nat_gateway_id not in exported
