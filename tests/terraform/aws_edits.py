"""What the real AWS provider does, alone and beside ours. `make soak` runs this; CI does not."""

from dataclasses import replace

import pytest

from tests.terraform.edits import ANYWHERE, EDITS, Deployment, Gap
from tests.terraform.workspace import resource

# The AWS provider has no maps, so each of those edits is the same as another.
AWS_EDITS = {name: edit for name, edit in EDITS.items() if not edit.uses_maps}
pytestmark = pytest.mark.real_engine


@pytest.fixture
def engine():
    return "terraform"


@pytest.mark.parametrize("edit", AWS_EDITS.values(), ids=AWS_EDITS)
def test_the_aws_provider_has_the_gaps_on_record(empty_workspace, sandbox, network, edit):
    with Deployment(empty_workspace, sandbox, network, "aws") as deployment:
        gaps = deployment.make(edit)

    assert gaps == edit.with_aws or (edit.races and max(gaps) < Gap.LASTING)


def test_a_half_moved_stack_goes_to_one_table_as_the_error_advises(
    empty_workspace, sandbox, network
):
    edit = EDITS["go to one NAT gateway"]
    with Deployment(empty_workspace, sandbox, network, "routekeeper", "aws") as deployment:
        deployment.tofu.apply(*deployment.blocks(edit.before))

        said = deployment.apply_in_second_checkout(deployment.blocks(edit.after), status=1)
        assert "first keep the table, its routes and their targets" in said

        deployment.tofu.apply(*deployment.blocks(replace(edit.before, subnets=(0, 0))))
        deployment.tofu.apply(*deployment.blocks(edit.after))
        assert deployment.gaps == [Gap.NONE] * 2
        assert len(sandbox.truth.tables(network.vpc_id)) == 2

        # Now the associations go too, beside the routes.
        deployment.tofu.apply(resource("terraform_data"))
        assert len(sandbox.truth.tables(network.vpc_id)) == 1


@pytest.mark.parametrize("is_pinned", [False, True])
def test_a_default_tables_resource_empties_our_main_table_unless_it_is_pinned(
    empty_workspace, sandbox, is_pinned
):
    tofu, in_vpc = empty_workspace, {"vpc_id": "${aws_vpc.it.id}"}
    pin = "lifecycle { ignore_changes = [default_route_table_id] }" * is_pinned
    follows = {"default_route_table_id": "${aws_vpc.it.default_route_table_id}"}
    route = {"cidr_block": ANYWHERE, "gateway_id": "${aws_internet_gateway.it.id}"}
    tofu.init(with_aws=True)
    tofu.apply(
        resource("aws_vpc", cidr_block="10.0.0.0/16"),
        resource("aws_internet_gateway", **in_vpc),
        resource("aws_default_route_table", body=pin, **follows),
        resource("route_table", route=[route], **in_vpc),
        resource(
            "main_route_table_association",
            body="depends_on = [aws_default_route_table.it]",
            route_table_id="${routekeeper_route_table.it.id}",
            **in_vpc,
        ),
    )

    tofu.apply()

    assert (ANYWHERE in sandbox.truth.routes(tofu.state["route_table.it"]["id"])) == is_pinned

    # This is what the audit advises.
    text = (tofu.folder / "main.tf").read_text()
    follower = resource("aws_default_route_table", body=pin, **follows)
    tofu.apply(text.replace(follower, "").replace("aws_default_route_table.it", ""))
    assert ANYWHERE in sandbox.truth.routes(tofu.state["route_table.it"]["id"])
