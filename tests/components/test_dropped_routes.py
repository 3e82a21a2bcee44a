"""A route that leaves a pack goes at the end of its run, and no other route goes with it."""

import pytest
from pulumi import Alias, ResourceOptions, ResourceTransformationResult, dynamic

from pulumi_routekeeper import Route, Routes, Tier, Via, VpcRouting
from tests.components.test_packed import TYPO, A, B, C, Theirs
from tests.engine.support import ANYWHERE, SETTLED, fails_saying, on_both_engines, said


class _Refuses(dynamic.ResourceProvider):
    serialize_as_secret_always = False

    def create(self, props):
        if props["verb"] == "create":
            raise ValueError("refused")
        return dynamic.CreateResult("it", props)

    def delete(self, _id, props):
        raise ValueError("refused")


class Stubborn(dynamic.Resource):
    """Another provider's resource, whose create or delete fails."""

    def __init__(self, verb, after):
        super().__init__(_Refuses(), verb, {"verb": verb}, ResourceOptions(depends_on=[after]))


@pytest.fixture
def pack(table):
    return lambda routes: Routes("peers", route_table_id=table, routes=routes, packed=True)


@pytest.fixture
def drop_and_fail(stack, network, pack):
    """Deploy A and B, and then drop A and its peering in a run that fails before its deletes."""

    def run(*, has_workload):
        def program(*, has_a=False, fails=False):
            routes = {A: Theirs("peering", network.peering_id).id} if has_a else {}
            peers = pack(routes | {B: network.nat_gateway_id})
            last = Stubborn("delete", peers) if has_workload else peers
            if fails:
                Stubborn("create", last)

        stack.up(lambda: program(has_a=True))
        with fails_saying("refused"):
            stack.up(lambda: program(fails=True))
        return program

    return run


@on_both_engines
def test_a_destroy_that_stops_at_a_workload_takes_no_declared_route(
    stack, sandbox, table, drop_and_fail
):
    program = drop_and_fail(has_workload=True)

    with fails_saying("refused"):
        stack.destroy(continue_on_error=True)
    assert B in sandbox.truth.routes(table)

    stack.up(program)
    assert sandbox.truth.routes(table).keys() == {B}
    stack.up(program, expect_no_changes=True)


@pytest.mark.real_engine
@pytest.mark.both_answers
def test_a_destroy_of_the_dropped_peering_takes_only_its_route(
    stack, sandbox, table, drop_and_fail
):
    program = drop_and_fail(has_workload=False)
    stored = stack.automation.export_stack().deployment["resources"]
    [peering] = (each["urn"] for each in stored if each["urn"].endswith("::peering"))

    stack.destroy(target=[peering], target_dependents=True)
    assert sandbox.truth.routes(table).keys() == {B}

    stack.up(program)
    assert sandbox.truth.routes(table).keys() == {B}


def test_a_whole_destroy_takes_a_route_that_was_still_to_go(stack, sandbox, table, drop_and_fail):
    drop_and_fail(has_workload=False)
    stack.destroy()
    assert sandbox.truth.routes(table) == {}


def test_the_next_run_names_a_route_that_is_still_to_go(stack, sandbox, table, drop_and_fail):
    program = drop_and_fail(has_workload=False)
    assert f"peers: deletes {A}" in said(stack.preview(program))
    stack.up(program)
    assert sandbox.truth.routes(table).keys() == {B}


@pytest.mark.both_answers
def test_a_route_that_is_declared_again_before_it_went_stays(stack, sandbox, table, drop_and_fail):
    program = drop_and_fail(has_workload=False)
    stack.up(lambda: program(has_a=True))
    assert sandbox.truth.routes(table).keys() == {A, B}


@on_both_engines
def test_someone_who_makes_a_dropped_route_again_keeps_it(stack, sandbox, network, table, pack):
    nat = network.nat_gateway_id
    stack.up(lambda: pack({A: nat, B: nat}))
    stack.up(lambda: pack({B: nat}))
    sandbox.act("CreateRoute", RouteTableId=table, DestinationCidrBlock=A, NatGatewayId=nat)

    with fails_saying("refused"):
        stack.up(lambda: Stubborn("create", pack({B: nat})))
    stack.up(lambda: pack({C: nat}))
    result = stack.destroy()

    assert sandbox.truth.routes(table) == {A: nat}
    assert f"EC2 still shows the route {A}" in said(result)


def test_state_forgets_a_dropped_route_that_has_gone(stack, network, pack):
    stack.configure(SETTLED)
    stack.up(lambda: pack(dict.fromkeys([A, B], network.nat_gateway_id)))
    stack.up(lambda: pack({B: network.nat_gateway_id}))

    stack.refresh(expect_no_changes=True)

    assert A not in str(stack.resources["peers-routes"])


@pytest.mark.both_answers
def test_a_pack_whose_first_run_failed_can_drop_a_route(stack, sandbox, network, table, pack):
    nat = network.nat_gateway_id
    stack.configure({"routekeeper:timeoutSeconds": 1})
    with fails_saying(TYPO):
        stack.up(lambda: pack({A: nat, B: nat, C: TYPO}))
    assert stack.resources["peers-routes"]["initErrors"]

    stack.up(lambda: pack({B: nat}))

    assert sandbox.truth.routes(table) == {B: nat}


