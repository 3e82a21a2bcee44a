import pytest

from tests.engine.support import without_idle_commands

pytest_plugins = ["pulumi_routekeeper.testing.fixtures", "tests.variants"]


@pytest.fixture
def stack(stack):
    return without_idle_commands(stack)


@pytest.fixture
def table(sandbox, network):
    return sandbox.new_table(network.vpc_id)
