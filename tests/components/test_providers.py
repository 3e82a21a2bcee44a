"""A component reads EC2 as the `aws.Provider` that its children write as."""

import pytest
from pulumi import ResourceOptions, ResourceTransformationResult

from pulumi_routekeeper import Tier, VpcRouting
from tests.engine import test_providers
from tests.engine.support import ANYWHERE, fails_saying
from tests.engine.test_identity import OTHER_ACCOUNT
from tests.engine.test_providers import REGION, WAYS, setting

_aws_plugin, provider, spoke = (
    test_providers._aws_plugin,
    test_providers.provider,
    test_providers.spoke,
)


def to_the_children_only(provider):
    give = setting(ResourceTransformationResult, provider=provider)
    return ResourceOptions(
        transformations=[lambda args: give(args) if "dynamic" in args.type_ else None]
    )


@pytest.mark.parametrize(
    "give",
    [
        WAYS["provider"],
        WAYS["a parent"],
        to_the_children_only,
        pytest.param(WAYS["the stack's transform"], marks=pytest.mark.real_engine),
    ],
)
def test_the_loss_check_reads_the_providers_account(stack, sandbox, spoke, give):
    there = {"account_id": OTHER_ACCOUNT, "region": REGION}
    table = sandbox.act("CreateRouteTable", VpcId=spoke.vpc_id, **there)["RouteTable"]
    in_table = {"RouteTableId": table["RouteTableId"], **there}
    sandbox.act("CreateRoute", DestinationCidrBlock=ANYWHERE, GatewayId=spoke.gateway, **in_table)
    sandbox.act("AssociateRouteTable", SubnetId=spoke.subnet_id, **in_table)
    spoke.new_interface()

    def program():
        VpcRouting(
            "net",
            give(spoke.provider()),
            vpc_id=spoke.vpc_id,
            tiers={"app": Tier(subnets={"a": spoke.subnet_id}, egress="none")},
            on_conflict="replace",
            on_loss="fail",
        )

    with fails_saying(spoke.subnet_id, ANYWHERE):
        stack.preview(program)
