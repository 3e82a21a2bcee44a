"""The transit gateway's resources and a table's sources, from pulumi-aws's state onward."""

import pulumi

import pulumi_routekeeper as ours
from pulumi_routekeeper.plugin.state import camel
from tests.cli.support import Hub
from tests.engine.aws_state import AwsState


def test_each_moves_from_pulumi_aws_with_no_write_and_then_works(stack, sandbox, network, table):
    hub, offices = Hub(sandbox, network, "apps"), network.new_prefix_list()
    prod, dev = hub.table("prod", ["apps"], ["apps"], {offices: "apps"}), hub.table("dev", [], [])
    apps, s3, vpn = hub.attachments["apps"], network.new_gateway_endpoint(), network.vpn_gateway_id
    sandbox.act("ModifyVpcEndpoint", VpcEndpointId=s3, AddRouteTableIds=[table])
    sandbox.act("EnableVgwRoutePropagation", RouteTableId=table, GatewayId=vpn)
    pair = {"transit_gateway_route_table_id": prod, "transit_gateway_attachment_id": apps}
    declared = {
        ours.TransitGatewayRouteTable: {"transit_gateway_id": hub.id, "tags": {"Name": "prod"}},
        ours.TransitGatewayRouteTableAssociation: pair | {"replace_existing_association": False},
        ours.TransitGatewayRouteTablePropagation: pair,
        ours.TransitGatewayPrefixListReference: pair
        | {"prefix_list_id": offices, "blackhole": False},
        ours.VpcEndpointRouteTableAssociation: {"route_table_id": table, "vpc_endpoint_id": s3},
        ours.VpnGatewayRoutePropagation: {"route_table_id": table, "vpn_gateway_id": vpn},
    }
    deployed = AwsState()
    for kind, arguments in declared.items():
        inputs = {camel(name): value for name, value in arguments.items()}
        deployed.resource(
            kind._signature.pulumi_aws_type, kind.__name__, prod, inputs, {"resourceType": "vpc"}
        )
    deployed.load_into(stack)

    def program():
        made = [kind(kind.__name__, **arguments) for kind, arguments in declared.items()]
        pulumi.export("arn", made[0].arn)
        pulumi.export("type", made[1].resource_type)

    result = stack.up(program)
    assert result.summary.resource_changes == {"same": 1, "update": 6}
    assert sandbox.writes == ["CreateTags"]
    assert result.outputs["arn"].value.endswith(f":123456789012:transit-gateway-route-table/{prod}")
    assert result.outputs["type"].value == "vpc"

    declared[ours.TransitGatewayRouteTableAssociation] = pair | {
        "transit_gateway_route_table_id": dev
    }
    result = stack.up(refresh=True)
    assert "cannot move an attachment atomically" in result.stdout
    assert result.summary.resource_changes == {"same": 6, "update": 1}
    assert sandbox.truth.transit_table_of(apps) == dev

    stack.destroy()
    assert sandbox.truth.transit_tables(hub.id) == [dev]
    assert (sandbox.truth.routes(table), sandbox.truth.propagating(table)) == ({}, set())
