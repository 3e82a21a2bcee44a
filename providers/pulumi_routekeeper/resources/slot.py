"""Declares a resource that is one slot: a route, an association or a propagation."""

from asyncio import ensure_future
from collections.abc import Awaitable, Mapping
from typing import Any, ClassVar

import pulumi
from pulumi import Output, ResourceOptions

from pulumi_routekeeper.plugin.state import PREVIOUS_RECORD, RETAINED, TABLE_REGION, Props, camel
from pulumi_routekeeper.resources import paths
from pulumi_routekeeper.resources.arguments import SlotOptions
from pulumi_routekeeper.resources.base import Draft, Resource
from pulumi_routekeeper.resources.identity import Identity
from routekeeper.model.signatures import Signature

_TABLE_ARGUMENTS = ("route_table_id", "transit_gateway_route_table_id")


class SlotResource(Resource):
    """Takes the arguments that its kind's signature lists."""

    _signature: ClassVar[Signature]

    def _register_slot(
        self, name: str, args: object, opts: ResourceOptions | None, keywords: Mapping[str, Any]
    ) -> None:
        names = (*self._signature.names, *SlotOptions.__annotations__)
        self._register(name, args, opts, keywords, names)

    @property
    def ignores_target(self) -> bool:
        return self._ignores_target

    def _complete(self, draft: Draft) -> None:
        self.is_retained = draft.metadata[RETAINED] = bool(draft.opts.retain_on_delete)
        _ignore_together(draft, self._signature.keys, short="destination")
        self._ignores_target = _ignore_together(draft, self._signature.targets, short="target")
        draft.metadata |= {"kind": self._signature.kind, "ignoreTarget": self._ignores_target}
        follow_table(draft)


class ComponentAssociation(SlotResource):
    """Associates a component's member, and may take it from another of that component's tables."""

    def __init__(
        self, name: str, arguments: Props, opts: ResourceOptions, previous: Awaitable[str | None]
    ) -> None:
        """Take the record of the member's present association from `previous`, if it has one."""
        self._previous = ensure_future(previous)
        self._register_slot(name, arguments, opts, {})

    def _complete(self, draft: Draft) -> None:
        super()._complete(draft)
        draft.hints[PREVIOUS_RECORD] = self._previous


def follow_table(draft: Draft) -> None:
    """Let a resource take its table's region and identity, where it has none of its own."""
    table_id = next(filter(None, map(draft.arguments.get, _TABLE_ARGUMENTS)), None)
    if not isinstance(table_id, Output):
        return
    table = ensure_future(_source_of(table_id))
    draft.identity = ensure_future(_identity_in(table, draft.identity))
    if "region" not in draft.arguments:
        draft.hints[TABLE_REGION] = ensure_future(_region_of(table))


def _ignore_together(draft: Draft, names: Mapping[str, object], short: str) -> bool:
    """Ignore all of `names` if one is ignored, as a failover can move the value between them."""
    ignored = draft.opts.ignore_changes or []
    if not paths.ignores_value(ignored, draft.arguments, names, short):
        return False
    draft.opts.ignore_changes = [*ignored, *sorted(set(map(camel, names)).difference(ignored))]
    return True


async def _source_of(table_id: Output[str]) -> Resource | None:
    """Return the Routekeeper resource that a table's ID comes from, if any."""
    for source in await table_id.resources():
        if not isinstance(source, Resource):
            continue
        own = next((getattr(source, n) for n in _TABLE_ARGUMENTS if hasattr(source, n)), source.id)
        if await own.future() == await table_id.future():
            return source
    return None


async def _region_of(table: Awaitable[Resource | None]) -> object:
    if (source := await table) is None:
        return None
    region = source.region
    if pulumi.runtime.is_dry_run() and not await region.is_known():
        return pulumi.UNKNOWN
    return await region.future()


async def _identity_in(
    table: Awaitable[Resource | None], declared: Awaitable[Identity]
) -> Identity:
    """Return the table's identity, unless the resource has `access` or another provider."""
    own, source = await declared, await table
    if source is None or own.access:
        return own
    of_table = await source.identity_in_use()
    return of_table if own.provider in (None, of_table.provider) else own
