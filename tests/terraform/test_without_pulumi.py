"""Pulumi is installed with Routekeeper, and a Terraform user never waits for it to load."""

import pytest

from tests.terraform import manual
from tests.terraform.pythons import Python
from tests.terraform.workspace import resource


@pytest.mark.real_engine
def test_the_plugin_and_the_command_never_import_pulumi(empty_workspace, sandbox, network, table):
    tofu, python = empty_workspace, Python(empty_workspace.folder / "venv")
    tofu.environment.pop("PYTHONPATH", None)
    # No `except` can hide this.
    (python.packages / "pulumi.py").write_text("import os; os._exit(77)")
    python.run(tofu, "-c", "from pulumi_routekeeper import Route", status=77)
    routes = {"0.0.0.0/0": network.internet_gateway_id}

    python.install(tofu)
    tofu.write(
        manual.REQUIRED_PROVIDERS,
        resource("routes", route_table_id=table, routes=routes),
        resource("route_table_association", route_table_id=table, subnet_id=network.subnet_id),
    )
    tofu.run("init")
    tofu.apply()

    def routekeeper(*arguments):
        return python.run(tofu, "-m", "routekeeper", *arguments)

    assert sandbox.truth.subnet_routes(network.subnet_id) == routes
    routekeeper("audit", "terraform.tfstate")
    assert table in routekeeper("trace", "--from", network.subnet_id, "--to", "192.0.2.1")
    assert "from pulumi_routekeeper import" in routekeeper("adopt", "--vpc", network.vpc_id)
