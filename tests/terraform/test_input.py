"""Bad input is refused before any write, on the argument at fault."""

import json

import pytest

from routekeeper.sandbox import Sandbox
from tests.terraform.workspace import Workspace, block, provider, resource

ROUTE = {"route_table_id": "rtb-1", "destination_cidr_block": "10.9.0.0/16"}
TO_GATEWAY = ROUTE | {"gateway_id": "igw-1"}
TABLE = {"vpc_id": "vpc-1"}
INLINE = 'route {\ncidr_block = "10.9.0.0/16"\ngateway_id = "nat-1"\n}'

# The type, its arguments, the argument at fault and what the error says.
CASES = {
    "host_bits": (
        "route",
        TO_GATEWAY | {"destination_cidr_block": "10.9.3.7/16"},
        "destination_cidr_block",
        "Did you mean 10.9.0.0/16?",
    ),
    "wrong_argument": ("route", ROUTE | {"gateway_id": "nat-1"}, "gateway_id", "in nat_gateway_id"),
    "two_targets": ("route", TO_GATEWAY | {"target": "nat-1"}, "target", "exclude each other"),
    "region": ("route", TO_GATEWAY | {"region": "Ireland"}, "region", "like eu-west-1"),
    "on_conflict": ("route", TO_GATEWAY | {"on_conflict": "x"}, "on_conflict", '"adopt" or'),
    "timeout": (
        "route",
        TO_GATEWAY | {"body": 'timeouts { create = "10" }'},
        "timeouts",
        "like 90s",
    ),
    "spelled_twice": (
        "routes",
        {"route_table_id": "rtb-1", "routes": {"::/0": "igw-1", "::0/0": "igw-1"}},
        "routes",
        "::/0 is declared 2 times",
    ),
    "empty_key": (
        "routes",
        {"route_table_id": "rtb-1", "routes": {"": "igw-1"}},
        "routes",
        "a key is empty",
    ),
    "beside_an_unknown_table": (
        "routes",
        {"route_table_id": "${uuid()}", "routes": {"::/0": "subnet-1"}},
        "routes",
        "at ::/0: [secret] is not a route target",
    ),
    "inline": (
        "route_table",
        TABLE | {"body": INLINE},
        "route",
        "at 10.9.0.0/16: [secret] belongs",
    ),
    "inline_without_a_destination": (
        "route_table",
        TABLE | {"body": 'route { gateway_id = "igw-1" }'},
        "route",
        "Set destination or cidr_block or ipv6_cidr_block or destination_prefix_list_id",
    ),
    "instance_beside_a_gateway": (
        "route",
        TO_GATEWAY | {"instance_id": "i-1"},
        "gateway_id",
        "exclude each other",
    ),
    "tag": ("route_table", TABLE | {"tags": {"aws:x": "y"}}, "tags", "reserved prefix"),
    "vgw": ("route_table", TABLE | {"propagating_vgws": ["igw-1"]}, "propagating_vgws", "vgw-0123"),
    "empty": ("route_table", {"vpc_id": " "}, "vpc_id", "missing"),
    "subnet": (
        "route_table_association",
        {"route_table_id": "rtb-1", "subnet_id": "vpc-1"},
        "subnet_id",
        "like subnet-0123abcd",
    ),
}


@pytest.fixture(scope="module")
def diagnostics(tmp_path_factory, mirror):
    with Sandbox() as sandbox:
        tofu = Workspace(tmp_path_factory.mktemp("input"), mirror, sandbox)
        tofu.init()
        blocks = {name: resource(kind, name, **given) for name, (kind, given, *_) in CASES.items()}
        tofu.write(*blocks.values())
        found = json.loads(tofu.run("validate", "-json", status=1))["diagnostics"]
        # Validation leaves IDs to the plan, which an invalid configuration never reaches.
        invalid = {each["address"].partition(".")[2] for each in found}
        assert invalid >= {"host_bits", "spelled_twice", "tag", "timeout"}
        tofu.write(*(text for name, text in blocks.items() if name not in invalid))
        with tofu.start("plan", "-json") as plan:
            lines = list(map(json.loads, plan.stdout))
        return found + [each["diagnostic"] for each in lines if each["@level"] == "error"]