def test_a_retained_pack_leaves_a_dropped_route(stack, sandbox, network, table):
    def program(*destinations):
        routes = dict.fromkeys(destinations, network.nat_gateway_id)
        opts = ResourceOptions(retain_on_delete=True)
        return lambda: Routes("peers", opts, route_table_id=table, routes=routes, packed=True)

    stack.up(program(A, B))
    assert f"keeps, out of state, {A}" in said(stack.up(program(B)))
    assert sandbox.truth.routes(table).keys() == {A, B}


def test_a_preview_warns_of_each_route_that_goes_or_changes(stack, network):
    nat, peering = network.nat_gateway_id, network.peering_id

    def warnings(run, egress, **routes):
        tiers = {"app": Tier(subnets={"a": network.subnet_id}, egress=egress, routes=routes)}
        result = run(lambda: VpcRouting("net", vpc_id=network.vpc_id, tiers=tiers, packed=True))
        return said(result)

    warnings(stack.up, nat, **{A: peering})

    dropped = f"warning: net[app][a]: deletes {ANYWHERE} (was {nat})"
    assert dropped in warnings(stack.preview, "none", **{A: peering})
    assert f"{dropped}, {A} (was {peering})" in warnings(stack.preview, "none")
    changed = f"warning: net[app][a]: changes {A} from {peering} to {nat}"
    assert changed in warnings(stack.preview, nat, **{A: nat})
    assert "warning" not in warnings(stack.preview, nat, **{A: peering, B: peering})


def test_a_preview_says_what_an_unknown_value_may_do(stack, network, pack):
    nat = network.nat_gateway_id
    stack.up(lambda: pack({A: nat, B: nat}))

    def program():
        later = Theirs("later", C).id
        pack({A: later.apply(lambda _: nat), "b": Via(nat, destination=later)})

    shown = said(stack.preview(program))

    assert f"may change {A} (was {nat})" in shown
    assert f"may delete {B} (was {nat})" in shown


def peers(table, target, destinations, name="peers", packed=True, **opts):
    routes = dict.fromkeys(destinations, target)
    return Routes(name, ResourceOptions(**opts), route_table_id=table, routes=routes, packed=packed)


@pytest.mark.both_answers
def test_no_transformation_makes_a_marker_remove_a_route_early(stack, sandbox, network, table):
    nat = network.nat_gateway_id

    def delete_first(args):
        opts = args.opts.merge(ResourceOptions(delete_before_replace=True))
        return ResourceTransformationResult(args.props, opts)

    def moved():
        after = ResourceOptions(depends_on=[peers(table, nat, [B], transformations=[delete_first])])
        Route("a", route_table_id=table, destination=A, target=nat, opts=after)

    stack.up(lambda: peers(table, nat, [A, B], transformations=[delete_first]))
    stack.up(moved)

    assert "DeleteRoute" not in sandbox.writes


@on_both_engines
def test_a_rename_that_fails_does_not_forget_which_routes_have_gone(stack, sandbox, network, table):
    nat = network.nat_gateway_id
    stack.up(lambda: peers(table, nat, [A, B]))
    stack.up(lambda: peers(table, nat, [B]))
    sandbox.act("CreateRoute", RouteTableId=table, DestinationCidrBlock=A, NatGatewayId=nat)

    def renamed():
        return peers(table, nat, [B], "new", packed=False, aliases=[Alias(name="peers")])

    with fails_saying("refused"):
        stack.up(lambda: Stubborn("create", renamed()))
    stack.up(renamed)

    assert sandbox.truth.routes(table).keys() == {A, B}


@pytest.mark.parametrize("is_retained", [False, True])
def test_a_dropped_route_is_retained_just_as_the_run_says(
    stack, sandbox, network, table, is_retained
):
    nat = network.nat_gateway_id
    stack.up(lambda: peers(table, nat, [A, B], retain_on_delete=not is_retained))
    if is_retained:
        with fails_saying("refused"):
            stack.up(lambda: Stubborn("create", peers(table, nat, [B])))

    shown = said(stack.up(lambda: peers(table, nat, [B], retain_on_delete=is_retained)))

    assert f"{'keeps, out of state,' if is_retained else 'deletes'} {A}" in shown
    assert (A in sandbox.truth.routes(table)) == is_retained


@pytest.mark.parametrize("how", ["unpacked", "replaced", "renamed and emptied"])
def test_a_preview_names_a_route_that_goes_with_its_pack(stack, network, table, how):
    nat = network.nat_gateway_id
    stack.up(lambda: peers(table, nat, [A, B]))
    program, options = {
        "unpacked": (lambda: peers(table, nat, [B], packed=False), {}),
        "replaced": (
            lambda: peers(table, nat, [B]),
            {"replace": [stack.resources["peers-routes"]["urn"]]},
        ),
        "renamed and emptied": (lambda: peers(table, nat, [], "new", aliases=[Alias("peers")]), {}),
    }[how]

    assert said(stack.preview(program, **options)).count(f"deletes {A} (was {nat})") == 1
