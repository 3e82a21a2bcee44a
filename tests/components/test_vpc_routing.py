"""`VpcRouting` on the real engine."""

import json
from collections import Counter
from pathlib import Path

import pulumi
import pytest
from pulumi import Alias, CustomTimeouts, Output, ResourceOptions
from pulumi.automation import CommandError

from pulumi_routekeeper import Access, Tier, Via, VpcRouting
from routekeeper.sandbox import Weather
from tests.components.support import EGRESS, Site, StandIn, made_later, routes_of, steps_of


@pytest.fixture
def site(network):
    return Site(network)


def stored_state(stack):
    """The backend's own file, since an export decrypts."""
    directory = Path(stack.automation.workspace.work_dir)
    return (directory / ".pulumi" / "stacks" / "test" / "test.json").read_text()


def test_six_zones_and_four_tiers_lose_nothing_to_a_replica_120_s_behind(
    stack, sandbox, network, site
):
    sandbox.weather = Weather(replica_lag_seconds=(0, 120))

    def assert_routed(zones):
        for zone in zones:
            ways_out = {"internet": network.internet_gateway_id, "nat": site.nat(zone)}
            for tier, egress in EGRESS.items():
                expected = {"0.0.0.0/0": ways_out[egress]} if egress in ways_out else {}
                assert routes_of(sandbox, network, site.subnet(tier, zone)) == expected
        assert len(sandbox.truth.tables(network.vpc_id)) == 4 * len(zones) + 1
        # A zone has four tables, four associations and three routes. One gate serves all.
        assert len(stack.resources) == 11 * len(zones) + 1

    stack.up(site.program("bcdefg", EGRESS))
    stack.refresh()
    assert_routed("bcdefg")

    stack.up(site.program("abcdefg", EGRESS))
    assert_routed("abcdefg")
    assert not [write for write in sandbox.writes if write.startswith(("Delete", "Disassociate"))]
    assert sandbox.faults["stale read"] > 0

    stack.destroy()
    assert stack.resources == {}
    assert sandbox.truth.tables(network.vpc_id) == [sandbox.truth.main_table(network.vpc_id)]


def test_a_change_writes_only_what_changed(stack, sandbox, network, site):
    def writes_of(program):
        sandbox.calls.clear()
        stack.up(program)
        return Counter(sandbox.writes)

    stack.up(site.program("bc", nat_zones="b"))

    assert writes_of(site.program("cb", ("private", "public"), nat_zones="b")) == {}
    assert writes_of(site.program("abc", nat_zones="b")) == {
        "CreateRouteTable": 2,
        "CreateRoute": 2,
        "AssociateRouteTable": 2,
    }
    assert writes_of(site.program("abc")) == {"ReplaceRoute": 2}
    assert routes_of(sandbox, network, site.subnet("private", "c")) == {"0.0.0.0/0": site.nat("c")}
    renamed = site.program("abc", name="core", opts=ResourceOptions(aliases=[Alias(name="net")]))
    assert writes_of(renamed) == {"CreateTags": 6}


def test_every_kind_of_routing_in_a_dual_stack_vpc(stack, sandbox, network):
    public, private, data, inspected = (network.new_subnet() for _ in range(4))
    firewall, offices = network.new_endpoint(), network.new_prefix_list()
    internet, nat = network.internet_gateway_id, network.nat_gateway_id
    egress_only, vpn = network.egress_only_gateway_id, network.vpn_gateway_id
    hub, truth = network.transit_gateway_id, sandbox.truth
    old_main, old_table = truth.main_table(network.vpc_id), sandbox.new_table(network.vpc_id)

    def program():
        routing = VpcRouting(
            "net",
            vpc_id=network.vpc_id,
            internet_gateway_id=internet,
            nat_gateway_ids=nat,
            egress_only_gateway_id=egress_only,
            vpn_gateway_id=vpn,
            ipv6=True,
            isolate_main_table=True,
            ingress_routes={"10.0.4.0/24": firewall},
            tags={"team": Output.from_input("net")},
            wait_until_ready=True,
            tiers={
                "public": Tier(subnets={"a": public}, egress="internet"),
                "private": Tier(
                    subnets={"a": private},
                    egress="nat",
                    nat64=True,
                    propagate_vpn=True,
                    routes={"offices": Via(hub, destination=Output.from_input(offices))},
                ),
                "data": Tier(subnets={"a": data}, egress="none", adopt_ids={"a": old_table}),
                "inspected": Tier(
                    subnets={"a": inspected}, egress="none", routes={"0.0.0.0/0": {"a": firewall}}
                ),
            },
        )
        pulumi.export("main", routing.main_route_table_id)

    main = stack.up(program).outputs["main"].value

    assert routes_of(sandbox, network, public) == {"0.0.0.0/0": internet, "::/0": internet}
    assert routes_of(sandbox, network, private) == {
        "0.0.0.0/0": nat,
        "::/0": egress_only,
        "64:ff9b::/96": nat,
        offices: hub,
    }
    assert routes_of(sandbox, network, data) == {}
    assert routes_of(sandbox, network, inspected) == {"0.0.0.0/0": firewall}
    assert routes_of(sandbox, network, internet) == {"10.0.4.0/24": firewall}
    tables = truth.associations(network.vpc_id)
    assert (tables[data], truth.propagating(tables[private])) == (old_table, {vpn})
    assert truth.tags(tables[public]).items() >= {"Name": "net-public-a", "team": "net"}.items()
    assert (truth.main_table(network.vpc_id), truth.routes(main)) == (main, {})
    assert sandbox.writes[-1] == "ReplaceRouteTableAssociation"

    stack.destroy()
    assert set(truth.tables(network.vpc_id)) == {old_main, old_table}


