"""Legacy transformations that were written for pulumi-aws."""

import pulumi
import pytest
from pulumi import Alias, CustomTimeouts, Output, ResourceOptions, ResourceTransformationResult

from pulumi_routekeeper import Route, RouteTable, Tier, VpcRouting
from tests.program.support import APPLIANCE, NAT, mocked


def tagging(args):
    if not hasattr(args.resource, "tags"):
        return None
    args.props["tags"] = {**(args.props["tags"] or {}), "team": "net"}
    return ResourceTransformationResult(args.props, args.opts)


def route(*transformations):
    opts = ResourceOptions(transformations=list(transformations))
    return Route("r", opts, route_table_id="rtb-1", destination="::/0", gateway_id="igw-1")


def test_a_stack_transformation_tags_every_table_and_nothing_else():
    def program():
        pulumi.runtime.register_stack_transformation(tagging)
        RouteTable("tagged", vpc_id="vpc-1", tags={"a": "b"}, routes=[NAT])
        tiers = {"app": Tier(subnets={"a": "subnet-1"}, egress="none")}
        VpcRouting("net", vpc_id="vpc-1", tiers=tiers)
        return RouteTable("bare", vpc_id="vpc-1").tags_all

    run = mocked(program)

    assert {name: each["tags"] for name, each in run.inputs.items() if "tags" in each} == {
        "tagged": {"a": "b", "team": "net"},
        "net[app][a]": {"Name": "net-app-a", "team": "net"},
        "bare": {"team": "net"},
    }
    assert run.result == {"team": "net"}


def test_an_unset_argument_takes_the_default_that_a_transformation_gives():
    def tag(args):
        args.props["tags"] = {**args.props.get("tags", {}), "team": "net"}

    opts = ResourceOptions(transformations=[tag])

    assert mocked(lambda: RouteTable("t", opts, vpc_id="vpc-1").tags).result == {"team": "net"}


@pytest.mark.parametrize("name", ["gateway_id", "gatewayId"])
def test_an_argument_is_read_and_changed_under_either_name(name):
    def retarget(args):
        return ResourceTransformationResult({**args.props, name: args.props[name] + "f"}, args.opts)

    run = mocked(lambda: route(retarget).gateway_id)

    assert run.result == run.inputs["r"]["gatewayId"] == "igw-1f"
    assert "gateway_id" not in run.inputs["r"]


def test_a_tables_routes_can_be_rewritten():
    def extend(args):
        if hasattr(args.resource, "routes"):
            assert args.resource.routes is args.resource.arn is None
            args.props["routes"] = [*args.props["routes"], APPLIANCE]

    opts = ResourceOptions(transformations=[extend])

    run = mocked(lambda: RouteTable("t", opts, vpc_id="vpc-1", routes=[NAT]))

    assert run.inputs.keys() == {"t", "t-0.0.0.0/0", "t-10.9.0.0/16"}


def test_what_a_transformation_sets_means_what_it_would_as_an_argument():
    def reoption(args):
        opts = ResourceOptions(
            ignore_changes=["gateway_id"],
            custom_timeouts=CustomTimeouts(delete="1m"),
            aliases=[Alias(name="old")],
            delete_before_replace=True,
        )
        return ResourceTransformationResult(
            args.props | {"gateway_id": Output.secret("igw-2")}, opts
        )

    def program():
        pulumi.runtime.register_stack_transformation(reoption)
        return route().routekeeper

    run = mocked(program)

    request = run.requests["r"]
    assert "gatewayId" in request.ignoreChanges
    assert not request.deleteBeforeReplace
    assert ("old", "aws:ec2/route:Route") in [(a.spec.name, a.spec.type) for a in request.aliases]
    assert run.result["timeouts"] == {"delete": 60}
    assert run.result["secrets"] == ["gatewayId"]
    assert run.result["ignoreTarget"]
