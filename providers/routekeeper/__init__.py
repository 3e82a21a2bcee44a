"""The rules that keep a route, free of any engine. Front ends start from `run.Run`."""
