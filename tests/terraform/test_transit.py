"""The transit gateway's resources and a table's sources, from the AWS provider's state onward."""

import pytest

from tests.cli.support import Hub
from tests.terraform.workspace import block, resource

TABLE = "transit_gateway_route_table"


def aws_type(kind):
    return f"aws_ec2_{kind}" if kind.startswith("transit") else f"aws_{kind}"


@pytest.mark.both_engines
@pytest.mark.slow
def test_each_moves_from_the_aws_provider_and_a_table_is_then_replaced_in_use(
    empty_workspace, sandbox, network, table
):
    tofu, hub, offices = empty_workspace, Hub(sandbox, network, "apps"), network.new_prefix_list()
    apps, s3, vpn = hub.attachments["apps"], network.new_gateway_endpoint(), network.vpn_gateway_id

    def blocks(type_of, name="it"):
        pair = {
            f"{TABLE}_id": f"${{{type_of(TABLE)}.{name}.id}}",
            "transit_gateway_attachment_id": apps,
        }
        declared = {
            f"{TABLE}_association": pair,
            f"{TABLE}_propagation": pair,
            "transit_gateway_prefix_list_reference": pair | {"prefix_list_id": offices},
            "vpc_endpoint_route_table_association": {
                "route_table_id": table,
                "vpc_endpoint_id": s3,
            },
            "vpn_gateway_route_propagation": {"route_table_id": table, "vpn_gateway_id": vpn},
        }
        own = resource(type_of(TABLE).removeprefix("routekeeper_"), name, transit_gateway_id=hub.id)
        rest = (resource(type_of(k).removeprefix("routekeeper_"), **v) for k, v in declared.items())
        return [own, *rest]

    tofu.init(with_aws=True)
    tofu.apply(*blocks(aws_type))
    kinds = [name.split(".")[0].removeprefix("aws_").removeprefix("ec2_") for name in tofu.state]
    moves = [block("moved", f"from = {aws_type(k)}.it\nto = routekeeper_{k}.it") for k in kinds]
    routes, first = hub.routes(), sandbox.truth.transit_table_of(apps)

    assert "0 added, 0 changed, 0 destroyed" in tofu.apply(*blocks("routekeeper_{}".format), *moves)
    assert (sandbox.writes, len(kinds)) == ([], 6)

    said = tofu.apply(*blocks("routekeeper_{}".format, "renamed"))
    assert "cannot move an attachment atomically" in said
    assert first not in sandbox.truth.transit_tables(hub.id)
    assert hub.routes() == routes

    tofu.destroy()
    assert (sandbox.truth.transit_tables(hub.id), sandbox.truth.routes(table)) == ([], {})
