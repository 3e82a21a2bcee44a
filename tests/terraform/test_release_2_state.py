"""State that release 2 stored opens whole. Never regenerate a file in state/: add another.

Each file is the terraform.tfstate that commit 3ebb508 left after an apply to the sandbox:
release-2.json under Terraform, and release-2-failed.json under OpenTofu. IDs and owner tags became
blanks, and the times of the writes were moved back, so that every record is settled.
"""

from types import SimpleNamespace

import pytest

from tests.stored import Scene, owner_tag
from tests.terraform.test_stored_state import ANYWHERE, THEIRS, load
from tests.terraform.workspace import block, provider, resource

pytestmark = pytest.mark.both_engines

DEFAULT_TAGS = {"Team": "network"}
TRANSIT_TABLE = "transit_gateway_route_table"


def id_of(address):
    return f"${{routekeeper_{address}.id}}"


def healthy_configuration(ids):
    """Declare every resource type, as in release-2.json."""
    shared = {"route_table_id": ids.shared}
    inline = block("route", cidr_block=ANYWHERE, nat_gateway_id=ids.nat)
    in_prod = {f"{TRANSIT_TABLE}_id": id_of(f"{TRANSIT_TABLE}.it")}
    pair = in_prod | {"transit_gateway_attachment_id": ids.apps}
    return [
        provider(block("default_tags", tags=DEFAULT_TAGS)),
        resource("route", "short", destination=ANYWHERE, target=ids.nat, **shared),
        resource("route", "local", destination="10.0.0.0/16", target=ids.active, **shared),
        resource(
            "route",
            "secret",
            f'target = sensitive("{ids.nat}")',
            destination="10.3.0.0/16",
            **shared,
        ),
        resource(
            "route",
            "failover",
            "lifecycle { ignore_changes = [network_interface_id] }",
            destination_cidr_block="10.2.0.0/16",
            network_interface_id=ids.active,
            **shared,
        ),
        resource(
            "route",
            "adopted",
            block("timeouts", create="20m"),
            destination="10.5.0.0/16",
            target=ids.peering,
            on_conflict="replace",
            region="us-east-1",
            **shared,
        ),
        resource("routes", routes={"10.6.0.0/16": ids.nat, ids.prefixes: ids.peering}, **shared),
        resource("vpc_endpoint_route_table_association", vpc_endpoint_id=ids.s3, **shared),
        resource("vpn_gateway_route_propagation", vpn_gateway_id=ids.vgw, **shared),
        resource(
            "route_table",
            "private",
            inline,
            vpc_id=ids.vpc,
            owner="private",
            tags={"Name": "private"},
            propagating_vgws=[ids.vgw],
        ),
        resource("route_table", "main", vpc_id=ids.vpc),
        resource(
            "route_table_association",
            route_table_id=id_of("route_table.private"),
            subnet_id=ids.subnet,
        ),
        resource(
            "main_route_table_association", route_table_id=id_of("route_table.main"), vpc_id=ids.vpc
        ),
        resource(TRANSIT_TABLE, transit_gateway_id=ids.hub, owner="prod"),
        resource(f"{TRANSIT_TABLE}_association", **pair),
        resource(f"{TRANSIT_TABLE}_propagation", **pair),
        resource("transit_gateway_prefix_list_reference", prefix_list_id=ids.prefixes, **pair),
        resource(
            "transit_gateway_route",
            "spoke",
            destination_cidr_block="10.1.0.0/16",
            transit_gateway_attachment_id=ids.attachment,
            transit_gateway_route_table_id=ids.transit,
        ),
        resource(
            "transit_gateway_route", destination_cidr_block="10.0.0.0/8", blackhole=True, **in_prod
        ),
    ]


def given(sandbox, network):
    """Make what both configurations found in EC2, and return the IDs by blank."""
    return {
        "vpc": network.vpc_id,
        "original": sandbox.truth.main_table(network.vpc_id),
        "shared": sandbox.new_table(network.vpc_id),
        "subnet": network.subnet_id,
        "nat": network.nat_gateway_id,
        "peering": network.peering_id,
        "transit": network.new_transit_table(),
        "attachment": network.new_attachment(),
    }


def healthy_given(sandbox, network):
    hub = network.new_transit_gateway(default_tables=False)
    return given(sandbox, network) | {
        "vgw": network.vpn_gateway_id,
        "s3": network.new_gateway_endpoint(),
        "prefixes": network.new_prefix_list(),
        "active": network.new_interface(),
        "standby": network.new_interface(),
        "hub": hub,
        "apps": network.attach(hub),
    }


def healthy_scene(sandbox, network):
    scene = Scene(sandbox, **healthy_given(sandbox, network))
    prefixes = scene.ids["prefixes"]
    scene.routes("shared", dict.fromkeys([ANYWHERE, "10.3.0.0/16", "10.6.0.0/16"], "nat"))
    scene.routes("shared", dict.fromkeys(["10.5.0.0/16", prefixes, THEIRS], "peering"))
    # This route has failed over since the state was stored.
    scene.routes("shared", {"10.2.0.0/16": "standby"})
    scene.point_at("shared", network.cidr, "active")
    scene.serve("shared", "s3")
    scene.propagate("shared", "vgw")
    scene.routes("transit", {"10.1.0.0/16": "attachment"})

    tags = DEFAULT_TAGS | {"Name": "private"}
    scene.table("private", "vpc", owner_tag("private", network.vpc_id), tags)
    scene.routes("private", {ANYWHERE: "nat"})
    scene.propagate("private", "vgw")
    scene.associate("private", "subnet")
    # A table with no owner has a random tag.
    scene.table("main", "vpc", "0123456789abcdef" * 2, DEFAULT_TAGS)
    scene.make_main("main", "original")

    owner = owner_tag("prod", scene.ids["hub"])
    scene.transit_table("prod", "hub", owner, DEFAULT_TAGS, members=["apps"], heard=["apps"])
    scene.routes("prod", {prefixes: "apps", "10.0.0.0/8": "blackhole"})
    return scene


