"""Many routes of one table in one resource, and the seal that stands for them."""

import time
from asyncio import ensure_future
from collections.abc import Awaitable, Collection, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import pulumi
from pulumi import Output, ResourceOptions, dynamic
from pulumi.dynamic.dynamic import PROVIDER_KEY

from pulumi_routekeeper.plugin import pack_state
from pulumi_routekeeper.plugin.pack_state import PackForm, Way
from pulumi_routekeeper.plugin.packs import verdict
from pulumi_routekeeper.plugin.seals import SEAL
from pulumi_routekeeper.plugin.state import METADATA, RETAINED
from pulumi_routekeeper.provider import Provider
from pulumi_routekeeper.resources import briefing, engine
from pulumi_routekeeper.resources.arguments import SlotOptions
from pulumi_routekeeper.resources.base import Draft, Resource
from pulumi_routekeeper.resources.packed_route import Contents, packed_route
from pulumi_routekeeper.resources.slot import SlotResource, hint_region


class PackedRoutes(Resource, module="routekeeper", name="PackedRoutes"):
    def __init__(
        self,
        name: str,
        form: PackForm,
        ways: Sequence[Way],
        shared: Mapping[str, Any],
        opts: ResourceOptions,
        *,
        ignores_targets: bool,
        formers: Awaitable[Collection[str]],
    ) -> None:
        """`shared` has its table's ID and a slot's options. `formers` may pass it routes."""
        self.table_id, self._pack_name, self._formers = shared[form.table], name, formers
        self.form, self.ways, self.ignores_targets = form, ways, ignores_targets
        routes = pack_state.shaped({way.key: _spelled(way) for way in ways})
        names = (form.table, "routes", *SlotOptions.__annotations__)
        super().__init__(name, None, opts, {**shared, "routes": routes}, names)

    def _complete(self, draft: Draft) -> None:
        draft.ours |= {"kind": self.form.kind, "ignoreTarget": self.ignores_targets}
        draft.ours[RETAINED] = bool(draft.opts.retain_on_delete)
        draft.keeps_secrets = ensure_future(self._may_keep_secrets(draft.opts.parent))
        hint_region(draft)
        # Or --diff would mark every route's record as removed whenever the pack is replaced.
        draft.opts.hide_diffs = [*(draft.opts.hide_diffs or ()), METADATA]

    async def _may_keep_secrets(self, parent: pulumi.Resource | None) -> bool:
        table_id = await Output.from_input(self.table_id).future()
        return await briefing.may_have_secrets(
            table_id, self._pack_name, parent, await self._formers
        )


class RoutesWritten(dynamic.Resource, module="routekeeper", name="RoutesWritten"):
    """The seal. It fails if any of its pack's writes did, so this is what others depend on."""

    def __init__(self, name: str, pack: PackedRoutes, opts: ResourceOptions) -> None:
        self._pack, began = pack, time.time()
        failures = pack.bookkeeping.apply(pack_state.failures)
        # Only the value: the engine hides a property that depends on what it may replace.
        ours = {"kind": SEAL, "pack": ensure_future(pack.urn.future())}
        props = {METADATA: ours, "table": _kept(pack.table_id), "failures": failures}
        super().__init__(Provider(), name, props, opts)
        if engine.is_writing():
            engine.see_through(self._stop_the_deletes(began))

    @cached_property
    def routes(self) -> dict[str, SlotResource]:
        pack = self._pack

        # Only when an output is used, as Output.all makes an Output of each route's every field.
        @cache
        def contents() -> Output[Contents]:
            return Output.all(pack.props, self.urn).apply(lambda known: Contents(known[0]))

        return {
            way.key: packed_route(pack.form, way, self, contents, pack.ignores_targets)
            for way in pack.ways
        }

    async def _stop_the_deletes(self, began: float) -> None:
        """To the engine a failed pack has succeeded, and no longer needs its old targets."""
        ours, name = await self._pack.bookkeeping.future(), self._pack.pulumi_resource_name
        if not (ours and (failure := pack_state.failure(ours))):
            return
        if failure.at >= began:
            # `--target` can name the pack alone, and then no seal gives the reasons.
            is_left_out = await vars(self)[PROVIDER_KEY].is_known()
            brief = f"Some writes of {name} failed."
            engine.fail_at_the_end(verdict(failure.reasons) if is_left_out else brief)
        elif failure.keeps_old:
            engine.fail_at_the_end(
                f"{name} still uses old targets, as its last writes failed. Include it in an up. "
                "To refresh or destroy, leave out --run-program."
            )


def _spelled(way: Way) -> object:
    """An Output goes in the long form, or one that gave a dict would pass for that."""
    if isinstance(way.destination, str) and isinstance(way.target, str):
        return way.spelled
    return {"destination": _kept(way.destination), "target": _kept(way.target)}


def _kept(value: object) -> object:
    """Pulumi leaves a None out of a dict, and that would pass for a dropped route."""
    if isinstance(value, str):
        return value
    output: Output[Any] = pulumi.Output.from_input(value)
    return output.apply(lambda known: "" if known is None else known)
