import pulumi
import pytest

from pulumi_routekeeper import Route, RouteTable, TransitGatewayRoute
from routekeeper.sandbox import Weather
from tests.engine.support import ANYWHERE, SETTLED, default_route, fails_saying, timeout


def retarget(sandbox, table, **target):
    sandbox.act("ReplaceRoute", RouteTableId=table, DestinationCidrBlock=ANYWHERE, **target)


def test_every_destination_and_target_in_both_forms(stack, sandbox, network, table):
    ec2 = sandbox.ec2
    instance = ec2.run_instances(
        MinCount=1, MaxCount=1, ImageId="ami-1", SubnetId=network.subnet_id
    )
    carrier = ec2.create_carrier_gateway(VpcId=network.vpc_id)["CarrierGateway"]
    targets = {
        "gateway_id": network.internet_gateway_id,
        "nat_gateway_id": network.nat_gateway_id,
        "transit_gateway_id": network.transit_gateway_id,
        "vpc_peering_connection_id": network.peering_id,
        "network_interface_id": network.new_interface(),
        "instance_id": instance["Instances"][0]["InstanceId"],
        "vpc_endpoint_id": network.new_endpoint(),
        "carrier_gateway_id": carrier["CarrierGatewayId"],
        "local_gateway_id": "lgw-0a",
        "core_network_arn": "arn:aws:networkmanager::123456789012:core-network/core-network-0a",
        "odb_network_arn": "arn:aws:odb:us-east-1:123456789012:odb-network/odbnet_A1",
    }
    cases = [
        ("destination_cidr_block", f"10.{n}.0.0/16", *target)
        for n, target in enumerate(targets.items(), 1)
    ] + [
        (
            "destination_ipv6_cidr_block",
            "::/0",
            "egress_only_gateway_id",
            network.egress_only_gateway_id,
        ),
        (
            "destination_prefix_list_id",
            network.new_prefix_list(),
            "nat_gateway_id",
            network.nat_gateway_id,
        ),
    ]

    def program(is_short):
        for n, (kind, destination, way, target) in enumerate(cases):
            keys = ("destination", "target") if is_short else (kind, way)
            route = Route(f"r{n}", route_table_id=table, **{keys[0]: destination, keys[1]: target})
            outputs = [
                getattr(route, name) for name in (kind, way, "destination", "target", "origin")
            ]
            pulumi.export(f"r{n}", outputs)

    for is_short in (False, True):
        outputs = stack.up(lambda short=is_short: program(short)).outputs
        for n, (_, destination, _, target) in enumerate(cases):
            assert outputs[f"r{n}"].value == [destination, target] * 2 + ["CreateRoute"]
    stack.configure(SETTLED)
    stack.refresh()
    stack.up(expect_no_changes=True)

    assert sandbox.writes == ["CreateRoute"] * 13
    assert {each["outputs"]["state"] for each in stack.resources.values()} == {"active"}
    stack.destroy()
    assert sandbox.truth.routes(table) == {}


def test_a_retarget_is_one_replace_with_one_target(stack, sandbox, network, table):
    targets = {
        "gateway_id": network.internet_gateway_id,
        "transit_gateway_id": network.transit_gateway_id,
        "nat_gateway_id": network.nat_gateway_id,
    }
    for name, target in targets.items():
        arguments = {"route_table_id": table, "destination_cidr_block": ANYWHERE, name: target}
        stack.up(lambda given=arguments: Route("default", **given), refresh=True)
        assert sandbox.truth.routes(table) == {ANYWHERE: target}

    assert sandbox.writes == ["CreateRoute", "ReplaceRoute", "ReplaceRoute"]


@pytest.mark.real_engine
def test_unknown_values_pass_the_preview(stack, sandbox, network):
    def program():
        table = RouteTable("table", vpc_id=network.vpc_id)

        def later(value):
            return table.id.apply(lambda _: value)

        RouteTable(
            "other",
            vpc_id=later(network.vpc_id),
            tags={"peer": table.id},
            region=later("us-east-1"),
        )
        Route(
            "route",
            route_table_id=table.id,
            destination=later(ANYWHERE),
            nat_gateway_id=later(network.nat_gateway_id),
            gateway_id=later(""),
            on_conflict=later("adopt"),
        )

    assert stack.preview(program).change_summary == {"create": 4}
    assert sandbox.calls == []
    stack.up()
    stack.preview(expect_no_changes=True)


def test_respelling_changes_nothing_and_a_timeout_writes_nothing(stack, sandbox, network, table):
    def route(block, spell=str, **opts):
        return lambda: Route(
            "route",
            pulumi.ResourceOptions(**opts),
            route_table_id=spell(table),
            destination_ipv6_cidr_block=block,
            destination_cidr_block="",
            gateway_id=spell(network.internet_gateway_id),
        )

    stack.up(route(" 2001:0DB8:0:0::/56 ", lambda text: f" {text.upper()}"))
    before = stack.resources["route"]
    stack.up(route("2001:db8::/56"), expect_no_changes=True)
    stack.up(route("2001:db8::/56", custom_timeouts=timeout("20m")))

    assert before["id"] == f"{table}_2001:db8::/56"
    ours = stack.resources["route"]["outputs"]["routekeeper"]
    assert ours["timeouts"]["delete"] == 1200
    assert ours["record"] == before["outputs"]["routekeeper"]["record"]
    assert sandbox.writes == ["CreateRoute"]


