"""`routekeeper trace`, and what all the commands share."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.support import ANYWHERE, OFFICE, HandMade, by_hand


@pytest.fixture
def vpc(sandbox, network):
    return HandMade(sandbox, network)


@pytest.fixture
def traced(routekeeper):
    def trace(subnet, address, status=0):
        found = routekeeper("trace", "--from", subnet, "--to", address, "--json", status=status)
        hops = found.json()["hops"]
        return [hop["route"] and hop["route"]["target"] for hop in hops], found.json()["end"]

    return trace


def test_each_hop_is_shown_with_what_a_trace_cannot_judge(routekeeper, vpc, network):
    said = routekeeper("trace", "--from", f" {vpc.subnets[1].upper()}", "--to", "8.8.8.8 ").out

    assert said.splitlines()[1:] == [
        f"1. {vpc.subnets[1]} uses {vpc.app}: {ANYWHERE} -> {vpc.nat}",
        f"2. {vpc.subnets[0]} uses {vpc.public}: {ANYWHERE} -> {network.internet_gateway_id}",
        f"Routed: it leaves for the internet by {network.internet_gateway_id}.",
        "This judges routes only, not security groups, network ACLs or firewall rules.",
    ]


def test_each_way_that_a_trace_ends(traced, sandbox, network, vpc):
    public, app, _, implicit = vpc.subnets
    internet = network.internet_gateway_id

    assert traced(app, "10.0.4.9") == (["local"], "local")
    assert traced(app, "10.0.200.9", 1) == (["local"], "dropped")
    assert traced(app, "10.8.1.1") == ([vpc.vpn], "handed on")
    assert traced(implicit, "192.168.4.7", 1) == ([vpc.peering], "dropped")
    assert traced(implicit, "8.8.8.8", 1) == ([None], "no route")
    assert traced(public, "2001:DB8::1") == ([internet], "internet")
    by_hand(sandbox, vpc.app, OFFICE, action="DeleteRoute")
    assert traced(app, "192.168.4.7", 1) == ([vpc.nat, internet], "dropped")
    by_hand(sandbox, vpc.public, ANYWHERE, vpc.nat, "ReplaceRoute")
    assert traced(app, "8.8.8.8", 1) == ([vpc.nat, vpc.nat], "loop")
    sandbox.ec2.delete_nat_gateway(NatGatewayId=vpc.nat)
    assert traced(app, "8.8.8.8", 1) == ([vpc.nat], "blackhole")


def test_a_nat_gateway_translates_ipv6_and_a_private_one_reaches_no_internet(
    traced, sandbox, network, vpc
):
    public, app, *_ = vpc.subnets
    by_hand(sandbox, vpc.app, "64:ff9b::/96", vpc.nat)
    by_hand(sandbox, vpc.public, "::/0", action="DeleteRoute")
    assert traced(app, "64:ff9b::808:808") == ([vpc.nat, network.internet_gateway_id], "internet")

    made = sandbox.ec2.create_nat_gateway(SubnetId=public, ConnectivityType="private")
    by_hand(sandbox, vpc.app, ANYWHERE, made["NatGateway"]["NatGatewayId"], "ReplaceRoute")
    assert traced(app, "8.8.8.8", 1)[1] == "dropped"


def test_a_vpc_peering_needs_a_way_back(traced, sandbox, network, vpc):
    far = sandbox.network("172.25")
    made = sandbox.ec2.create_vpc_peering_connection(VpcId=vpc.vpc, PeerVpcId=far.vpc_id)
    peering = made["VpcPeeringConnection"]["VpcPeeringConnectionId"]
    far.new_subnet()
    by_hand(sandbox, vpc.app, far.cidr, peering)
    assert traced(vpc.subnets[1], "172.25.1.9", 1) == ([peering], "no way back")

    by_hand(sandbox, sandbox.truth.main_table(far.vpc_id), network.cidr, peering)
    assert traced(vpc.subnets[1], "172.25.1.9") == ([peering], "local")


def test_a_prefix_list_and_a_firewall_are_followed(traced, sandbox, network, vpc):
    public, app, *_ = vpc.subnets
    partners = network.new_prefix_list("198.51.100.0/24")
    by_hand(sandbox, vpc.app, partners, vpc.vpn)
    firewall = sandbox.ec2.create_vpc_endpoint(
        VpcId=vpc.vpc, VpcEndpointType="GatewayLoadBalancer", ServiceName="f", SubnetIds=[public]
    )["VpcEndpoint"]["VpcEndpointId"]
    by_hand(sandbox, vpc.app, ANYWHERE, firewall, "ReplaceRoute")

    assert traced(app, "198.51.100.7") == ([vpc.vpn], "handed on")
    assert traced(app, "8.8.8.8") == ([firewall, network.internet_gateway_id], "internet")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("trace --from subnet-1 --to 8.8.8.8", "There is no subnet-1 in us-east-1"),
        ("--region EU-WEST-1 adopt --vpc vpc-1", "There is no vpc-1 in eu-west-1"),
        ("adopt --vpc vpc-1 --profile nobody", "profile (nobody) could not be found"),
        ("adopt --vpc vpc-1 --region Ireland", "expected a region like"),
        ("trace --from vpc-1 --to 8.8.8.8", "expected an ID like subnet-"),
        ("trace --from subnet-1 --to example.com", "not one IP address"),
        ("trace --from subnet-1 --to 10.0.0.0/8", "not one IP address"),
        ("", "usage:"),
    ],
)
def test_a_mistake_is_an_error_that_names_it(routekeeper, arguments, message):
    assert message in routekeeper(*arguments.split(), status=2).err


def test_a_profile_gives_the_region_the_keys_and_the_endpoint(routekeeper, sandbox, vpc, tmp_path):
    settings = f"region=us-east-1\nendpoint_url={sandbox.url}\n"
    keys = "aws_access_key_id=a\naws_secret_access_key=b\n"
    (tmp_path / "config").write_text(f"[profile prod]\n{settings}{keys}")
    unset = ["AWS_REGION", "AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]
    environment = dict.fromkeys(unset, "") | {"AWS_CONFIG_FILE": str(tmp_path / "config")}
    trace = ["trace", "--from", vpc.subnets[0], "--to", "8.8.8.8"]

    assert "Routed" in routekeeper(*trace, "--profile", "prod", **environment).out
    assert "Set --region" in routekeeper(*trace, status=2, **environment).err


def test_the_command_is_installed_has_examples_and_needs_no_engine():
    command = [sys.executable, "-X", "importtime", Path(sys.executable).with_name("routekeeper")]

    done = subprocess.run([*command, "--help"], capture_output=True, text=True, check=True)

    assert "pulumi stack export | routekeeper audit -" in done.stdout
    assert not {"pulumi", "moto", "tf"} & set(done.stderr.split())
