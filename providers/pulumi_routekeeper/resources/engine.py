"""What a program can learn from the engine, and tell it, besides its resources."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import wraps
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import grpc
import pulumi
from google.protobuf.json_format import MessageToDict
from pulumi.dynamic.dynamic import PROVIDER_KEY, serialize_provider
from pulumi.runtime import rpc_manager
from pulumi.runtime.mocks import MockMonitor
from pulumi.runtime.proto import resource_pb2
from pulumi.runtime.rpc import is_rpc_secret, unwrap_rpc_secret
from pulumi.runtime.settings import get_monitor

from pulumi_routekeeper.plugin.state import Props
from pulumi_routekeeper.provider import Provider

T = TypeVar("T")

_MOST_REASONS = 5
# An older CLI, or a run that has already ended.
_NOBODY_THERE = (grpc.StatusCode.UNIMPLEMENTED, grpc.StatusCode.UNAVAILABLE)
# By event loop, since inline programs share a process.
_reasons: WeakKeyDictionary[asyncio.AbstractEventLoop, list[str]] = WeakKeyDictionary()


def once_a_run(work: Callable[[], Awaitable[T]]) -> Callable[[], "asyncio.Future[T]"]:
    results: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Future[T]] = WeakKeyDictionary()

    @wraps(work)
    def shared() -> "asyncio.Future[T]":
        if (loop := asyncio.get_running_loop()) not in results:
            results[loop] = asyncio.ensure_future(work())
        return results[loop]

    return shared


def is_mocked() -> bool:
    return get_monitor() is None or isinstance(get_monitor(), MockMonitor)


def is_writing() -> bool:
    return not pulumi.runtime.is_dry_run() and not is_mocked()


def see_through(work: Awaitable[Any]) -> pulumi.Output[Any]:
    """The program waits for an output, and fails with it, though nothing uses it."""
    return pulumi.Output.from_input(work)


async def was_skipped(urn: str) -> bool:
    """For a resource without outputs. One that `--target` left out still took a step."""
    request = resource_pb2.ResourceInvokeRequest(tok="pulumi:pulumi:getResource")
    request.args.update({"urn": urn})
    return "unknown resource" in await _error_of(lambda monitor: monitor.Invoke(request))


@once_a_run
async def stored_outputs() -> dict[str, Props] | None:
    """By URN, from this stack's own state, with secrets still marked. None if that is refused."""
    request = resource_pb2.ResourceInvokeRequest(tok="pulumi:pulumi:readStackResourceOutputs")
    stack = (pulumi.get_organization(), pulumi.get_project(), pulumi.get_stack())
    request.args.update({"stackName": "/".join(stack)})
    monitor: Any = get_monitor()
    try:
        reply = await asyncio.to_thread(monitor.Invoke, request)
    except grpc.RpcError:
        return None
    resources = MessageToDict(getattr(reply, "return"))["outputs"]
    return {urn: each["outputs"] for urn, each in resources.items()}


def plain(value: Any) -> Any:
    """Some of `stored_outputs`, without the marks on its secrets."""
    if is_rpc_secret(value):
        return plain(unwrap_rpc_secret(value))
    return {k: plain(each) for k, each in value.items()} if isinstance(value, Mapping) else value


async def tell_provider(message: Props) -> str:
    """In a read that leaves nothing in state. Gives its error, which is all that can come back."""
    request = resource_pb2.ExistsResourceRequest(type="pulumi-python:dynamic:Resource", id="?")
    request.properties.update(message | {PROVIDER_KEY: serialize_provider(Provider())})
    return await _error_of(lambda monitor: monitor.ExistsResource(request))


def fail_at_the_end(reason: str) -> None:
    """The engine then deletes nothing. Failing now would cut `--continue-on-error` short."""
    reasons = _reasons.setdefault(asyncio.get_running_loop(), [])
    reasons.append(reason)
    if len(reasons) > 1:
        return

    async def fail() -> None:
        while others := [task for task in asyncio.all_tasks() - own if _is_awaited(task)]:
            await asyncio.wait(others)
        more = len(reasons) - _MOST_REASONS
        lines = [*reasons[:_MOST_REASONS], *([f"And {more} more."] if more > 0 else [])]
        why = "This run deletes nothing, since that could take a route that is still declared."
        raise pulumi.RunError("\n".join([*lines, why]))

    before = asyncio.all_tasks()
    see_through(fail())
    own = asyncio.all_tasks() - before


def _is_awaited(task: "asyncio.Task[Any]") -> bool:
    """Pulumi ends a program when its outputs and calls are done, whatever else is running."""
    code = getattr(task.get_coro(), "cr_code", None)
    return code is not None and code.co_filename in (pulumi.output.__file__, rpc_manager.__file__)


async def _error_of(call: Callable[[Any], object]) -> str:
    # Not through the SDK's wrappers, which fail the program if an older CLI lacks the call.
    try:
        await asyncio.to_thread(call, get_monitor())
    except grpc.RpcError as error:
        return "" if error.code() in _NOBODY_THERE else str(error.details())
    return ""
