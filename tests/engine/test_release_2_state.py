"""State that release 2 stored opens whole. Never regenerate a file in state/: add another.

Each file is the `pulumi stack export` of a stack that commit 3ebb508 deployed to the sandbox. IDs,
owner tags and the endpoint became blanks, and the engine's timestamps, source positions and stack
traces were dropped. The times of the writes were moved back, so that every record is settled.

These tests use only public names, and watch only EC2 and what the engine prints or stores.
"""

import json
from types import SimpleNamespace

import pytest
from pulumi import Output, ResourceOptions

import pulumi_routekeeper as rk
from tests.engine.support import ANYWHERE, timeout
from tests.engine.test_stored_state import (
    DEFAULT_TAGS,
    IN_HUB,
    IN_VPC_ROUTING,
    TABLE_URN,
    THEIRS,
    TRANSIT_URN,
    load,
)
from tests.stored import Scene, owner_tag

pytestmark = pytest.mark.real_engine

DRIFTED = "10.7.1.0/24"
# The engine marks each secret in a stack's state with this key.
SECRET_SIGNATURE = "4dabf18193072939515e22adb298388d"


def healthy_program(ids):
    """Declare every resource, and every component both packed and not, as in release-2.json."""
    declare_vpc_resources(ids)
    declare_transit_resources(ids)
    declare_components(ids, "single", "10.30", packed=False)
    declare_components(ids, "packed", "10.31", packed=True)

    # It once had over 1,000 routes, so state still has it in groups.
    routes = {"10.40.0.0/24": "blackhole", "10.40.1.0/24": ids.attachment}
    rk.TransitGatewayRoutes(
        "grouped", transit_gateway_route_table_id=ids.transit, routes=routes, packed=True
    )


def declare_vpc_resources(ids):
    def route(name, opts=None, **arguments):
        return rk.Route(name, opts, route_table_id=ids.shared, **arguments)

    short = route("short", destination=ANYWHERE, target=ids.nat)
    route("prefix-list", destination_prefix_list_id=ids.prefixes, transit_gateway_id=ids.tgw)
    route("secret", destination="10.3.0.0/16", target=Output.secret(ids.secret_nat))
    route("local", destination="10.0.0.0/16", target=ids.active)
    route(
        "failover",
        ResourceOptions(ignore_changes=["target"]),
        destination="10.2.0.0/16",
        target=ids.active,
    )
    route(
        "adopted",
        ResourceOptions(custom_timeouts=timeout("20m")),
        destination="10.5.0.0/16",
        target=ids.peering,
        on_conflict="replace",
        region="us-east-1",
        access=rk.Access(role_arn="arn:aws:iam::123456789012:role/network"),
    )
    rk.VpcEndpointRouteTableAssociation("s3", route_table_id=ids.shared, vpc_endpoint_id=ids.s3)
    rk.VpnGatewayRoutePropagation("vpn", route_table_id=ids.shared, vpn_gateway_id=ids.vgw)

    inline = rk.RouteTable(
        "inline",
        vpc_id=ids.vpc,
        tags={"Name": "inline"},
        routes=[
            {"cidr_block": ANYWHERE, "nat_gateway_id": ids.nat},
            {"ipv6_cidr_block": "::/0", "egress_only_gateway_id": ids.eigw},
        ],
        propagating_vgws=[ids.vgw],
    )
    edge = rk.RouteTable("edge", vpc_id=ids.vpc, adopt_id=ids.edge)
    main = rk.RouteTable("main", vpc_id=ids.vpc)
    subnet = rk.RouteTableAssociation("subnet", route_table_id=inline.id, subnet_id=ids.subnet)
    rk.RouteTableAssociation("gateway", route_table_id=edge.id, gateway_id=ids.igw)
    rk.MainRouteTableAssociation("vpc", route_table_id=main.id, vpc_id=ids.vpc)
    rk.RoutesReady("ready", routes=[short, inline], associations=[subnet], timeout_seconds=30)


def declare_transit_resources(ids):
    table = rk.TransitGatewayRouteTable("lab", transit_gateway_id=ids.hub, tags={"Name": "lab"})
    in_table = {"transit_gateway_route_table_id": table.id}
    pair = in_table | {"transit_gateway_attachment_id": ids.lab_attachment}
    rk.TransitGatewayRouteTableAssociation("member", **pair)
    rk.TransitGatewayRouteTablePropagation("heard", **pair)
    rk.TransitGatewayPrefixListReference("offices", prefix_list_id=ids.prefixes, **pair)
    rk.TransitGatewayRoute("spoke", destination_cidr_block="10.1.0.0/16", **pair)
    rk.TransitGatewayRoute("dropped", destination_cidr_block="::/0", blackhole=True, **in_table)


