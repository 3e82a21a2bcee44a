"""The hub template's transit routing on the real engine, from the state of an older stack.

pulumi-aws's plugin is not available offline, so the sandbox makes the gateway and the attachment.
"""

from importlib import import_module
from ipaddress import IPv4Network
from types import SimpleNamespace

import pulumi
import pytest

from pulumi_routekeeper import TransitGatewayRoutes, TransitGatewayRouting
from tests.cli.support import Hub
from tests.components.support import ROOT, steps_of
from tests.engine import aws_state

pytestmark = pytest.mark.real_engine

SPOKE = "network:index:Spoke"
TABLE = "aws:ec2transitgateway/routeTable:RouteTable"
ASSOCIATION = "aws:ec2transitgateway/routeTableAssociation:RouteTableAssociation"
SUPERNET = "10.0.0.0/8"


def test_a_flat_stack_takes_the_new_code_and_only_a_tag_is_written(
    stack, sandbox, network, monkeypatch
):
    monkeypatch.syspath_prepend(ROOT / "templates" / "transit-hub")
    settings, segments = map(import_module, ["settings", "segments"])
    gateway = network.new_transit_gateway(default_tables=False)
    attachment = network.attach(gateway)
    made = sandbox.act("CreateTransitGatewayRouteTable", TransitGatewayId=gateway)
    table = made["TransitGatewayRouteTable"]["TransitGatewayRouteTableId"]
    sandbox.act(
        "AssociateTransitGatewayRouteTable",
        TransitGatewayRouteTableId=table,
        TransitGatewayAttachmentId=attachment,
    )
    routes = {network.cidr: attachment, SUPERNET: "blackhole"}
    stack.up(
        lambda: TransitGatewayRoutes("hub", transit_gateway_route_table_id=table, routes=routes)
    )
    old = aws_state.AwsState()
    deployed = stack.automation.export_stack().deployment["resources"]
    old.resources += (each for each in deployed if each["urn"] != aws_state.ROOT)
    old.resource(TABLE, "hub", table, {"transitGatewayId": gateway, "tags": {"Name": "hub"}})
    joined = {"transitGatewayRouteTableId": table, "transitGatewayAttachmentId": attachment}
    old.resource(
        ASSOCIATION, "web", f"{table}_{attachment}", joined, parent=old.component(SPOKE, "web")
    )
    old.load_into(stack)
    sandbox.calls.clear()

    def program():
        web = pulumi.ComponentResource(SPOKE, "web")
        web.name, web.plan = "web", settings.Plan(IPv4Network(network.cidr), settings.FLAT)
        web.attachment = SimpleNamespace(id=attachment)
        config = settings.Settings(IPv4Network(SUPERNET), {"web": web.plan}, ["a"])
        segments.route_hub(SimpleNamespace(id=gateway), {"web": web}, {}, config)

    steps = steps_of(stack.up, program)

    assert {step for step in steps if not step[1].startswith("default")} == {
        ("create", "hub"),
        ("update", "hub[flat]"),
        ("update", f"hub[flat]-{network.cidr}"),
        ("update", f"hub[flat]-{SUPERNET}"),
        ("update", "hub[flat][web]-association"),
        ("delete", "hub"),
    }
    assert sandbox.writes == ["CreateTags"]


@pytest.mark.thorough
@pytest.mark.parametrize("was", ["development", "flat"])
def test_a_deployed_hub_is_packed_with_no_write_to_a_route_that_stays(
    stack, sandbox, network, monkeypatch, was
):
    monkeypatch.syspath_prepend(ROOT / "templates" / "transit-hub")
    settings, segments = map(import_module, ["settings", "segments"])
    hub = Hub(sandbox, network, "apps", "tests", "old")

    def program(last):
        plans, spokes = {}, {}
        for name, segment in {"apps": "production", "tests": "development", "old": last}.items():
            spokes[name] = spoke = pulumi.ComponentResource(SPOKE, name)
            plans[name] = settings.Plan(IPv4Network(hub.vpcs[name].cidr), segment)
            spoke.name, spoke.plan = name, plans[name]
            spoke.attachment = SimpleNamespace(id=hub.attachments[name])
        config = settings.Settings(IPv4Network(SUPERNET), plans, ["a"])
        segments.route_hub(SimpleNamespace(id=hub.id), spokes, {}, config)

    def unpacked(name, **arguments):
        return TransitGatewayRouting(name, **arguments | {"packed": False})

    with monkeypatch.context() as released:
        released.setattr(segments, "TransitGatewayRouting", unpacked)
        stack.up(lambda: program(was))
    sandbox.calls.clear()

    stack.up(lambda: program("development"))

    assert "hub[production]-routes" in stack.resources
    writes = [call.action for call in sandbox.calls if call.is_write]
    assert [each for each in writes if each.endswith("Route")] == (
        ["DeleteTransitGatewayRoute"] * 2 if was == "flat" else []
    )
    assert was == "flat" or writes == []
