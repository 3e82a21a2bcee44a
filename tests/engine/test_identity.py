"""Calls go where the rest of the stack's go, and state never holds a secret in plain."""

import boto3
import pulumi
import pytest
from pulumi import Output
from pulumi.automation import ConfigValue

from pulumi_routekeeper import Access, Route, RouteTable
from routekeeper.sandbox import Network
from tests.engine.support import ANYWHERE, SETTLED, default_route, fails_saying

OTHER_ACCOUNT = "222222222222"
ROLE = f"arn:aws:iam::{OTHER_ACCOUNT}:role/routing"


def files_of(tmp_path):
    return "".join(path.read_text() for path in (tmp_path / "stack/.pulumi").rglob("*.json"))


def network_in(sandbox, region, role=None):
    keys = {"aws_access_key_id": "sandbox", "aws_secret_access_key": "sandbox"}
    if role:
        sts = boto3.client("sts", region, endpoint_url=sandbox.url, **keys)
        issued = sts.assume_role(RoleArn=role, RoleSessionName="test")["Credentials"]
        keys["aws_access_key_id"] = issued["AccessKeyId"]
    return Network(boto3.client("ec2", region, endpoint_url=sandbox.url, **keys))


def test_the_stored_region_outranks_the_ambient_one(stack, sandbox, network, table):
    stack.up(default_route(table, network.nat_gateway_id))
    stack.configure(SETTLED | {"aws:region": "eu-west-1"})

    stack.up(default_route(table, network.peering_id), refresh=True)
    assert sandbox.writes == ["CreateRoute", "ReplaceRoute"]

    stack.destroy()
    assert sandbox.truth.routes(table) == {}


def test_another_account_is_refused(stack, sandbox, network, table):
    stack.up(default_route(table, network.nat_gateway_id))
    before = stack.resources["default"]["outputs"]
    stack.configure(SETTLED | {"aws:assumeRoles": [{"roleArn": ROLE}]})
    # A refresh or destroy takes its config from state, where an up puts it.
    stack.up()

    for command in (stack.refresh, stack.destroy):
        with fails_saying("lives in account 123456789012", OTHER_ACCOUNT):
            command()

    assert stack.resources["default"]["outputs"] == before
    assert len(sandbox.calls) == 2


def test_one_stack_routes_across_regions_and_accounts(stack, sandbox, network, tmp_path):
    far, spoke = network_in(sandbox, "eu-west-1"), network_in(sandbox, "us-east-1", ROLE)
    routes = [{"cidr_block": ANYWHERE, "transit_gateway_id": network.transit_gateway_id}]

    def program():
        access = Access(role_arn=ROLE, external_id="open-sesame")
        pulumi.export("far", RouteTable("far", vpc_id=far.vpc_id, region=" EU-West-1").arn)
        pulumi.export(
            "spoke", RouteTable("spoke", vpc_id=spoke.vpc_id, routes=routes, access=access).arn
        )

    stack.configure(SETTLED)
    stack.automation.set_config("aws:secretKey", ConfigValue("do-not-store", secret=True))
    outputs = stack.up(program).outputs
    stack.up(refresh=True, expect_no_changes=True)
    checkpoint = (tmp_path / "stack/.pulumi/stacks/test/test.json").read_text()
    stack.destroy()

    assert outputs["far"].value.startswith("arn:aws:ec2:eu-west-1:123456789012:route-table/rtb-")
    assert outputs["spoke"].value.startswith(f"arn:aws:ec2:us-east-1:{OTHER_ACCOUNT}:")
    assert ROLE in checkpoint
    assert "open-sesame" not in files_of(tmp_path)
    assert "do-not-store" not in checkpoint
    assert sandbox.writes.count("DeleteRouteTable") == 2


@pytest.mark.both_answers
@pytest.mark.real_engine
def test_a_secret_target_or_tag_stays_secret(stack, sandbox, network, table, tmp_path):
    nat = network.nat_gateway_id
    sandbox.act("CreateRoute", RouteTableId=table, DestinationCidrBlock=ANYWHERE, NatGatewayId=nat)

    def program():
        route = Route("r", route_table_id=table, destination=ANYWHERE, target=Output.secret(nat))
        tagged = RouteTable("t", vpc_id=network.vpc_id, tags={"owner": Output.secret("hush-hush")})
        listed = Output.secret([{"cidr_block": ANYWHERE, "nat_gateway_id": nat}])
        RouteTable("inline", vpc_id=network.vpc_id, routes=listed)
        pulumi.export("derived", [route.nat_gateway_id, tagged.tags_all])

    said = stack.up(program).stdout + stack.refresh().stdout
    stack.up(expect_no_changes=True)

    assert "Adopted the existing route" in said
    for secret in (nat, "hush-hush"):
        assert secret not in said + files_of(tmp_path)


def test_bad_config_stops_the_preview(stack, network, table):
    stack.configure({"routekeeper:settleSeconds": "soon", "aws:sharedConfigFiles": ["a", "b"]})

    with fails_saying("routekeeper:settleSeconds: expected a number", "aws:sharedConfigFiles"):
        stack.preview(default_route(table, network.nat_gateway_id))
