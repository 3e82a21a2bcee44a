"""What all components share: checking first, and passing options and aliases down."""

from asyncio import ensure_future
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any, ClassVar, TypeAlias, TypeVar, cast

import pulumi
from pulumi import Alias, Output, ResourceOptions

from pulumi_routekeeper.components import names
from pulumi_routekeeper.layout.arguments import ArgumentReader
from pulumi_routekeeper.layout.routes import RouteLayout
from pulumi_routekeeper.plugin.pack_state import VPC_PACK, PackForm, Way
from pulumi_routekeeper.resources import briefing, paths
from pulumi_routekeeper.resources.arguments import SlotOptions, gather
from pulumi_routekeeper.resources.options import is_urn
from pulumi_routekeeper.resources.packs import PackedRoutes, RoutesWritten
from routekeeper.model import values
from routekeeper.model.arguments import at

R = TypeVar("R")
# A URN, the name of a resource that had no parent, or an Alias.
Former: TypeAlias = str | Alias

# More than any component has children.
_MOST_ALIASES = 20_000
# Each guess compares a name with every child's.
_MOST_GUESSES = 5
_PACKED_AWAY = (
    "a packed route is no resource of its own, so it can take no other's place. Run once with "
    "packed=False. Then remove this alias, and set packed=True"
)


class ComponentOptions(SlotOptions, total=False):
    child_aliases: Mapping[str, Former | Sequence[Former]] | None


@dataclass(frozen=True)
class Setup:
    """The options that decide where a component's children are, and what they used to be."""

    placement: Mapping[str, Any]  # region, access and on_conflict
    aliases: Sequence[Any]
    child_aliases: Mapping[str, Sequence[Former]]


@dataclass(frozen=True)
class Children:
    routes: Mapping[str, Sequence[RouteLayout]]  # by the name that theirs begin with
    is_packed: bool
    others: Collection[str] = ()

    def names_of_routes(self, *, packed: bool) -> set[str]:
        tables = self.routes.items()
        return {name for owner, laid in tables for name in names.routes(owner, laid, packed=packed)}

    @cached_property
    def all(self) -> set[str]:
        return {*self.others, *self.names_of_routes(packed=self.is_packed)}


