"""`TransitGatewayRouting`, and the transit resources, on the real engine."""

from dataclasses import replace

import pytest
from pulumi import Output, ResourceOptions

from pulumi_routekeeper import (
    Segment,
    TransitGatewayRoutes,
    TransitGatewayRouting,
    Via,
)
from routekeeper.errors import BadInput
from tests.cli.support import Hub
from tests.components.support import steps_of
from tests.engine.support import ANYWHERE, fails_saying


@pytest.fixture
def hub(sandbox, network):
    return Hub(sandbox, network, "apps", "dns", default_tables=True)


def routing(hub, opts=None, on_loss="warn", **segments):
    return lambda: TransitGatewayRouting(
        "hub", opts, transit_gateway_id=hub.id, segments=segments, on_loss=on_loss
    )


def test_an_attachment_joins_a_full_table_and_renames_delete_nothing(stack, sandbox, hub):
    apps, dns = hub.attachments.values()
    protected, joined = ResourceOptions(protect=True), {}

    def named(prod, shared, key):
        own = Segment(attachments={key: apps}, propagate_from=shared, routes={ANYWHERE: dns})
        other = Segment(attachments={"dns": dns}, propagate_from=[prod])
        return routing(hub, protected, **{prod: own, shared: other})

    def note_first_routes(call):
        if call.action == "AssociateTransitGatewayRouteTable" and call.applied:
            attachment = call.params["TransitGatewayAttachmentId"]
            joined[attachment] = sandbox.truth.attachment_routes(attachment)

    sandbox.after_call = note_first_routes
    stack.up(named("prod", "shared", "apps"))
    assert joined == {apps: {ANYWHERE: dns, "10.2.0.0/16": dns}, dns: {"10.1.0.0/16": apps}}
    sandbox.calls.clear()

    steps = steps_of(stack.up, named("production", "services", "web"))

    assert {operation for operation, _ in steps} == {"update"}
    assert sandbox.writes == ["CreateTags"] * 2


def test_a_live_route_moves_to_a_new_attachment_only_once_that_has_its_table(stack, sandbox, hub):
    apps, wall = hub.attachments.values()
    stack.up(routing(hub, prod=Segment(attachments={"apps": apps}, routes={ANYWHERE: "blackhole"})))
    sandbox.calls.clear()

    # Each routes to the other, and the new one sorts first.
    inspection = Segment(attachments={"wall": wall}, routes={"10.1.0.0/16": apps})
    prod = Segment(attachments={"apps": apps}, routes={ANYWHERE: wall})
    stack.up(routing(hub, inspection=inspection, prod=prod))

    assert sandbox.writes[-2:] == [
        "AssociateTransitGatewayRouteTable",
        "ReplaceTransitGatewayRoute",
    ]


def test_the_preview_names_what_an_attachment_loses(stack, sandbox, hub):
    apps, dns = hub.attachments.values()
    default = sandbox.truth.default_transit_table(hub.id)
    alone = {"prod": Segment(attachments={"apps": apps}, propagate_from="prod")}

    shown = stack.preview(routing(hub, **alone)).stdout

    assert f"{apps} moves from {default} to hub[prod]" in shown
    assert f"10.2.0.0/16 is lost. Today it goes to {dns} (propagated)" in shown
    assert "10.1.0.0/16" not in shown
    assert "cannot move an attachment atomically" in shown
    with fails_saying("wrote nothing, as the change would cut traffic"):
        stack.up(routing(hub, on_loss=None, **alone))
    assert sandbox.writes == []


def test_two_outputs_that_are_one_attachment_are_refused_before_any_write(stack, sandbox, hub):
    def program():
        same = [Output.from_input(hub.attachments["apps"]) for _ in range(2)]
        routing(hub, a=Segment(attachments={"x": same[0]}), b=Segment(attachments={"y": same[1]}))()

    with fails_saying("b y: is also a x"):
        stack.up(program)

    assert sandbox.writes == []


def test_what_would_join_two_segments_is_refused_before_any_write(stack, sandbox, hub):
    apps, dns = (Segment(attachments={key: each}) for key, each in hub.attachments.items())
    default = sandbox.truth.default_transit_table(hub.id)
    hub.act("DisassociateTransitGatewayRouteTable", default, "dns")
    theirs = hub.table("theirs", ["dns"], [])
    with fails_saying(f"is in {theirs}, which is not this component's"):
        stack.up(routing(hub, blue=apps, green=replace(dns, previous_name="old")))
    assert sandbox.writes == []

    hub.act("DisassociateTransitGatewayRouteTable", theirs, "dns")
    stack.up(routing(hub, blue=apps, green=dns))
    sandbox.calls.clear()
    with fails_saying("reuse the name in the next"):
        stack.up(routing(hub, blue=dns, green=apps))
    assert sandbox.writes == []


def test_f9_a_prefix_list_becomes_a_reference(stack, sandbox, network):
    table, attachment = network.new_transit_table(), network.new_attachment()
    plain, later = network.new_prefix_list(), network.new_prefix_list()

    def program(target):
        routes = {plain: target, "later": Via(target, destination=Output.from_input(later))}
        TransitGatewayRoutes("hub", transit_gateway_route_table_id=table, routes=routes)

    stack.up(lambda: program(attachment))
    assert sandbox.truth.references(table) == {plain: attachment, later: attachment}
    stack.up(lambda: program("blackhole"), refresh=True)
    assert sandbox.truth.references(table) == {plain: "blackhole", later: "blackhole"}
    stack.destroy()
    assert sandbox.truth.references(table) == {}


ONE = {"attachments": {"x": "tgw-attach-1"}}


@pytest.mark.parametrize(
    ("segments", "problem"),
    [
        ({}, "Give at least one Segment"),
        ({"a": Segment(**ONE), "b": Segment(**ONE)}, "is also segments['a'].attachments['x']"),
        (
            {"prod": Segment(propagate_from=["Prod ", "prd"])},
            "no segment 'prd'. Did you mean 'prod'?",
        ),
        ({"a": Segment(**ONE, static_only="y")}, "there is no attachment 'y'"),
        ({"a": Segment(routes={ANYWHERE: "tgw-1"})}, "expected an ID like tgw-attach-"),
        ({"a": ONE}, "expected Segment("),
    ],
)
def test_one_mistake_gives_one_problem(segments, problem):
    with pytest.raises(BadInput) as refused:
        TransitGatewayRouting("hub", transit_gateway_id="tgw-1", segments=segments)

    [only] = str(refused.value).splitlines()
    assert problem in only
