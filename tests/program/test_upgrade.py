"""What a program written for release 1 may rely on."""

from pulumi import Output

from pulumi_routekeeper import RouteTable
from tests.program.support import mocked


def test_a_secret_gateways_child_answers_to_its_old_name():
    run = mocked(lambda: RouteTable("t", vpc_id="vpc-1", propagating_vgws=[Output.secret("vgw-1")]))

    [child] = (request for name, request in run.requests.items() if name != "t")
    assert "vgw-1" not in child.name
    assert [alias.spec.name for alias in child.aliases] == ["t-vgw-1"]