class Component(pulumi.ComponentResource):
    """Every child is a direct one, since `depends_on` a component reaches no deeper."""

    _target_arguments: ClassVar[Sequence[str]] = ("target",)
    _pack_form: ClassVar[PackForm] = VPC_PACK

    def __init__(
        self,
        type_: str,
        name: str,
        opts: ResourceOptions | None,
        options: ComponentOptions,
        reader: ArgumentReader,
        children: Children,
    ) -> None:
        """Raises the problems in `reader`, and in `options`, before anything is registered."""
        if opts and not isinstance(opts, ResourceOptions):
            reader.complain("opts", f"expected ResourceOptions(...), not a {type(opts).__name__}")
            opts = None
        known = ComponentOptions.__annotations__
        given, opts = gather(f"{type(self).__name__} {name!r}", None, opts, options, known)
        self._placement: dict[str, Any] = {
            "region": reader.optional("region", given.get("region"), values.region),
            "access": given.get("access"),
        }
        on_conflict = reader.optional("on_conflict", given.get("on_conflict"), values.on_conflict)
        self._slot_options = self._placement | {"on_conflict": on_conflict}
        self._child_aliases = _read_aliases(reader, given.get("child_aliases"), children)
        self._ignores_targets = bool(opts.ignore_changes)
        if any(paths.steps(path) != ["target"] for path in opts.ignore_changes or ()):
            reader.complain("ignore_changes", 'takes only ["target"], which covers every route')
        if children.is_packed:
            _refuse_shared_keys(reader, children)
        reader.raise_problems()

        self._setup = Setup(self._slot_options, opts.aliases or (), self._child_aliases)
        self._inherited = ResourceOptions(
            custom_timeouts=opts.custom_timeouts, retain_on_delete=opts.retain_on_delete
        )
        opts.custom_timeouts = None  # the engine warns of it on a component
        super().__init__(type_, name, None, opts)
        self._is_packed = children.is_packed
        self._former_names = ensure_future(self._formers(name, children))
        heirs = children.names_of_routes(packed=self._is_packed)
        briefing.brief(self, self._former_names, heirs)

    def _child(
        self, name: str, after: Sequence[pulumi.Resource] | Output[Any] = ()
    ) -> ResourceOptions:
        depends_on = after if isinstance(after, Output) else list(after)
        own = ResourceOptions(
            parent=self, aliases=self._child_aliases.get(name), depends_on=depends_on
        )
        return self._inherited.merge(own)

    def _route(self, name: str, depends_on: Sequence[pulumi.Resource]) -> ResourceOptions:
        ignored = list(self._target_arguments) if self._ignores_targets else None
        return self._child(name, depends_on).merge(ResourceOptions(ignore_changes=ignored))

    def _routes(
        self,
        owner: str,
        routes: Sequence[RouteLayout],
        in_table: dict[str, Any],
        single: Callable[[str, RouteLayout, dict[str, Any], ResourceOptions], R],
    ) -> dict[str, R]:
        if self._is_packed and routes:
            return cast(dict[str, R], self._pack(owner, routes, in_table).routes)
        named = {names.route(owner, route): route for route in routes}
        return {
            route.key: single(name, route, in_table, self._route(name, route.depends_on))
            for name, route in named.items()
        }

    def _pack(
        self,
        owner: str,
        routes: Sequence[RouteLayout],
        in_table: Mapping[str, Any],
        after: ResourceOptions | None = None,
        alias: Callable[[Callable[[str], str]], Output[Alias]] | None = None,
    ) -> RoutesWritten:
        """It waits for all that any of its routes would. `alias` is given how a child is named."""

        def child(name_for: Callable[[str], str], needs: Sequence[Any]) -> ResourceOptions:
            aliases = [alias(name_for)] if alias else None
            return self._child(name_for(owner), needs).merge(ResourceOptions(aliases=aliases))

        needs = {id(each): each for route in routes for each in route.depends_on}
        pack = PackedRoutes(
            names.pack(owner),
            self._pack_form,
            [Way(route.key, route.destination, route.target) for route in routes],
            in_table,
            child(names.pack, list(needs.values())).merge(after or ResourceOptions()),
            ignores_targets=self._ignores_targets,
            formers=self._former_names,
        )
        opts = child(names.seal, [pack])
        opts.custom_timeouts = None
        return RoutesWritten(names.seal(owner), pack, opts)

    async def _formers(self, name: str, children: Children) -> set[str]:
        """Its routes' names with `packed` the other way. To ignore targets, a pack's own too."""
        formers = children.names_of_routes(packed=not children.is_packed)
        if children.is_packed and self._ignores_targets:
            formers |= children.names_of_routes(packed=True)
        owners = await names_in(self._setup.aliases, name)
        # A table may be renamed in the same run.
        parts = tuple(f"{owner}[" for owner in owners)
        renamed = await briefing.names_in_state(parts, packed=not children.is_packed)
        return renamed | {owner + each.removeprefix(name) for owner in owners for each in formers}


async def names_in(aliases: Sequence[Any], present: str) -> set[str]:
    found = {present}
    for each in aliases:
        alias = await Output.from_input(each).future()
        name = alias.name if isinstance(alias, Alias) else str(alias).split("::", 3)[-1]
        found |= {name} if isinstance(name, str) else set()
    return found


def _refuse_shared_keys(reader: ArgumentReader, children: Children) -> None:
    for routes in children.routes.values():
        for key, count in Counter(route.key for route in routes).items():
            if key and count > 1 and any(route.name == key for route in routes):
                reader.complain(at("routes", key), "is a name and a destination. Change the name")


def _read_aliases(
    reader: ArgumentReader, given: object, children: Children
) -> dict[str, list[Former]]:
    entries = reader.mapping("child_aliases", given, _MOST_ALIASES)
    singles = children.names_of_routes(packed=False) if entries else ()
    # An alias that applies to nothing would let the old resource be deleted.
    for count, stranger in enumerate(key for key in entries if key not in children.all):
        if stranger in singles:
            reader.complain(at("child_aliases", stranger), _PACKED_AWAY)
            continue
        candidates = children.all if count < _MOST_GUESSES else ()
        guess = get_close_matches(str(stranger)[:256], candidates, n=1)
        hint = f"Did you mean {guess[0]!r}?" if guess else "See the names in pulumi preview"
        reader.complain(at("child_aliases", stranger), f"there is no such child. {hint}")
    aliases = {}
    for child, formers in entries.items():
        path = at("child_aliases", child)
        listed = formers if isinstance(formers, list | tuple) else [formers]
        aliases[child] = [a for each in listed if (a := reader.plain(path, each, _alias))]
    return aliases


def _alias(former: object) -> Former:
    if isinstance(former, Alias):
        return former
    text = values.text(former) if isinstance(former, str) else ""
    if is_urn(text):
        return text
    if not text or text.lower().startswith("urn:"):
        raise ValueError("expected a whole URN, a name or an Alias. See pulumi stack --show-urns")
    return Alias(name=text, parent=pulumi.ROOT_STACK_RESOURCE)
