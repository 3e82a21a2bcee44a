"""A table's `routes` and `propagating_vgws`, read into one entry for each child."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pulumi import Output

from pulumi_routekeeper.plugin.state import Props, camel
from pulumi_routekeeper.resources import paths
from pulumi_routekeeper.resources.arguments import fields_of, has_fields, reusable
from routekeeper.ec2.kinds.propagation import PROPAGATION
from routekeeper.ec2.kinds.route import INLINE_ROUTE_NAMES, ROUTE
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.signatures import Signature

ROUTES, GATEWAYS = "routes", "propagating_vgws"
_TARGETS = [camel(name) for name in ROUTE.targets]

Sources = tuple[Output[Any], ...]


@dataclass(frozen=True)
class Entry:
    signature: Signature
    key: str  # the destination or the gateway
    arguments: Props
    ignored: Sequence[str]  # its fields in ignore_changes
    is_deferred: bool  # if an output of its own gave the key

    @property
    def is_retained(self) -> bool:
        """Dropping it from the list is a change, and all changes to it are ignored."""
        return paths.EVERY in self.ignored

    @property
    def ignores_target(self) -> bool:
        is_named = paths.ignores_value(self.ignored, self.arguments, ROUTE.targets, "target")
        return self.is_retained or is_named


@dataclass
class Inline:
    label: str
    ignore_changes: Sequence[str]
    entries: list[Entry] = field(default_factory=list)
    is_whole: bool = True  # unless an unknown value hides an entry

    @property
    def retains(self) -> bool:
        """Whether ignore_changes covers a whole entry, even one that is no longer listed."""
        steps = map(_padded, self.ignore_changes)
        return any(s[0] in (ROUTES, camel(GATEWAYS)) and s[2] == paths.EVERY for s in steps)

    async def read(self, given: Mapping[str, Any]) -> "Inline":
        for name, read_entry in ((ROUTES, self._route), (GATEWAYS, self._propagation)):
            listed, of_list = await self._opened(given.get(name), ())
            for index, each in enumerate(as_list(self.label, name, listed)):
                item, sources = await self._opened(each, of_list)
                ignored = _ignored(self.ignore_changes, name, index)
                if not values.is_unset(item):
                    await read_entry(item, sources, ignored, len(sources) > len(of_list))
        # Programs index the table's outputs, so their order is permanent.
        self.entries.sort(key=lambda entry: entry.is_deferred)
        return self

    async def _route(
        self, item: object, sources: Sources, ignored: Sequence[str], is_deferred: bool
    ) -> None:
        if not has_fields(item):
            raise RoutekeeperError(
                f'{self.label}: in routes, a route looks like {{"cidr_block": ..., '
                '"gateway_id": ...}.'
            )
        fields = {
            INLINE_ROUTE_NAMES.get(name, name): reusable(value)
            for name, value in fields_of(item).items()
            if not values.is_unset(value)
        }
        given = list(map(fields.get, ROUTE.keys))
        destinations, _ = await self._opened(Output.all(*given), ())
        if destinations is None:
            return
        key = _canonical(str(next((d for d in destinations if not values.is_unset(d)), "route")))
        if any(entry.key == key for entry in self.entries):
            raise RoutekeeperError(f"{self.label}: routes has {key} twice. Keep one.")
        route = {name: _from(sources, value) for name, value in fields.items()}
        is_deferred |= any(isinstance(each, Output) for each in given)
        self.entries.append(Entry(ROUTE, key, route, ignored, is_deferred))

    async def _propagation(
        self, item: object, sources: Sources, ignored: Sequence[str], is_deferred: bool
    ) -> None:
        if not isinstance(item, str):
            raise RoutekeeperError(
                f"{self.label}: propagating_vgws takes IDs, not a {type(item).__name__}. For a "
                "resource, use its id."
            )
        gateway = item.strip().lower()
        if all(entry.key != gateway for entry in self.entries):
            arguments = {"gateway_id": _from(sources, gateway)}
            self.entries.append(Entry(PROPAGATION, gateway, arguments, ignored, is_deferred))

    async def _opened(self, value: object, sources: Sources) -> tuple[Any, Sources]:
        """The value, or None if it is unknown, and the outputs that it came out of."""
        if not isinstance(value := reusable(value), Output):
            return value, sources
        source = Output.from_input(value)
        if await source.is_known():
            return await source.future(), (*sources, source)
        self.is_whole = False
        return None, sources


def _canonical(key: str) -> str:
    """One that is no destination is left for the provider to explain."""
    with suppress(ValueError):
        return values.destination(key)
    return key.strip()


def as_list(label: str, name: str, given: object) -> list[Any]:
    if not isinstance(given, list | tuple | set | None):
        raise RoutekeeperError(f"{label}: {name} takes a list. Put it in [ ].")
    return list(given or ())


def beyond_reach(ignore_changes: Iterable[str]) -> Iterator[str]:
    """The paths into the lists that no child can honour: a child is known by its destination."""
    for path in ignore_changes:
        head, index, name, *deeper = _padded(path)
        fields = {ROUTES: _TARGETS, camel(GATEWAYS): []}.get(head)
        is_index = index == paths.EVERY or index.isdigit()
        if fields is not None and (deeper or not is_index or name not in (*fields, paths.EVERY)):
            yield path


def _ignored(ignore_changes: Iterable[str], name: str, index: int) -> list[str]:
    return [
        ignored
        for head, which, ignored, *_ in map(_padded, ignore_changes)
        if head == camel(name) and which in (paths.EVERY, str(index))
    ]


def _padded(path: str) -> list[str]:
    """`routes` and `routes[0]` cover everything below them."""
    steps = paths.steps(path)
    return steps + [paths.EVERY] * (3 - len(steps))


def _from(sources: Sources, value: object) -> object:
    """`value` with the dependencies and the secrecy of the outputs that it came out of."""
    return Output.all(*sources).apply(lambda _: value) if sources else value
