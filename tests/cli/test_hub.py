"""The command on a transit gateway: traces across it, its audit, and its adoption."""

import pytest

from tests.cli.support import ANYWHERE, Hub, by_hand, export, resource, terraform_state

SUPERNET = "10.0.0.0/8"


@pytest.fixture
def hub(sandbox, network):
    return Hub(sandbox, network, "prod", "dev", "egress")


@pytest.fixture
def tables(hub, network):
    routes = {SUPERNET: None, ANYWHERE: "egress", network.new_prefix_list("192.0.2.0/24"): None}
    return {
        "prod": hub.table("prod", ["prod"], ["egress"], routes),
        "dev": hub.table("dev", ["dev"], ["prod"], {ANYWHERE: "egress"}),
        "egress": hub.table("egress", ["egress"], ["prod"]),
    }


@pytest.fixture
def traced(routekeeper, hub):
    def trace(spoke, address, status=1):
        source = hub.vpcs[spoke].subnet_id
        found = routekeeper("trace", "--from", source, "--to", address, "--json", status=status)
        return found.json()["end"], found.json()["reason"]

    return trace


def test_a_trace_names_a_blackhole_a_loop_and_a_missing_way_back(traced, hub, tables):
    blackhole = f"{SUPERNET} in {tables['prod']} is a blackhole"

    assert traced("prod", hub.host("egress"), 0)[0] == "local"
    assert traced("prod", hub.host("dev")) == ("blackhole", blackhole)
    assert traced("prod", "192.0.2.1")[0] == "blackhole"
    assert traced("dev", hub.host("prod")) == ("no way back", f"for the reply, {blackhole}")
    assert traced("egress", hub.host("dev"))[0] == "no route"
    hub.route(tables["egress"], ANYWHERE, "prod")
    assert traced("prod", "8.8.8.8")[0] == "loop"
    hub.act("DisassociateTransitGatewayRouteTable", tables["dev"], "dev")
    assert "associated with no route table" in traced("dev", "8.8.8.8")[1]


def test_central_egress_needs_a_way_back_from_the_nat_gateway(traced, sandbox, hub, tables):
    egress = hub.vpcs["egress"]
    public, subnet = sandbox.new_table(egress.vpc_id), egress.new_subnet()
    nat = sandbox.ec2.create_nat_gateway(SubnetId=subnet)["NatGateway"]["NatGatewayId"]
    sandbox.act("AssociateRouteTable", RouteTableId=public, SubnetId=subnet)
    by_hand(sandbox, public, ANYWHERE, egress.internet_gateway_id)
    by_hand(sandbox, sandbox.truth.main_table(egress.vpc_id), ANYWHERE, nat, "ReplaceRoute")
    assert traced("prod", "8.8.8.8")[0] == "no way back"

    by_hand(sandbox, public, SUPERNET, hub.id)

    assert traced("prod", "8.8.8.8", 0)[0] == "internet"
    assert traced("dev", "8.8.8.8")[0] == "no way back"


def test_another_vpcs_gateway_serves_no_spoke_and_a_vpn_is_no_way_back(
    traced, sandbox, hub, tables
):
    egress = hub.vpcs["egress"]
    main = sandbox.truth.main_table(egress.vpc_id)

    by_hand(sandbox, main, ANYWHERE, egress.internet_gateway_id, "ReplaceRoute")
    assert f"serves only {egress.vpc_id}" in traced("prod", "8.8.8.8")[1]
    by_hand(sandbox, main, ANYWHERE, egress.vpn_gateway_id, "ReplaceRoute")
    assert traced("prod", hub.host("egress"))[0] == "no way back"
    by_hand(sandbox, main, ANYWHERE, egress.nat_gateway_id, "ReplaceRoute")
    assert "would change its source" in traced("prod", hub.host("egress"))[1]


def test_a_zone_without_an_attachments_subnet_cannot_reach_the_gateway(routekeeper, hub, tables):
    elsewhere = hub.vpcs["prod"].new_subnet("b")

    said = routekeeper("trace", "--from", elsewhere, "--to", hub.host("egress"), status=1).out

    assert "has no subnet in zone us-east-1b" in said


