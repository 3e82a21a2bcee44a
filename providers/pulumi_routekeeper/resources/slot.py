"""A resource that is one slot: a route, an association or a propagation."""

from asyncio import ensure_future
from collections.abc import Awaitable, Mapping
from typing import Any, ClassVar

import pulumi
from pulumi import Output, ResourceOptions

from pulumi_routekeeper.plugin.state import FORMER, RETAINED, TABLE_REGION, Props, camel
from pulumi_routekeeper.resources import paths
from pulumi_routekeeper.resources.arguments import SlotOptions
from pulumi_routekeeper.resources.base import Draft, Resource
from routekeeper.model.signatures import Signature

_TABLE_ARGUMENTS = ("route_table_id", "transit_gateway_route_table_id")


class SlotResource(Resource):
    _signature: ClassVar[Signature]

    def __init__(
        self, name: str, args: object, opts: ResourceOptions | None, keywords: Mapping[str, Any]
    ) -> None:
        names = (*self._signature.names, *SlotOptions.__annotations__)
        super().__init__(name, args, opts, keywords, names)

    @property
    def ignores_target(self) -> bool:
        return self._ignores_target

    def _complete(self, draft: Draft) -> None:
        self.is_retained = draft.ours[RETAINED] = bool(draft.opts.retain_on_delete)
        _ignore_together(draft, self._signature.keys, short="destination")
        self._ignores_target = _ignore_together(draft, self._signature.targets, short="target")
        draft.ours |= {"kind": self._signature.kind, "ignoreTarget": self._ignores_target}
        hint_region(draft)


class Moving(SlotResource):
    """A component's association. `former` gives the one that it may take over, if there is one."""

    def __init__(
        self, name: str, arguments: Props, opts: ResourceOptions, former: Awaitable[str | None]
    ) -> None:
        self._former = ensure_future(former)
        super().__init__(name, arguments, opts)  # type: ignore[call-arg]

    def _complete(self, draft: Draft) -> None:
        super()._complete(draft)
        draft.hints[FORMER] = self._former


def hint_region(draft: Draft) -> None:
    table_id = next(filter(None, map(draft.arguments.get, _TABLE_ARGUMENTS)), None)
    if isinstance(table_id, Output) and "region" not in draft.arguments:
        draft.hints[TABLE_REGION] = ensure_future(_region_of(table_id))


def _ignore_together(draft: Draft, names: Mapping[str, object], short: str) -> bool:
    """A failover can move the value from one of these names to another."""
    ignored = draft.opts.ignore_changes or []
    if not paths.ignores_value(ignored, draft.arguments, names, short):
        return False
    draft.opts.ignore_changes = [*ignored, *sorted(set(map(camel, names)).difference(ignored))]
    return True


async def _region_of(table_id: Output[str]) -> object:
    """If it comes from a resource of ours, which stays put when the stack's region changes."""
    for source in await table_id.resources():
        if not isinstance(source, Resource):
            continue
        own = next((getattr(source, n) for n in _TABLE_ARGUMENTS if hasattr(source, n)), source.id)
        if await own.future() == await table_id.future():
            region = source.region
            if pulumi.runtime.is_dry_run() and not await region.is_known():
                return pulumi.UNKNOWN
            return await region.future()
    return None
