"""Reads a table's `routes` and `propagating_vgws` into one entry for each child."""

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
from routekeeper.model.secrets import SECRET
from routekeeper.model.signatures import Signature

ROUTES, GATEWAYS = "routes", "propagating_vgws"
_TARGETS = [camel(name) for name in ROUTE.targets]

Sources = tuple[Output[Any], ...]


@dataclass(frozen=True)
class Entry:
    """Holds one item of a table's lists."""

    signature: Signature
    key: str  # the destination or the gateway
    arguments: Props
    ignored: Sequence[str]  # its fields in ignore_changes
    is_deferred: bool  # if an output of its own gave the key

    @property
    def keys(self) -> list[object]:
        """Return the arguments that may give its destination or its gateway."""
        return [self.arguments.get(name) for name in self.signature.keys]

    @property
    def is_retained(self) -> bool:
        """Tell whether all changes to it are ignored, which includes dropping it from the list."""
        return paths.EVERY in self.ignored

    @property
    def ignores_target(self) -> bool:
        is_named = paths.ignores_value(self.ignored, self.arguments, ROUTE.targets, "target")
        return self.is_retained or is_named


@dataclass
class Inline:
    """Collects the entries of one table, waiting for the Outputs that they come from."""

    label: str
    ignore_changes: Sequence[str]
    entries: list[Entry] = field(default_factory=list)
    is_whole: bool = True  # unless an unknown value hides an entry

    @property
    def retains(self) -> bool:
        """Tell whether ignore_changes covers a whole entry, even one that is no longer listed."""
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
            # The first of the two may have been the secret one.
            both = [*given, *sources, *(v for e in self.entries if e.key == key for v in e.keys)]
            named = SECRET if await Output.all(*both).is_secret() else key
            raise RoutekeeperError(f"{self.label}: routes has {named} twice. Keep one.")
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
        """Return the value, or None if it is unknown, and the Outputs that it came out of."""
        if not isinstance(value := reusable(value), Output):
            return value, sources
        source = Output.from_input(value)
        if await source.is_known():
            return await source.future(), (*sources, source)
        self.is_whole = False
        return None, sources


def _canonical(key: str) -> str:
    """Return a destination in canonical form. The provider explains one that is not valid."""
    with suppress(ValueError):
        return values.destination(key)
    return key.strip()


def as_list(label: str, name: str, given: object) -> list[Any]:
    if not isinstance(given, list | tuple | set | None):
        raise RoutekeeperError(f"{label}: {name} takes a list. Put it in [ ].")
    return list(given or ())


def unsupported_paths(ignore_changes: Iterable[str]) -> Iterator[str]:
    """Yield the paths into the lists that no child can honour, such as one to a destination."""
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
    """Return a path's first three steps, with "*" for those that it leaves out."""
    steps = paths.steps(path)
    return steps + [paths.EVERY] * (3 - len(steps))


def _from(sources: Sources, value: object) -> object:
    """Give `value` the dependencies and the secrecy of the Outputs that it came out of."""
    return Output.all(*sources).apply(lambda _: value) if sources else value
