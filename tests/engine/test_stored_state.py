"""State that a release stored opens whole. Never regenerate a file in state/: add another."""

import json
from pathlib import Path
from string import Template

import pytest
from pulumi.automation import Deployment

from pulumi_routekeeper import Tier, TransitGatewayRoutes, VpcRouting
from routekeeper.rules.records import FORMAT


def deploy(stack, sandbox, network):
    """Deploy one of everything, and give the IDs that the stored files leave blank."""
    ids = {
        "vpc": network.vpc_id,
        "subnet": network.subnet_id,
        "nat": network.nat_gateway_id,
        "vgw": network.vpn_gateway_id,
        "transit": network.new_transit_table(),
        "original": sandbox.truth.main_table(network.vpc_id),
    }

    def program():
        tier = Tier(subnets={"a": ids["subnet"]}, egress="nat", propagate_vpn=True)
        VpcRouting(
            "net",
            vpc_id=ids["vpc"],
            nat_gateway_ids={"a": ids["nat"]},
            vpn_gateway_id=ids["vgw"],
            isolate_main_table=True,
            tiers={"app": tier},
        )
        TransitGatewayRoutes(
            "hub", transit_gateway_route_table_id=ids["transit"], routes={"::/0": "blackhole"}
        )

    stack.up(program)
    for name, resource in stack.resources.items():
        record = resource["outputs"]["routekeeper"].get("record", {})
        blank = "".join(filter(str.isalnum, name))
        if resource["type"].endswith(":RouteTable"):
            ids |= {blank: resource["id"], f"{blank}_owner": record["written"]}
        elif "association_id" in record.get("details", {}):
            ids[blank] = record["details"]["association_id"]
    return ids


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_stored_state_opens_unchanged(stack, sandbox, network, version):
    ids = deploy(stack, sandbox, network)
    text = (Path(__file__).parent / f"state/format-{version}.json").read_text()
    stored = json.loads(Template(text).safe_substitute(ids))
    current = stack.automation.export_stack()
    stack.automation.import_stack(Deployment(current.version, current.deployment | stored))
    sandbox.calls.clear()

    stack.up(refresh=True, expect_no_changes=True)
    assert sandbox.writes == []

    stack.destroy()
    assert sandbox.truth.tables(network.vpc_id) == [ids["original"]]
    assert sandbox.truth.routes(ids["transit"]) == {}