def test_a_workload_comes_after_the_routing_goes_before_it_and_outlives_its_changes(
    stack, sandbox, network
):
    a, b, new_b = (network.new_subnet() for _ in range(3))

    def program(subnet_b, nat):
        routing = VpcRouting(
            "net",
            vpc_id=network.vpc_id,
            nat_gateway_ids=made_later("nat", nat),
            tiers={"app": Tier(subnets={"b": made_later("b", subnet_b), "a": a}, egress="nat")},
        )
        StandIn("workload", routing.subnet_ids["app"][0])

    first, second = network.new_nat_gateway(), network.new_nat_gateway()
    created = [name for _, name in steps_of(stack.up, lambda: program(b, first))]
    assert created[-2:] == ["net[ready]", "workload"]
    for zone in "ab":
        table = f"net[app][{zone}]"
        association = stack.resources[f"{table}-association"]
        assert stack.resources[f"{table}-0.0.0.0/0"]["urn"] in association["dependencies"]

    planned = steps_of(stack.preview, lambda: program(new_b, second))
    assert ("update", "net[app][a]-0.0.0.0/0") in planned
    assert ("replace", "net[app][b]-association") in planned
    assert "workload" not in {name for _, name in planned}

    destroyed = [name for _, name in steps_of(stack.destroy)]
    assert destroyed[0] == "workload"


def test_a_preview_shows_every_child_and_the_diagram_though_no_id_is_known(stack, sandbox):
    diagrams = []

    def program():
        vpc, subnet, vpn, hub, offices, nat = (made_later(name, "x") for name in "uvwxyz")
        routes = {"offices": Via(hub, destination=offices)}
        tier = Tier(subnets={"a": subnet}, egress="nat", propagate_vpn=True, routes=routes)
        VpcRouting(
            "net", vpc_id=vpc, nat_gateway_ids=nat, vpn_gateway_id=vpn, tiers={"app": tier}
        ).diagram.apply(diagrams.append)

    planned = {name for _, name in steps_of(stack.preview, program)}

    children = ("", "-0.0.0.0/0", "[offices]", "-propagation", "-association")
    assert planned >= {f"net[app][a]{child}" for child in children}
    assert 't0 -->|"offices"| g1' in diagrams[0]
    assert sandbox.calls == []


def test_options_reach_every_child_and_secrets_stay_out_of_state(stack, sandbox, network):
    subnet, peering = network.new_subnet(), network.peering_id
    sandbox.act(
        "AssociateRouteTable", SubnetId=subnet, RouteTableId=sandbox.new_table(network.vpc_id)
    )
    role = "arn:aws:iam::123456789012:role/network"

    def program():
        routes = {"10.9.0.0/16": Output.secret(peering)}
        routing = VpcRouting(
            "net",
            ResourceOptions(
                custom_timeouts=CustomTimeouts(create="10m"), retain_on_delete=True, protect=True
            ),
            vpc_id=network.vpc_id,
            tiers={"app": Tier(subnets={"a": subnet}, egress="none", routes=routes)},
            region="US-EAST-1",
            access=Access(role_arn=role, external_id="open-sesame"),
            on_conflict="replace",
        )
        pulumi.export("diagram", routing.diagram)

    result = stack.up(program)

    assert routes_of(sandbox, network, subnet) == {"10.9.0.0/16": peering}
    assert "(secret 1)" in result.outputs["diagram"].value
    assert "warning" not in result.stdout
    stored = stored_state(stack)
    assert peering not in stored
    assert "open-sesame" not in stored
    for name in ("net[app][a]", "net[app][a]-10.9.0.0/16", "net[app][a]-association"):
        child = stack.resources[name]
        assert child["inputs"]["region"] == "us-east-1"
        assert role in json.dumps(child["inputs"]["access"])
        assert child["customTimeouts"]["create"] == 600
        assert (child["retainOnDelete"], child["protect"]) == (True, True)


