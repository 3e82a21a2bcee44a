"""Adoption takes each resource's type and arguments from its kind."""

import pytest

from routekeeper.ec2.kinds import RESOURCE_SIGNATURES
from routekeeper.ec2.tables import TABLE_SIGNATURES
from routekeeper.model.snapshot import RouteTable, Snapshot
from routekeeper.network.adoption import draft_adoption

VPC, HUB = RouteTable("rtb-a", "vpc-a"), RouteTable("tgw-rtb-a", "tgw-a")


@pytest.mark.parametrize(
    ("table", "role", "identifier", "pulumi_type", "argument"),
    [
        (VPC, "users", "subnet-b", "RouteTableAssociation", "subnet_id"),
        (VPC, "users", "igw-b", "RouteTableAssociation", "gateway_id"),
        (VPC, "users", "vgw-b", "RouteTableAssociation", "gateway_id"),
        (VPC, "sources", "vgw-b", "VpnGatewayRoutePropagation", "vpn_gateway_id"),
        (
            VPC,
            "sources",
            "vpce-b",
            "VpcEndpointRouteTableAssociation",
            "vpc_endpoint_id",
        ),
        (
            HUB,
            "users",
            "tgw-attach-b",
            "TransitGatewayRouteTableAssociation",
            "transit_gateway_attachment_id",
        ),
        (
            HUB,
            "sources",
            "tgw-attach-b",
            "TransitGatewayRouteTablePropagation",
            "transit_gateway_attachment_id",
        ),
    ],
)
def test_an_entry_is_drafted_as_its_kind(table, role, identifier, pulumi_type, argument):
    filled = RouteTable(table.id, table.parent_id, **{role: frozenset({identifier})})

    _table, _routes, entry = draft_adoption(
        Snapshot({table.id: filled}),
        table.parent_id,
        "us-east-1",
        TABLE_SIGNATURES.values(),
        RESOURCE_SIGNATURES,
    ).resources

    assert entry.pulumi_type == pulumi_type
    assert entry.arguments[argument] == identifier