@pytest.mark.parametrize("name", CASES)
def test_a_bad_argument_is_named_with_its_fix(diagnostics, name):
    _, given, argument, advice = CASES[name]

    [found] = [each for each in diagnostics if each["address"].endswith(f".{name}")]

    assert found["summary"] == f"Invalid {argument}"
    assert advice in found["detail"]
    assert not found["detail"].endswith("?.")
    # For a nested block, tofu can only point at the resource.
    assert "body" in given or argument in found["snippet"]["code"]


def test_every_problem_in_the_provider_block_is_reported(tofu):
    bad = provider('assume_role { role_arn = "admin" }', endpoint="localhost", settle_seconds=-1)

    said = tofu.plan(bad, resource("route", **TO_GATEWAY), status=1)

    for advice in ("expected a role_arn like", "expected a URL like", "0 or more"):
        assert advice in said


@pytest.mark.real_engine
def test_a_plan_refuses_an_account_that_is_ruled_out(tofu):
    elsewhere = provider(allowed_account_ids=["111111111111"])

    assert "IDs rule out" in tofu.plan(elsewhere, resource("route", **TO_GATEWAY), status=1)


def test_two_resources_cannot_declare_one_route_or_one_owner(tofu):
    said = tofu.plan(
        resource("route", **TO_GATEWAY),
        resource("routes", route_table_id="rtb-1", routes={"10.9.0.0/16": "igw-1"}),
        resource("route_table", count=2, owner="private", **TABLE),
        status=1,
    )

    assert "The route 10.9.0.0/16 in rtb-1 is declared twice" in said
    assert "The table owner 'private' in vpc-1 is declared twice" in said


@pytest.mark.parametrize("engine", ["opentofu", "terraform"])  # their mocks have little in common
@pytest.mark.real_engine
def test_a_module_is_tested_with_a_mock_whose_ids_are_random_letters(tofu, sandbox):
    table, made_up = "${routekeeper_route_table.it.id}", "${routekeeper_route_table.it.owner_id}"
    hub = {"transit_gateway_route_table_id": "${routekeeper_transit_gateway_route_table.it.id}"}
    inline = block("route", cidr_block=made_up, gateway_id=made_up)
    tofu.write(
        resource("route_table", vpc_id="vpc-mock"),
        resource("route_table", "empty", vpc_id="vpc-mock", route=[]),
        resource("route_table", "inline", inline, vpc_id=made_up, propagating_vgws=[made_up]),
        resource("route", route_table_id=table, destination="::/0", target=made_up, region=made_up),
        resource("routes", route_table_id=table, routes={"::/0": made_up, made_up: made_up}),
        resource("route_table_association", route_table_id=table, subnet_id=made_up),
        resource("main_route_table_association", route_table_id=table, vpc_id=made_up),
        resource("transit_gateway_route_table", transit_gateway_id=made_up),
        resource("transit_gateway_route", destination_cidr_block=made_up, blackhole=True, **hub),
    )
    is_in_table = "condition = routekeeper_route.it.route_table_id == routekeeper_route_table.it.id"
    check = block("assert", is_in_table, error_message="It is in another table.")
    is_empty = "condition = length(routekeeper_route_table.empty.route) == 0"
    has_none = block("assert", is_empty, error_message="It has routes.")
    real = 'defaults = { account_id = "123456789012", actual_region = "us-east-1" }'
    defaults = "".join(
        block(f'mock_resource "routekeeper_{name}"', real) for name in ("route_table", "routes")
    )
    (tofu.folder / "main.tftest.hcl").write_text(
        block('mock_provider "routekeeper"', defaults)
        + block('run "first_plan"', f"command = plan\n{has_none}")
        + block('run "apply"', check)
        + block('run "plan"', f"command = plan\n{check}")
    )

    assert "3 passed, 0 failed" in tofu.run("test")
    assert sandbox.calls == []
