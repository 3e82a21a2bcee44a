"""The engine checks only what it acts on, so the program speaks for its other resources."""

import asyncio
from collections.abc import Iterable, Mapping
from typing import Any
from weakref import WeakKeyDictionary

import pulumi
from pulumi import Output
from pulumi.dynamic.dynamic import PROVIDER_KEY

from pulumi_routekeeper.plugin import roll_call
from pulumi_routekeeper.plugin.state import Props
from pulumi_routekeeper.resources import engine

# Resources that finish within this long share one call.
_BATCH_SECONDS = 0.05
# By event loop, since inline programs share a process.
_batches: WeakKeyDictionary[asyncio.AbstractEventLoop, list[Props]] = WeakKeyDictionary()


def attend(label: str, resource: pulumi.Resource, outputs: Mapping[str, Output[Any]]) -> None:
    """Keep this run's deletes off the slot of `resource`, whatever the engine does with it."""
    if not pulumi.runtime.is_dry_run() and not engine.is_mocked():
        engine.see_through(_attend(label, resource, outputs))


async def none_was_checked(slots: Iterable[Props]) -> bool:
    return roll_call.UNCHECKED in await engine.tell_provider(roll_call.asking_after(slots))


async def _attend(
    label: str, resource: pulumi.Resource, outputs: Mapping[str, Output[Any]]
) -> None:
    # A resource that failed has lost even its inputs, and was checked first.
    if not await vars(resource)[PROVIDER_KEY].is_known():
        return
    exists = await outputs["state"].is_known()
    if not exists and await engine.was_skipped(str(await resource.urn.future())):
        engine.fail_at_the_end(
            f"{label} was skipped, as something that it depends on failed. Fix that and run again."
        )
        return
    loop = asyncio.get_running_loop()
    props = {name: await output.future() for name, output in outputs.items()}
    batch = _batches.setdefault(loop, [])
    batch.append(props)
    if len(batch) == 1:
        await asyncio.sleep(_BATCH_SECONDS)
        await engine.tell_provider(roll_call.declaring(_batches.pop(loop)))
