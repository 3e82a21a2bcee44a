"""State that a release stored opens whole. Never regenerate a file in state/: add another.

Each file is the `pulumi stack export` of the program here that is named with it, as it was
deployed to the sandbox: release-819bde3.json by that commit, packed-1.json by the first release
with packs, and the others by release 1. IDs, owner tags and the endpoint became blanks, and the
engine's timestamps and source positions were dropped. In release-1.json, half of the resources had
been refreshed. In all but format-1.json the times of the writes were moved back, so that every
record is settled.
"""

import json
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from pulumi import Output, ResourceOptions
from pulumi.automation import Deployment

from pulumi_routekeeper import (
    MainRouteTableAssociation,
    Route,
    Routes,
    RoutesReady,
    RouteTable,
    RouteTableAssociation,
    Segment,
    Tier,
    TransitGatewayPrefixListReference,
    TransitGatewayRoute,
    TransitGatewayRoutes,
    TransitGatewayRouteTable,
    TransitGatewayRouteTableAssociation,
    TransitGatewayRouteTablePropagation,
    TransitGatewayRouting,
    Via,
    VpcEndpointRouteTableAssociation,
    VpcRouting,
    VpnGatewayRoutePropagation,
)
from tests.components.support import steps_of
from tests.engine.support import ANYWHERE, default_route, timeout
from tests.stored import Scene, owner_tag

pytestmark = pytest.mark.real_engine

STATE = Path(__file__).parent / "state"
TABLE_URN = "urn:pulumi:test::test::{}pulumi-python:dynamic/routekeeper:RouteTable::{}"
IN_VPC_ROUTING = "routekeeper:index:VpcRouting$"
TRANSIT_URN = TABLE_URN.replace(":RouteTable", ":TransitGatewayRouteTable")
IN_HUB = "routekeeper:index:TransitGatewayRouting$"
DEFAULT_TAGS = {"Team": "network"}
THEIRS = "172.31.0.0/16"


def format_1_program(ids, name="app", **more):
    tier = Tier(subnets={"a": ids.subnet}, egress="nat", propagate_vpn=True, **more)
    VpcRouting(
        "net",
        vpc_id=ids.vpc,
        nat_gateway_ids={"a": ids.nat},
        vpn_gateway_id=ids.vgw,
        isolate_main_table=True,
        tiers={name: tier},
    )
    TransitGatewayRoutes(
        "hub", transit_gateway_route_table_id=ids.transit, routes={"::/0": "blackhole"}
    )


def format_1_scene(sandbox, network):
    scene = Scene(sandbox, **given(sandbox, network))
    for blank, name, tag in [
        ("netappa", "net[app][a]", "net-app-a"),
        ("netmain", "net[main]", "net-main"),
    ]:
        owner = owner_tag(TABLE_URN.format(IN_VPC_ROUTING, name), network.vpc_id)
        scene.table(blank, "vpc", owner, {"Name": tag})
    scene.routes("netappa", {ANYWHERE: "nat"})
    scene.propagate("netappa", "vgw")
    scene.associate("netappa", "subnet")
    scene.make_main("netmain", "original")
    scene.routes("transit", {"::/0": "blackhole"})
    for table in ("netappa", "netmain"):
        scene.ids[f"{table}association"] = scene.ids[f"{table}_association"]
    return scene


