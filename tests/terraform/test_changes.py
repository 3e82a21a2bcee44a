"""Edits to a configuration that is already applied."""

import pytest

from tests.terraform.races import assert_races_end_right
from tests.terraform.workspace import block, provider, resource

pytestmark = pytest.mark.both_engines

# Known only after apply, whenever terraform_data.later's `triggers_replace` changes.
LATER = "terraform_data.later.output"


@pytest.mark.both_answers
def test_a_rename_and_a_count_shift_end_right_in_every_trial(tofu, sandbox, network):
    assert_races_end_right(tofu, sandbox, network, trials=20)


def test_respelling_writes_nothing_and_replacing_or_retargeting_writes_in_place(
    tofu, sandbox, network, table
):
    gateway, nat = network.internet_gateway_id, network.nat_gateway_id

    def declare(ipv6, ipv4, target, **arguments):
        return (
            resource("route", route_table_id=table, destination_ipv6_cidr_block=ipv6, **arguments),
            resource("routes", route_table_id=table, routes={ipv4: target, "10.9.0.0/16": ""}),
        )

    tofu.apply(*declare("::0/0", "10.1.0.0/16", gateway, gateway_id=gateway, nat_gateway_id=""))
    assert tofu.state["route.it"]["id"] == f"{table}_::/0"

    shouted = gateway.upper()
    said = tofu.apply(
        *declare(" ::/0 ", " 10.1.0.0/16", shouted, gateway_id=shouted, nat_gateway_id="")
    )
    assert "0 added, 1 changed, 0 destroyed" in said  # the map's text
    assert sandbox.writes == []

    said = tofu.apply(options=["-replace=routekeeper_route.it", "-replace=routekeeper_routes.it"])
    assert "2 added, 0 changed, 2 destroyed" in said
    assert sandbox.writes == ["ReplaceRoute", "ReplaceRoute"]

    tofu.apply(*declare("::/0", "10.1.0.0/16", nat, nat_gateway_id=nat))
    assert sandbox.writes == ["ReplaceRoute", "ReplaceRoute"]
    assert sandbox.truth.routes(table) == {"::/0": nat, "10.1.0.0/16": nat}


def test_a_map_survives_unknown_values_and_moves_table_new_first(tofu, sandbox, network, table):
    other_table, gateway = sandbox.new_table(network.vpc_id), network.internet_gateway_id
    routes = resource(
        "routes",
        route_table_id=f"rtb-${{{LATER}.table}}",  # partly known
        routes={"::0/0": f"${{{LATER}.target}}"},
    )

    for number, (where, writes) in enumerate(
        [(table, ["CreateRoute"]), (table, []), (other_table, ["CreateRoute", "DeleteRoute"])]
    ):
        values = {"table": where.removeprefix("rtb-"), "target": gateway}
        tofu.apply(
            resource("terraform_data", "later", triggers_replace=number, input=values), routes
        )
        assert sandbox.writes == writes

    assert sandbox.truth.routes(other_table) == {"::/0": gateway}


def test_a_table_changes_only_what_it_declares(tofu, sandbox, network):
    gateway, nat, vgw = network.internet_gateway_id, network.nat_gateway_id, network.vpn_gateway_id

    def declare(routes, **arguments):
        body = "\n".join(f'route {{\ncidr_block = "{k}"\ntarget = "{v}"\n}}' for k, v in routes)
        return resource("route_table", body=body, vpc_id=network.vpc_id, **arguments)

    first = [("0.0.0.0/0", gateway), ("10.1.0.0/16", gateway)]
    tofu.apply(declare(first, tags={"Name": "a", "Old": "x"}, propagating_vgws=[vgw]))
    table = tofu.state["route_table.it"]["id"]
    assert sandbox.truth.propagating(table) == {vgw}
    sandbox.act(
        "CreateRoute", RouteTableId=table, DestinationCidrBlock="10.7.0.0/16", GatewayId=vgw
    )
    tofu.plan(status=0)

    tofu.apply(declare([("0.0.0.0/0", nat)], tags={"Name": "b"}))

    assert sandbox.truth.routes(table) == {"0.0.0.0/0": nat, "10.7.0.0/16": vgw}
    assert sandbox.truth.propagating(table) == set()
    assert sandbox.truth.tags(table).keys() == {"Name", "routekeeper:owner"}
    assert sandbox.truth.tags(table)["Name"] == "b"


