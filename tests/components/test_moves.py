"""What `VpcRouting` says of the subnets that it moves, and the edits that need no alias."""

import pytest
from pulumi import Alias, Output, ResourceOptions

from pulumi_routekeeper import Tier, Via, VpcRouting
from routekeeper.sandbox import Weather
from tests.components.support import made_later, steps_of, subnet_in_use
from tests.engine.support import ANYWHERE, SETTLED, fails_saying

OFFICE = "192.168.0.0/16"


@pytest.fixture
def main(sandbox, network):
    """A main table that routes to the office."""
    table = sandbox.truth.main_table(network.vpc_id)
    route = {"DestinationCidrBlock": OFFICE, "VpcPeeringConnectionId": network.peering_id}
    sandbox.act("CreateRoute", RouteTableId=table, **route)
    return table


@pytest.fixture
def routing(network):
    def program(opts=None, name="net", **arguments):
        tiers = {k: arguments.pop(k) for k, v in list(arguments.items()) if isinstance(v, Tier)}
        shared = {"vpc_id": network.vpc_id, "nat_gateway_ids": network.nat_gateway_id}
        return lambda: VpcRouting(name, opts, tiers=tiers, **shared | arguments)

    return program


def writes_of(stack, sandbox, program):
    sandbox.calls.clear()
    stack.up(program)
    return sandbox.writes


def test_f1_a_preview_names_the_lost_way_to_the_office(stack, sandbox, network, main, routing):
    app, data, nat = subnet_in_use(network), subnet_in_use(network), network.nat_gateway_id
    vpn = network.vpn_gateway_id
    sandbox.act("LearnRoute", RouteTableId=main, DestinationCidrBlock="10.8.0.0/16", GatewayId=vpn)
    tiers = {
        "app": Tier(subnets={"a": app}, egress="nat"),
        "data": Tier(subnets={"a": data}, egress="none"),
    }

    shown = stack.preview(routing(on_loss="warn", **tiers)).stdout

    assert f"warning: {app} moves from the main table {main} to net[app][a]" in shown
    assert f"{OFFICE} changes target, from {network.peering_id} to {nat} (by {ANYWHERE})" in shown
    assert f"10.8.0.0/16 is lost. Today it goes to {vpn} (propagated)" in shown
    assert [call.action for call in sandbox.calls] == ["DescribeRouteTables"]

    for run in (stack.preview, stack.up):
        with fails_saying('wrote nothing, as it has on_loss="fail"', app, data, OFFICE):
            run(routing(on_loss=" Fail ", **tiers))
    assert sandbox.writes == []

    kept = {"routes": {OFFICE: network.peering_id}, "propagate_vpn": True}
    mended = Tier(subnets={"a": app, "b": data}, egress="nat", **kept)
    assert "warning" not in stack.up(routing(on_loss="fail", vpn_gateway_id=vpn, app=mended)).stdout
    assert sandbox.truth.subnet_routes(data) == {ANYWHERE: nat, OFFICE: network.peering_id}


def test_what_a_preview_could_not_compare_the_update_does(stack, sandbox, network, main):
    subnet, peering = subnet_in_use(network), network.new_peering()

    def program():
        secret = Output.secret(made_later("peering", peering))
        tier = Tier(subnets={"a": subnet}, egress="none", routes={"192.0.0.0/8": secret})
        VpcRouting("net", vpc_id=network.vpc_id, tiers={"app": tier}, on_loss="fail")

    shown = stack.preview(program).stdout

    assert f"{OFFICE} may change target" in shown
    assert "Not known yet: a route's target" in shown
    with fails_saying(f"from {network.peering_id} to [secret] (by 192.0.0.0/8)"):
        stack.up()
    assert sandbox.writes == []


def test_a_denied_read_is_a_warning_unless_asked_to_fail(stack, sandbox, network, routing):
    app = Tier(subnets={"a": network.new_subnet()}, egress="nat")
    sandbox.obstruct("DescribeRouteTables", "UnauthorizedOperation")

    assert "Allow ec2:DescribeRouteTables" in stack.preview(routing(app=app)).stdout
    with fails_saying("Could not compare", "UnauthorizedOperation"):
        stack.up(routing(app=app, on_loss="fail"))


