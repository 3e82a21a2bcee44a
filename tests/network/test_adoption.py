"""Adoption takes each resource's type, arguments and import ID from its kind."""

import pytest

from routekeeper.ec2.kinds import RESOURCE_SIGNATURES
from routekeeper.ec2.tables import TABLE_SIGNATURES
from routekeeper.model.snapshot import RouteTable, Snapshot
from routekeeper.network.adoption import draft_adoption

VPC, HUB = RouteTable("rtb-a", "vpc-a"), RouteTable("tgw-rtb-a", "tgw-a")


@pytest.mark.parametrize(
    ("table", "role", "identifier", "pulumi_type", "argument", "import_id"),
    [
        (VPC, "users", "subnet-b", "RouteTableAssociation", "subnet_id", "subnet-b/rtb-a"),
        (VPC, "users", "igw-b", "RouteTableAssociation", "gateway_id", "igw-b/rtb-a"),
        (VPC, "users", "vgw-b", "RouteTableAssociation", "gateway_id", "vgw-b/rtb-a"),
        (VPC, "sources", "vgw-b", "VpnGatewayRoutePropagation", "vpn_gateway_id", "vgw-b_rtb-a"),
        (
            VPC,
            "sources",
            "vpce-b",
            "VpcEndpointRouteTableAssociation",
            "vpc_endpoint_id",
            "vpce-b/rtb-a",
        ),
        (
            HUB,
            "users",
            "tgw-attach-b",
            "TransitGatewayRouteTableAssociation",
            "transit_gateway_attachment_id",
            "tgw-rtb-a_tgw-attach-b",
        ),
        (
            HUB,
            "sources",
            "tgw-attach-b",
            "TransitGatewayRouteTablePropagation",
            "transit_gateway_attachment_id",
            "tgw-rtb-a_tgw-attach-b",
        ),
    ],
)
def test_an_entry_is_drafted_as_its_kind(table, role, identifier, pulumi_type, argument, import_id):
    filled = RouteTable(table.id, table.parent_id, **{role: frozenset({identifier})})

    _table, _routes, entry = draft_adoption(
        Snapshot({table.id: filled}),
        table.parent_id,
        "us-east-1",
        TABLE_SIGNATURES.values(),
        RESOURCE_SIGNATURES,
    ).resources

    assert (entry.pulumi_type, entry.import_id) == (pulumi_type, import_id)
    assert entry.arguments[argument] == identifier
