"""The root program, given an existing VPC, on the real engine."""

import pytest
from pulumi.automation import CommandError, ConfigValue

from pulumi_routekeeper.testing import LocalStack
from tests.cli.support import OFFICE, by_hand
from tests.components.mocked import Deployed, Refused
from tests.components.support import ROOT, subnet_in_use
from tests.engine.support import fails_saying


@pytest.fixture
def root(sandbox, tmp_path):
    return LocalStack(sandbox, tmp_path, project=ROOT)


@pytest.mark.both_answers
@pytest.mark.real_engine
def test_config_alone_routes_an_existing_vpc_and_a_rename_deletes_nothing(
    root, sandbox, network, repeat
):
    subnets = {t: {z: network.new_subnet() for z in "abc"} for t in ("public", "private", "data")}
    nats = {zone: network.new_nat_gateway() for zone in "abc"}
    extra = {"172.20.0.0/16": network.peering_id, "10.0.0.0/8": network.transit_gateway_id}
    transit_table = network.new_transit_table()
    transit = {"10.1.0.0/16": network.new_attachment(), "10.0.0.0/8": "blackhole"}
    root.configure(
        {
            "network:vpcId": network.vpc_id,
            "network:subnetIds": subnets,
            "network:internetGatewayId": network.internet_gateway_id,
            "network:natGatewayIds": nats,
            "network:privateRoutes": extra,
            "network:transitRouteTableId": transit_table,
            "network:transitRoutes": transit,
        }
    )

    outputs = root.up().outputs

    tables, truth = outputs["routeTableIds"].value, sandbox.truth
    assert truth.associations(network.vpc_id) == {
        subnets[tier][zone]: tables[tier][zone] for tier in subnets for zone in "abc"
    }
    for zone in "abc":
        assert truth.routes(tables["public"][zone]) == {"0.0.0.0/0": network.internet_gateway_id}
        assert truth.routes(tables["private"][zone]) == {"0.0.0.0/0": nats[zone], **extra}
        assert truth.routes(tables["data"][zone]) == {}
    assert network.peering_id in outputs["diagram"].value

    sandbox.calls.clear()
    root.configure({"network:transitRoutesName": "hub"})
    root.up()

    assert sandbox.writes == (["CreateTransitGatewayRoute"] * 2 if repeat else [])
    assert truth.routes(transit_table) == transit
    assert {"hub-routes", "net[private][a]-routes"} <= root.resources.keys()


@pytest.mark.real_engine
def test_it_does_not_cut_a_vpc_off_from_its_office(root, sandbox, network):
    subnets = {tier: {"a": subnet_in_use(network)} for tier in ("private", "data")}
    nat, vpn = network.nat_gateway_id, network.vpn_gateway_id
    by_hand(sandbox, sandbox.truth.main_table(network.vpc_id), OFFICE, vpn)
    config = {"vpcId": network.vpc_id, "subnetIds": subnets, "natGatewayIds": {"a": nat}}
    root.configure({f"network:{key}": value for key, value in config.items()})

    with fails_saying("would cut traffic", f"{OFFICE} changes target", f"{OFFICE} is lost"):
        root.up()
    assert sandbox.writes == []

    root.configure(
        {"network:dataRoutes": {OFFICE: vpn}, "network:acceptedLosses": {"private": [OFFICE]}}
    )
    root.up()
    assert sandbox.truth.subnet_routes(subnets["data"]["a"]) == {OFFICE: vpn}


def test_with_no_ids_it_builds_the_vpc_too():
    stack = Deployed(ROOT)

    assert len(stack.all(":Subnet")) == 9
    for zone, subnet in stack.exports["subnetIds"]["private"].items():
        assert stack.routes_of(subnet) == {
            "0.0.0.0/0": stack.all(":NatGateway")[f"net-{zone}"]["id"]
        }


def test_an_existing_vpc_needs_no_pulumi_aws():
    stack = Deployed(ROOT, vpcId="vpc-1", subnetIds={"data": {"a": "subnet-1"}})

    assert stack.routes_of("subnet-1") == {}
    assert not stack.imported_aws


@pytest.mark.parametrize(
    ("config", "problem"),
    [
        ({"internetGatewayId": "igw-1"}, "Set vpcId too"),
        ({"vpcId": "vpc-1"}, "and has none"),
        (
            {"vpcId": "vpc-1", "cidrBlock": "10.1.0.0/16", "zones": ["a"], "sharedNatZone": "a"},
            "Remove cidrBlock, zones, sharedNatZone",
        ),
        ({"vpcId": "vpc-1", "subnetIds": {"Public": {"a": "subnet-1"}}}, "and has Public"),
        (
            {
                "vpcId": "vpc-1",
                "subnetIds": {"data": {"a": "subnet-1"}},
                "privateRoutes": {"::/0": "tgw-1"},
            },
            "needs a private tier",
        ),
    ],
)
def test_config_that_would_be_ignored_is_refused(config, problem):
    with pytest.raises(Refused, match=problem):
        Deployed(ROOT, **config)


@pytest.mark.real_engine
def test_secret_config_is_refused_as_it_would_show_in_state(root, sandbox):
    root.automation.set_config("vpcId", ConfigValue("vpc-1", secret=True))

    with pytest.raises(CommandError, match="Set it as --plaintext"):
        root.up()
    assert sandbox.calls == []