def test_settled_drift_is_repaired_unless_it_is_ignored(tofu, sandbox, network, table):
    gateway, nat = network.internet_gateway_id, network.nat_gateway_id
    mapped, inline, single, ignored, deleted = (f"10.{n}.0.0/16" for n in range(1, 6))
    to_gateway = {"route_table_id": table, "target": gateway}
    tofu.apply(
        provider(settle_seconds=0),
        resource("routes", route_table_id=table, routes={mapped: gateway, deleted: gateway}),
        resource("route", route_table_id=table, destination=single, gateway_id=gateway),
        resource("route", "deleted", destination="::/0", **to_gateway),
        resource(
            "route",
            "failover",
            "lifecycle { ignore_changes = [target] }",
            destination=ignored,
            **to_gateway,
        ),
        resource(
            "route_table",
            body=f'route {{\ncidr_block = "{inline}"\ngateway_id = "{gateway}"\n}}',
            vpc_id=network.vpc_id,
        ),
    )
    own_table = tofu.state["route_table.it"]["id"]
    declared = sandbox.truth.routes(table)
    for where, cidr in [(table, mapped), (table, single), (table, ignored), (own_table, inline)]:
        sandbox.act("ReplaceRoute", RouteTableId=where, DestinationCidrBlock=cidr, NatGatewayId=nat)
    sandbox.act("DeleteRoute", RouteTableId=table, DestinationCidrBlock=deleted)
    sandbox.act("DeleteRoute", RouteTableId=table, DestinationIpv6CidrBlock="::/0")

    said = tofu.apply()

    assert f'"{mapped}" = "{nat}" -> "{gateway}"' in said
    assert sorted(sandbox.writes) == ["CreateRoute"] * 2 + ["ReplaceRoute"] * 3
    assert sandbox.truth.routes(table) == declared | {ignored: nat}
    assert sandbox.truth.routes(own_table) == {inline: gateway}


def test_a_table_that_stays_in_use_loses_a_maps_routes_one_apply_later(
    tofu, sandbox, network, table
):
    routes, other_table = {"::/0": network.peering_id}, sandbox.new_table(network.vpc_id)
    sandbox.act("AssociateRouteTable", RouteTableId=table, SubnetId=network.subnet_id)
    tofu.apply(resource("routes", route_table_id=table, routes=routes))

    tofu.apply(resource("routes", route_table_id=other_table, routes=routes))
    assert sandbox.writes == ["CreateRoute"]

    assert f"Warning: This update deletes the route ::/0 in {table}." in tofu.plan(status=2)
    tofu.apply()
    assert sandbox.truth.routes(table) == {}
    tofu.plan(status=0)


def test_a_plan_shows_no_sensitive_target_or_tag_except_in_tags_all(tofu, network, table):
    secret = f'sensitive("{network.peering_id}")'
    tags = f'tags = {{ Peer = {secret}, Managed = sensitive("hush") }}'
    tofu.apply(
        provider(block("ignore_tags", keys=["Peer"])),
        resource("routes", body=f'routes = {{ "::/0" = {secret} }}', route_table_id=table),
        resource("route_table", body=tags, vpc_id=network.vpc_id),
    )

    said = tofu.run("plan", "-destroy")

    assert network.peering_id not in said
    assert 'tags_all = { - "Managed" = "hush" }' in said
    assert said.count("hush") == 1


def test_the_aws_providers_tag_variables_are_honoured(tofu, sandbox, network):
    tofu.environment |= {
        "TF_AWS_DEFAULT_TAGS_Team": "net",
        "TF_AWS_IGNORE_TAGS_KEY_PREFIXES": "k8s",
    }
    tofu.apply(provider(settle_seconds=0), resource("route_table", vpc_id=network.vpc_id))
    table = tofu.state["route_table.it"]["id"]
    sandbox.act("CreateTags", Resources=[table], Tags=[{"Key": "k8s/role", "Value": "1"}])

    tofu.plan(status=0)

    assert sandbox.truth.tags(table)["Team"] == "net"
