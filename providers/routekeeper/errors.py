"""Defines the errors that a user is shown. Any other exception is a bug in Routekeeper."""

from collections.abc import Iterable
from typing import NamedTuple


class RoutekeeperError(Exception):
    """Reports a failure, with a message that names the cause and the fix."""


class Problem(NamedTuple):
    """Says what is wrong with one argument."""

    argument: str
    message: str


class BadInput(RoutekeeperError):
    """Reports every problem in one declaration, before any write."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__("\n".join(f"{name}: {message}" for name, message in self.problems))


class Conflict(RoutekeeperError):
    """The slot belongs to someone else."""


class Ec2Error(RoutekeeperError):
    """EC2 refused a call, or never answered it."""

    def __init__(self, message: str, *, code: str, detail: str, resent: bool) -> None:
        super().__init__(message)
        self.code = code
        self.detail = detail
        # An earlier attempt lost its reply, so EC2 may be refusing a repeat of that write.
        self.resent = resent


class NoRegion(RoutekeeperError):
    """Says that no region is set. The catcher words the message, as each engine has its setting."""
