from tests.cli.conftest import empty_workspace, mirror, routekeeper, tofu  # noqa: F401
