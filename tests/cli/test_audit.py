"""`routekeeper audit`: what it finds, what it lets pass, and the files that it takes."""

import io
import json

import pytest

from routekeeper.sandbox import Weather
from tests.cli.support import (
    ANYWHERE,
    OFFICE,
    HandMade,
    by_hand,
    ours,
    resource,
    terraform_state,
)
from tests.engine import aws_state


@pytest.fixture
def vpc(sandbox, network):
    return HandMade(sandbox, network)


@pytest.fixture
def state(vpc, saved):
    entries = {
        ("route", vpc.app, ANYWHERE): vpc.nat,
        ("route", vpc.app, OFFICE): vpc.peering,
        ("propagation", vpc.app, vpc.vpn): "propagating",
        ("association", vpc.subnets[1]): vpc.app,
        ("association", vpc.subnets[2]): vpc.app,
    }
    return saved(terraform_state(ours(entries, vpc.app, vpc.vpc)))


@pytest.fixture
def found(routekeeper):
    def audit(*arguments, status=1):
        report = routekeeper("audit", *arguments, "--json", status=status).json()
        return [finding["id"] for finding in report["findings"]]

    return audit


def association_of(sandbox, table, subnet):
    [described] = sandbox.act("DescribeRouteTables", RouteTableIds=[table])["RouteTables"]
    [found] = [each for each in described["Associations"] if each.get("SubnetId") == subnet]
    return found["RouteTableAssociationId"]


def test_endpoint_and_propagated_routes_and_other_tables_are_no_strays(routekeeper, state, sandbox):
    said = routekeeper("audit", state).out

    assert said == "No findings. Checked 1 table, 2 routes, 2 associations, 1 propagation.\n"
    assert len(sandbox.calls) == 2


def test_each_change_by_hand_is_named_the_gravest_first(found, routekeeper, sandbox, vpc, state):
    app, (_, moved, dropped, _) = vpc.app, vpc.subnets
    by_hand(sandbox, app, OFFICE, vpc.nat, "ReplaceRoute")
    by_hand(sandbox, app, "192.168.7.0/24", vpc.vpn)
    by_hand(sandbox, app, "2001:db8::/32", vpc.peering)
    sandbox.act("DisableVgwRoutePropagation", RouteTableId=app, GatewayId=vpc.vpn)
    to_public = {"AssociationId": association_of(sandbox, app, moved), "RouteTableId": vpc.public}
    sandbox.act("ReplaceRouteTableAssociation", **to_public)
    sandbox.act("DisassociateRouteTable", AssociationId=association_of(sandbox, app, dropped))
    by_hand(sandbox, app, ANYWHERE, action="DeleteRoute")

    assert found(state) == [
        f"override,{app},192.168.7.0/24,{vpc.vpn}",
        f"missing,{app},{ANYWHERE}",
        f"missing,{app},{vpc.vpn}",
        f"retargeted,{app},{OFFICE},{vpc.nat}",
        *sorted([f"wrong-table,{moved},{vpc.public}", f"wrong-table,{dropped}"]),
        f"stray,{app},2001:db8::/32,{vpc.peering}",
    ]
    said = routekeeper("audit", state, status=1).out
    assert f"It beats the declared route of {OFFICE} to {vpc.peering}." in said
    assert f"routekeeper_route_table.it in {state}" in said


def test_a_deleted_nat_gateway_is_a_blackhole(found, sandbox, vpc, state):
    sandbox.ec2.delete_nat_gateway(NatGatewayId=vpc.nat)

    assert found(state) == [f"blackhole,{vpc.app},{ANYWHERE}"]


def test_a_default_tables_resource_that_took_our_main_table_is_named(
    routekeeper, saved, network, table
):
    vpc = network.vpc_id
    entries = {("route", table, ANYWHERE): network.nat_gateway_id, ("main_association", vpc): table}
    follower = resource("aws_default_route_table", "default", id=table, vpc_id=vpc)
    state = saved(terraform_state(ours(entries, table, vpc), follower))

    findings = routekeeper("audit", state, "--json", status=1).json()["findings"]

    cause = "aws_default_route_table.default follows the VPC's main table"
    explained = [each["id"] for each in findings if cause in each["message"]]
    assert explained == [f"missing,{table},{ANYWHERE}", f"duplicate,{table}"]


