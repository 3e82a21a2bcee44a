"""The root program, given an existing VPC, on the real engine."""

from pathlib import Path

import pytest

from pulumi_routekeeper.testing import LocalStack

ROOT = Path(__file__).parents[2]


@pytest.fixture
def root(sandbox, tmp_path):
    return LocalStack(sandbox, tmp_path, project=ROOT)


def test_config_alone_routes_an_existing_vpc_and_a_rename_deletes_nothing(root, sandbox, network):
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

    assert sandbox.writes == []
    assert truth.routes(transit_table) == transit
    assert "hub-10.0.0.0/8" in root.resources
