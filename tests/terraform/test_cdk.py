"""CDK apps, synthesised and applied."""

import json
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from inspect import getmembers
from types import UnionType
from typing import Required, Union, get_args, get_origin, get_type_hints, is_typeddict

import pytest

from terraform_routekeeper import cdk
from tests.terraform import manual

META_ARGUMENTS = {"alias", "count", "depends_on", "for_each", "lifecycle", "provider"}
CONSTRUCTS = {"cdktn": "terraform_routekeeper.cdk", "cdktf": "terraform_routekeeper.cdktf"}
each_library = pytest.mark.parametrize("name", CONSTRUCTS)


def apply(tofu, outdir):
    shutil.copy(outdir / "stacks" / "network" / "cdk.tf.json", tofu.folder)
    tofu.run("init", f"-plugin-dir={tofu.mirror}")
    tofu.apply()


@pytest.mark.both_engines
@each_library
def test_the_example_in_the_manual_applies_without_the_other_library(
    empty_workspace, sandbox, network, name
):
    tofu, [other] = empty_workspace, CONSTRUCTS.keys() - {name}
    app = manual.CDK_APP.replace("cdktn", name).replace(CONSTRUCTS["cdktn"], CONSTRUCTS[name])
    (tofu.folder / "app.py").write_text(app)
    (tofu.folder / f"{other}.py").write_text("raise SystemExit('The other library was imported.')")
    subprocess.run([sys.executable, "app.py"], cwd=tofu.folder, check=True)
    tofu.environment["TF_VAR_vpc_id"] = network.vpc_id
    tofu.environment["TF_VAR_nat_gateway_id"] = network.nat_gateway_id

    apply(tofu, tofu.folder / "cdktf.out")

    [table] = set(sandbox.truth.tables(network.vpc_id)) - {sandbox.truth.main_table(network.vpc_id)}
    assert sandbox.truth.routes(table) == {"0.0.0.0/0": network.nat_gateway_id}


@each_library
@pytest.mark.real_engine
def test_the_other_constructs_apply_through_an_alias(empty_workspace, sandbox, network, name):
    library, cdk = import_module(name), import_module(CONSTRUCTS[name])
    tofu, gateway = empty_workspace, network.internet_gateway_id
    transit_table = network.new_transit_table()
    app = library.App(outdir=str(tofu.folder / "out"))
    stack = library.TerraformStack(app, "network")
    # The default is the working directory, which is the checkout.
    library.LocalBackend(stack, path=str(tofu.folder / "terraform.tfstate"))
    cdk.RoutekeeperProvider(stack, "elsewhere", region="eu-west-1")
    here = cdk.RoutekeeperProvider(
        stack,
        "here",
        alias="here",
        timeout_seconds=30,
        wait_until_ready=True,
        assume_role=cdk.AssumeRole(role_arn="arn:aws:iam::123456789012:role/network"),
        endpoints=cdk.Endpoints(ec2=sandbox.url, sts=sandbox.url),
        default_tags=cdk.DefaultTags(tags={"TeamName": "net"}),
        ignore_tags=cdk.IgnoreTags(key_prefixes=["kubernetes.io/"]),
    )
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
    main = cdk.MainRouteTableAssociation(stack, "main", vpc_id=network.vpc_id, **in_table)
    routes = cdk.Routes(stack, "routes", routes={"10.9.0.0/16": gateway}, **in_table)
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
    library.TerraformOutput(stack, "made", value=[table.id, route.actual_region, route.adopted])
    shown = [main.original_route_table_id, table.tags_all, routes.states, routes.old_routes]
    library.TerraformOutput(stack, "shown", value=shown)
    app.synth()
    original = sandbox.truth.main_table(network.vpc_id)

    apply(tofu, tofu.folder / "out")

    table_id = sandbox.truth.associations(network.vpc_id)[network.subnet_id]
    assert sandbox.truth.routes(table_id).items() > {"0.0.0.0/0": gateway, "::/0": gateway}.items()
    assert sandbox.truth.endpoint_tables(s3) == {table_id}
    assert sandbox.truth.propagating(table_id) == {vpn}
    assert sandbox.truth.attachment_routes(attachment).keys() == {offices, "172.21.0.0/16"}
    assert sandbox.truth.tags(table_id)["CostCentre"] == "a"
    assert sandbox.truth.routes(transit_table) == {"10.0.0.0/8": "blackhole"}
    assert sandbox.truth.main_table(network.vpc_id) == table_id
    outputs = json.loads(tofu.run("output", "-json"))
    assert outputs["made"]["value"] == [table_id, sandbox.region, False]
    tags = {"CostCentre": "a", "TeamName": "net"}
    assert outputs["shown"]["value"] == [original, tags, {"10.9.0.0/16": "active"}, []]
    assert isinstance(table, library.TerraformResource)


@pytest.fixture(scope="module")
def blocks(schema):
    """Each construct, with the schema that the plugin gives an engine for its block."""
    return {cdk.RoutekeeperProvider: schema["provider"]["block"]} | {
        getattr(cdk, name.removeprefix("routekeeper_").title().replace("_", "")): each["block"]
        for name, each in schema["resource_schemas"].items()
    }


def arguments_of(block):
    """By name, whether each is required and its type in Terraform's JSON notation."""
    found = {
        name: (each.get("required", False), each["type"])
        for name, each in block.get("attributes", {}).items()
        if each.get("required") or each.get("optional")
    }
    for name, each in block.get("block_types", {}).items():
        one = ["block", arguments_of(each["block"])]
        is_single = each["nesting_mode"] == "single" or each.get("max_items") == 1
        found[name] = (False, one if is_single else ["list", one])
    return found


def assert_describes(hint, type_, path):
    """Of a union, the first member is the block's own form."""
    while get_origin(hint) in (Required, Union, UnionType):
        hint = get_args(hint)[0]
    match type_:
        case ["block", arguments]:
            assert is_typeddict(hint), path
            hints = get_type_hints(hint)
            assert hints.keys() - META_ARGUMENTS == arguments.keys(), path
            for name, (is_required, inner) in arguments.items():
                assert name in hint.__required_keys__ or not is_required, f"{path}.{name}"
                assert_describes(hints[name], inner, f"{path}.{name}")
        case ["object", types, *_]:
            assert_describes(hint, ["block", {k: (False, v) for k, v in types.items()}], path)
        case [kind, inner]:
            assert get_origin(hint) is (Mapping if kind == "map" else Sequence), path
            assert_describes(get_args(hint)[-1], inner, path)
        case _:
            assert hint in {"string": [str], "bool": [bool], "number": [float, int]}[type_], path


def test_a_construct_takes_exactly_the_arguments_of_its_block(blocks):
    for construct, block in blocks.items():
        [typed] = get_args(get_type_hints(construct.__init__)["arguments"])

        assert construct.__name__ in cdk.__all__
        assert_describes(typed, ["block", arguments_of(block)], construct.__name__)


def test_a_construct_gives_exactly_the_outputs_that_are_not_sensitive(blocks):
    for construct, block in blocks.items():
        computed = {
            name
            for name, each in block["attributes"].items()
            if each.get("computed") and not each.get("sensitive")
        }

        given = getmembers(construct, lambda each: isinstance(each, type(cdk.Route.id)))
        # A table's `route` only poses as an output.
        assert {name for name, _ in given} == computed - {"route"}, construct.__name__
