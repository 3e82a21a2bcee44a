"""Declares a pack, which is many routes of one table in one resource, and the pack's marker."""

from asyncio import ensure_future
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import pulumi
from pulumi import Output, ResourceOptions, dynamic

from pulumi_routekeeper.plugin import pack_state, state
from pulumi_routekeeper.plugin.markers import MARKER
from pulumi_routekeeper.plugin.pack_state import DeclaredRoute, PackKind
from pulumi_routekeeper.plugin.state import METADATA, PROVIDER_SETTINGS, RETAINED, Props
from pulumi_routekeeper.provider import Provider
from pulumi_routekeeper.resources import identity, options, tasks, transformations
from pulumi_routekeeper.resources.arguments import SlotOptions
from pulumi_routekeeper.resources.base import Draft, Resource
from pulumi_routekeeper.resources.packed_route import PackContents, packed_route
from pulumi_routekeeper.resources.slot import SlotResource, follow_table


class PackedRoutes(Resource, module="routekeeper", name="PackedRoutes"):
    """Holds all the routes that a component has in one table."""

    def __init__(
        self,
        name: str,
        kind: PackKind,
        routes: Sequence[DeclaredRoute],
        in_table: Mapping[str, Any],
        opts: ResourceOptions,
        *,
        ignores_targets: bool,
    ) -> None:
        """Take the table's ID, and the arguments that every slot has, from `in_table`."""
        self.table_id = in_table[kind.table_argument]
        self.kind, self.declared_routes, self.ignores_targets = kind, routes, ignores_targets
        given = pack_state.grouped_if_large({route.key: _as_input(route) for route in routes})
        names = (kind.table_argument, "routes", *SlotOptions.__annotations__)
        self._register(name, None, opts, {**in_table, "routes": given}, names)

    async def marker_ids(self) -> list[str] | None:
        """Return the markers that list its dropped routes after this run, or None if unknown."""
        outputs = {METADATA: await self._outputs[METADATA].future()}
        return None if state.is_mocked(outputs) else pack_state.marker_ids(outputs)

    async def sources(self) -> list[pulumi.Resource]:
        """Return the resources that its destinations and targets come from."""
        values = (
            value for each in self.declared_routes for value in (each.destination, each.target)
        )
        outputs = {id(value): value for value in values if isinstance(value, Output)}
        return [each for output in outputs.values() for each in await output.resources()]

    def _complete(self, draft: Draft) -> None:
        draft.metadata |= {"kind": self.kind.name, "ignoreTarget": self.ignores_targets}
        draft.metadata[RETAINED] = bool(draft.opts.retain_on_delete)
        follow_table(draft)
        # Otherwise --diff would list every route's record whenever the pack is replaced.
        draft.opts.hide_diffs = [*(draft.opts.hide_diffs or ()), METADATA]


class RoutesWritten(dynamic.Resource, module="routekeeper", name="RoutesWritten"):
    """Marks that a pack has been written. Others depend on this: see `plugin/markers.py`."""

    def __init__(self, name: str, pack: PackedRoutes, opts: ResourceOptions) -> None:
        self._pack = pack
        # This takes only the URN's value, as the engine hides what depends on a replaced resource.
        metadata = {"kind": MARKER, "pack": ensure_future(pack.urn.future())}
        # A destroy deletes the marker first, and that removes any routes that the pack has dropped.
        settings = tasks.start(identity.settings_input(pack.identity_in_use()))
        props = {METADATA: metadata, "table": _or_empty(pack.table_id), PROVIDER_SETTINGS: settings}
        # The old marker's delete removes a dropped route, and must come before its old target's.
        after_targets = ResourceOptions(depends_on=Output.from_input(pack.sources()))
        opts = transformations.ending_with(_deleted_last, self, opts.merge(after_targets))
        super().__init__(Provider(), name, props, opts)

    @cached_property
    def routes(self) -> dict[str, SlotResource]:
        """Return a stand-in for each route, with the outputs of a single one."""
        pack = self._pack

        # This waits until an output is used, as Output.all makes an Output of every route's fields.
        @cache
        def contents() -> Output[PackContents]:
            return Output.all(pack.props, self.urn).apply(lambda known: PackContents(known[0]))

        return {
            route.key: packed_route(pack.kind, route, self, contents, pack.ignores_targets)
            for route in pack.declared_routes
        }


def _deleted_last(props: Mapping[str, Any], opts: ResourceOptions) -> tuple[Props, ResourceOptions]:
    """Make sure that the engine asks for an old marker's delete, and only at the end of the run."""
    opts = opts.merge(ResourceOptions(delete_before_replace=False, retain_on_delete=False))
    return dict(props), options.with_dynamic_provider(opts)


def _as_input(route: DeclaredRoute) -> object:
    if isinstance(route.destination, str) and isinstance(route.target, str):
        return route.as_input
    # In the short form, an Output that gave a dict would pass for this long form.
    return {"destination": _or_empty(route.destination), "target": _or_empty(route.target)}


def _or_empty(value: object) -> object:
    """Turn None into "". Pulumi leaves a None out of a dict, which would drop the route."""
    if isinstance(value, str):
        return value
    output: Output[Any] = Output.from_input(value)
    return output.apply(lambda known: "" if known is None else known)
