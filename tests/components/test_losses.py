"""When a component stops a run that would cut traffic, and when it must not."""

import json
import re
from datetime import timedelta
from functools import partial

import pytest
from pulumi import Output, dynamic
from pulumi.automation import CommandError

from pulumi_routekeeper import Segment, Tier, TransitGatewayRouting, VpcRouting
from routekeeper.sandbox.inventory import Inventory
from routekeeper.sandbox.sandbox import ACCOUNT_ID
from tests.cli.support import OFFICE, Hub, by_hand
from tests.components.support import made_later, subnet_in_use
from tests.engine.support import ANYWHERE, SETTLED, fails_saying, on_both_engines, said

CUTS = "wrote nothing, as the change would cut traffic"


class _Provider(dynamic.ResourceProvider):
    serialize_as_secret_always = False

    def create(self, props):
        return dynamic.CreateResult(props["made"], {"id": props["made"], "made": props["made"]})

    def diff(self, _id, olds, news):
        changed = ["made"] if olds["made"] != news["made"] else []
        return dynamic.DiffResult(bool(changed), changed)


class Managed(dynamic.Resource):
    """A subnet or an attachment that the stack has, with its ID in state as pulumi-aws has it."""

    def __init__(self, name, identifier):
        super().__init__(_Provider(), name, {"made": identifier})


@pytest.fixture
def in_use(network):
    return partial(subnet_in_use, network)


@pytest.fixture
def office(sandbox, network):
    """Route the main table to the office."""
    by_hand(sandbox, sandbox.truth.main_table(network.vpc_id), OFFICE, network.peering_id)


@pytest.fixture
def routing(network):
    shared = {"vpc_id": network.vpc_id, "nat_gateway_ids": network.nat_gateway_id}

    def declare(**arguments):
        tiers = {k: arguments.pop(k) for k, v in list(arguments.items()) if isinstance(v, Tier)}
        return VpcRouting("net", tiers=tiers, **shared | arguments)

    return declare


def tier(egress="nat", **subnets):
    return Tier(subnets=subnets, egress=egress)


def suggestion(run, program):
    """Run a program that must stop, and return the accepted_losses that its error suggests."""
    with pytest.raises(CommandError) as failure:
        run(program)
    return json.loads(re.search(r"accepted_losses=(.+?) for this run", str(failure.value))[1])


def assert_no_alarm(result):
    assert not re.search("warning|is lost|Could not compare", said(result)), said(result)


def backdate(sandbox, identifier, attribute):
    made = Inventory(ACCOUNT_ID, sandbox.region).find(identifier)
    setattr(made, attribute, getattr(made, attribute) - timedelta(days=1))


def test_a_cut_off_office_stops_the_run_until_accepted(stack, sandbox, office, in_use, routing):
    tiers = {"app": tier(a=in_use()), "data": tier("none", a=(data := in_use()))}

    accepted = suggestion(stack.preview, lambda: routing(**tiers))
    with fails_saying(CUTS, data, without=["net[app][a].", "Traceback"]):
        stack.up(lambda: routing(accepted_losses={"app": OFFICE}, **tiers))

    assert (accepted, sandbox.writes) == ({"app": [OFFICE], "data": [OFFICE]}, [])
    assert f"warning: {data} moves" in said(stack.preview(lambda: routing(on_loss="warn", **tiers)))
    assert_no_alarm(stack.up(lambda: routing(accepted_losses=accepted, **tiers)))


@pytest.mark.parametrize("packed", [False, True])
def test_a_dropped_route_warns_or_if_asked_stops(stack, sandbox, in_use, routing, packed):
    a, b = in_use(), in_use()

    def closed(**more):
        return lambda: routing(app=tier("none", a=a, b=b), packed=packed, **more)

    stack.up(lambda: routing(app=tier(a=a, b=b), packed=packed))
    sandbox.calls.clear()

    assert f"{ANYWHERE} is lost" in said(stack.preview(closed()))
    with fails_saying('as it has on_loss="fail"', b, without=[f"{a} stays"]):
        stack.up(closed(on_loss="fail", accepted_losses={a: "all"}))
    assert sandbox.writes == []
    stack.up(closed(on_loss="fail", accepted_losses={"app": [ANYWHERE]}))
    assert sandbox.truth.subnet_routes(b) == {}


