"""What the provider must hear of state before it checks a component's routes."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Collection
from typing import NamedTuple
from weakref import WeakKeyDictionary

import pulumi

from pulumi_routekeeper.plugin.roll_call import briefing, listing
from pulumi_routekeeper.plugin.state import OURS, Props
from pulumi_routekeeper.resources import engine

SEAL_SUFFIX = "-written"
_OF_OURS = "pulumi-python:dynamic/routekeeper:"
_PACK, _SEAL = "PackedRoutes", "RoutesWritten"
_ROUTES = (_PACK, "Route", "TransitGatewayRoute", "TransitGatewayPrefixListReference")

_briefings: WeakKeyDictionary[pulumi.Resource, "asyncio.Future[None]"] = WeakKeyDictionary()


class _InState(NamedTuple):
    """By name."""

    packs: dict[str, list[Props]]
    singles: dict[str, list[Props]]


def brief(
    component: pulumi.Resource, formers: Awaitable[Collection[str]], heirs: Collection[str]
) -> None:
    """The children named `heirs` may take the records of those named `formers`."""
    _briefings[component] = asyncio.ensure_future(_pass_on(formers, heirs))


async def heard(parent: pulumi.Resource | None) -> None:
    if parent and parent in _briefings:
        await _briefings[parent]


async def names_in_state(beginnings: tuple[str, ...], *, packed: bool) -> set[str]:
    packs, singles = await _read()
    return {name for name in (packs if packed else singles) if name.startswith(beginnings)}


async def _pass_on(former_names: Awaitable[Collection[str]], heirs: Collection[str]) -> None:
    names, in_state = await former_names, await _read()
    if formers := [each for name in names for found in in_state for each in found.get(name, ())]:
        await _tell(briefing(formers, heirs))


@engine.once_a_run
async def _read() -> _InState:
    stored = {} if engine.is_mocked() else await engine.stored_outputs() or {}
    found, packs, unsealed = _InState(defaultdict(list), defaultdict(list)), [], []
    for urn, outputs in stored.items():
        *_, types, name = urn.split("::", 3)
        type_ = types.rpartition(_OF_OURS)[2]
        if type_ not in _ROUTES or "record" not in (ours := engine.plain(outputs.get(OURS, {}))):
            continue
        (found.packs if type_ == _PACK else found.singles)[name].append(outputs)
        if type_ == _PACK and engine.is_writing():
            packs.append({key: value for key, value in outputs.items() if key != "routes"})
        if type_ == _PACK and _seal_of(urn) not in stored:
            unsealed.append(ours["urn"])
    if packs or unsealed:
        await _tell(listing(packs, unsealed))
    return found


async def _tell(message: Props) -> None:
    if error := await engine.tell_provider(message):
        raise pulumi.RunError(f"Could not show the provider what state has of packs: {error}")


def _seal_of(urn: str) -> str:
    return urn.replace(f"{_PACK}::", f"{_SEAL}::", 1) + SEAL_SUFFIX
