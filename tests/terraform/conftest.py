"""Provides the engines, the plugin and the sandbox to these tests."""

import json

import pytest

from routekeeper.sandbox import Sandbox
from terraform_routekeeper import SOURCE
from terraform_routekeeper.mirror import install
from tests.terraform.direct import Direct
from tests.terraform.in_process import HurriedClock, InProcessWorkspace
from tests.terraform.workspace import Workspace


@pytest.fixture
def sandbox(request):
    """Waits are short, unless `real_engine` asks for the plugin as a process of its own."""
    is_real = request.node.get_closest_marker("real_engine")
    with Sandbox(clock=None if is_real else HurriedClock()) as started:
        yield started


@pytest.fixture(scope="session")
def mirror(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mirror")
    install(folder)
    return folder


@pytest.fixture(scope="session")
def schema(tmp_path_factory, mirror):
    """As an engine gives it to editors and to code generators."""
    with Sandbox() as sandbox:
        tofu = Workspace(tmp_path_factory.mktemp("schema"), mirror, sandbox)
        tofu.init()
        return json.loads(tofu.run("providers schema", "-json"))["provider_schemas"][SOURCE]


@pytest.fixture(scope="session")
def shared_network():
    """For `direct`: moto keeps it, while each sandbox has its own routing."""
    with Sandbox() as sandbox:
        yield sandbox.network()


@pytest.fixture
def direct(tmp_path):
    return Direct(tmp_path)


@pytest.fixture
def empty_workspace(tmp_path, mirror, sandbox, engine):
    # Another process could not share a hurried clock.
    workspace = InProcessWorkspace if isinstance(sandbox.clock, HurriedClock) else Workspace
    return workspace(tmp_path, mirror, sandbox, engine)


@pytest.fixture
def tofu(empty_workspace):
    """OpenTofu, and under `both_engines` Terraform too."""
    empty_workspace.init()
    return empty_workspace
