"""A command's way to EC2, and to its user."""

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
# Work that is over sooner needs no word of progress.
_QUIET_SECONDS = 1.0
_TERMS = EngineTerms(timeout="--timeout", region="--region")


class Console:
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
        self._spoke_at = self.run.clock.now()

    def driver(self, region: str = "") -> Driver:
        return self.run.driver(replace(self._aws, region=region or self._aws.region))

    def operation(self) -> Operation:
        return self.run.operation(self.say)

    def progress(self, message: str) -> None:
        if self.run.clock.now() >= self._spoke_at + _QUIET_SECONDS:
            self.say(message)

    def say(self, message: str) -> None:
        """Beside the result, so that a pipe gets only that."""
        self._spoke_at = self.run.clock.now()
        print(message, file=sys.stderr, flush=True)


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
