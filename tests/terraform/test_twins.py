"""What is written for the AWS provider works here, as far as only an engine can show that."""

import json
from itertools import product

import pytest

from terraform_routekeeper import SOURCE
from tests.terraform.workspace import block, provider, resource
from tools.binaries import AWS_SOURCE

A, B = "10.1.0.0/16", "10.2.0.0/16"


def assert_nothing_to_do(tofu):
    tofu.run("plan", "-refresh-only", "-detailed-exitcode")
    tofu.plan(status=0)


@pytest.mark.both_engines
def test_routes_take_each_syntax_and_a_plan_shows_only_what_will_be_written(
    tofu, sandbox, network, table
):
    nat, igw, instance = network.nat_gateway_id, network.internet_gateway_id, network.new_instance()
    in_vpc, route = {"vpc_id": network.vpc_id}, {"cidr_block": A, "nat_gateway_id": nat}
    content = block("content", "cidr_block = route.value", nat_gateway_id=nat)
    styles = {
        "blocks": {"body": block("route", **route)},
        "dynamic": {"body": block('dynamic "route"', content, for_each=[A])},
        "list": {"route": [route]},
        "padded": {"route": [route | {"gateway_id": "", "odb_network_arn": None}]},
    }
    first = "routekeeper_route_table.blocks"
    shown = f"[{first}.arn, {first}.tags_all, routekeeper_route.it.instance_owner_id]"
    tofu.apply(
        provider(block("default_tags", tags={"Team": "net"}) + block("ignore_tags", keys=["Seen"])),
        *(resource("route_table", name, **in_vpc, **style) for name, style in styles.items()),
        resource("routes", route_table_id=table, routes={A: nat, B: nat}),
        resource("route", route_table_id=table, destination="10.3.0.0/16", instance_id=instance),
        resource("main_route_table_association", route_table_id=table, **in_vpc),
        block('output "shown"', f"value = {shown}"),
    )
    ids = [tofu.state[f"route_table.{name}"]["id"] for name in styles]
    assert [sandbox.truth.routes(each) for each in ids] == [{A: nat}] * len(styles)
    outputs = json.loads((tofu.folder / "terraform.tfstate").read_text())["outputs"]
    assert outputs["shown"]["value"] == [
        f"arn:aws:ec2:us-east-1:123456789012:route-table/{ids[0]}",
        {"Team": "net"},
        "123456789012",
    ]
    sandbox.act("CreateTags", Resources=ids[:1], Tags=[{"Key": "Seen", "Value": "today"}])
    tofu.run("plan", "-refresh-only", "-detailed-exitcode")

    sandbox.act("ReplaceRoute", RouteTableId=table, DestinationCidrBlock=B, GatewayId=igw)
    said = tofu.plan(status=2)

    assert f'"{B}" = "{igw}" -> "{nat}"' in said
    assert A not in said
    assert "0 to add, 1 to change, 0 to destroy" in said


@pytest.mark.both_engines
def test_a_table_that_drops_its_last_block_loses_that_route_alone(tofu, sandbox, network):
    nat, in_vpc = network.nat_gateway_id, {"vpc_id": network.vpc_id}
    inline = block("route", cidr_block=A, target=nat)
    tofu.apply(provider(), resource("route_table", body=inline, **in_vpc))
    table = tofu.state["route_table.it"]["id"]
    sandbox.act("CreateRoute", RouteTableId=table, DestinationCidrBlock=B, NatGatewayId=nat)

    tofu.apply(provider(), resource("route_table", **in_vpc))

    assert sandbox.truth.routes(table) == {B: nat}
    tofu.plan(status=0)


