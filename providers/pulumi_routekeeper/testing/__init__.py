"""Running a Pulumi program on the real engine against the sandbox. Needs the `sandbox` extra."""

from pulumi_routekeeper.testing.cli import pulumi_command
from pulumi_routekeeper.testing.stack import LocalStack

__all__ = ["LocalStack", "pulumi_command"]
