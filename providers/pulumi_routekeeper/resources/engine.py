"""Asks the engine for the stack's state, and sends reports through it to the provider.

Deletes depend on both, so a call that fails stops the run.
"""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress

import grpc
import pulumi

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin.report import Report
from pulumi_routekeeper.plugin.stack_state import StackState
from pulumi_routekeeper.provider import Provider
from pulumi_routekeeper.resources.errors import ProgramError
from pulumi_routekeeper.resources.tasks import in_thread, once_a_run

# The first with the ExistsResource call, which carries the reports.
OLDEST_CLI = "3.269.0"
# This is made here, because the SDK patches the pickle module meanwhile, which is not thread-safe.
_PICKLED_PROVIDER = sdk.pickled(Provider)


def is_writing() -> bool:
    """Tell whether this is an update on a real engine, and not a preview or a mock."""
    return not pulumi.runtime.is_dry_run() and not sdk.is_mocked()


@once_a_run
def stack_state() -> Awaitable[StackState]:
    """Return the stack's state, once the provider has it too. Every resource waits for this."""
    if not sdk.is_mocked():
        # The provider's process then starts while state is read, and while the program goes on.
        in_thread(_start_provider)
    return in_thread(_read_and_report_state)


async def send(report: Report) -> bool:
    """Send a report to the provider, and return the answer to its question."""
    return await asyncio.to_thread(_send, report)


async def was_skipped(urn: str) -> bool:
    """Tell whether a resource that has no outputs was skipped, because a dependency failed."""
    # A resource that `--target` left out has no outputs either, but the engine knows of it.
    try:
        await asyncio.to_thread(sdk.invoke, "pulumi:pulumi:getResource", {"urn": urn})
    except grpc.RpcError as error:
        if "unknown resource" in str(error.details()):
            return True
        raise ProgramError(
            f"Routekeeper could not tell what became of {urn}, so this run deletes nothing. Run "
            f"again. The engine said: {error.details()}"
        ) from None
    return False


def _start_provider() -> None:
    # If this fails, so does the first call that matters.
    with suppress(ProgramError):
        _send(Report())


def _read_and_report_state() -> StackState:
    if sdk.is_mocked():
        return StackState()
    _require_recent_cli()
    name = "/".join((pulumi.get_organization(), pulumi.get_project(), pulumi.get_stack()))
    try:
        reply = sdk.invoke("pulumi:pulumi:readStackResourceOutputs", {"stackName": name})
    except grpc.RpcError as error:
        raise ProgramError(
            f"Routekeeper could not read the state of {name}, so it wrote nothing. It needs that "
            "to tell a rename from a delete. Allow these credentials to read the stack and its "
            f"secrets, and run again. The engine said: {error.details()}"
        ) from None
    stack = StackState({urn: each["outputs"] for urn, each in reply["outputs"].items()})
    if own_part := stack.for_the_provider():
        _send(Report(stack_state=own_part))
    return stack


def _send(report: Report) -> bool:
    try:
        return sdk.resource_exists(report.to_props() | {sdk.PROVIDER_KEY: _PICKLED_PROVIDER})
    except grpc.RpcError as error:
        raise ProgramError(
            "Routekeeper's program could not reach its provider, so this run deletes nothing. "
            f"Run again. The engine said: {error.details()}"
        ) from None


def _require_recent_cli() -> None:
    try:
        pulumi.require_pulumi_version(f">={OLDEST_CLI}")
    except Exception as error:  # the SDK raises nothing more exact
        raise ProgramError(
            f"Routekeeper needs version {OLDEST_CLI} or later of the Pulumi CLI. Nothing was "
            f"written. Upgrade the CLI. The engine said: {error}"
        ) from None