@pytest.mark.both_engines
def test_ignore_changes_works_though_instance_id_is_an_output_too(tofu, sandbox, network, table):
    nat, igw = network.nat_gateway_id, network.internet_gateway_id
    first, second = network.new_instance(), network.new_instance()

    def route(number, ignored, **target):
        body = f"lifecycle {{ ignore_changes = {ignored} }}"
        where = {"route_table_id": table, "destination": f"10.{number}.0.0/16"}
        return resource("route", f"r{number}", body, **where, **target)

    def declare(**target):
        frozen = "lifecycle { ignore_changes = all }\n" + block("route", cidr_block=A, **target)
        return (
            provider(settle_seconds=0),
            route(1, "all", instance_id=first),
            route(2, "[instance_id, network_interface_id]", instance_id=first),
            route(3, "all", **target),
            route(4, "[instance_id]", **target),
            route(5, "[]", instance_id="", **target),
            resource("route_table", body=frozen, vpc_id=network.vpc_id, tags=target),
        )

    tofu.apply(*declare(nat_gateway_id=nat))
    assert_nothing_to_do(tofu)
    for cidr in (A, B):
        sandbox.act(
            "ReplaceRoute", RouteTableId=table, DestinationCidrBlock=cidr, InstanceId=second
        )
    before = sandbox.truth.routes(table)

    tofu.apply(*declare(gateway_id=igw))

    assert sandbox.writes == ["ReplaceRoute"] * 2
    assert sandbox.truth.routes(table) == before | {"10.4.0.0/16": igw, "10.5.0.0/16": igw}
    assert_nothing_to_do(tofu)


@pytest.mark.both_engines
@pytest.mark.both_answers
def test_a_replaced_table_leaves_nothing_to_plan(tofu, sandbox, network):
    nat, blocks, names = network.nat_gateway_id, [provider(timeout_seconds=10)], []
    for style, creates_first, is_used in product(["routes", "route", "inline"], *[(0, 1)] * 2):
        names.append(name := f"{style}{creates_first}{is_used}")
        here = {"route_table_id": f"${{routekeeper_route_table.{name}.id}}"}
        body = "lifecycle { create_before_destroy = true }\n" * creates_first
        body += block("route", cidr_block=A, target=nat) * (style == "inline")
        blocks += [
            resource("route_table", name, body, vpc_id=network.vpc_id, owner=name),
            resource("routes", name, routes={A: nat}, **here) * (style == "routes"),
            resource("route", name, destination=A, target=nat, **here) * (style == "route"),
            resource("route_table_association", name, subnet_id=network.new_subnet(), **here)
            * is_used,
        ]
    tofu.apply(*blocks)

    tofu.apply(options=[f"-replace=routekeeper_route_table.{name}" for name in names])

    assert_nothing_to_do(tofu)
    ids = [tofu.state[f"route_table.{name}"]["id"] for name in names]
    assert [sandbox.truth.routes(each) for each in ids] == [{A: nat}] * len(names)
    assert len(sandbox.truth.tables(network.vpc_id)) == len(names) + 1


@pytest.mark.slow
def test_each_resource_has_the_attributes_of_its_twin(empty_workspace):
    empty_workspace.init(with_aws=True)
    schemas = json.loads(empty_workspace.run("providers schema", "-json"))["provider_schemas"]
    ours, theirs = (schemas[source]["resource_schemas"] for source in (SOURCE, AWS_SOURCE))

    lacking, only_arguments = set(), set()
    for name in ours.keys() - {"routekeeper_routes"}:
        prefix = "aws_ec2" if "transit" in name else "aws"
        twin = theirs[name.replace("routekeeper", prefix)]["block"]["attributes"]
        own = ours[name]["block"]["attributes"]
        lacking |= {f"{name}.{each}" for each in twin.keys() - own.keys()}
        outputs = (each for each in twin.keys() & own.keys() if twin[each].get("computed"))
        only_arguments |= {each for each in outputs if not own[each].get("computed")}

    assert lacking == set()
    # Their list includes other resources' entries, and their interface is only ever an argument.
    # Our `route` is not here because it poses as an output, for the sake of OpenTofu's mocks.
    assert only_arguments == {"propagating_vgws", "network_interface_id"}
