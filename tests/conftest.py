import os

import pytest
from pulumi.runtime._grpc_settings import _GRPC_CHANNEL_OPTIONS

from pulumi_routekeeper.testing import LocalStack
from tests.engine.support import without_idle_commands
from tests.in_process.speed import share_service_models, shorten_waits
from tests.in_process.stack import InProcessStack

pytest_plugins = ["pulumi_routekeeper.testing.fixtures", "tests.variants"]

# gRPC shares connections by address, so an engine that gets an ended one's port would seem dead.
_GRPC_CHANNEL_OPTIONS.append(("grpc.use_local_subchannel_pool", 1))


@pytest.fixture
def pulumi_engine():
    """Names the variant of a test that is `on_both_engines`."""


@pytest.fixture
def stack(request, sandbox, tmp_path, monkeypatch, pulumi_engine):
    """A Pulumi stack on the in-process engine, or on the real CLI if the test asks for that."""
    # The provider's process must import the tests' own dynamic providers.
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath), prepend=os.pathsep)
    marked = request.node.get_closest_marker
    if marked("real_engine") or (
        request.config.getoption("real_engine") and not marked("in_process")
    ):
        return without_idle_commands(LocalStack(sandbox, tmp_path / "stack"))
    shorten_waits(monkeypatch)
    share_service_models(monkeypatch)
    return InProcessStack(sandbox, tmp_path / "stack")


@pytest.fixture
def table(sandbox, network):
    return sandbox.new_table(network.vpc_id)