def declare_components(ids, name, block, packed):
    """Declare one of each component. `block` is the first two octets of their destinations."""

    def own(blank):
        return getattr(ids, f"{name}_{blank}")

    def routes_in_shared(suffix, routes, opts=None):
        rk.Routes(f"{name}-{suffix}", opts, route_table_id=ids.shared, routes=routes, packed=packed)

    office = rk.Via(ids.peering, destination=f"{block}.2.0/24")
    routes_in_shared("peers", {f"{block}.1.0/24": ids.nat, "office": office})
    routes_in_shared("secret", {f"{block}.3.0/24": Output.secret(ids.secret_nat)})
    ignoring = ResourceOptions(ignore_changes=["target"])
    routes_in_shared("failover", {f"{block}.4.0/24": ids.active}, ignoring)
    rk.TransitGatewayRoutes(
        f"{name}-static",
        transit_gateway_route_table_id=ids.transit,
        routes={f"{block}.0.0/16": ids.attachment, own("prefixes"): "blackhole"},
        packed=packed,
    )
    app = rk.Tier(
        subnets={"a": own("subnet")},
        egress="internet",
        ipv6=True,
        propagate_vpn=True,
        gateway_endpoints={"s3": own("s3")},
    )
    rk.VpcRouting(
        f"{name}-net",
        vpc_id=own("vpc"),
        internet_gateway_id=own("igw"),
        vpn_gateway_id=own("vgw"),
        isolate_main_table=True,
        wait_until_ready=True,
        tiers={"app": app},
        packed=packed,
    )
    prod = rk.Segment(
        attachments={"apps": own("attachment")},
        propagate_from=["prod"],
        routes={"10.0.0.0/8": "blackhole"},
    )
    rk.TransitGatewayRouting(
        f"{name}-hub", transit_gateway_id=ids.hub, segments={"prod": prod}, packed=packed
    )


def given(sandbox, network):
    """Make what both stacks found in EC2, and return the IDs by blank."""
    return {
        "vpc": network.vpc_id,
        "original": sandbox.truth.main_table(network.vpc_id),
        "shared": sandbox.new_table(network.vpc_id),
        "nat": network.nat_gateway_id,
        "secret_nat": network.new_nat_gateway(),
        "peering": network.peering_id,
        "transit": network.new_transit_table(),
        "attachment": network.new_attachment(),
    }


def healthy_given(sandbox, network):
    hub = network.new_transit_gateway(default_tables=False)
    ids = given(sandbox, network) | {
        "subnet": network.subnet_id,
        "igw": network.internet_gateway_id,
        "eigw": network.egress_only_gateway_id,
        "vgw": network.vpn_gateway_id,
        "tgw": network.transit_gateway_id,
        "s3": network.new_gateway_endpoint(),
        "prefixes": network.new_prefix_list(),
        "active": network.new_interface(),
        "standby": network.new_interface(),
        "hub": hub,
        "lab_attachment": network.attach(hub),
    }
    for name, block in [("single", "10.21"), ("packed", "10.22")]:
        spoke = sandbox.network(block)
        ids |= {
            f"{name}_vpc": spoke.vpc_id,
            f"{name}_original": sandbox.truth.main_table(spoke.vpc_id),
            f"{name}_subnet": spoke.subnet_id,
            f"{name}_igw": spoke.internet_gateway_id,
            f"{name}_vgw": spoke.vpn_gateway_id,
            f"{name}_s3": spoke.new_gateway_endpoint(),
            f"{name}_prefixes": spoke.new_prefix_list(),
            f"{name}_attachment": spoke.attach(hub),
        }
    return ids


def healthy_scene(sandbox, network):
    scene = Scene(sandbox, **healthy_given(sandbox, network))
    prefixes = scene.ids["prefixes"]
    scene.routes("shared", {ANYWHERE: "nat", prefixes: "tgw", "10.3.0.0/16": "secret_nat"})
    scene.routes("shared", {"10.2.0.0/16": "active", "10.5.0.0/16": "peering", THEIRS: "peering"})
    scene.routes("transit", {"10.40.0.0/24": "blackhole", "10.40.1.0/24": "attachment"})
    scene.point_at("shared", network.cidr, "active")
    scene.serve("shared", "s3")
    scene.propagate("shared", "vgw")

    for name, tags in [("inline", {"Name": "inline"}), ("edge", {}), ("main", {})]:
        owner = owner_tag(TABLE_URN.format("", name), network.vpc_id)
        scene.table(name, "vpc", owner, DEFAULT_TAGS | tags)
    scene.routes("inline", {ANYWHERE: "nat", "::/0": "eigw"})
    scene.propagate("inline", "vgw")
    scene.associate("inline", "subnet")
    scene.associate("edge", "igw")
    scene.make_main("main", "original")

    owner, lab = owner_tag(TRANSIT_URN.format("", "lab"), scene.ids["hub"]), "lab_attachment"
    tags = DEFAULT_TAGS | {"Name": "lab"}
    scene.transit_table("lab", "hub", owner, tags, members=[lab], heard=[lab])
    scene.routes("lab", {prefixes: lab, "10.1.0.0/16": lab, "::/0": "blackhole"})

    add_components(scene, "single", "10.30")
    add_components(scene, "packed", "10.31")
    return scene