def test_f4_a_way_out_of_an_isolated_table_and_past_a_hubs_blackhole(
    found, saved, sandbox, network, table
):
    hub, spoke = network.new_transit_table(), network.new_attachment()
    transit = {"action": "CreateTransitGatewayRoute", "TransitGatewayRouteTableId": hub}
    sandbox.act(**transit, DestinationCidrBlock="10.0.0.0/8", Blackhole=True)
    blackhole = {("transit_gateway_route", hub, "10.0.0.0/8"): "blackhole"}
    state = saved(terraform_state(ours({}, table, network.vpc_id), ours(blackhole)))
    assert found(state, status=0) == []

    by_hand(sandbox, table, ANYWHERE, network.internet_gateway_id)
    sandbox.act(**transit, DestinationCidrBlock="10.7.7.0/24", TransitGatewayAttachmentId=spoke)

    assert found(state) == [
        f"override,{hub},10.7.7.0/24,{spoke}",
        f"stray,{table},{ANYWHERE},{network.internet_gateway_id}",
    ]


def test_a_transit_listing_that_is_cut_off_hides_no_declared_route(
    routekeeper, saved, sandbox, network
):
    hub, blocks = network.new_transit_table(), [f"10.{n}.0.0/16" for n in range(3)]
    for block in blocks:
        route = {"TransitGatewayRouteTableId": hub, "DestinationCidrBlock": block}
        sandbox.act("CreateTransitGatewayRoute", **route, Blackhole=True)
    entries = {("transit_gateway_route", hub, block): "blackhole" for block in blocks}
    sandbox.weather = Weather(search_cut_off=1)

    assert "may have more strays" in routekeeper("audit", saved(terraform_state(ours(entries)))).out


def test_one_slot_in_two_states_but_not_in_one_file_named_twice(found, saved, vpc, state):
    route = {"destination_cidr_block": OFFICE, "vpc_peering_connection_id": vpc.peering}
    other = terraform_state(resource("aws_route", route_table_id=vpc.app, **route))

    assert found(state, state, status=0) == []
    assert found(state, saved(other, "other.json")) == [f"duplicate,{vpc.app},{OFFICE}"]


def test_a_table_of_ours_is_leaked_unless_another_stack_may_use_it(found, sandbox, vpc, state):
    def tagged(table, owner):
        tags = [{"Key": "routekeeper:owner", "Value": owner}]
        sandbox.act("CreateTags", Resources=[table], Tags=tags)
        return table

    tagged(vpc.public, "another stack's")
    sandbox.new_table(vpc.vpc)
    unused = tagged(sandbox.new_table(vpc.vpc), "after a crash")
    retired = tagged(sandbox.new_table(sandbox.network().vpc_id), "retired")

    assert found(state) == sorted([f"leaked,{unused}", f"leaked,{retired}"])


def test_a_table_that_is_gone_is_one_finding(routekeeper, saved, vpc):
    entries = {("route", "rtb-1", block): vpc.nat for block in (ANYWHERE, OFFICE)}

    report = routekeeper("audit", saved(terraform_state(ours(entries))), "--json", status=1).json()

    assert [finding["id"] for finding in report["findings"]] == ["missing,rtb-1"]
    assert "Check --region" in report["notes"][0]


@pytest.mark.parametrize("is_really_missing", [False, True])
def test_an_absence_is_reread_before_it_is_reported(
    found, saved, sandbox, network, is_really_missing
):
    table = sandbox.act("CreateRouteTable", VpcId=network.vpc_id)["RouteTable"]["RouteTableId"]
    if not is_really_missing:
        by_hand(sandbox, table, ANYWHERE, network.nat_gateway_id)
    state = saved(terraform_state(ours({("route", table, ANYWHERE): network.nat_gateway_id})))
    sandbox.weather = Weather(replica_lag_seconds=(120,))
    sandbox.after_call = lambda _: len(sandbox.calls) == 4 and sandbox.catch_up()

    missing = [f"missing,{table},{ANYWHERE}"] if is_really_missing else []
    assert found(state, status=len(missing)) == missing
    assert sandbox.faults["stale read"]


def test_an_accepted_finding_passes_until_it_changes(
    routekeeper, found, sandbox, vpc, state, tmp_path
):
    by_hand(sandbox, vpc.app, "2001:db8::/32", vpc.peering)
    [known] = found(state)
    listed = tmp_path / "accepted.txt"
    listed.write_text(f"# ours\r\n\r\n {known.upper()}  # the lab\r\nleaked,*\r\n", "utf-16")

    said = routekeeper("audit", state, "--accept-file", listed).out

    assert "No findings, and 1 accepted" in said
    assert "leaked,* is accepted, and no longer found" in said
    by_hand(sandbox, vpc.app, "2001:db8::/32", vpc.vpn, "ReplaceRoute")
    assert len(found(state, "--accept", known)) == 1
    assert found(state, "--accept", f"stray,{vpc.app},*", status=0) == []


