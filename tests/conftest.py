import pytest
from pulumi.runtime._grpc_settings import _GRPC_CHANNEL_OPTIONS

from tests.engine.support import without_idle_commands

pytest_plugins = ["pulumi_routekeeper.testing.fixtures", "tests.variants"]

# gRPC shares connections by address, so an engine that gets an ended one's port would seem dead.
_GRPC_CHANNEL_OPTIONS.append(("grpc.use_local_subchannel_pool", 1))


@pytest.fixture
def stack(stack):
    return without_idle_commands(stack)


@pytest.fixture
def table(sandbox, network):
    return sandbox.new_table(network.vpc_id)
