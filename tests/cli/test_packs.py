"""`routekeeper audit` on packed routes, in state that the real engine stored."""

import json
import re
from pathlib import Path

import pytest
from pulumi import Output, ResourceOptions

from pulumi_routekeeper import Routes, TransitGatewayRoutes, Via
from tests.cli.support import ANYWHERE, OFFICE, by_hand, export
from tests.engine.support import SETTLED, fails_saying
from tests.engine.test_stored_state import STATE, hub_scene

LAB, TAKEN = "172.30.0.0/16", "172.31.0.0/16"


@pytest.fixture
def exported(stack, tmp_path):
    return lambda name="opened.json", **options: export(stack, tmp_path / name, **options)


@pytest.fixture
def found(routekeeper):
    """The holders of each finding, by its ID."""

    def audit(state, status=1):
        report = routekeeper("audit", state, "--json", status=status).json()
        return {f["id"]: [each["resource"] for each in f["resources"]] for f in report["findings"]}

    return audit


def test_the_report_is_the_same_as_for_single_routes(routekeeper, saved, sandbox, network):
    scene = hub_scene(sandbox, network)
    shared, app, vpn = (scene.ids[name] for name in ("shared", "app", "vgw"))
    by_hand(sandbox, shared, "10.6.0.0/16", action="DeleteRoute")
    by_hand(sandbox, shared, "10.3.0.0/16", vpn, "ReplaceRoute")
    by_hand(sandbox, app, OFFICE, vpn)
    sandbox.ec2.delete_nat_gateway(NatGatewayId=network.nat_gateway_id)

    def report(name):
        state = saved({"deployment": json.loads(scene.fill(STATE / f"{name}.json"))})
        said = "".join(routekeeper("audit", state, *o, status=1).out for o in ([], ["--json"]))
        return re.sub(r'(see +|"resource": ")[^\s"]+', r"\1", said)

    packed = report("packed-1")

    assert packed == report("release-819bde3")
    assert [k for k in ("missing", "retargeted", "override", "blackhole") if k not in packed] == []


def test_each_route_is_judged_and_no_secret_is_printed(
    routekeeper, found, exported, stack, sandbox, network, table
):
    nat, peering, vpn = network.nat_gateway_id, network.peering_id, network.vpn_gateway_id
    hub, failover = network.new_transit_table(), sandbox.new_table(network.vpc_id)
    prefixes = network.new_prefix_list("192.0.2.0/24")

    def program():
        routes = {
            ANYWHERE: nat,
            OFFICE: Output.secret(peering),
            "dependencies": Via(nat, destination=Output.secret(LAB)),  # as an export's own key
        }
        Routes("app", route_table_id=table, routes=routes, packed=True)
        ignoring = ResourceOptions(ignore_changes=["target"])
        routes = {ANYWHERE: nat, OFFICE: Output.secret(peering)}
        Routes("failover", ignoring, route_table_id=failover, routes=routes, packed=True)
        routes = {"10.0.0.0/8": "blackhole", prefixes: "blackhole"}
        TransitGatewayRoutes("hub", transit_gateway_route_table_id=hub, routes=routes, packed=True)

    stack.up(program)
    opened, encrypted = exported(), exported("encrypted.json", show_secrets=False)
    by_hand(sandbox, failover, ANYWHERE, vpn, "ReplaceRoute")
    assert routekeeper("audit", opened).out == "No findings. Checked 3 tables, 7 routes.\n"
    assert "2 resources with encrypted values" in routekeeper("audit", encrypted).out

    for destination in (ANYWHERE, OFFICE):
        by_hand(sandbox, table, destination, vpn, "ReplaceRoute")
    by_hand(sandbox, table, LAB, action="DeleteRoute")
    in_hub = {"TransitGatewayRouteTableId": hub}
    sandbox.act("DeleteTransitGatewayPrefixListReference", **in_hub, PrefixListId=prefixes)
    in_plain = {
        f"missing,{hub},{prefixes}": ["hub-routes"],
        f"retargeted,{table},{ANYWHERE},{vpn}": ["app-routes"],
    }
    assert found(encrypted) == in_plain
    assert found(opened) == in_plain | {
        f"missing,{table},(secret)": ["app-routes"],
        f"retargeted,{table},{OFFICE},{vpn}": ["app-routes"],
    }
    said = routekeeper("audit", opened, status=1).out
    assert [secret for secret in (peering, LAB) if secret in said] == []


