"""Holds what all components share: checking first, and passing options and aliases down."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar, cast

import pulumi
from pulumi import Alias, Output, ResourceOptions

from pulumi_routekeeper import sdk
from pulumi_routekeeper.components import names, stored_routes
from pulumi_routekeeper.components.child_aliases import ChildAlias, names_in, read_child_aliases
from pulumi_routekeeper.components.names import Children
from pulumi_routekeeper.layout.arguments import ArgumentReader
from pulumi_routekeeper.layout.routes import RouteLayout
from pulumi_routekeeper.plugin.config import read_config
from pulumi_routekeeper.plugin.pack_state import VPC_PACK, DeclaredRoute, PackKind
from pulumi_routekeeper.plugin.report import Report
from pulumi_routekeeper.plugin.stack_state import MARKERS_DUE
from pulumi_routekeeper.resources import engine, parents, paths, tasks
from pulumi_routekeeper.resources.arguments import SlotOptions, gather
from pulumi_routekeeper.resources.errors import without_traceback
from pulumi_routekeeper.resources.packs import PackedRoutes, RoutesWritten
from routekeeper.model import values
from routekeeper.model.arguments import at

R = TypeVar("R")


class ComponentOptions(SlotOptions, total=False):
    """Lists the keyword arguments that every component takes."""

    child_aliases: Mapping[str, ChildAlias | Sequence[ChildAlias]] | None


@dataclass(frozen=True)
class Setup:
    """Holds the options that decide where a component's children are, and what they used to be."""

    placement: Mapping[str, Any]  # region, access, on_conflict and delete_adopted
    aliases: Sequence[Any]
    child_aliases: Mapping[str, Sequence[ChildAlias]]


