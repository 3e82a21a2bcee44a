"""Taking over what exists: import, and `moved` from the real AWS provider."""

import pytest

from tests.terraform import manual
from tests.terraform.workspace import block, resource

AWS_TYPES = {
    "route_table": "aws_route_table",
    "route": "aws_route",
    "route_table_association": "aws_route_table_association",
    "transit_gateway_route": "aws_ec2_transit_gateway_route",
}


@pytest.fixture
def arguments(network):
    """For each type, what it and its AWS counterpart both take, but for the table."""
    return {
        "route_table": {"vpc_id": network.vpc_id, "tags": {"Name": "private"}},
        "route": {"destination_ipv6_cidr_block": "::/0", "gateway_id": network.internet_gateway_id},
        "route_table_association": {"subnet_id": network.subnet_id},
        "transit_gateway_route": {
            "transit_gateway_route_table_id": network.new_transit_table(),
            "destination_cidr_block": "10.0.0.0/8",
            "transit_gateway_attachment_id": network.new_attachment(),
        },
    }


def declare(arguments, table, types=None):
    in_table = {"route_table_id": table}
    return [
        resource(
            (types or {}).get(kind, kind),
            "private",
            **given,
            **(in_table if kind in ("route", "route_table_association") else {}),
        )
        for kind, given in arguments.items()
    ]


def imported(kind, identifier, name="private"):
    return block("import", f"to = routekeeper_{kind}.{name}", id=identifier)


@pytest.mark.both_engines
def test_import_takes_the_aws_ids_and_changes_nothing(tofu, sandbox, network, table, arguments):
    transit, gateway = arguments["transit_gateway_route"], network.internet_gateway_id
    transit_table = transit["transit_gateway_route_table_id"]
    sandbox.act("CreateTags", Resources=[table], Tags=[{"Key": "Name", "Value": "private"}])
    sandbox.act(
        "CreateRoute", RouteTableId=table, DestinationIpv6CidrBlock="::/0", GatewayId=gateway
    )
    sandbox.act("AssociateRouteTable", RouteTableId=table, SubnetId=network.subnet_id)
    sandbox.act(
        "CreateTransitGatewayRoute",
        TransitGatewayRouteTableId=transit_table,
        DestinationCidrBlock="10.0.0.0/8",
        TransitGatewayAttachmentId=transit["transit_gateway_attachment_id"],
    )

    said = tofu.apply(
        *declare(arguments, "${routekeeper_route_table.private.id}"),
        imported("route_table", table),
        imported("route", f" {table.upper()}_::0/0 "),
        imported("route_table_association", f"{network.subnet_id}/{table}"),
        imported("transit_gateway_route", f"{transit_table}_10.0.0.0/8@us-east-1"),
    )
    assert "4 imported, 0 added, 0 changed, 0 destroyed" in said
    assert sandbox.writes == []

    tofu.destroy()
    assert table not in sandbox.truth.tables(network.vpc_id)
    assert sandbox.truth.routes(transit_table) == {}


def test_an_import_of_nothing_says_what_to_do(tofu, network, table):
    route = {"route_table_id": table, "target": network.peering_id}

    said = tofu.plan(
        resource("route", "garbled", destination="::/0", **route),
        imported("route", table, "garbled"),
        resource("route", "local", destination=network.cidr, **route),
        imported("route", f"{table}_{network.cidr}", "local"),
        resource("routes", "private", route_table_id=table, routes={}),
        imported("routes", table),
        status=1,
    )

    assert "is not an import ID of the form rtb-1_10.9.0.0/16" in said
    assert f"No read showed a static route {network.cidr}" in said
    assert "needs no import" in said


@pytest.mark.both_engines
def test_moved_from_the_aws_provider_changes_nothing(empty_workspace, sandbox, network, arguments):
    tofu, vgw = empty_workspace, network.vpn_gateway_id
    tofu.init(with_aws=True)
    tofu.apply(*declare(arguments, "${aws_route_table.private.id}", AWS_TYPES))
    table = tofu.state["aws_route_table.private"]["id"]
    # From here on, aws_route_table's state lists a route and a gateway that are not its own.
    sandbox.act("EnableVgwRoutePropagation", RouteTableId=table, GatewayId=vgw)
    tofu.apply(options=["-refresh-only"])
    assert tofu.state["aws_route_table.private"]["route"]
    assert tofu.state["aws_route_table.private"]["propagating_vgws"] == [vgw]
    moves = [
        block("moved", f"from = {aws_type}.private\nto = routekeeper_{kind}.private")
        for kind, aws_type in AWS_TYPES.items()
        if kind != "route"
    ]
    tofu.write(*declare(arguments, "${routekeeper_route_table.private.id}"), *moves, manual.MOVED)

    assert "0 to add, 0 to change, 0 to destroy" in tofu.run("plan")
    # With no read to make the records, the apply does.
    assert "0 added, 4 changed, 0 destroyed" in tofu.apply(options=["-refresh=false"])

    assert sandbox.writes == []
    assert tofu.state.keys() == {f"{kind}.private" for kind in AWS_TYPES}
    assert tofu.state["route_table.private"]["records"] == {}


@pytest.mark.both_answers
@pytest.mark.both_engines
def test_a_map_takes_over_from_a_removed_route_that_a_moved_block_cannot_give_it(
    tofu, sandbox, network, table, repeat
):
    peering = network.peering_id
    tofu.apply(resource("route", route_table_id=table, destination="::/0", target=peering))
    routes = resource("routes", route_table_id=table, routes={"::/0": peering})
    old = "from = routekeeper_route.it\n"

    said = tofu.plan(routes, block("moved", old + "to = routekeeper_routes.it"), status=1)
    assert "Replace the moved block with a removed block" in said

    tofu.apply(routes, block("removed", old + "lifecycle { destroy = false }"))
    assert list(tofu.state) == ["routes.it"]
    assert sandbox.writes == repeat


@pytest.mark.thorough
def test_moved_keeps_a_failover(empty_workspace, sandbox, network, table):
    tofu, first, second = empty_workspace, network.new_interface(), network.new_interface()
    tofu.init(with_aws=True)
    body = "lifecycle { ignore_changes = [network_interface_id] }"
    route = {"route_table_id": table, "destination_cidr_block": "0.0.0.0/0"}
    tofu.apply(resource("aws_route", "private", body, network_interface_id=first, **route))
    sandbox.act(
        "ReplaceRoute",
        RouteTableId=table,
        DestinationCidrBlock="0.0.0.0/0",
        NetworkInterfaceId=second,
    )

    tofu.apply(
        resource("route", "private", body, network_interface_id=first, **route), manual.MOVED
    )

    assert sandbox.writes == []
    assert tofu.state["route.private"]["network_interface_id"] == second
