"""Provide pytest fixtures. Load them with `pytest_plugins = ["routekeeper.sandbox.fixtures"]`."""

from collections.abc import Iterator

import pytest

from routekeeper.sandbox import Network, Sandbox


@pytest.fixture
def sandbox() -> Iterator[Sandbox]:
    """Start a local EC2 in clear weather. Assign to its `weather` to change that."""
    with Sandbox() as started:
        yield started


@pytest.fixture
def network(sandbox: Sandbox) -> Network:
    """Create a VPC in the sandbox."""
    return sandbox.network()
