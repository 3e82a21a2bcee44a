"""pytest fixtures. Load them with `pytest_plugins = ["pulumi_routekeeper.testing.fixtures"]`."""

from pathlib import Path

import pytest

from pulumi_routekeeper.testing import LocalStack
from routekeeper.sandbox import Sandbox

pytest_plugins = ["routekeeper.sandbox.fixtures"]


@pytest.fixture
def stack(sandbox: Sandbox, tmp_path: Path) -> LocalStack:
    return LocalStack(sandbox, tmp_path / "stack")
