"""Makes Pulumi show a user's mistake as a message, and not as a traceback."""

from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import pulumi

from routekeeper.errors import BadInput, RoutekeeperError

T = TypeVar("T")


class ProgramError(RoutekeeperError, pulumi.RunError):
    """Stops the program. Pulumi prints only the message of a RunError."""


class _BadProgramInput(BadInput, pulumi.RunError):
    """Stops the program as `ProgramError` does, and can still be caught as `BadInput`."""


@contextmanager
def without_traceback() -> Iterator[None]:
    """Raise any error of Routekeeper's again as a RunError. A bug keeps its traceback."""
    try:
        yield
    except BadInput as error:
        raise _BadProgramInput(error.problems) from None
    except RoutekeeperError as error:
        raise ProgramError(str(error)) from None


async def awaited_without_traceback(work: Awaitable[T]) -> T:
    with without_traceback():
        return await work
