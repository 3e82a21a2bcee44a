import pytest

pytest_plugins = ["pulumi_routekeeper.testing.fixtures"]


@pytest.fixture
def table(sandbox, network):
    return sandbox.new_table(network.vpc_id)
