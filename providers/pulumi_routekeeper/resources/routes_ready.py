"""Declares a gate that holds back its dependents until routes carry traffic."""

import asyncio
from collections.abc import Iterable, Mapping

import pulumi
from pulumi import Input, Output, ResourceOptions, dynamic

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin.aws_providers import provider_urn
from pulumi_routekeeper.plugin.config import read_config
from pulumi_routekeeper.plugin.context import Context
from pulumi_routekeeper.plugin.gate import GATE, wait
from pulumi_routekeeper.plugin.report import Report, declaration_of
from pulumi_routekeeper.plugin.state import METADATA, Props, is_mocked
from pulumi_routekeeper.plugin.terms import TERMS
from pulumi_routekeeper.provider import Provider
from pulumi_routekeeper.resources import engine, identity, options
from pulumi_routekeeper.resources.errors import without_traceback
from pulumi_routekeeper.resources.packs import RoutesWritten
from pulumi_routekeeper.resources.route_table import RouteTable
from pulumi_routekeeper.resources.slot import SlotResource
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.run import Run

Watched = Iterable[pulumi.Resource] | Mapping[str, pulumi.Resource] | pulumi.Resource | None

_WATCHABLE = (SlotResource, RouteTable, RoutesWritten, pulumi.ComponentResource)


class RoutesReady(dynamic.Resource, module="routekeeper", name="RoutesReady"):
    """Waits, on every `up`, until reads show each route and association at work.

    `routes` also takes a `RouteTable` or a component, for all the slots in it. Each is read in its
    own region and account, so `region` and `access` are only for a caller that passes them to all.
    """

    def __init__(
        self,
        resource_name: str,
        opts: ResourceOptions | None = None,
        *,
        routes: Watched = None,
        associations: Watched = None,
        timeout_seconds: Input[float] | None = None,
        region: object = None,
        access: object = None,
    ) -> None:
        label = f"RoutesReady {resource_name!r}"
        with without_traceback():
            if opts and isinstance(opts, (list, tuple, *_WATCHABLE)):
                raise RoutekeeperError(
                    f"{label}: give what it waits for by keyword, as in routes=..."
                )
            opts = options.with_dynamic_provider(options.checked(label, opts))
            watched = _listed(label, "routes", routes)
            watched += _listed(label, "associations", associations)
        if values.is_unset(timeout_seconds):
            timeout_seconds = options.timeouts(opts).get("create")
        slots = asyncio.ensure_future(_slots_in(watched))
        verdict = asyncio.ensure_future(self._verdict(slots, timeout_seconds))
        props = {METADATA: {"kind": GATE}, "verdict": verdict}
        waits = ResourceOptions(depends_on=Output.from_input(slots))
        super().__init__(Provider(), resource_name, props, ResourceOptions.merge(opts, waits))

    async def _verdict(
        self, slots: "asyncio.Future[list[SlotResource]]", timeout: Input[float] | None
    ) -> Input[Props] | None:
        """Wait for the slots. Return None if they are ready, or else what the provider must do."""
        given = await Output.from_input(timeout).future()
        try:
            seconds = None if values.is_unset(given) else values.seconds(given)
        except ValueError as error:
            return {"failure": f"timeout_seconds: {error}"}
        if pulumi.runtime.is_dry_run():
            return None
        stored = await Output.all(*map(_as_declared, await slots)).future()
        if stored is None:
            return {"failure": "Not ready: a route or association it waits for was not created."}
        if all(map(is_mocked, stored)):
            return None
        # A destroy or a refresh that runs the program checks nothing, so it never meets this.
        asked = [slot for each in stored if (slot := declaration_of(each).slot)]
        if not await engine.send(Report(were_checked=asked)):
            return Output.secret({"unwaited": stored, "seconds": seconds})
        loop = asyncio.get_running_loop()

        def say(progress: str) -> None:
            # Not on this resource: its URN does not exist until the wait is over.
            loop.call_soon_threadsafe(pulumi.log.info, f"{self.pulumi_resource_name}: {progress}")

        # The program waits, because a waiting provider call would stall the whole stack.
        try:
            config = read_config(pulumi.runtime.get_config)
            context = Context(config, Run(config.settings, terms=TERMS), say)
            for urn in set(filter(None, map(provider_urn, stored))):
                if provider := await identity.settings(urn):
                    context.providers.note_in_program(provider)
            await asyncio.to_thread(wait, context, stored, seconds)
        except RoutekeeperError as error:
            return {"failure": str(error)}
        return None


def _listed(label: str, argument: str, watched: Watched) -> list[pulumi.Resource]:
    listed = options.listed(watched.values() if isinstance(watched, Mapping) else watched)
    if wrong := [each for each in listed if not isinstance(each, _WATCHABLE)]:
        raise RoutekeeperError(
            f"{label}: {argument} takes Routekeeper's resources and components, not a "
            f"{type(wrong[0]).__name__}. Pass the resource itself, not its ID."
        )
    return listed


async def _slots_in(resources: Iterable[pulumi.Resource]) -> list[SlotResource]:
    slots: list[SlotResource] = []
    for resource in resources:
        if isinstance(resource, SlotResource):
            slots.append(resource)
        elif isinstance(resource, RoutesWritten):
            slots += resource.routes.values()
        elif isinstance(resource, RouteTable):
            slots += await resource.children()
        elif isinstance(resource, pulumi.ComponentResource):
            slots += await _slots_in(sdk.children_of(resource))
    return list(dict.fromkeys(slots))


def _as_declared(slot: SlotResource) -> Output[Props]:
    """Return a slot's outputs, with the ignore_changes that state gets only at its next update."""
    ignoring = {"ignoreTarget": slot.ignores_target}
    return slot.props.apply(lambda props: props | {METADATA: (props[METADATA] or {}) | ignoring})
