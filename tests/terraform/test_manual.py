"""The examples in the manual do what the manual says."""

import json

import pytest

from tests.cli.support import Hub
from tests.terraform import manual


@pytest.fixture
def first_example(empty_workspace, network):
    tofu = empty_workspace
    names = ("vpc_id", "subnet_id", "nat_gateway_id", "peering_id")
    tofu.environment |= {f"TF_VAR_{name}": getattr(network, name) for name in names}
    tofu.write(manual.REQUIRED_PROVIDERS, manual.ROUTES)
    tofu.run("init", f"-plugin-dir={tofu.mirror}")
    return tofu


@pytest.mark.real_engine
def test_the_first_example_routes_a_subnet_and_survives_a_new_table(
    first_example, sandbox, network
):
    tofu = first_example

    tofu.apply()

    table = sandbox.truth.associations(network.vpc_id)[network.subnet_id]
    routes = {"0.0.0.0/0": network.nat_gateway_id, "10.9.0.0/16": network.peering_id}
    assert sandbox.truth.routes(table) == routes
    assert sandbox.writes[-1] == "AssociateRouteTable"

    tofu.apply(options=["-replace=routekeeper_route_table.private"])

    assert sandbox.truth.subnet_routes(network.subnet_id) == routes
    assert table not in sandbox.truth.tables(network.vpc_id)
    assert "DeleteRoute" not in sandbox.writes
    tofu.plan(status=0)


@pytest.mark.both_engines
def test_the_plan_names_what_the_apply_writes(first_example, sandbox, network):
    tofu, other_nat = first_example, network.new_nat_gateway()
    tofu.apply()
    tofu.environment["TF_VAR_nat_gateway_id"] = other_nat
    without_peer = manual.ROUTES.replace('"10.9.0.0/16" = var.peering_id', "")

    said = tofu.apply(manual.REQUIRED_PROVIDERS, without_peer)

    assert " ".join(manual.PLAN.split()) in said
    assert sandbox.writes == ["ReplaceRoute", "DeleteRoute"]
    assert sandbox.truth.subnet_routes(network.subnet_id) == {"0.0.0.0/0": other_nat}


@pytest.mark.both_engines
@pytest.mark.real_engine
def test_the_module_test_passes_only_with_the_right_route(first_example, sandbox):
    tofu = first_example
    (tofu.folder / "routing.tftest.hcl").write_text(manual.MODULE_TEST)

    assert "1 passed, 0 failed" in tofu.run("test")
    assert sandbox.calls == []

    tofu.write(manual.REQUIRED_PROVIDERS, manual.ROUTES.replace("var.nat_gateway_id", '"igw-1"'))
    assert "does not lead to the NAT gateway" in tofu.run("test", status=1)


@pytest.mark.both_engines
def test_the_hub_removes_a_way_to_a_spoke_only_after_it_has_moved(tofu, sandbox, network):
    hub = Hub(sandbox, network, "apps", "beta", default_tables=True)
    tofu.environment["TF_VAR_transit_gateway_id"] = hub.id

    def apply(**segments):
        spokes = {k: {"attachment": hub.attachments[k], "segment": v} for k, v in segments.items()}
        tofu.environment["TF_VAR_spokes"] = json.dumps(spokes)
        return tofu.apply(manual.HUB)

    assert "cannot move an attachment atomically" in apply(apps="prod", beta="prod")
    apply(apps="prod", beta="dev")

    assert [write.partition("Transit")[0] for write in sandbox.writes] == [
        "Disassociate",
        "Associate",
        "Disable",
    ]
    assert hub.routes() == {"apps": {"10.1.0.0/16": hub.attachments["apps"]}, "beta": {}}


def test_the_moved_example_keeps_its_subnet_off_a_table_whose_route_fails(tofu, sandbox, network):
    names = ("vpc_id", "subnet_id", "nat_gateway_id")
    tofu.environment |= {f"TF_VAR_{name}": getattr(network, name) for name in names}
    variables = "".join(f'variable "{name}" {{}}\n' for name in names)
    routing = manual.MOVED_ROUTING.partition("moved {")[0]
    tofu.apply(variables, routing)
    sandbox.obstruct("CreateRoute", "UnauthorizedOperation")
    renamed = routing.replace('table" "private"', 'table" "new"').replace(
        "table.private", "table.new"
    )

    tofu.apply(variables, renamed, status=1)

    assert sandbox.truth.subnet_routes(network.subnet_id) == {"0.0.0.0/0": network.nat_gateway_id}