class Component(pulumi.ComponentResource):
    """Declares routing as direct children, since `depends_on` a component reaches no deeper."""

    _target_arguments: ClassVar[Sequence[str]] = ("target",)
    _pack_kind: ClassVar[PackKind] = VPC_PACK

    def __init__(
        self,
        type_: str,
        name: str,
        opts: ResourceOptions | None,
        options: ComponentOptions,
        reader: ArgumentReader,
        children: Children,
    ) -> None:
        """Register the component, unless `reader` or `options` has a problem."""
        with without_traceback():
            opts = self._read_options(name, opts, options, reader, children)
        self._setup = Setup(self._slot_options, opts.aliases or (), self._child_aliases)
        self._inherited = ResourceOptions(
            custom_timeouts=opts.custom_timeouts, retain_on_delete=opts.retain_on_delete
        )
        opts.custom_timeouts = None  # the engine warns of it on a component
        super().__init__(type_, name, None, opts)
        self._is_packed = children.is_packed
        self._packs: dict[pulumi.Resource, PackedRoutes] = {}  # by marker
        has_reported = tasks.start(self._compare_with_state(children))
        tasks.require(has_reported)
        parents.FACTS[self] = parents.ParentFacts(has_reported, children.of_layout)

    def _read_options(
        self,
        name: str,
        opts: ResourceOptions | None,
        options: ComponentOptions,
        reader: ArgumentReader,
        children: Children,
    ) -> ResourceOptions:
        if opts and not isinstance(opts, ResourceOptions):
            reader.complain("opts", f"expected ResourceOptions(...), not a {type(opts).__name__}")
            opts = None
        known = ComponentOptions.__annotations__
        given, opts = gather(f"{type(self).__name__} {name!r}", None, opts, options, known)
        self._placement: dict[str, Any] = {
            "region": reader.optional("region", given.get("region"), values.region),
            "access": given.get("access"),
            "delete_adopted": given.get("delete_adopted"),
        }
        on_conflict = reader.optional("on_conflict", given.get("on_conflict"), values.on_conflict)
        self._slot_options = self._placement | {"on_conflict": on_conflict}
        self._child_aliases = read_child_aliases(reader, given.get("child_aliases"), children)
        self._ignores_targets = bool(opts.ignore_changes)
        if any(paths.steps(path) != ["target"] for path in opts.ignore_changes or ()):
            reader.complain("ignore_changes", 'takes only ["target"], which covers every route')
        if children.is_packed:
            _refuse_shared_keys(reader, children)
        reader.raise_problems()
        return opts

    def _child(
        self, name: str, after: Sequence[pulumi.Resource] | Output[Any] = ()
    ) -> ResourceOptions:
        """Return the options for the child `name`, which depends on `after`."""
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
        """Declare one table's routes, in a pack or else each through `single`."""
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
        """Declare a pack, which waits for all that any of its routes would, and return its marker.

        `alias` gives the alias of a child, from the function that names that child after its table.
        """

        def child(name_for: Callable[[str], str], needs: Sequence[Any]) -> ResourceOptions:
            aliases = [alias(name_for)] if alias else None
            return self._child(name_for(owner), needs).merge(ResourceOptions(aliases=aliases))

        needs = {id(each): each for route in routes for each in route.depends_on}
        pack = PackedRoutes(
            names.pack(owner),
            self._pack_kind,
            [DeclaredRoute(route.key, route.destination, route.target) for route in routes],
            in_table,
            child(names.pack, list(needs.values())).merge(after or ResourceOptions()),
            ignores_targets=self._ignores_targets,
        )
        opts = child(names.marker, [pack])
        opts.custom_timeouts = None
        marker = RoutesWritten(names.marker(owner), pack, opts)
        self._packs[marker] = pack
        return marker

    def _finish(self, outputs: Mapping[str, Any]) -> None:
        """Register the component's outputs, once it has declared all its children."""
        if sdk.is_mocked():
            self.register_outputs(outputs)
        else:
            tasks.require(self._register_outputs_and_markers(outputs))

    async def _register_outputs_and_markers(self, outputs: Mapping[str, Any]) -> None:
        """Register the outputs, and among them the replaced markers that this run is to delete.

        A run that fails first registers none, and the next run then drops the same routes again.
        It cannot rely on the old marker, which a `destroy` may have deleted in the meantime.
        """
        stack, urn = await engine.stack_state(), str(await self.urn.future())
        listed = [await pack.marker_ids() for pack in self._packs.values()]
        due = stored_routes.markers_due(stack, urn, (m for each in listed for m in each or ()))
        # `up --plan` refuses outputs that its preview did not have, unless as unknown.
        if pulumi.runtime.is_dry_run() and None in listed:
            outputs = {**outputs, MARKERS_DUE: pulumi.UNKNOWN}
        elif due or listed:
            outputs = {**outputs, MARKERS_DUE: due}
        if pulumi.runtime.is_dry_run() or stack.markers_due.issuperset(due):
            self.register_outputs(outputs)
        else:
            tasks.call_before_the_deletes(lambda: self.register_outputs(outputs))

    async def _compare_with_state(self, children: Children) -> None:
        """Tell the provider which records pass to the children, and warn of routes that go."""
        stack, name = await engine.stack_state(), self.pulumi_resource_name
        all_names = await names_in(self._setup.aliases, name)
        transfer = stored_routes.find_transfer(
            stack, name, all_names, children, ignores_targets=self._ignores_targets
        )
        if transfer:
            await engine.send(Report(transfers=[transfer]))
        urn, is_retained = str(await self.urn.future()), bool(self._inherited.retain_on_delete)
        settings = read_config(pulumi.runtime.get_config).settings
        for warning in stored_routes.removals_with_packs(
            stack, urn, all_names, children, settings, is_retained=is_retained
        ):
            pulumi.log.warn(warning, self)


def _refuse_shared_keys(reader: ArgumentReader, children: Children) -> None:
    for routes in children.routes.values():
        for key, count in Counter(route.key for route in routes).items():
            if key and count > 1 and any(route.name == key for route in routes):
                reader.complain(at("routes", key), "is a name and a destination. Change the name")
