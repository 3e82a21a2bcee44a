pytest_plugins = ["pulumi_routekeeper.testing.fixtures"]