def release_1_program(ids):
    def route(name, opts=None, **arguments):
        return Route(name, opts, route_table_id=ids.shared, **arguments)

    short = route("short", destination=ANYWHERE, target=ids.nat)
    route("aws", destination_cidr_block="10.1.0.0/16", nat_gateway_id=ids.nat)
    route("ipv6", destination_ipv6_cidr_block="::/0", egress_only_gateway_id=ids.eigw)
    route("prefix-list", destination_prefix_list_id=ids.prefixes, transit_gateway_id=ids.tgw)
    route(
        "failover",
        ResourceOptions(ignore_changes=["network_interface_id"]),
        destination_cidr_block="10.2.0.0/16",
        network_interface_id=ids.active,
    )
    route("secret", destination="10.3.0.0/16", target=Output.secret(ids.nat))
    route(
        "patient",
        ResourceOptions(custom_timeouts=timeout("20m")),
        destination="10.4.0.0/16",
        target=ids.peering,
        on_conflict="replace",
        region="us-east-1",
    )
    route("adopted", destination="10.5.0.0/16", target=ids.peering)
    named = Via(ids.peering, destination="10.7.0.0/16")
    peers = Routes(
        "peers",
        route_table_id=ids.shared,
        routes={"10.6.0.0/16": ids.nat, "2001:db8::/32": ids.peering, "office": named},
    )

    transit = {"transit_gateway_route_table_id": ids.transit}
    TransitGatewayRoute(
        "spoke",
        destination_cidr_block="10.1.0.0/16",
        transit_gateway_attachment_id=ids.attachment,
        **transit,
    )
    TransitGatewayRoute("dropped", destination_cidr_block="10.0.0.0/8", blackhole=True, **transit)
    TransitGatewayRoutes("hub", routes={ANYWHERE: ids.attachment, "::/0": "blackhole"}, **transit)

    inline = RouteTable(
        "inline",
        vpc_id=ids.vpc,
        tags={"Name": "inline"},
        routes=[
            {"cidr_block": ANYWHERE, "nat_gateway_id": ids.nat},
            {"ipv6_cidr_block": "::/0", "egress_only_gateway_id": ids.eigw},
        ],
        propagating_vgws=[ids.vgw],
    )
    edge = RouteTable("edge", vpc_id=ids.vpc, adopt_id=ids.edge)
    main = RouteTable("main", vpc_id=ids.vpc)
    subnet = RouteTableAssociation("subnet", route_table_id=inline.id, subnet_id=ids.subnet)
    RouteTableAssociation("gateway", route_table_id=edge.id, gateway_id=ids.igw)
    MainRouteTableAssociation("vpc", route_table_id=main.id, vpc_id=ids.vpc)
    RoutesReady("ready", routes=[short, peers, inline], associations=[subnet], timeout_seconds=30)

    VpcRouting(
        "net",
        vpc_id=ids.net_vpc,
        internet_gateway_id=ids.net_igw,
        nat_gateway_ids={"a": ids.net_nat},
        vpn_gateway_id=ids.net_vgw,
        ingress_routes={"10.20.1.0/24": ids.net_firewall},
        isolate_main_table=True,
        tags={"Stage": "prod"},
        tiers={
            "web": Tier(subnets={"a": ids.web_subnet}, egress="internet"),
            "app": Tier(
                subnets={"a": ids.app_subnet},
                egress="nat",
                routes={"10.0.0.0/16": ids.net_peering},
                propagate_vpn=True,
                adopt_ids={"a": ids.net_app},
            ),
        },
    )


def release_1_scene(sandbox, network):
    scene = Scene(sandbox, **release_1_given(sandbox, network))
    scene.routes("shared", dict.fromkeys([ANYWHERE, "10.1.0.0/16", "10.3.0.0/16"], "nat"))
    scene.routes("shared", {"::/0": "eigw", scene.ids["prefixes"]: "tgw", "10.6.0.0/16": "nat"})
    peered = ["10.4.0.0/16", "10.5.0.0/16", "10.7.0.0/16", "2001:db8::/32"]
    scene.routes("shared", dict.fromkeys(peered, "peering"))
    # It has failed over since the state was stored.
    scene.routes("shared", {"10.2.0.0/16": "standby"})
    scene.routes("transit", dict.fromkeys(["10.1.0.0/16", ANYWHERE], "attachment"))
    scene.routes("transit", dict.fromkeys(["10.0.0.0/8", "::/0"], "blackhole"))

    for name, tags in [("inline", {"Name": "inline"}), ("edge", {}), ("main", {})]:
        owner = owner_tag(TABLE_URN.format("", name), network.vpc_id)
        scene.table(name, "vpc", owner, DEFAULT_TAGS | tags)
    scene.routes("inline", {ANYWHERE: "nat", "::/0": "eigw"})
    scene.propagate("inline", "vgw")
    scene.associate("inline", "subnet")
    scene.associate("edge", "igw")
    scene.make_main("main", "original")

    for blank, name, tag in [
        ("net_web", "net[web][a]", "net-web-a"),
        ("net_app", "net[app][a]", "net-app-a"),
        ("net_ingress", "net[ingress]", "net-ingress"),
        ("net_main", "net[main]", "net-main"),
    ]:
        owner = owner_tag(TABLE_URN.format(IN_VPC_ROUTING, name), scene.ids["net_vpc"])
        scene.table(blank, "net_vpc", owner, DEFAULT_TAGS | {"Stage": "prod", "Name": tag})
    scene.routes("net_web", {ANYWHERE: "net_igw"})
    scene.routes("net_app", {ANYWHERE: "net_nat", "10.0.0.0/16": "net_peering"})
    scene.routes("net_ingress", {"10.20.1.0/24": "net_firewall"})
    scene.propagate("net_app", "net_vgw")
    scene.associate("net_web", "web_subnet")
    scene.associate("net_app", "app_subnet")
    scene.associate("net_ingress", "net_igw")
    scene.make_main("net_main", "net_original")
    return scene


