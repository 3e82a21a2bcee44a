"""What the provider must hear of state before it checks a component's routes."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Collection, Iterator
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import pulumi
from pulumi.runtime.rpc import is_rpc_secret, wrap_rpc_secret

from pulumi_routekeeper.plugin.roll_call import briefing, listing
from pulumi_routekeeper.plugin.state import METADATA, Props
from pulumi_routekeeper.resources import engine

SEAL_SUFFIX = "-written"
_OF_OURS = "pulumi-python:dynamic/routekeeper:"
_OF_A_COMPONENT = "routekeeper:index:"
_PACK, _SEAL = "PackedRoutes", "RoutesWritten"
_ROUTES = (_PACK, "Route", "TransitGatewayRoute", "TransitGatewayPrefixListReference")

_briefings: WeakKeyDictionary[pulumi.Resource, "asyncio.Future[None]"] = WeakKeyDictionary()


@dataclass
class _InState:
    urns: Collection[str | None]
    packs: dict[str, list[Props]] = field(default_factory=lambda: defaultdict(list))  # by name
    singles: dict[str, list[Props]] = field(default_factory=lambda: defaultdict(list))
    with_secrets: list[tuple[str, str]] = field(default_factory=list)  # each table and name
    keeps_old_targets: bool = False


def brief(
    component: pulumi.Resource, formers: Awaitable[Collection[str]], heirs: Collection[str]
) -> None:
    """The children named `heirs` may take the records of those named `formers`."""
    _briefings[component] = asyncio.ensure_future(_pass_on(formers, heirs))


async def heard(parent: pulumi.Resource | None) -> None:
    if parent and parent in _briefings:
        await _briefings[parent]


async def names_in_state(beginnings: tuple[str, ...], *, packed: bool) -> set[str]:
    found = await _read()
    names = found.packs if packed else found.singles
    return {name for name in names if name.startswith(beginnings)}


async def may_have_secrets(
    table_id: object, pack: str, parent: pulumi.Resource | None, formers: Collection[str]
) -> bool:
    """Among the routes that a pack may be given. If it fails, it stores those as they were."""
    if not engine.is_mocked() and await engine.stored_outputs() is None:
        return True
    table, found = str(table_id).strip().lower(), await _read()
    holders = [name for place, name in found.with_secrets if place == table]
    if not holders:
        return False
    urn = await pulumi.create_urn(pack, _OF_OURS + _PACK, parent).future()
    # Under a new URN it may be any pack, as only the engine knows the aliases that it inherits.
    own_names = [pack] if urn in found.urns else found.packs
    return any(name in formers or name in own_names for name in holders)


async def keeps_old_targets() -> bool:
    """Whether a pack that failed uses a target that the engine thinks free to delete."""
    return (await _read()).keeps_old_targets


async def _pass_on(former_names: Awaitable[Collection[str]], heirs: Collection[str]) -> None:
    names, found = await former_names, await _read()
    by_name = (found.packs, found.singles)
    if formers := [each for name in names for some in by_name for each in some.get(name, ())]:
        await _tell(briefing(formers, heirs))


@engine.once_a_run
async def _read() -> _InState:
    stored = {} if engine.is_mocked() else await engine.stored_outputs() or {}
    found, packs, unsealed, secrets = _InState(set(stored)), [], [], set[str]()
    for urn, outputs in stored.items():
        *_, types, name = urn.split("::", 3)
        type_ = types.rpartition(_OF_OURS)[2]
        if type_ not in _ROUTES or "record" not in (
            ours := engine.plain(outputs.get(METADATA, {}))
        ):
            continue
        (found.packs if type_ == _PACK else found.singles)[name].append(outputs)
        if _OF_A_COMPONENT in types and (ours.get("secrets") or "secrets" in ours["record"]):
            table_id = outputs.get("routeTableId") or outputs["transitGatewayRouteTableId"]
            found.with_secrets.append((engine.plain(table_id), name))
            secrets.update(_marked({**outputs, METADATA: None}), ours["record"].get("secrets", ()))
        found.keeps_old_targets |= "keepsOld" in ours["record"]
        if type_ == _PACK and engine.is_writing():
            packs.append({key: value for key, value in outputs.items() if key != "routes"})
        if type_ == _PACK and _seal_of(urn) not in stored:
            unsealed.append(ours["urn"])
    if packs or unsealed or secrets:
        await _tell(listing(packs, unsealed, wrap_rpc_secret(sorted(secrets))))
    return found


def _marked(value: object, *, is_secret: bool = False) -> Iterator[str]:
    if is_rpc_secret(value):
        yield from _marked(engine.plain(value), is_secret=True)
    elif isinstance(value, dict):
        for each in value.values():
            yield from _marked(each, is_secret=is_secret)
    elif is_secret and isinstance(value, str) and value:
        yield value


async def _tell(message: Props) -> None:
    if error := await engine.tell_provider(message):
        raise pulumi.RunError(f"Could not show the provider what state has of packs: {error}")


def _seal_of(urn: str) -> str:
    return urn.replace(f"{_PACK}::", f"{_SEAL}::", 1) + SEAL_SUFFIX