@pytest.mark.slow
def test_a_failed_run_holds_what_it_wrote_and_what_it_has_yet_to_remove_is_no_stray(
    routekeeper, found, exported, stack, sandbox, network, table
):
    nat, vpn, secret = network.nat_gateway_id, network.vpn_gateway_id, network.peering_id

    def program(targets):
        return lambda: Routes(
            "app",
            route_table_id=table,
            routes=targets | {OFFICE: Output.secret(targets[OFFICE])},
            packed=True,
        )

    stack.up(program({ANYWHERE: nat, OFFICE: secret}))
    by_hand(sandbox, table, TAKEN, vpn)
    sandbox.obstruct("ReplaceRoute", "UnauthorizedOperation")
    with fails_saying(TAKEN, "UnauthorizedOperation"):
        stack.up(program({OFFICE: network.new_peering(), LAB: nat, TAKEN: nat}))
    opened, encrypted = exported(), exported("encrypted.json", show_secrets=False)

    assert sandbox.truth.routes(table) == {ANYWHERE: nat, OFFICE: secret, LAB: nat, TAKEN: vpn}
    assert list(found(opened)) == [f"stray,{table},{TAKEN},{vpn}"]
    assert "Some writes of app-routes in" in routekeeper("audit", encrypted).out
    by_hand(sandbox, table, OFFICE, vpn, "ReplaceRoute")
    assert f"leads to {vpn}, not (secret)" in routekeeper("audit", opened, status=1).out


@pytest.mark.slow
@pytest.mark.real_engine
def test_a_secret_that_only_a_failure_keeps_is_still_one(
    routekeeper, exported, stack, sandbox, network, table
):
    nat, peering, vpn = network.nat_gateway_id, network.peering_id, network.vpn_gateway_id

    def program(routes):
        return lambda: Routes("app", route_table_id=table, routes=routes(), packed=True)

    stack.up(
        program(
            lambda: {OFFICE: Output.secret(nat), "lab": Via(vpn, destination=Output.secret(LAB))}
        )
    )
    shown = []

    for _ in range(2):
        sandbox.obstruct("ReplaceRoute", "UnauthorizedOperation")
        with fails_saying("UnauthorizedOperation"):
            stack.up(program(lambda: {OFFICE: peering}))
        shown += [stack.refresh().stdout, Path(exported("it.json", show_secrets=False)).read_text()]
    preview = stack.preview(diff=True)
    sandbox.act("DeleteRoute", RouteTableId=table, DestinationCidrBlock=OFFICE)
    shown += [preview.stdout, preview.stderr, routekeeper("audit", exported(), status=1).out]

    assert [text for text in shown if LAB in text or nat in text] == []


@pytest.mark.slow
def test_a_large_pack_is_grouped_with_no_write_and_keeps_its_secret(
    found, exported, stack, sandbox, network
):
    hub, secret = network.new_transit_table(), network.new_attachment()
    blocks = [f"100.{64 + n // 256}.{n % 256}.0/24" for n in range(1000)]

    def program(count):
        routes = {LAB: Output.secret(secret)} | dict.fromkeys(blocks[:count], "blackhole")
        TransitGatewayRoutes("hub", transit_gateway_route_table_id=hub, routes=routes, packed=True)

    def has_secret():
        return secret in exported("encrypted.json", show_secrets=False).read_text()

    stack.configure(SETTLED)
    stack.up(lambda: program(999))
    sandbox.calls.clear()
    stack.up(lambda: program(1000))
    assert (sandbox.writes, has_secret()) == (["CreateTransitGatewayRoute"], False)
    assert "#7" in stack.resources["hub-routes"]["inputs"]["routes"]

    where = {"TransitGatewayRouteTableId": hub, "DestinationCidrBlock": blocks[0]}
    sandbox.act("DeleteTransitGatewayRoute", **where)
    assert list(found(exported()).values()) == [["hub-routes"]]
    stack.refresh()
    assert not has_secret()

    sandbox.calls.clear()
    stack.up(lambda: program(999))
    assert sandbox.writes == ["CreateTransitGatewayRoute", "DeleteTransitGatewayRoute"]
    assert sandbox.truth.routes(hub) == {LAB: secret} | dict.fromkeys(blocks[:999], "blackhole")