def test_a_removed_blackhole_warns_or_if_asked_stops(stack, sandbox, network):
    hub = Hub(sandbox, network, "apps", "egress")
    apps, egress = hub.attachments.values()

    def program(routes, **more):
        prod = Segment(attachments={"apps": apps}, routes={ANYWHERE: egress} | routes)
        segments = {"prod": prod}
        return lambda: TransitGatewayRouting(
            "hub", transit_gateway_id=hub.id, segments=segments, **more
        )

    stack.up(program({"10.0.0.0/8": "blackhole"}))
    sandbox.calls.clear()
    removed = f"10.0.0.0/8 loses its blackhole, and would go to {egress}"

    assert removed in said(stack.preview(program({})))
    with fails_saying(removed, '{"prod": ["10.0.0.0/8"]}'):
        stack.up(program({}, on_loss="fail"))
    assert sandbox.writes == []


def test_an_unchanged_hub_does_not_read_its_routes(stack, sandbox, network):
    hub = Hub(sandbox, network, "apps")
    prod = Segment(attachments=hub.attachments, propagate_from="prod", routes={OFFICE: "blackhole"})
    stack.configure(SETTLED)
    stack.up(
        lambda: TransitGatewayRouting("hub", transit_gateway_id=hub.id, segments={"prod": prod})
    )
    sandbox.calls.clear()

    assert_no_alarm(stack.preview())
    assert len(sandbox.calls) == 2


@pytest.mark.parametrize("on_loss", [None, "fail"])
def test_an_empty_subnet_loses_nothing(stack, network, office, routing, on_loss):
    empty = network.new_subnet()

    result = stack.up(lambda: routing(app=tier(a=empty), on_loss=on_loss))

    assert_no_alarm(result)
    assert f"{empty} has no network interfaces" in said(result)


def test_a_subnet_whose_interfaces_cannot_be_read_is_not_empty(
    stack, sandbox, network, office, routing
):
    empty = network.new_subnet()
    sandbox.obstruct("DescribeNetworkInterfaces", "UnauthorizedOperation")

    with fails_saying(CUTS, "Allow ec2:DescribeNetworkInterfaces"):
        stack.up(lambda: routing(app=tier(a=empty)))


def test_a_new_vpc_gives_no_alarm(stack, network):
    def program():
        vpc, subnet = made_later("vpc", network.vpc_id), made_later("subnet", network.subnet_id)
        VpcRouting("net", vpc_id=vpc, tiers={"app": tier("none", a=subnet)}, on_loss="fail")

    assert_no_alarm(stack.preview(program))
    assert_no_alarm(stack.up())


def test_a_new_subnet_loses_nothing_though_it_has_its_nat_gateway(stack, network, office, routing):
    def program():
        routing(app=tier(a=Managed("subnet", network.subnet_id).id), on_loss="fail")

    assert_no_alarm(stack.preview(program))
    assert_no_alarm(stack.up())


def test_a_subnet_that_is_only_new_to_the_stack_is_judged(stack, sandbox, network, office, routing):
    instance = Inventory(ACCOUNT_ID, sandbox.region).find(network.new_instance())
    backdate(sandbox, instance.nics[0].id, "attach_time")

    with fails_saying(CUTS):
        stack.up(lambda: routing(app=tier(a=Managed("imported", network.subnet_id).id)))


def test_only_a_new_attachment_leaves_the_default_table_unasked(stack, sandbox, network):
    hub = Hub(sandbox, network, "old", "new", default_tables=True)
    backdate(sandbox, hub.attachments["old"], "_created_at")

    def program(*keys):
        ids = {key: Managed(key, hub.attachments[key]).id for key in keys}
        segments = {"prod": Segment(attachments=ids)}
        TransitGatewayRouting("hub", transit_gateway_id=hub.id, segments=segments)

    assert "is lost" not in said(stack.up(lambda: program("new")))
    with fails_saying(CUTS, f"{hub.attachments['old']} moves"):
        stack.up(lambda: program("new", "old"))


