"""State that a release stored opens whole. Never regenerate a file in state/: add another.

Each file is the terraform.tfstate of the configuration here that is named with it, as that release
applied it to the sandbox under OpenTofu. IDs and owner tags became blanks, and the times of the
writes were moved back, so that every record is settled. Some of release 1's had been refreshed.
"""

from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.stored import Scene, owner_tag
from tests.terraform.workspace import block, resource

pytestmark = pytest.mark.both_engines

STATE = Path(__file__).parent / "state"
ANYWHERE = "0.0.0.0/0"
THEIRS = "172.31.0.0/16"


def release_1_configuration(ids):
    def route(name, body="", **arguments):
        return resource("route", name, body, route_table_id=ids.shared, **arguments)

    def transit_route(name, **arguments):
        table = {"transit_gateway_route_table_id": ids.transit}
        return resource("transit_gateway_route", name, **table, **arguments)

    def association(name, table, **user):
        table_id = f"${{routekeeper_route_table.{table}.id}}"
        return resource("route_table_association", name, route_table_id=table_id, **user)

    inline = block("route", cidr_block=ANYWHERE, nat_gateway_id=ids.nat) + block(
        "route", destination="::/0", target=ids.eigw
    )
    return [
        route("short", destination=ANYWHERE, target=ids.nat),
        route("aws", destination_cidr_block="10.1.0.0/16", nat_gateway_id=ids.nat),
        route("ipv6", destination_ipv6_cidr_block="::/0", egress_only_gateway_id=ids.eigw),
        route("prefix_list", destination_prefix_list_id=ids.prefixes, transit_gateway_id=ids.tgw),
        route(
            "failover",
            "lifecycle { ignore_changes = [network_interface_id] }",
            destination_cidr_block="10.2.0.0/16",
            network_interface_id=ids.active,
        ),
        route("secret", f'target = sensitive("{ids.nat}")', destination="10.3.0.0/16"),
        route(
            "patient",
            block("timeouts", create="20m", update="20m", delete="20m"),
            destination="10.4.0.0/16",
            target=ids.peering,
            on_conflict="replace",
            region="us-east-1",
        ),
        route("adopted", destination="10.5.0.0/16", target=ids.peering),
        resource(
            "routes",
            "peers",
            route_table_id=ids.shared,
            routes={"10.6.0.0/16": ids.nat, "2001:db8::/32": ids.peering, "10.7.0.0/16": ""},
        ),
        transit_route(
            "spoke",
            destination_cidr_block="10.1.0.0/16",
            transit_gateway_attachment_id=ids.attachment,
        ),
        transit_route("dropped", destination_cidr_block="10.0.0.0/8", blackhole=True),
        resource(
            "route_table",
            "owned",
            inline,
            vpc_id=ids.vpc,
            owner="Private",
            tags={"Name": "private"},
            propagating_vgws=[ids.vgw],
        ),
        resource("route_table", "unowned", vpc_id=ids.vpc),
        association("subnet", "owned", subnet_id=ids.subnet),
        association("gateway", "unowned", gateway_id=ids.igw),
    ]


def release_1_given(sandbox, network):
    return {
        "vpc": network.vpc_id,
        "shared": sandbox.new_table(network.vpc_id),
        "subnet": network.subnet_id,
        "nat": network.nat_gateway_id,
        "igw": network.internet_gateway_id,
        "eigw": network.egress_only_gateway_id,
        "vgw": network.vpn_gateway_id,
        "tgw": network.transit_gateway_id,
        "peering": network.peering_id,
        "prefixes": network.new_prefix_list(),
        "active": network.new_interface(),
        "standby": network.new_interface(),
        "transit": network.new_transit_table(),
        "attachment": network.new_attachment(),
    }


def release_1_scene(sandbox, network):
    scene = Scene(sandbox, **release_1_given(sandbox, network))
    scene.routes("shared", dict.fromkeys([ANYWHERE, "10.1.0.0/16", "10.3.0.0/16"], "nat"))
    scene.routes("shared", {"::/0": "eigw", scene.ids["prefixes"]: "tgw", "10.6.0.0/16": "nat"})
    peered = ["10.4.0.0/16", "10.5.0.0/16", "2001:db8::/32"]
    scene.routes("shared", dict.fromkeys(peered, "peering"))
    # It has failed over since the state was stored.
    scene.routes("shared", {"10.2.0.0/16": "standby"})
    scene.routes("transit", {"10.1.0.0/16": "attachment", "10.0.0.0/8": "blackhole"})
    scene.table("owned", "vpc", owner_tag("private", network.vpc_id), {"Name": "private"})
    scene.routes("owned", {ANYWHERE: "nat", "::/0": "eigw"})
    scene.propagate("owned", "vgw")
    scene.associate("owned", "subnet")
    # With no owner, the tag is random.
    scene.table("unowned", "vpc", "0123456789abcdef" * 2, {})
    scene.associate("unowned", "igw")
    return scene


