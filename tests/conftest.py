pytest_plugins = ["routekeeper.sandbox.fixtures"]