def test_every_mistake_is_named_at_preview(stack):
    with fails_saying(
        "route_table_id: missing",
        "Did you mean 10.9.0.0/16?",
        "nat-0a belongs in nat_gateway_id",
        'expected "adopt" or "replace"',
        "expected a region",
    ):
        stack.preview(
            lambda: Route(
                "x", destination="10.9.3.7/16", gateway_id="nat-0a", on_conflict="take", region="x"
            )
        )
    with fails_saying("no argument nat_gateway (did you mean nat_gateway_id?)", "custom_timeouts"):
        stack.preview(
            lambda: Route(
                "x", pulumi.ResourceOptions(custom_timeouts=timeout("10")), nat_gateway=""
            )
        )


def test_drift_is_shown_under_the_users_argument_and_repaired(stack, sandbox, network, table):
    nat, other = network.nat_gateway_id, network.new_nat_gateway()
    stack.configure(SETTLED)
    stack.up(lambda: Route("r", route_table_id=table, destination=ANYWHERE, nat_gateway_id=nat))

    retarget(sandbox, table, NatGatewayId=other)
    stack.refresh()
    assert stack.resources["r"]["inputs"]["natGatewayId"] == other
    stack.up()
    assert sandbox.truth.routes(table) == {ANYWHERE: nat}

    sandbox.act("DeleteRoute", RouteTableId=table, DestinationCidrBlock=ANYWHERE)
    stack.up(refresh=True)
    assert sandbox.truth.routes(table) == {ANYWHERE: nat}

    retarget(sandbox, table, GatewayId=network.internet_gateway_id)
    assert "Left the route" in stack.destroy().stdout
    assert sandbox.truth.routes(table) == {ANYWHERE: network.internet_gateway_id}


@pytest.mark.parametrize("ignored", ["target", "network_interface_id", "networkInterfaceId", "*"])
def test_a_failover_is_left_alone_under_ignore_changes(stack, sandbox, network, table, ignored):
    standby = network.new_interface()
    stack.up(default_route(table, network.new_interface(), ignore_changes=[ignored]))

    retarget(sandbox, table, NetworkInterfaceId=standby)
    stack.up(refresh=True)

    assert sandbox.writes == ["CreateRoute"]
    assert sandbox.truth.routes(table) == {ANYWHERE: standby}


def test_a_dead_target_stays_in_state_until_a_retarget(stack, sandbox, network, table):
    stack.configure(SETTLED)
    stack.up(default_route(table, network.nat_gateway_id))
    sandbox.ec2.delete_nat_gateway(NatGatewayId=network.nat_gateway_id)

    stack.refresh()
    assert stack.resources["default"]["outputs"]["state"] == "blackhole"

    stack.up(default_route(table, network.new_nat_gateway()))
    assert sandbox.writes == ["CreateRoute", "ReplaceRoute"]


def test_the_users_timeout_outranks_the_stacks(stack, sandbox, network, table):
    gateway, code = network.transit_gateway_id, "InvalidTransitGatewayID.NotFound"
    stack.configure({"routekeeper:timeoutSeconds": 0})
    sandbox.obstruct("CreateRoute", code)
    with fails_saying("CreateRoute", table, ANYWHERE, code, "attachment", "shared"):
        stack.up(default_route(table, gateway))
    assert sandbox.count("CreateRoute") == 1

    def clear_in_time(_):
        if sandbox.count("CreateRoute") == 3:
            sandbox.obstruct("CreateRoute", code, 0)

    sandbox.after_call = clear_in_time
    stack.up(default_route(table, gateway, custom_timeouts=timeout("10m")))
    assert sandbox.truth.routes(table) == {ANYWHERE: gateway}


def test_a_quota_error_leaves_every_created_route_in_state(stack, sandbox, network, table):
    peering = network.peering_id
    sandbox.weather = Weather(throttle_chance=0.5, routes_per_table=8)

    def program():
        for n in range(1, 11):
            Route(f"r{n}", route_table_id=table, destination=f"10.{n}.0.0/16", target=peering)

    with fails_saying("RouteLimitExceeded", "quota"):
        stack.up(program)

    stored = {each["outputs"]["destination"] for each in stack.resources.values()}
    assert stored == sandbox.truth.routes(table).keys()
    assert len(stored) == 8


def test_a_hundred_routes_cost_a_write_each_and_a_read_a_table(stack, sandbox, network):
    tables, peering = [sandbox.new_table(network.vpc_id) for _ in range(2)], network.peering_id
    stack.configure(SETTLED)

    def program():
        for n in range(1, 101):
            Route(
                f"r{n}", route_table_id=tables[n % 2], destination=f"10.{n}.0.0/16", target=peering
            )

    costs = []
    for command in (lambda: stack.up(program), stack.refresh, stack.destroy):
        sandbox.calls.clear()
        command()
        costs.append(len(sandbox.calls))

    assert costs[:2] == [102, 2]
    assert sandbox.count("DeleteRoute") == 100
    assert sandbox.count("DescribeRouteTables") == 2


def test_a_transit_route_is_retargeted_in_place(stack, sandbox, network):
    table, attachment = network.new_transit_table(), network.new_attachment()

    def route(**target):
        return lambda: TransitGatewayRoute(
            "r",
            transit_gateway_route_table_id=table,
            destination_cidr_block="2001:DB8::/32",
            **target,
        )

    stack.configure(SETTLED)
    stack.up(route(transit_gateway_attachment_id=attachment, blackhole=False))
    stack.up(route(blackhole=True), refresh=True)
    assert sandbox.truth.routes(table) == {"2001:db8::/32": "blackhole"}
    stack.up(refresh=True, expect_no_changes=True)
    stack.destroy()

    assert sandbox.writes == [
        f"{verb}TransitGatewayRoute" for verb in ("Create", "Replace", "Delete")
    ]