def hub_configuration(ids):
    """What release 819bde3 had and release 1 did not."""
    table = "transit_gateway_route_table"
    pair = {
        f"{table}_id": f"${{routekeeper_{table}.it.id}}",
        "transit_gateway_attachment_id": ids.apps,
    }
    shared = {"route_table_id": ids.shared}
    return [
        resource(table, transit_gateway_id=ids.hub, owner="prod", tags={"Name": "prod"}),
        resource(f"{table}_association", **pair),
        resource(f"{table}_propagation", **pair),
        resource("transit_gateway_prefix_list_reference", prefix_list_id=ids.prefixes, **pair),
        resource("vpc_endpoint_route_table_association", vpc_endpoint_id=ids.s3, **shared),
        resource("vpn_gateway_route_propagation", vpn_gateway_id=ids.vgw, **shared),
    ]


def hub_given(sandbox, network):
    hub = network.new_transit_gateway(default_tables=False)
    return {
        "vpc": network.vpc_id,
        "shared": sandbox.new_table(network.vpc_id),
        "vgw": network.vpn_gateway_id,
        "s3": network.new_gateway_endpoint(),
        "prefixes": network.new_prefix_list(),
        "hub": hub,
        "apps": network.attach(hub),
    }


def hub_scene(sandbox, network):
    scene = Scene(sandbox, **hub_given(sandbox, network))
    owner = owner_tag("prod", scene.ids["hub"])
    scene.transit_table("prod", "hub", owner, {"Name": "prod"}, members=["apps"], heard=["apps"])
    scene.routes("prod", {scene.ids["prefixes"]: "apps"})
    scene.serve("shared", "s3")
    scene.propagate("shared", "vgw")
    return scene


def load(tofu, scene, name):
    (tofu.folder / "terraform.tfstate").write_text(scene.fill(STATE / f"{name}.json"))


def test_stored_state_opens_unchanged_and_can_be_edited_and_destroyed(tofu, sandbox, network):
    original = sandbox.truth.main_table(network.vpc_id)
    scene = release_1_scene(sandbox, network)
    scene.routes("shared", {THEIRS: "peering"})
    ids, before = scene.ids, scene.targets()

    def apply_from_the_file(new_ids, *options):
        # Afresh each time, as any run may rewrite the state in today's form.
        load(tofu, scene, "release-1")
        blocks = release_1_configuration(SimpleNamespace(**ids | new_ids))
        return tofu.apply(*blocks, options=options)

    for refresh in ("-refresh=false", "-refresh=true"):
        assert "No changes." in apply_from_the_file({}, refresh)
        scene.assert_nothing_written()

    new_ids = {"nat": network.new_nat_gateway(), "attachment": network.new_attachment()}
    assert "0 added, 6 changed, 0 destroyed" in apply_from_the_file(new_ids, "-refresh=false")
    scene.assert_retargeted(before, **new_ids)

    # A delete would leave alone a route that still points at the standby.
    scene.point_at("shared", "10.2.0.0/16", "active")
    tofu.destroy()
    assert scene.tables() == {original, ids["shared"]}
    assert scene.targets() == {(ids["shared"], THEIRS): ids["peering"]}


@pytest.mark.slow
@pytest.mark.parametrize("refresh", ["-refresh=false", "-refresh=true"])
def test_stored_state_takes_an_update_that_writes_nothing(tofu, sandbox, network, refresh):
    scene = release_1_scene(sandbox, network)
    load(tofu, scene, "release-1")
    patient = block("timeouts", update="9m") + "}\n"
    blocks = [
        each if "timeouts" in each else each.removesuffix("}\n") + patient
        for each in release_1_configuration(SimpleNamespace(**scene.ids))
    ]

    said = tofu.apply(*blocks, options=[refresh])

    assert f"0 added, {len(blocks) - 1} changed, 0 destroyed" in said
    scene.assert_nothing_written()
    tofu.plan(status=0)


@pytest.mark.slow
def test_a_stored_hub_opens_unchanged_and_can_be_destroyed(tofu, sandbox, network):
    scene = hub_scene(sandbox, network)
    ids = SimpleNamespace(**scene.ids)

    for refresh in ("-refresh=false", "-refresh=true"):
        load(tofu, scene, "release-819bde3")
        assert "No changes." in tofu.apply(*hub_configuration(ids), options=[refresh])

    tofu.destroy()
    assert ids.prod not in scene.tables()
    assert (scene.targets(), sandbox.truth.propagating(ids.shared)) == ({}, set())


def test_a_route_that_a_map_left_in_its_old_table_goes_with_the_next_apply(tofu, sandbox, network):
    old, new = (sandbox.new_table(network.vpc_id) for _ in range(2))
    peering = network.peering_id
    scene = Scene(
        sandbox, vpc=network.vpc_id, old=old, new=new, peering=peering, subnet=network.subnet_id
    )
    for table in ("old", "new"):
        scene.routes(table, {"::/0": "peering"})
    # Only the record's `left_for` says that a table in use has had its apply of grace.
    scene.associate("old", "subnet")
    load(tofu, scene, "release-1-moved-map")

    tofu.apply(resource("routes", route_table_id=new, routes={"::/0": peering}))

    assert sandbox.writes == ["DeleteRoute"]
    assert scene.targets() == {(new, "::/0"): peering}
