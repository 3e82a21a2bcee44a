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