def add_components(scene, name, block):
    """Build the routing that `declare_components` declares."""
    scene.routes("shared", {f"{block}.1.0/24": "nat", f"{block}.2.0/24": "peering"})
    scene.routes("shared", {f"{block}.3.0/24": "secret_nat", f"{block}.4.0/24": "active"})
    prefixes = scene.ids[f"{name}_prefixes"]
    scene.routes("transit", {f"{block}.0.0/16": "attachment", prefixes: "blackhole"})

    vpc, app, main = f"{name}_vpc", f"{name}_app", f"{name}_main"
    for blank, child, tag in [(app, "[app][a]", "app-a"), (main, "[main]", "main")]:
        owner = owner_tag(TABLE_URN.format(IN_VPC_ROUTING, f"{name}-net{child}"), scene.ids[vpc])
        scene.table(blank, vpc, owner, DEFAULT_TAGS | {"Name": f"{name}-net-{tag}"})
    scene.routes(app, dict.fromkeys([ANYWHERE, "::/0"], f"{name}_igw"))
    scene.propagate(app, f"{name}_vgw")
    scene.serve(app, f"{name}_s3")
    scene.associate(app, f"{name}_subnet")
    scene.make_main(main, f"{name}_original")

    owner = owner_tag(TRANSIT_URN.format(IN_HUB, f"{name}-hub[prod]"), scene.ids["hub"])
    tags, apps = DEFAULT_TAGS | {"Name": f"{name}-hub-prod"}, [f"{name}_attachment"]
    scene.transit_table(f"{name}_prod", "hub", owner, tags, members=apps, heard=apps)
    scene.routes(f"{name}_prod", {"10.0.0.0/8": "blackhole"})


def point_failover_routes_at(scene, interface):
    """Retarget each route whose target the program ignores."""
    for destination in ("10.2.0.0/16", "10.30.4.0/24", "10.31.4.0/24"):
        scene.point_at("shared", destination, interface)


def failed_program(ids):
    """Declare the packs of release-2-failed.json. The run that left that file failed."""

    def pack(name, routes):
        rk.Routes(name, route_table_id=ids.shared, routes=routes, packed=True)

    # This pack was new, and its second route met a hand-made one, which has since been removed.
    pack("partial", {"10.1.1.0/24": ids.peering, "10.1.2.0/24": ids.peering})
    # EC2 refused to move these two packs off their old targets.
    pack("retargeted", {"10.2.1.0/24": ids.new_nat, "10.2.2.0/24": ids.peering})
    pack("secret", {"10.3.1.0/24": Output.secret(ids.new_secret_nat)})
    # These two dropped their second routes, so their old packs await a delete. The first had
    # nothing to write. The second also failed to leave its old target.
    pack("shrunk", {"10.4.1.0/24": ids.peering})
    pack("shrunk-and-retargeted", {"10.5.1.0/24": ids.new_nat})
    # Someone retargeted this route, a refresh saw that, and EC2 refused to put it back.
    pack("drifted", {DRIFTED: ids.peering})
    # This pack's only write got no answer, and never reached EC2.
    rk.TransitGatewayRoutes(
        "unanswered",
        transit_gateway_route_table_id=ids.transit,
        routes={"10.6.0.0/16": ids.attachment},
        packed=True,
    )


def failed_given(sandbox, network):
    new_targets = {name: network.new_nat_gateway() for name in ("new_nat", "new_secret_nat")}
    return given(sandbox, network) | new_targets


def failed_scene(sandbox, network):
    scene = Scene(sandbox, **failed_given(sandbox, network))
    peered = ["10.1.1.0/24", "10.2.2.0/24", "10.4.1.0/24", "10.4.2.0/24", "10.5.2.0/24", THEIRS]
    scene.routes("shared", dict.fromkeys(peered, "peering"))
    scene.routes("shared", dict.fromkeys(["10.2.1.0/24", "10.5.1.0/24", DRIFTED], "nat"))
    scene.routes("shared", {"10.3.1.0/24": "secret_nat"})
    return scene


def running(program, scene, **new_ids):
    return lambda: program(SimpleNamespace(**scene.ids | new_ids))