def test_the_aws_providers_table_is_judged_by_its_own_routes_if_it_has_any(found, saved, vpc):
    listed = [
        {"cidr_block": ANYWHERE, "nat_gateway_id": vpc.nat, "gateway_id": ""},
        {"cidr_block": OFFICE, "vpc_peering_connection_id": vpc.peering},
    ]
    table = resource(
        "aws_route_table", id=vpc.app, vpc_id=vpc.vpc, route=listed, propagating_vgws=[vpc.vpn]
    )
    standalone = {"route_table_id": vpc.app, "destination_cidr_block": ANYWHERE}
    route = resource("aws_route", **standalone, nat_gateway_id=vpc.nat)
    looked_up = resource("aws_route", mode="data", **standalone, gateway_id="igw-1")
    deposed = resource("aws_route", more={"deposed": "1"}, **standalone, gateway_id="igw-1")

    assert found(saved(terraform_state(table)), status=0) == []
    assert found(saved(terraform_state(table, route, looked_up, deposed))) == [
        f"override,{vpc.app},{OFFICE},{vpc.peering}"
    ]


@pytest.mark.parametrize("major", [6, 7])
def test_a_stack_of_pulumi_aws_is_read_in_its_own_region(routekeeper, saved, vpc, major):
    deployed = aws_state.AwsState(major)
    inline = {"routes": [{"cidrBlock": ANYWHERE, "natGatewayId": vpc.nat}], "vpcId": vpc.vpc}
    deployed.resource(aws_state.TABLE, "app", vpc.app, inline | {"propagatingVgws": [vpc.vpn]})
    route = {"routeTableId": vpc.app, "destinationCidrBlock": OFFICE, "gatewayId": vpc.vpn}
    deployed.resource(aws_state.ROUTE, "office", "r-1", route)
    main = {"vpcId": vpc.vpc, "routeTableId": vpc.public}
    deployed.resource(aws_state.MAIN, "main", "rtbassoc-1", main)
    state = saved({"version": 3, "deployment": {"resources": deployed.resources}})

    report = routekeeper("audit", state, "--json", status=1, AWS_REGION="").json()

    assert [(each["id"], each["resources"][0]["resource"]) for each in report["findings"]] == [
        (f"retargeted,{vpc.app},{OFFICE},{vpc.peering}", "office"),
        (f"wrong-table,{vpc.vpc},{vpc.main}", "main"),
    ]


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_a_sensitive_value_is_not_printed(routekeeper, saved, sandbox, vpc, options):
    routes = {OFFICE: vpc.peering.upper()}
    entries = {("route", vpc.main, OFFICE): vpc.peering}
    state = saved(terraform_state(ours(entries, routes=routes, sensitive=["routes", "records"])))
    by_hand(sandbox, vpc.main, OFFICE, vpc.nat, "ReplaceRoute")

    said = routekeeper("audit", state, *options, status=1).out

    assert f"The route (secret) in {vpc.main} leads to {vpc.nat}, not (secret)." in said
    assert OFFICE not in said
    assert vpc.peering not in said


def test_another_account_is_not_taken_for_missing(routekeeper, saved, state, vpc):
    theirs = ours({("route", "rtb-1", ANYWHERE): vpc.nat}, account="999999999999")
    other = saved(terraform_state(theirs), "other.json")

    assert "Choose others with --profile" in routekeeper("audit", other, status=2).err
    assert "unchecked,999999999999" in routekeeper("audit", state, other, status=1).out


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_state_from_powershell_or_a_pipe_is_ordinary(routekeeper, state, monkeypatch, encoding):
    text = json.dumps(json.loads(state.read_text()), indent=2).replace("\n", "\r\n")
    state.write_bytes(text.encode(encoding))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(state.read_bytes())))

    assert routekeeper("audit", state).out == routekeeper("audit", "-").out


@pytest.mark.parametrize(
    "content",
    [
        *(b"", b"name: stack\nruntime: python", b"PK\x03\x04\xff", b"[1]", b"null", b'"version"'),
        *(b'{"version": 4, "resources": [{"mo', b'{"format_version": "1.0", "values": {}}'),
        *(b'{"version": 3, "modules": []}', b'{"deployment": {"resources": [7]}}', b"[" * 10**5),
        None,
    ],
    ids=lambda content: repr(content)[:30],
)
def test_a_file_that_is_no_state_says_how_to_make_one(routekeeper, tmp_path, content):
    if content is not None:
        (tmp_path / "file").write_bytes(content)

    assert "pulumi stack export >" in routekeeper("audit", tmp_path / "file", status=2).err


def test_a_denied_read_is_an_error_and_not_a_finding(routekeeper, sandbox, state):
    sandbox.obstruct("DescribeRouteTables", "UnauthorizedOperation")

    assert "Allow ec2:DescribeRouteTables" in routekeeper("audit", state, status=2).err