def test_a_gate_that_times_out_holds_back_workloads_and_keeps_the_routing(stack, sandbox, site):
    sandbox.weather = Weather(replica_lag_seconds=(120,))
    routing = site.program("a", ["private"], wait_until_ready=True, ready_timeout_seconds=1)

    def program():
        StandIn("workload", routing().subnet_ids_by_zone["private"]["a"])

    with pytest.raises(CommandError, match="Not ready after 1 s"):
        stack.up(program)

    assert len(stack.resources) == 3
    assert "::workload" not in stored_state(stack)
    sandbox.catch_up()
    assert steps_of(stack.up) == [("create", "net[ready]"), ("create", "workload")]


def test_an_impossible_layout_fails_with_every_problem_and_no_write(stack, sandbox):
    tier = Tier(subnets={"a": "subnet-1"}, egress="nat", routes={"10.9.3.7/16": "pcx-1"})

    with pytest.raises(CommandError) as failed:
        stack.up(lambda: VpcRouting("net", vpc_id="vpc-1", ipv6=True, tiers={"app": tier}))

    for problem in ("needs a NAT gateway", "Set egress_only_gateway_id", "Did you mean 10.9.0.0"):
        assert problem in str(failed.value)
    assert sandbox.calls == []


def test_a_rename_without_an_alias_moves_no_subnet_until_asked(stack, sandbox, network, site):
    stack.up(site.program("a", ["private"]))
    before = sandbox.truth.associations(network.vpc_id)

    with pytest.raises(CommandError, match="on_conflict"):
        stack.up(site.program("a", ["private"], name="core"))
    assert sandbox.truth.associations(network.vpc_id) == before

    stack.up(site.program("a", ["private"], name="core", on_conflict="replace"))
    assert routes_of(sandbox, network, site.subnet("private", "a")) == {"0.0.0.0/0": site.nat("a")}
    assert len(sandbox.truth.tables(network.vpc_id)) == 2
    assert "DisassociateRouteTable" not in sandbox.writes


@pytest.mark.real_engine
def test_a_removed_zone_loses_its_workload_before_its_routing(stack, site):
    def program(zones):
        routing = site.program(zones, ["private"])()
        for zone in zones:
            StandIn(f"workload-{zone}", routing.subnet_ids_by_zone["private"][zone])

    stack.up(lambda: program("ab"))

    assert [name for _, name in steps_of(stack.up, lambda: program("a"))] == [
        "workload-b",
        "net[private][b]-association",
        "net[private][b]-0.0.0.0/0",
        "net[private][b]",
    ]


def test_no_route_moves_to_a_nat_gateway_whose_subnet_is_not_routed(stack, sandbox, network, site):
    stack.up(site.program("a"))
    sandbox.obstruct("CreateRouteTable", "RouteTableLimitExceeded")

    with pytest.raises(CommandError, match="RouteTableLimitExceeded"):
        stack.up(site.program("ab", nat_zones="b"), continue_on_error=True)

    assert routes_of(sandbox, network, site.subnet("private", "a")) == {"0.0.0.0/0": site.nat("a")}


@pytest.mark.both_answers
def test_one_alias_renames_a_tier_and_one_moves_a_subnet(stack, sandbox, network, repeat):
    a, b, nat = network.new_subnet(), network.new_subnet(), network.nat_gateway_id

    def writes_of(aliases, **tiers):
        sandbox.calls.clear()
        stack.up(
            lambda: VpcRouting(
                "net",
                vpc_id=network.vpc_id,
                nat_gateway_ids=nat,
                tiers=tiers,
                child_aliases={new: Alias(name=old) for new, old in aliases.items()},
            )
        )
        return sandbox.writes

    both = Tier(subnets={"a": a, "b": b}, egress="nat")
    writes_of({}, private=both)

    renamed = {f"net[app][{zone}]": f"net[private][{zone}]" for zone in "ab"}
    assert set(writes_of(renamed, app=both)) == {"CreateTags", *repeat}

    assert writes_of(
        {"net[data][b]-association": "net[app][b]-association"},
        app=Tier(subnets={"a": a}, egress="nat"),
        data=Tier(subnets={"b": b}, egress="none"),
    ) == ["CreateRouteTable", "ReplaceRouteTableAssociation", "DeleteRoute", "DeleteRouteTable"]
    assert [routes_of(sandbox, network, each) for each in (a, b)] == [{"0.0.0.0/0": nat}, {}]