def assert_secrets_kept(stack, scene, *results):
    """Check that no secret target is in plain text, in state or in what these runs printed."""

    def without_secret(value):
        return None if SECRET_SIGNATURE in value else value

    exported = json.dumps(stack.automation.export_stack().deployment)
    plain = str(json.loads(exported, object_hook=without_secret))
    plain += "".join(result.stdout + result.stderr for result in results)
    assert [blank for blank, id_ in scene.ids.items() if "secret" in blank and id_ in plain] == []


def assert_nothing_left(stack, sandbox, scene):
    """Check that EC2 holds only what the stack found there, and that the stack is empty."""
    ids = scene.ids
    originals = {ids[blank] for blank in ids if blank.endswith("original")}
    assert scene.tables() == originals | {ids["shared"]}
    assert scene.targets() == {(ids["shared"], THEIRS): ids["peering"]}
    assert sandbox.truth.propagating(ids["shared"]) == set()
    assert sandbox.truth.endpoint_tables(ids["s3"]) == set()
    assert stack.resources == {}


def test_stored_state_opens_with_no_write_and_can_be_retargeted(stack, sandbox, network):
    scene = healthy_scene(sandbox, network)
    point_failover_routes_at(scene, "standby")
    before = scene.targets()
    stack.configure({"aws:defaultTags": {"tags": DEFAULT_TAGS}})

    load(stack, scene, "release-2")
    results = [stack.preview(running(healthy_program, scene)), stack.up()]
    scene.assert_nothing_written()

    load(stack, scene, "release-2")
    results.append(stack.refresh())
    scene.assert_nothing_written()

    new_ids = {"nat": network.new_nat_gateway(), "attachment": network.new_attachment()}
    results.append(stack.up(running(healthy_program, scene, **new_ids)))
    scene.assert_retargeted(before, **new_ids)
    assert_secrets_kept(stack, scene, *results)

    # A delete would leave alone a route that still points at the standby.
    point_failover_routes_at(scene, "active")
    stack.destroy()
    assert_nothing_left(stack, sandbox, scene)


@pytest.mark.parametrize("refresh_first", [False, True])
def test_the_next_run_finishes_failed_packs_and_writes_only_what_is_missing(
    stack, sandbox, network, refresh_first
):
    scene = failed_scene(sandbox, network)
    ids = SimpleNamespace(**scene.ids)
    load(stack, scene, "release-2-failed")

    first = stack.refresh() if refresh_first else stack.preview(running(failed_program, scene))
    scene.assert_nothing_written()

    finished = stack.up(running(failed_program, scene))
    peered = ["10.1.1.0/24", "10.1.2.0/24", "10.2.2.0/24", "10.4.1.0/24", DRIFTED, THEIRS]
    assert sandbox.truth.routes(ids.shared) == dict.fromkeys(peered, ids.peering) | {
        "10.2.1.0/24": ids.new_nat,
        "10.3.1.0/24": ids.new_secret_nat,
        "10.5.1.0/24": ids.new_nat,
    }
    assert sandbox.truth.routes(ids.transit) == {"10.6.0.0/16": ids.attachment}
    written = [(c.params["DestinationCidrBlock"], c.action) for c in sandbox.calls if c.applied]
    assert sorted(written) == [
        ("10.1.2.0/24", "CreateRoute"),
        ("10.2.1.0/24", "ReplaceRoute"),
        ("10.3.1.0/24", "ReplaceRoute"),
        ("10.4.2.0/24", "DeleteRoute"),
        ("10.5.1.0/24", "ReplaceRoute"),
        ("10.5.2.0/24", "DeleteRoute"),
        ("10.6.0.0/16", "CreateTransitGatewayRoute"),
        (DRIFTED, "ReplaceRoute"),
    ]
    assert_secrets_kept(stack, scene, first, finished)

    before = scene.targets()
    sandbox.calls.clear()
    stack.up(running(failed_program, scene, new_nat=ids.nat))
    scene.assert_retargeted(before, new_nat=ids.nat)


def test_a_destroy_straight_from_stored_state_leaves_nothing(stack, sandbox, network):
    scene = healthy_scene(sandbox, network)
    load(stack, scene, "release-2")

    destroyed = stack.destroy()

    assert_nothing_left(stack, sandbox, scene)
    assert_secrets_kept(stack, scene, destroyed)


def test_a_destroy_of_failed_packs_leaves_only_the_route_that_someone_retargeted(
    stack, sandbox, network
):
    scene = failed_scene(sandbox, network)
    ids = SimpleNamespace(**scene.ids)
    load(stack, scene, "release-2-failed")

    destroyed = stack.destroy()

    assert scene.targets() == {(ids.shared, THEIRS): ids.peering, (ids.shared, DRIFTED): ids.nat}
    assert stack.resources == {}
    assert_secrets_kept(stack, scene, destroyed)
