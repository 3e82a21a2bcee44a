"""No everyday edit gives a subnet a longer gap than it has with the AWS provider."""

import pytest

from tests.terraform.edits import EDITS, Deployment


@pytest.mark.both_engines
@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_no_edit_is_worse_than_with_the_aws_provider(empty_workspace, sandbox, network, edit):
    with Deployment(empty_workspace, sandbox, network, "routekeeper") as deployment:
        gaps = deployment.make(edit)
        deployment.tofu.plan(status=0)

    assert gaps == edit.with_ours
    assert all(ours <= theirs for ours, theirs in zip(gaps, edit.with_aws, strict=True))
