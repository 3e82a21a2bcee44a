"""Runs work in the background of a program, once for each run, or at the program's end."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import pulumi

from pulumi_routekeeper import sdk
from pulumi_routekeeper.resources.errors import ProgramError, awaited_without_traceback

T = TypeVar("T")

_MOST_REASONS = 5
_NO_DELETES = "This run deletes nothing, since that could take a route that is still needed."


def start(work: Awaitable[T]) -> "asyncio.Future[T]":
    """Begin `work` now, so that many can await its result."""
    return asyncio.ensure_future(awaited_without_traceback(work))


def in_thread(work: Callable[[], T]) -> "asyncio.Future[T]":
    """Begin `work` in a thread at once. A task would wait until the program's own code returns."""
    return asyncio.get_event_loop().run_in_executor(None, copy_context().run, work)


def require(work: Awaitable[Any]) -> pulumi.Output[Any]:
    """Make the program wait for `work`, and fail with it, even if nothing uses its result."""
    return pulumi.Output.from_input(start(work))


def once_a_run(work: Callable[[], Awaitable[T]]) -> Callable[[], "asyncio.Future[T]"]:
    """Begin `work` for a run's first caller, and share its result with the others."""
    return one_for_each_run(lambda: start(work()))


def one_for_each_run(make: Callable[[], T]) -> Callable[[], T]:
    """Share one value among a run's callers. Inline programs share a process, but not a loop."""
    results: dict[asyncio.AbstractEventLoop, T] = {}

    def shared() -> T:
        if (loop := asyncio.get_event_loop()) not in results:
            # A result may hold a stack's secrets, and must not outlast its run for long.
            for ended in [each for each in list(results) if each.is_closed()]:
                results.pop(ended, None)
            results[loop] = make()
        return results[loop]

    return shared


@dataclass
class _AtTheEnd:
    """Holds what one run does when its program has nothing else left to do."""

    reasons_to_fail: list[str] = field(default_factory=list)
    callbacks: list[Callable[[], None]] = field(default_factory=list)


_ends: WeakKeyDictionary[asyncio.AbstractEventLoop, _AtTheEnd] = WeakKeyDictionary()


def fail_at_the_end(reason: str) -> None:
    """Fail the program when all else is done, which keeps the engine from deleting anything."""
    # To fail at once would cut `--continue-on-error` short.
    _end().reasons_to_fail.append(reason)


def call_before_the_deletes(callback: Callable[[], None], *, is_first: bool = False) -> None:
    """Call `callback` when all else is done. An engine that has failed no longer listens then.

    A callback that may stop the run must be first, as the others take the deletes for certain.
    """
    callbacks = _end().callbacks
    callbacks.insert(0 if is_first else len(callbacks), callback)


def _end() -> _AtTheEnd:
    loop = asyncio.get_running_loop()
    if loop in _ends:
        return _ends[loop]
    end = _ends[loop] = _AtTheEnd()

    async def finish() -> None:
        while others := list(filter(sdk.is_awaited_by_program, asyncio.all_tasks() - own_tasks)):
            await asyncio.wait(others)
        del _ends[loop]
        if reasons := end.reasons_to_fail:
            more = len(reasons) - _MOST_REASONS
            lines = [*reasons[:_MOST_REASONS], *([f"And {more} more."] if more > 0 else [])]
            raise ProgramError("\n".join([*lines, _NO_DELETES]))
        for callback in end.callbacks:
            callback()

    before = asyncio.all_tasks()
    require(finish())
    own_tasks = asyncio.all_tasks() - before
    return end