def hub_program(ids, **packing):
    named = Via(ids.peering, destination="10.7.0.0/16")
    routes = {"10.6.0.0/16": ids.nat, "2001:db8::/32": ids.peering, "office": named}
    peers = Routes("peers", route_table_id=ids.shared, routes=routes, **packing)
    routes = {"10.3.0.0/16": Output.secret(ids.nat)}
    Routes("secret", route_table_id=ids.shared, routes=routes, **packing)
    ignoring, routes = ResourceOptions(ignore_changes=["target"]), {"10.2.0.0/16": ids.active}
    Routes("failover", ignoring, route_table_id=ids.shared, routes=routes, **packing)
    routes = {ANYWHERE: ids.attachment, "::/0": "blackhole", ids.prefixes: "blackhole"}
    TransitGatewayRoutes(
        "static", transit_gateway_route_table_id=ids.transit, routes=routes, **packing
    )
    RoutesReady("ready", routes=peers, timeout_seconds=30)
    VpcEndpointRouteTableAssociation("s3", route_table_id=ids.shared, vpc_endpoint_id=ids.s3)
    VpnGatewayRoutePropagation("vpn", route_table_id=ids.shared, vpn_gateway_id=ids.vgw)

    table = TransitGatewayRouteTable("lab", transit_gateway_id=ids.hub)
    pair = {"transit_gateway_route_table_id": table.id, "transit_gateway_attachment_id": ids.tests}
    TransitGatewayRouteTableAssociation("member", **pair)
    TransitGatewayRouteTablePropagation("heard", **pair)
    TransitGatewayPrefixListReference("offices", prefix_list_id=ids.prefixes, **pair)

    app = Tier(
        subnets={"a": ids.subnet},
        egress=ids.nat,
        shared_table=True,
        gateway_endpoints={"s3": ids.s3},
    )
    VpcRouting("net", vpc_id=ids.vpc, tiers={"app": app}, **packing)
    prod = Segment(
        attachments={"apps": ids.apps}, propagate_from=["prod"], routes={"10.0.0.0/8": "blackhole"}
    )
    TransitGatewayRouting("hub", transit_gateway_id=ids.hub, segments={"prod": prod}, **packing)


def hub_scene(sandbox, network):
    scene = Scene(sandbox, **hub_given(sandbox, network))
    prefixes, hub = scene.ids["prefixes"], scene.ids["hub"]
    scene.routes("shared", dict.fromkeys(["10.3.0.0/16", "10.6.0.0/16"], "nat"))
    scene.routes("shared", dict.fromkeys(["10.7.0.0/16", "2001:db8::/32"], "peering"))
    # It has failed over since the state was stored.
    scene.routes("shared", {"10.2.0.0/16": "standby"})
    scene.serve("shared", "s3")
    scene.propagate("shared", "vgw")
    scene.routes("transit", {ANYWHERE: "attachment", "::/0": "blackhole", prefixes: "blackhole"})

    owner = owner_tag(TRANSIT_URN.format("", "lab"), hub)
    scene.transit_table("lab", "hub", owner, {}, members=["tests"], heard=["tests"])
    scene.routes("lab", {prefixes: "tests"})

    owner = owner_tag(TABLE_URN.format(IN_VPC_ROUTING, "net[app][shared]"), network.vpc_id)
    scene.table("app", "vpc", owner, {"Name": "net-app-shared"})
    scene.routes("app", {ANYWHERE: "nat"})
    scene.serve("app", "s3")
    scene.associate("app", "subnet")

    owner = owner_tag(TRANSIT_URN.format(IN_HUB, "hub[prod]"), hub)
    scene.transit_table(
        "prod", "hub", owner, {"Name": "hub-prod"}, members=["apps"], heard=["apps"]
    )
    scene.routes("prod", {"10.0.0.0/8": "blackhole"})
    return scene


def given(sandbox, network):
    return {
        "vpc": network.vpc_id,
        "original": sandbox.truth.main_table(network.vpc_id),
        "shared": sandbox.new_table(network.vpc_id),
        "subnet": network.subnet_id,
        "nat": network.nat_gateway_id,
        "vgw": network.vpn_gateway_id,
        "peering": network.peering_id,
        "transit": network.new_transit_table(),
        "attachment": network.new_attachment(),
    }


def release_1_given(sandbox, network):
    net = sandbox.network("10.20")
    return given(sandbox, network) | {
        "igw": network.internet_gateway_id,
        "eigw": network.egress_only_gateway_id,
        "tgw": network.transit_gateway_id,
        "prefixes": network.new_prefix_list(),
        "active": network.new_interface(),
        "standby": network.new_interface(),
        "net_vpc": net.vpc_id,
        "net_original": sandbox.truth.main_table(net.vpc_id),
        "web_subnet": net.subnet_id,
        "app_subnet": net.new_subnet(),
        "net_igw": net.internet_gateway_id,
        "net_nat": net.nat_gateway_id,
        "net_vgw": net.vpn_gateway_id,
        "net_peering": net.peering_id,
        "net_firewall": net.new_endpoint(),
    }


