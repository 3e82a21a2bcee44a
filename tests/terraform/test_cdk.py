"""CDK apps, synthesised and applied."""

import shutil
import subprocess
import sys
from typing import get_args, get_type_hints

import cdktn
import pytest

from terraform_routekeeper import cdk
from terraform_routekeeper.config import SCHEMA
from terraform_routekeeper.resources import RESOURCES
from tests.terraform import manual

META_ARGUMENTS = {"alias", "count", "depends_on", "for_each", "lifecycle", "provider"}


def apply(tofu, outdir):
    shutil.copy(outdir / "stacks" / "network" / "cdk.tf.json", tofu.folder)
    tofu.run("init", f"-plugin-dir={tofu.mirror}")
    tofu.apply()


def test_the_example_in_the_manual_applies(empty_workspace, sandbox, network):
    tofu = empty_workspace
    (tofu.folder / "app.py").write_text(manual.CDK_APP)
    subprocess.run([sys.executable, "app.py"], cwd=tofu.folder, check=True)
    tofu.environment["TF_VAR_vpc_id"] = network.vpc_id
    tofu.environment["TF_VAR_nat_gateway_id"] = network.nat_gateway_id

    apply(tofu, tofu.folder / "cdktf.out")

    [table] = set(sandbox.truth.tables(network.vpc_id)) - {sandbox.truth.main_table(network.vpc_id)}
    assert sandbox.truth.routes(table) == {"0.0.0.0/0": network.nat_gateway_id}


def test_the_other_constructs_apply_through_an_alias(empty_workspace, sandbox, network):
    tofu, gateway = empty_workspace, network.internet_gateway_id
    transit_table = network.new_transit_table()
    app = cdktn.App(outdir=str(tofu.folder / "out"))
    stack = cdktn.TerraformStack(app, "network")
    # The default is the working directory, which is the checkout.
    cdktn.LocalBackend(stack, path=str(tofu.folder / "terraform.tfstate"))
    cdk.RoutekeeperProvider(stack, "elsewhere", region="eu-west-1")
    here = cdk.RoutekeeperProvider(stack, "here", alias="here", timeout_seconds=30)
    table = cdk.RouteTable(
        stack,
        "table",
        provider=here,
        vpc_id=network.vpc_id,
        tags={"CostCentre": "a"},
        route=[{"cidr_block": "0.0.0.0/0", "gateway_id": gateway}],
    )
    in_table = {"provider": here, "route_table_id": table.id}
    route = cdk.Route(
        stack, "route", destination="::/0", target=gateway, timeouts={"create": "1m"}, **in_table
    )
    cdk.RouteTableAssociation(
        stack, "subnet", subnet_id=network.subnet_id, depends_on=[route], **in_table
    )
    cdk.TransitGatewayRoute(
        stack,
        "drop",
        provider=here,
        transit_gateway_route_table_id=transit_table,
        destination_cidr_block="10.0.0.0/8",
        blackhole=True,
    )
    s3, vpn = network.new_gateway_endpoint("dynamodb"), network.vpn_gateway_id
    cdk.VpcEndpointRouteTableAssociation(stack, "s3", vpc_endpoint_id=s3, **in_table)
    cdk.VpnGatewayRoutePropagation(stack, "vpn", vpn_gateway_id=vpn, **in_table)
    attachment, offices = network.new_attachment(), network.new_prefix_list()
    hub = cdk.TransitGatewayRouteTable(
        stack, "hub", provider=here, transit_gateway_id=network.transit_gateway_id
    )
    pair = {"transit_gateway_route_table_id": hub.id, "transit_gateway_attachment_id": attachment}
    cdk.TransitGatewayRouteTableAssociation(stack, "spoke", provider=here, **pair)
    cdk.TransitGatewayRouteTablePropagation(stack, "heard", provider=here, **pair)
    cdk.TransitGatewayPrefixListReference(
        stack, "pl", provider=here, prefix_list_id=offices, **pair
    )
    app.synth()

    apply(tofu, tofu.folder / "out")

    table_id = sandbox.truth.associations(network.vpc_id)[network.subnet_id]
    assert sandbox.truth.routes(table_id).items() > {"0.0.0.0/0": gateway, "::/0": gateway}.items()
    assert sandbox.truth.endpoint_tables(s3) == {table_id}
    assert sandbox.truth.propagating(table_id) == {vpn}
    assert sandbox.truth.attachment_routes(attachment).keys() == {offices, "172.21.0.0/16"}
    assert sandbox.truth.tags(table_id)["CostCentre"] == "a"
    assert sandbox.truth.routes(transit_table) == {"10.0.0.0/8": "blackhole"}


@pytest.mark.parametrize(
    ("construct", "schema"),
    [
        (cdk.RoutekeeperProvider, SCHEMA),
        *(
            (getattr(cdk, name.removeprefix("routekeeper_").title().replace("_", "")), each.schema)
            for name, each in RESOURCES.items()
        ),
    ],
)
def test_a_construct_takes_exactly_the_arguments_of_its_block(construct, schema):
    [typed] = get_args(get_type_hints(construct.__init__)["arguments"])

    settable = {name for name, part in schema.items() if getattr(part, "use", "") != "computed"}
    assert get_type_hints(typed).keys() - META_ARGUMENTS == settable