def test_a_trace_crosses_a_peering_of_gateways(traced, sandbox, network, hub, tables):
    far = Hub(sandbox, network, "a", "b", "c", "partner")
    peering = sandbox.ec2.create_transit_gateway_peering_attachment(
        TransitGatewayId=hub.id,
        PeerTransitGatewayId=far.id,
        PeerAccountId="123456789012",
        PeerRegion=sandbox.region,
    )["TransitGatewayPeeringAttachment"]["TransitGatewayAttachmentId"]
    sandbox.ec2.accept_transit_gateway_peering_attachment(TransitGatewayAttachmentId=peering)
    hub.attachments["peering"] = peering
    far.table("partners", ["partner"], [])
    hub.route(tables["prod"], far.vpcs["partner"].cidr, "peering")

    assert traced("prod", far.host("partner")) == (
        "no route",
        f"{peering} is associated with no route table",
    )


def test_an_audit_finds_what_breaks_a_segment(routekeeper, saved, hub, tables):
    prod, dev = tables["prod"], tables["dev"]

    def joined(kind, table, spoke):
        pair = {
            "transit_gateway_route_table_id": table,
            "transit_gateway_attachment_id": hub.attachments[spoke],
        }
        return resource(f"aws_ec2_transit_gateway_route_table_{kind}", spoke, **pair)

    state = terraform_state(
        resource("aws_ec2_transit_gateway_route_table", id=dev, transit_gateway_id=hub.id),
        joined("association", prod, "prod"),
        joined("association", dev, "egress"),
        joined("propagation", dev, "egress"),
    )

    report = routekeeper("audit", saved(state), "--json", status=1).json()

    ids = hub.attachments
    assert {finding["id"] for finding in report["findings"]} == {
        f"missing,{dev},{ids['egress']}",
        f"wrong-table,{ids['egress']},{tables['egress']}",
        f"stray,{dev},{ANYWHERE},{ids['egress']}",
        f"stray,{dev},{ids['prod']}",
        f"stray,{ids['dev']},{dev}",
    }


CHECKED = (
    "No findings, and 2 accepted. Checked 3 tables, 2 routes, 3 associations, 3 propagations.\n"
)
BLACKHOLES = ("--accept", "*,blackhole")


def changes(sandbox, since):
    return [each for each in sandbox.history[since:] if not each.key.startswith("routekeeper:")]


@pytest.mark.both_answers
def test_a_hub_is_adopted_and_backed_out_on_pulumi(
    routekeeper, stack, sandbox, hub, tables, tmp_path
):
    since, code = len(sandbox.history), routekeeper("adopt", "--transit-gateway", hub.id).out

    stack.up(lambda: exec(code, {}))
    assert routekeeper("audit", export(stack, tmp_path / "state.json"), *BLACKHOLES).out == CHECKED
    stack.destroy()

    assert changes(sandbox, since) == []


@pytest.mark.slow
@pytest.mark.both_answers
def test_a_large_table_is_adopted_packed(routekeeper, stack, sandbox, hub, tables, tmp_path):
    for number in range(20):
        hub.route(tables["prod"], f"172.16.{number}.0/24", "egress")
    since, code = len(sandbox.history), routekeeper("adopt", "--transit-gateway", hub.id).out

    stack.up(lambda: exec(code, {}))
    said = routekeeper("audit", export(stack, tmp_path / "state.json"), *BLACKHOLES).out
    stack.destroy()

    assert code.count("packed=True") == 1
    assert said == CHECKED.replace("2 routes", "22 routes")
    assert changes(sandbox, since) == []


@pytest.mark.both_answers
@pytest.mark.both_engines
def test_a_hub_is_adopted_and_backed_out_on_terraform(routekeeper, tofu, sandbox, hub, tables):
    since, file = len(sandbox.history), tofu.folder / "hub.tf"
    routekeeper("adopt", "--transit-gateway", hub.id, "--out", file)
    tofu.run("fmt", "-check", "-diff", file.name)

    assert "11 added" in tofu.apply()
    tofu.plan(status=0)
    assert routekeeper("audit", tofu.folder / "terraform.tfstate", *BLACKHOLES).out == CHECKED
    file.unlink()
    tofu.apply()

    assert (tofu.state, changes(sandbox, since)) == ({}, [])


def test_a_blackhole_is_not_declared_as_it_may_be_an_accident(routekeeper, hub, tables):
    written = routekeeper("adopt", "--transit-gateway", hub.id, "--json").json()

    assert f"{SUPERNET} in {tables['prod']} is a blackhole" in written["warnings"][0]
    assert len(written["warnings"]) == 2
    assert '"blackhole"' not in written["code"]
