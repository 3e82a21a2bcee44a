"""Reports each of the program's resources to the provider.

The engine has the provider check only what a run acts on. Without these reports, a run with
`--target` could delete a route that a resource outside the target declares.

The program fails at its end, so that the engine deletes nothing at all, in three cases:
- A resource failed, so what it replaces may still carry traffic.
- The engine skipped a resource, whose slots may then be unknown.
- An earlier failure has left a route on an old target, which the engine would delete.
"""

import asyncio
from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

import pulumi
from pulumi import Output

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.report import Registered, Report, describe
from pulumi_routekeeper.plugin.stack_state import may_use_old_target
from pulumi_routekeeper.plugin.state import METADATA, Props
from pulumi_routekeeper.resources import engine, tasks

# Resources that finish within this long share one report.
_BATCH_SECONDS = 0.05
# By event loop, since inline programs share a process.
_batches: WeakKeyDictionary[asyncio.AbstractEventLoop, list[Registered]] = WeakKeyDictionary()


async def report(
    label: str, resource: pulumi.Resource, inputs: Props, outputs: Mapping[str, Output[Any]]
) -> None:
    """Keep this run's deletes off the slots of `resource`, whatever the engine does with it."""
    if await sdk.has_failed(resource):
        tasks.fail_at_the_end(f"{label} failed. Fix that and run again.")
        return
    urn, exists = str(await resource.urn.future()), await outputs["state"].is_known()
    if not exists and await engine.was_skipped(urn):
        tasks.fail_at_the_end(
            f"{label} was skipped, as something that it depends on failed. Fix that and run again."
        )
        return
    stored = {name: await output.future() for name, output in outputs.items()}
    declared = {name: await _resolved(value) for name, value in inputs.items() if name != METADATA}
    if exists and not state.is_from_pulumi_aws(_set(stored)) and may_use_old_target(stored):
        tasks.fail_at_the_end(
            f"{label} still uses old targets, as its last writes failed. Include it in an up. To "
            "refresh or destroy, leave out --run-program."
        )
    metadata = stored[METADATA] or await _resolved(Output.from_input(inputs[METADATA]))
    await _send_in_a_batch(describe(urn, declared, stored | {METADATA: metadata}))


async def _send_in_a_batch(resource: Registered) -> None:
    loop = asyncio.get_running_loop()
    batch = _batches.setdefault(loop, [])
    batch.append(resource)
    if len(batch) == 1:
        await asyncio.sleep(_BATCH_SECONDS)
        await engine.send(Report(registered=_batches.pop(loop)))


async def _resolved(value: object) -> Any:
    """Return `value` with each Output in it resolved, or None where that is unknown."""
    if isinstance(value, dict):
        return {key: await _resolved(each) for key, each in value.items()}
    return await value.future() if isinstance(value, Output) else value


def _set(props: Props) -> Props:
    return {name: value for name, value in props.items() if value is not None}