def failed_configuration(ids, table="new"):
    """Declare what is in release-2-failed.json. The apply that left that file failed."""
    inline = block("route", destination=ANYWHERE, target=ids.nat)
    return [
        # This table took the place of one named "old". EC2 refused to move the subnet, so the old
        # table is retired: it is out of state, and the subnet still uses it.
        resource("route_table", table, inline, vpc_id=ids.vpc, owner=table),
        resource(
            "route_table_association",
            route_table_id=id_of(f"route_table.{table}"),
            subnet_id=ids.subnet,
        ),
        # This map was new, and its second route met a hand-made one, which has since been removed.
        resource(
            "routes",
            "partial",
            route_table_id=ids.shared,
            routes={"10.1.1.0/24": ids.peering, "10.1.2.0/24": ids.peering},
        ),
        # This write got no answer, and never reached EC2.
        resource(
            "transit_gateway_route",
            "unanswered",
            destination_cidr_block="10.6.0.0/16",
            transit_gateway_attachment_id=ids.attachment,
            transit_gateway_route_table_id=ids.transit,
        ),
    ]


def failed_scene(sandbox, network):
    scene = Scene(sandbox, **given(sandbox, network))
    scene.routes("shared", dict.fromkeys(["10.1.1.0/24", THEIRS], "peering"))
    for table, owner in [("old", "retired"), ("new", owner_tag("new", network.vpc_id))]:
        scene.table(table, "vpc", owner, {})
        scene.routes(table, {ANYWHERE: "nat"})
    scene.associate("old", "subnet")
    return scene


def assert_nothing_left(tofu, scene):
    """Check that EC2 holds only what the configuration found there, and that state is empty."""
    ids = SimpleNamespace(**scene.ids)
    assert scene.tables() == {ids.original, ids.shared}
    assert scene.targets() == {(ids.shared, THEIRS): ids.peering}
    assert tofu.state == {}


def test_stored_state_opens_with_no_write_and_can_be_retargeted(tofu, sandbox, network):
    scene = healthy_scene(sandbox, network)
    ids, before = SimpleNamespace(**scene.ids), scene.targets()

    for refresh in ("-refresh=false", "-refresh=true"):
        load(tofu, scene, "release-2")
        assert "No changes." in tofu.apply(*healthy_configuration(ids), options=[refresh])
        scene.assert_nothing_written()

    load(tofu, scene, "release-2")
    new_ids = {"nat": network.new_nat_gateway(), "attachment": network.new_attachment()}
    said = tofu.apply(*healthy_configuration(SimpleNamespace(**scene.ids | new_ids)))
    assert "0 added, 5 changed, 0 destroyed" in said
    scene.assert_retargeted(before, **new_ids)

    # A delete would leave alone a route that still points at the standby.
    scene.point_at("shared", "10.2.0.0/16", "active")
    tofu.destroy()
    assert_nothing_left(tofu, scene)
    assert sandbox.truth.propagating(ids.shared) == sandbox.truth.endpoint_tables(ids.s3) == set()


def test_the_next_apply_finishes_a_failed_one_and_deletes_the_retired_table(tofu, sandbox, network):
    scene = failed_scene(sandbox, network)
    ids = SimpleNamespace(**scene.ids)
    load(tofu, scene, "release-2-failed")

    tofu.plan(*failed_configuration(ids), status=2)
    scene.assert_nothing_written()

    tofu.apply()
    assert sandbox.truth.associations(ids.vpc) == {ids.subnet: ids.new}
    assert scene.tables() == {ids.original, ids.shared, ids.new}
    assert scene.targets() == {
        (ids.new, ANYWHERE): ids.nat,
        (ids.shared, "10.1.1.0/24"): ids.peering,
        (ids.shared, "10.1.2.0/24"): ids.peering,
        (ids.shared, THEIRS): ids.peering,
        (ids.transit, "10.6.0.0/16"): ids.attachment,
    }
    # Tags are not routing, and a probe tag proves that the old table is still retired.
    assert sorted(action for action in sandbox.writes if not action.endswith("Tags")) == [
        "CreateRoute",
        "CreateTransitGatewayRoute",
        "DeleteRouteTable",
        "ReplaceRoute",  # the map is tainted, and its replacement writes the route that it had
        "ReplaceRouteTableAssociation",
    ]

    tofu.destroy()
    assert_nothing_left(tofu, scene)


def test_a_destroy_straight_after_a_failed_apply_leaves_nothing(tofu, sandbox, network):
    scene = failed_scene(sandbox, network)
    load(tofu, scene, "release-2-failed")
    tofu.write(*failed_configuration(SimpleNamespace(**scene.ids)))

    tofu.destroy()

    assert_nothing_left(tofu, scene)
