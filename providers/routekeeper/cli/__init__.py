"""The `routekeeper` command. It only reads."""