@on_both_engines
def test_a_dropped_zone_stops_the_run_only_if_its_subnet_stays(
    stack, sandbox, in_use, routing, pulumi_engine
):
    ids = {"a": in_use(), "b": in_use()}

    def program(listed, declared, late=""):
        def run():
            made = {zone: Managed(zone, ids[zone]).id for zone in declared}
            net = routing(app=tier(**{zone: made[zone] for zone in listed}), on_loss="fail")
            for zone in late:
                Managed(zone, net.route_table_ids["app"]["a"].apply(lambda _: ids["b"]))

        return run

    stack.up(program("ab", "ab"))
    sandbox.calls.clear()

    assert suggestion(stack.preview, program("a", "ab")) == {ids["b"]: [ANYWHERE]}
    with fails_saying("stopped the run before its deletes", f"{ids['b']} is in no tier"):
        stack.up(program("a", "a", late="b"))
    if pulumi_engine == "real":
        with fails_saying("leave out --refresh"):
            stack.preview(program("a", "a"), refresh=True)
    assert sandbox.writes == []

    for result in (stack.preview(program("a", "a")), stack.up()):
        assert_no_alarm(result)
        assert f"{ids['b']} leaves the stack" in said(result)
    assert sandbox.truth.subnet_routes(ids["b"]) == {}


def test_a_replaced_subnet_loses_nothing(stack, sandbox, network, in_use, routing):
    old, new = in_use(), in_use()

    def program(subnet):
        return lambda: routing(app=tier(a=Managed("subnet", subnet).id))

    stack.up(program(old))

    assert_no_alarm(stack.preview(program(new)))
    assert_no_alarm(stack.up())
    assert sandbox.truth.associations(network.vpc_id).keys() == {new}


def test_an_attachment_does_not_lose_its_own_block(stack, sandbox, network):
    hub = Hub(sandbox, network, "apps", default_tables=True)
    segments = {"prod": Segment(attachments=hub.attachments)}

    result = stack.up(
        lambda: TransitGatewayRouting("hub", transit_gateway_id=hub.id, segments=segments)
    )

    assert "is lost" not in said(result)


def test_a_dropped_attachment_stops_the_run(stack, sandbox, network):
    hub = Hub(sandbox, network, "apps", "dns")

    def program(*keys, **more):
        prod = Segment(attachments={k: hub.attachments[k] for k in keys}, propagate_from="prod")
        return lambda: TransitGatewayRouting(
            "hub", transit_gateway_id=hub.id, segments={"prod": prod}, **more
        )

    stack.up(program("apps", "dns"))
    sandbox.calls.clear()

    accepted = suggestion(stack.up, program("apps"))

    assert (list(accepted), sandbox.writes) == ([hub.attachments["dns"]], [])
    assert "10.2.0.0/16 is lost" in said(stack.up(program("apps", accepted_losses=accepted)))


@pytest.mark.parametrize(
    "packed",
    [False, True, pytest.param(True, id="real", marks=[pytest.mark.real_engine, pytest.mark.slow])],
)
def test_no_subnet_moves_onto_a_table_that_lacks_a_route(
    stack, sandbox, network, in_use, routing, packed
):
    a, b, out = in_use(), in_use(), {ANYWHERE: network.nat_gateway_id}
    stack.configure(SETTLED)

    def program(**subnets):
        app = Tier(subnets=subnets, egress="nat", shared_table=True)
        return lambda: routing(app=app, packed=packed)

    stack.up(program(a=a))
    by_hand(sandbox, sandbox.truth.main_table(network.vpc_id), ANYWHERE, out[ANYWHERE])
    by_hand(sandbox, sandbox.truth.associations(network.vpc_id)[a], ANYWHERE, action="DeleteRoute")

    for run in (stack.preview, stack.up):
        with fails_saying("Run again with --refresh", f"{ANYWHERE} is missing", f"{b} moves"):
            run(program(a=a, b=b))
    assert sandbox.truth.subnet_routes(b) == out

    stack.preview(refresh=True)
    stack.up(refresh=True)
    assert [sandbox.truth.subnet_routes(each) for each in (a, b)] == [out, out]
    assert b in sandbox.truth.associations(network.vpc_id)


def test_a_prefix_list_is_read_to_see_whether_it_covers_a_route(
    stack, network, office, in_use, routing
):
    subnet, peering = in_use(), network.peering_id

    def program(block):
        routes = {network.new_prefix_list(block): peering}
        return lambda: routing(app=Tier(subnets={"a": subnet}, egress="none", routes=routes))

    assert_no_alarm(stack.preview(program(OFFICE)))
    with fails_saying(CUTS, f"{OFFICE} is lost"):
        stack.preview(program("172.16.0.0/12"))


def test_a_secret_subnet_stays_out_of_the_error(stack, office, in_use, routing):
    subnet = in_use()

    with fails_saying(CUTS, "[secret] moves", without=[subnet]):
        stack.preview(lambda: routing(app=tier(a=Output.secret(subnet))))
