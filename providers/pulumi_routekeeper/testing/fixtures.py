"""This pytest plugin offers the fixture `stack`, along with `sandbox` and `network`.

Load it with `pytest_plugins = ["pulumi_routekeeper.testing.fixtures"]`.
"""

from pathlib import Path

import pytest

from pulumi_routekeeper.testing import LocalStack
from routekeeper.sandbox import Sandbox

pytest_plugins = ["routekeeper.sandbox.fixtures"]


@pytest.fixture
def stack(sandbox: Sandbox, tmp_path: Path) -> LocalStack:
    """Return an empty stack whose AWS calls go to the sandbox."""
    return LocalStack(sandbox, tmp_path / "stack")
