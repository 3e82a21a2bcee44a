"""The `routekeeper` command. Only `check-aws` writes."""