def test_isolating_the_main_table_names_the_unlisted_subnets(stack, network, main, routing):
    listed, unlisted = subnet_in_use(network), subnet_in_use(network)
    app = Tier(subnets={"a": listed}, egress="none", routes={OFFICE: network.peering_id})

    with fails_saying(f"moves from the main table {main} to net[main]", unlisted, without=[listed]):
        stack.preview(routing(app=app, isolate_main_table=True))
    stack.preview(routing(app=app, isolate_main_table=True, accepted_losses={"main": [OFFICE]}))


def test_f5_a_protected_tier_is_renamed_with_updates_only(stack, sandbox, network, routing):
    subnets = {zone: network.new_subnet() for zone in "ab"}
    tier = {
        "subnets": subnets,
        "egress": "nat",
        "propagate_vpn": True,
        "routes": {"offices": Via(network.peering_id, destination=OFFICE)},
    }
    shared = {"on_loss": "fail", "vpn_gateway_id": network.vpn_gateway_id}
    stack.up(routing(ResourceOptions(protect=True), private=Tier(**tier), **shared))
    # Only the same table keeps this, so it shows whether the comparison follows the rename.
    table = sandbox.truth.associations(network.vpc_id)[subnets["a"]]
    by_hand = {"DestinationCidrBlock": "10.9.0.0/16", "NatGatewayId": network.new_nat_gateway()}
    sandbox.act("CreateRoute", RouteTableId=table, **by_hand)
    sandbox.calls.clear()

    renamed = ResourceOptions(protect=True, aliases=[Alias(name="net")])
    steps = steps_of(
        stack.up, routing(renamed, "core", app=Tier(previous_name="private", **tier), **shared)
    )

    assert {operation for operation, _ in steps} == {"update"}
    assert sandbox.writes == ["CreateTags"] * 2
    assert sandbox.truth.tags(table)["Name"] == "core-app-a"


@pytest.mark.parametrize("config", [{}, SETTLED], ids=["young, and unseen", "settled"])
def test_f6_subnets_swap_and_move_with_one_switch_each(stack, sandbox, network, routing, config):
    one, two, three = (subnet_in_use(network) for _ in range(3))
    out, truth = {ANYWHERE: network.nat_gateway_id}, sandbox.truth
    stack.configure(config)
    sandbox.weather = Weather(replica_lag_seconds=(0,) if config else (300,))

    def placed(app, data):
        return routing(app=Tier(subnets=app, egress="nat"), data=Tier(subnets=data, egress="none"))

    stack.up(placed({"a": one, "b": three}, {"a": two}))
    sandbox.calls.clear()

    shown = stack.up(placed({"a": two, "b": three}, {"a": one})).stdout

    assert sandbox.writes == (switches := ["ReplaceRouteTableAssociation"] * 2)
    assert [truth.subnet_routes(each) for each in (one, two, three)] == [{}, out, out]
    assert f"{one} moves from" in shown
    assert f"{two} moves from" not in shown

    # The run after a handover looks for what changed hands, and writes again what it cannot see.
    assert writes_of(stack, sandbox, placed({"a": two, "b": three}, {"a": one})) == switches * (
        not config
    )
    assert writes_of(stack, sandbox, placed({"a": two}, {"a": one, "b": three})) == [
        "CreateRouteTable",
        "ReplaceRouteTableAssociation",
        "DeleteRoute",
        "DeleteRouteTable",
    ]
    assert [truth.subnet_routes(each) for each in (one, two, three)] == [{}, out, {}]


@pytest.mark.both_answers
def test_a_swap_that_fails_half_way_can_be_undone(stack, sandbox, network, routing):
    one, two = network.new_subnet(), network.new_subnet()

    def placed(app, data):
        tiers = {"app": (app, "nat"), "data": (data, "none")}
        return routing(**{k: Tier(subnets={"a": s}, egress=e) for k, (s, e) in tiers.items()})

    stack.up(placed(one, two))
    before, action = sandbox.truth.associations(network.vpc_id), "ReplaceRouteTableAssociation"
    sandbox.after_call = lambda call: call.action == action and sandbox.obstruct(action, "Blocked")
    with fails_saying("Blocked"):
        stack.up(placed(two, one), parallel=1)
    assert sandbox.truth.associations(network.vpc_id) != before
    sandbox.after_call = lambda _: None
    sandbox.obstruct(action, "", seconds=0)

    stack.up(placed(one, two))

    assert sandbox.truth.associations(network.vpc_id) == before


