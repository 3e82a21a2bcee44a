import json

import pytest

from tests.cli.support import Hub
from tests.terraform import manual


def test_the_first_example_routes_a_subnet_and_survives_a_new_table(
    empty_workspace, sandbox, network
):
    tofu = empty_workspace
    names = ("vpc_id", "subnet_id", "nat_gateway_id", "peering_id")
    tofu.environment |= {f"TF_VAR_{name}": getattr(network, name) for name in names}
    tofu.write(manual.REQUIRED_PROVIDERS, manual.ROUTES)
    tofu.run("init", f"-plugin-dir={tofu.mirror}")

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
