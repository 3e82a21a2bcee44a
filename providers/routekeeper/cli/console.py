"""Gives a command its connections to EC2, and prints its messages."""

import json
import sys
from collections.abc import Callable
from dataclasses import replace

from routekeeper.ec2.aws_config import AwsConfig
from routekeeper.model.settings import Settings
from routekeeper.model.terms import EngineTerms
from routekeeper.rules.driver import Driver
from routekeeper.run import Run
from routekeeper.timing.operation import Operation

TIMEOUT_SECONDS = 30.0
# Progress is printed only after this long without a message.
_QUIET_SECONDS = 1.0
_TERMS = EngineTerms(timeout="--timeout", region="--region")


class Console:
    """The AWS options and the terminal of one run of the command."""

    def __init__(
        self,
        region: str | None,
        profile: str | None,
        endpoint: str | None,
        timeout_seconds: float | None,
        new_run: Callable[..., Run] = Run,
    ) -> None:
        self._aws = AwsConfig(region, profile, ec2_endpoint=endpoint, sts_endpoint=endpoint)
        seconds = TIMEOUT_SECONDS if timeout_seconds is None else timeout_seconds
        self.run = new_run(Settings(timeout_seconds=seconds), terms=_TERMS)
        self._last_message_at = self.run.clock.now()

    def driver(self, region: str = "") -> Driver:
        """Return the driver for `region`, or else for the command's own region."""
        return self.run.driver(replace(self._aws, region=region or self._aws.region))

    def operation(self) -> Operation:
        """Start an operation, whose calls are retried until --timeout."""
        return self.run.operation(self.say)

    def progress(self, message: str) -> None:
        """Print `message` only if the command has been silent for a while."""
        if self.run.clock.now() >= self._last_message_at + _QUIET_SECONDS:
            self.say(message)

    def say(self, message: str) -> None:
        """Print to standard error, so that a pipe gets only the result."""
        self._last_message_at = self.run.clock.now()
        print(message, file=sys.stderr, flush=True)


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2))


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 table" or "1,000 routes"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
