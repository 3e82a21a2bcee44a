"""Asks the engine for the stack's state, and sends reports through it to the provider.

Deletes depend on both, so a call that fails stops the run.
"""

import asyncio

import grpc
import pulumi

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin.report import Report
from pulumi_routekeeper.plugin.stack_state import StackState
from pulumi_routekeeper.provider import Provider
from pulumi_routekeeper.resources.errors import ProgramError
from pulumi_routekeeper.resources.tasks import once_a_run

# The first with the ExistsResource call, which carries the reports.
OLDEST_CLI = "3.269.0"


def is_writing() -> bool:
    """Tell whether this is an update on a real engine, and not a preview or a mock."""
    return not pulumi.runtime.is_dry_run() and not sdk.is_mocked()


@once_a_run
async def stack_state() -> StackState:
    """Return the stack's state, once the provider has it too. Every resource waits for this."""
    if sdk.is_mocked():
        return StackState()
    await _require_recent_cli()
    name = "/".join((pulumi.get_organization(), pulumi.get_project(), pulumi.get_stack()))
    try:
        reply = await sdk.invoke("pulumi:pulumi:readStackResourceOutputs", {"stackName": name})
    except grpc.RpcError as error:
        raise ProgramError(
            f"Routekeeper could not read the state of {name}, so it wrote nothing. It needs that "
            "to tell a rename from a delete. Allow these credentials to read the stack and its "
            f"secrets, and run again. The engine said: {error.details()}"
        ) from None
    stack = StackState({urn: each["outputs"] for urn, each in reply["outputs"].items()})
    if own_part := stack.for_the_provider():
        await send(Report(stack_state=own_part))
    return stack


async def send(report: Report) -> bool:
    """Send a report to the provider, and return the answer to its question."""
    try:
        props = report.to_props() | {sdk.PROVIDER_KEY: sdk.pickled(Provider)}
        return await sdk.resource_exists(props)
    except grpc.RpcError as error:
        raise ProgramError(
            "Routekeeper's program could not reach its provider, so this run deletes nothing. "
            f"Run again. The engine said: {error.details()}"
        ) from None


async def was_skipped(urn: str) -> bool:
    """Tell whether a resource that has no outputs was skipped, because a dependency failed."""
    # A resource that `--target` left out has no outputs either, but the engine knows of it.
    try:
        await sdk.invoke("pulumi:pulumi:getResource", {"urn": urn})
    except grpc.RpcError as error:
        if "unknown resource" in str(error.details()):
            return True
        raise ProgramError(
            f"Routekeeper could not tell what became of {urn}, so this run deletes nothing. Run "
            f"again. The engine said: {error.details()}"
        ) from None
    return False


async def _require_recent_cli() -> None:
    try:
        await asyncio.to_thread(pulumi.require_pulumi_version, f">={OLDEST_CLI}")
    except Exception as error:  # the SDK raises nothing more exact
        raise ProgramError(
            f"Routekeeper needs version {OLDEST_CLI} or later of the Pulumi CLI. Nothing was "
            f"written. Upgrade the CLI. The engine said: {error}"
        ) from None