def test_a_tier_keeps_an_endpoint_and_may_accept_a_loss(stack, sandbox, network, main, routing):
    subnet, s3 = subnet_in_use(network), network.new_gateway_endpoint()
    sandbox.act("ModifyVpcEndpoint", VpcEndpointId=s3, AddRouteTableIds=[main])
    guarded = {"on_loss": "fail", "accepted_losses": [OFFICE]}

    with fails_saying(f"Today it goes to {s3}", "gateway_endpoints"):
        stack.preview(routing(app=Tier(subnets={"a": subnet}, egress="none"), **guarded))
    tier = Tier(subnets={"a": subnet}, egress="none", gateway_endpoints={"s3": s3})
    stack.up(routing(app=tier, **guarded))

    assert list(sandbox.truth.subnet_routes(subnet).values()) == [s3]


def test_f8_the_vpcs_own_block_goes_to_a_firewall_and_comes_back(stack, sandbox, network, routing):
    firewall, internet = network.new_endpoint(), network.internet_gateway_id
    public = {"web": Tier(subnets={"a": network.subnet_id}, egress="internet")}

    def inspected(block):
        return routing(internet_gateway_id=internet, ingress_routes={block: firewall}, **public)

    stack.up(inspected(network.cidr))
    table = sandbox.truth.associations(network.vpc_id)[internet]
    assert sandbox.truth.routes(table) == {network.cidr: firewall}

    stack.up(inspected("10.0.1.0/24"))
    assert sandbox.truth.routes(table) == {"10.0.1.0/24": firewall}


def test_a_subnet_on_someone_elses_table_is_still_refused(stack, sandbox, network, routing):
    subnet, theirs = network.new_subnet(), sandbox.new_table(network.vpc_id)
    sandbox.act("AssociateRouteTable", SubnetId=subnet, RouteTableId=theirs)

    with fails_saying(f"is in {theirs}, which is not this component's"):
        stack.up(routing(app=Tier(subnets={"a": subnet}, egress="nat")))

    assert sandbox.truth.associations(network.vpc_id) == {subnet: theirs}


@pytest.mark.both_answers
def test_a_shared_table_is_adopted_and_split_with_no_gap(stack, sandbox, network, routing, table):
    subnets, out = {zone: network.new_subnet() for zone in "ab"}, {ANYWHERE: network.nat_gateway_id}
    sandbox.act(
        "CreateRoute", RouteTableId=table, DestinationCidrBlock=ANYWHERE, NatGatewayId=out[ANYWHERE]
    )
    for subnet in subnets.values():
        sandbox.act("AssociateRouteTable", SubnetId=subnet, RouteTableId=table)
    seen = []
    sandbox.after_call = lambda _: seen.extend(map(sandbox.truth.subnet_routes, subnets.values()))

    shared = Tier(subnets=subnets, egress="nat", shared_table=True, adopt_ids=table)
    stack.up(routing(app=shared, on_loss="fail"))
    assert [change.kind for change in sandbox.history if change.call] == ["tag", "tag"]
    stack.up(routing(app=Tier(subnets=subnets, egress="nat"), on_loss="fail"))

    assert sandbox.writes.count("ReplaceRouteTableAssociation") == 2
    assert (sandbox.truth.routes(table), sandbox.truth.tags(table)) == (out, {})
    assert seen == [out] * len(seen)


def test_f7_a_dual_stack_spoke_leaves_by_a_transit_gateway(stack, sandbox, network):
    subnets, hub = {zone: network.new_subnet() for zone in "ab"}, network.transit_gateway_id
    nat, egress_only = network.nat_gateway_id, network.egress_only_gateway_id

    def program():
        egress = {"a": Output.from_input(hub), "b": Output.from_input(nat)}
        VpcRouting(
            "net",
            vpc_id=network.vpc_id,
            ipv6=True,
            egress_only_gateway_id=egress_only,
            tiers={"app": Tier(subnets=subnets, egress=egress)},
        )

    stack.up(program)

    assert sandbox.truth.subnet_routes(subnets["a"]) == {ANYWHERE: hub, "::/0": hub}
    assert sandbox.truth.subnet_routes(subnets["b"]) == {ANYWHERE: nat, "::/0": egress_only}
