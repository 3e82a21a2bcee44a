"""The engine checks only what it acts on, so the program speaks for its other resources."""

import asyncio
from collections.abc import Iterable, Mapping
from typing import Any
from weakref import WeakKeyDictionary

import pulumi
from pulumi import Output
from pulumi.dynamic.dynamic import PROVIDER_KEY

from pulumi_routekeeper.plugin import roll_call
from pulumi_routekeeper.plugin.roll_call import Answer
from pulumi_routekeeper.plugin.state import METADATA, Props
from pulumi_routekeeper.resources import briefing, engine

# Resources that finish within this long share one call.
_BATCH_SECONDS = 0.05
# By event loop, since inline programs share a process.
_batches: WeakKeyDictionary[asyncio.AbstractEventLoop, list[Answer]] = WeakKeyDictionary()
_OF_A_TABLE = "routekeeper:RouteTable$pulumi-python:dynamic/routekeeper:"
_CHILD_TYPES = (f"{_OF_A_TABLE}Route::", f"{_OF_A_TABLE}Propagation::")


def attend(
    label: str, resource: pulumi.Resource, inputs: Props, outputs: Mapping[str, Output[Any]]
) -> None:
    """Keep this run's deletes off the slot of `resource`, whatever the engine does with it."""
    if engine.is_writing():
        engine.see_through(_attend(label, resource, inputs, outputs))


async def show_children(table_id: str) -> None:
    """For the delete of a table that stays in EC2: the engine will skip its children's."""
    # A secret ID comes wrapped, and is for the provider to match.
    children = [
        child
        for child in await _read_children()
        if child["routeTableId"] == table_id or not isinstance(child["routeTableId"], str)
    ]
    await _tell(roll_call.showing(table_id, children))


@engine.once_a_run
async def _read_children() -> list[Props]:
    stored = await engine.stored_outputs()
    if stored is None:
        pulumi.log.warn(
            "Could not read this stack's state. If this run renames a table, drop its inline "
            "routes in another run."
        )
    ours = {urn: outputs for urn, outputs in (stored or {}).items() if METADATA in outputs}
    return [ours[urn] for urn in ours if any(each in urn for each in _CHILD_TYPES)]


async def none_was_checked(slots: Iterable[Props]) -> bool:
    return roll_call.UNCHECKED in await engine.tell_provider(roll_call.asking_after(slots))


async def _attend(
    label: str, resource: pulumi.Resource, inputs: Props, outputs: Mapping[str, Output[Any]]
) -> None:
    # A resource that failed has lost even its inputs, and was checked first.
    if not await vars(resource)[PROVIDER_KEY].is_known():
        if await briefing.keeps_old_targets():
            engine.fail_at_the_end(
                f"{label} failed while a pack still uses old targets. Fix that and run again."
            )
        return
    exists = await outputs["state"].is_known()
    if not exists and await engine.was_skipped(str(await resource.urn.future())):
        engine.fail_at_the_end(
            f"{label} was skipped, as something that it depends on failed. Fix that and run again."
        )
        return
    loop = asyncio.get_running_loop()
    has = {name: await output.future() for name, output in outputs.items()}
    wants = {name: await _known(value) for name, value in inputs.items() if name != METADATA}
    batch = _batches.setdefault(loop, [])
    batch.append(Answer(has, wants))
    if len(batch) == 1:
        await asyncio.sleep(_BATCH_SECONDS)
        await _tell(roll_call.declaring(_batches.pop(loop)))


async def _known(value: object) -> object:
    if isinstance(value, dict):
        return {key: await _known(each) for key, each in value.items()}
    return await value.future() if isinstance(value, Output) else value


async def _tell(message: Props) -> None:
    if error := await engine.tell_provider(message):
        pulumi.log.warn(f"This run may not protect what it leaves out, as a call failed: {error}")
