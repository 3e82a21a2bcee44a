"""What the provider must hear of state before it checks a component's routes."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Collection
from typing import NamedTuple
from weakref import WeakKeyDictionary

import pulumi

from pulumi_routekeeper.plugin.roll_call import briefing
from pulumi_routekeeper.plugin.state import OURS, Props
from pulumi_routekeeper.resources import engine

SEAL_SUFFIX = "-written"
_OF_OURS = "pulumi-python:dynamic/routekeeper:"
_PACK, _SEAL = "PackedRoutes", "RoutesWritten"
_ROUTES = (_PACK, "Route", "TransitGatewayRoute", "TransitGatewayPrefixListReference")

_briefings: WeakKeyDictionary[pulumi.Resource, "asyncio.Future[None]"] = WeakKeyDictionary()


class _InState(NamedTuple):
    routes: dict[str, list[Props]]  # by name, packs too
    unsealed: list[str]


def brief(
    component: pulumi.Resource, formers: Awaitable[Collection[str]], heirs: Collection[str]
) -> None:
    """The children named `heirs` may take the records of those named `formers`."""
    _briefings[component] = asyncio.ensure_future(_tell(formers, heirs))


async def heard(parent: pulumi.Resource | None) -> None:
    if parent and parent in _briefings:
        await _briefings[parent]


async def _tell(former_names: Awaitable[Collection[str]], heirs: Collection[str]) -> None:
    names, (routes, unsealed) = await former_names, await _read()
    formers = [each for name in names for each in routes.get(name, ())]
    message = briefing(unsealed, formers, heirs if formers else ())
    if (formers or unsealed) and (error := await engine.tell_provider(message)):
        raise pulumi.RunError(f"Could not show the provider what state has of packs: {error}")


@engine.once_a_run
async def _read() -> _InState:
    stored = {} if engine.is_mocked() else await engine.stored_outputs() or {}
    found = _InState(defaultdict(list), [])
    for urn, outputs in stored.items():
        *_, types, name = urn.split("::", 3)
        type_ = types.rpartition(_OF_OURS)[2]
        if type_ in _ROUTES and "record" in (ours := engine.plain(outputs.get(OURS, {}))):
            found.routes[name].append(outputs)
            if type_ == _PACK and _seal_of(urn) not in stored:
                found.unsealed.append(ours["urn"])
    return found


def _seal_of(urn: str) -> str:
    return urn.replace(f"{_PACK}::", f"{_SEAL}::", 1) + SEAL_SUFFIX
