"""Asks the engine for the stack's state, and sends reports through it to the provider.

Deletes depend on both, so a call that fails stops the run.
"""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from functools import partial

import grpc
import pulumi

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin.aws_providers import AwsProvider
from pulumi_routekeeper.plugin.report import STOPPED, Report
from pulumi_routekeeper.plugin.stack_state import StackState
from pulumi_routekeeper.plugin.state import Props
from pulumi_routekeeper.provider import Provider
from pulumi_routekeeper.resources import dynamic_provider, tasks
from pulumi_routekeeper.resources.errors import ProgramError
from pulumi_routekeeper.resources.tasks import in_thread, once_a_run

# The first with the ExistsResource call, which carries the reports.
OLDEST_CLI = "3.269.0"
# This is made here, because the SDK patches the pickle module meanwhile, which is not thread-safe.
_PICKLED_PROVIDER = sdk.pickled(Provider)
_provider_outputs = tasks.one_for_each_run(dict[str, Awaitable[Props]])  # by URN


def is_writing() -> bool:
    """Tell whether this is an update on a real engine, and not a preview or a mock."""
    return not pulumi.runtime.is_dry_run() and not sdk.is_mocked()


@once_a_run
def stack_state() -> Awaitable[StackState]:
    """Return the stack's state, once the provider has it too. Every resource waits for this."""
    if sdk.is_mocked():
        return in_thread(StackState)
    reading: Awaitable[StackState]
    if dynamic_provider.explicit():
        reading = tasks.start(_read_state_once_registered())
    else:
        # The provider's process then starts while state is read, and while the program goes on.
        in_thread(_start_provider)
        reading = in_thread(_read_and_report_state)
    tasks.require(_report_again_at_the_end(reading))
    return reading


async def send(report: Report) -> bool:
    """Send a report to the provider, and return the answer to its question."""
    return await asyncio.to_thread(_send, report, await _provider_reference())


def provider_outputs(urn: str) -> Awaitable[Props]:
    """Return a registered aws.Provider's outputs, with secrets marked, or none if it failed."""
    if urn not in (known := _provider_outputs()):
        known[urn] = tasks.start(_read_and_report_provider(urn))
    return known[urn]


async def was_skipped(urn: str) -> bool:
    """Tell whether a resource that has no outputs was skipped, because a dependency failed."""
    # A resource that `--target` left out has no outputs either, but the engine knows of it.
    return await asyncio.to_thread(_outputs_of, urn) is None


def _outputs_of(urn: str) -> Props | None:
    """Return a resource's outputs in this run, or None if the run has not registered it."""
    try:
        return dict(sdk.invoke("pulumi:pulumi:getResource", {"urn": urn}).get("state") or {})
    except grpc.RpcError as error:
        if "unknown resource" in str(error.details()):
            return None
        raise ProgramError(
            f"Routekeeper could not tell what became of {urn}, so this run deletes nothing. Run "
            f"again. The engine said: {error.details()}"
        ) from None


async def _provider_reference() -> str:
    provider = dynamic_provider.explicit()
    return await sdk.reference_to(provider) if provider else ""


async def _read_and_report_provider(urn: str) -> Props:
    found = await asyncio.to_thread(_outputs_of, urn) if sdk.has_monitor() else None
    outputs = found or {}
    # A refresh or a destroy that runs the program checks nothing, so only this brings it new keys.
    if not sdk.is_mocked():
        await send(Report(providers=_settings_texts({urn: outputs})))
    return outputs


def _settings_texts(outputs_by_urn: dict[str, Props]) -> list[str]:
    found = (AwsProvider.from_outputs(*each) for each in outputs_by_urn.items() if each[1])
    return [provider.to_text() for provider in found if provider.is_known]


async def _report_again_at_the_end(reading: Awaitable[StackState]) -> None:
    stack = await reading
    if stack.aws_providers or stack.aws_tables:
        report = partial(_report_what_stays, stack, await _provider_reference())
        tasks.call_before_the_deletes(report, is_first=True)


def _report_what_stays(stack: StackState, reference: str) -> None:
    """Report what the program has made of the providers and of pulumi-aws's tables in state."""
    # The last resource that used a provider may have left the program, and awaits its delete.
    providers = {urn: _outputs_of(urn) or {} for urn in stack.aws_providers}
    tables = {}
    for table in stack.aws_tables:
        if (outputs := _outputs_of(table.urn)) is not None:
            # In an update, pulumi-aws has already deleted what left the table's lists.
            tables[table.urn] = {} if is_writing() else sdk.without_secret_marks(outputs)
    _send(Report(providers=_settings_texts(providers), aws_tables=tables), reference)


async def _read_state_once_registered() -> StackState:
    return await asyncio.to_thread(_read_and_report_state, await _provider_reference())


def _start_provider() -> None:
    # If this fails, so does the first call that matters.
    with suppress(ProgramError):
        _send(Report())


def _read_and_report_state(reference: str = "") -> StackState:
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
        _send(Report(stack_state=own_part), reference)
    return stack


def _send(report: Report, reference: str = "") -> bool:
    """Send a report to the provider that `reference` names, or else to the default one."""
    props = report.to_props() | {sdk.PROVIDER_KEY: _PICKLED_PROVIDER}
    try:
        return sdk.resource_exists(props, reference)
    except grpc.RpcError as error:
        if objections := str(error.details()).partition(STOPPED)[2]:
            raise ProgramError(STOPPED + objections) from None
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
