import pytest


@pytest.fixture
def table(sandbox, network):
    return sandbox.new_table(network.vpc_id)