def hub_given(sandbox, network):
    hub = network.new_transit_gateway(default_tables=False)
    ids = given(sandbox, network)
    for name, block in [("apps", "10.21"), ("tests", "10.22")]:
        spoke = sandbox.network(block)
        ids |= {name: spoke.attach(hub), f"{name}_vpc": spoke.vpc_id}
        ids[f"{name}_original"] = sandbox.truth.main_table(spoke.vpc_id)
    return ids | {
        "prefixes": network.new_prefix_list(),
        "active": network.new_interface(),
        "standby": network.new_interface(),
        "s3": network.new_gateway_endpoint(),
        "hub": hub,
    }


def load(stack, scene, name):
    """Replace the stack's state with a stored file. Any run may rewrite it in today's form."""
    present = stack.automation.export_stack()
    stored = present.deployment | json.loads(scene.fill(STATE / f"{name}.json"))
    stack.automation.import_stack(Deployment(present.version, stored))


STORED = {
    "format-1": (format_1_program, format_1_scene, {}),
    "release-1": (release_1_program, release_1_scene, {"aws:defaultTags": {"tags": DEFAULT_TAGS}}),
    "release-819bde3": (hub_program, hub_scene, {}),
    "packed-1": (partial(hub_program, packed=True), hub_scene, {}),
}
SLOW = {"release-819bde3": pytest.mark.slow, "packed-1": pytest.mark.slow}


@pytest.mark.parametrize("name", [pytest.param(n, marks=SLOW.get(n, ())) for n in STORED])
def test_stored_state_opens_unchanged_and_can_be_edited_and_destroyed(
    stack, sandbox, network, name
):
    program, build, config = STORED[name]
    scene = build(sandbox, network)
    scene.routes("shared", {THEIRS: "peering"})
    ids, before = scene.ids, scene.targets()
    stack.configure(config)

    def up_from_the_file(new_ids, **options):
        load(stack, scene, name)
        return stack.up(lambda: program(SimpleNamespace(**ids | new_ids)), **options)

    for refresh in (False, True):
        result = up_from_the_file({}, refresh=refresh)
        assert result.summary.resource_changes.keys() == {"same"}, result.stdout
        scene.assert_nothing_written()

    new_ids = {"nat": network.new_nat_gateway(), "attachment": network.new_attachment()}
    result = up_from_the_file(new_ids)
    assert result.summary.resource_changes.keys() == {"same", "update"}, result.stdout
    scene.assert_retargeted(before, **new_ids)

    if "standby" in ids:
        # A delete would leave alone a route that still points at the standby.
        scene.point_at("shared", "10.2.0.0/16", "active")
    stack.destroy()
    originals = {ids[blank] for blank in ids if blank.endswith("original")}
    assert scene.tables() == originals | {ids["shared"]}
    assert scene.targets() == {(ids["shared"], THEIRS): ids["peering"]}


def test_routes_that_were_stored_singly_are_packed_with_no_write(stack, sandbox, network):
    scene = hub_scene(sandbox, network)
    load(stack, scene, "release-819bde3")

    steps = steps_of(stack.up, lambda: hub_program(SimpleNamespace(**scene.ids), packed=True))

    assert {operation for operation, _ in steps} == {"create", "delete"}
    scene.assert_nothing_written()


def test_a_tier_that_release_1_deployed_is_renamed_and_its_subnet_moved(stack, sandbox, network):
    scene = format_1_scene(sandbox, network)
    ids = SimpleNamespace(**scene.ids)

    def writes_of(name, **more):
        sandbox.calls.clear()
        load(stack, scene, "format-1")
        stack.up(lambda: format_1_program(ids, name, **more))
        assert sandbox.truth.subnet_routes(ids.subnet) == {ANYWHERE: ids.nat}
        return sandbox.writes

    assert writes_of("web", previous_name="app") == ["CreateTags"]
    assert writes_of("web", shared_table=True).count("ReplaceRouteTableAssociation") == 1


def test_a_table_that_release_1_left_in_a_crash_is_found_by_its_tag(stack, sandbox, network):
    scene = Scene(sandbox, vpc=network.vpc_id)
    scene.table("left", "vpc", owner_tag(TABLE_URN.format("", "t"), network.vpc_id), {})

    stack.up(lambda: RouteTable("t", vpc_id=network.vpc_id))

    assert stack.resources["t"]["id"] == scene.ids["left"]


def test_the_format_that_is_written_today_has_a_stored_file(stack, network, table):
    stack.up(default_route(table, network.nat_gateway_id))

    written = stack.resources["default"]["outputs"]["routekeeper"]["record"]["format"]
    assert (STATE / f"format-{written:.0f}.json").exists()
