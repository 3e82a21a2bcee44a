"""An opt-in gate that holds back its dependents until routes carry traffic."""

import asyncio
from collections.abc import Callable, Sequence
from functools import reduce

import pulumi
from pulumi import Input, Output, ResourceOptions, dynamic

from pulumi_routekeeper.plugin.config import StackConfig, read_config
from pulumi_routekeeper.plugin.gate import GATE
from pulumi_routekeeper.plugin.slots import SlotHandler
from pulumi_routekeeper.plugin.state import (
    OURS,
    Props,
    ignores_target,
    is_mocked,
    load_record,
    redacted,
)
from pulumi_routekeeper.provider import Provider
from pulumi_routekeeper.resources.base import SlotResource
from pulumi_routekeeper.resources.options import timeouts
from pulumi_routekeeper.resources.route_table import RouteTable
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.slots import Want
from routekeeper.rules.readiness import wait_until_ready
from routekeeper.run import Run

Watched = Sequence[pulumi.Resource] | pulumi.Resource | None

_MOST_NAMED = 20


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
        watched = [*_listed(routes), *_listed(associations)]
        if strangers := [each for each in watched if not isinstance(each, _WATCHABLE)]:
            raise RoutekeeperError(
                f"RoutesReady {resource_name!r} takes Routekeeper's resources and components, "
                f"not a {type(strangers[0]).__name__}. Pass the resource itself, not its ID."
            )
        if values.is_unset(timeout_seconds):
            timeout_seconds = timeouts(opts or ResourceOptions()).get("create")
        slots = asyncio.ensure_future(_slots_in(watched))
        failure = asyncio.ensure_future(self._failure(slots, timeout_seconds))
        props = {OURS: {"kind": GATE}, "failure": failure}
        waits = ResourceOptions(depends_on=Output.from_input(slots))
        super().__init__(Provider(), resource_name, props, ResourceOptions.merge(opts, waits))

    async def _failure(
        self, slots: "asyncio.Future[list[SlotResource]]", timeout: Input[float] | None
    ) -> str | None:
        given = await Output.from_input(timeout).future()
        try:
            seconds = None if values.is_unset(given) else values.seconds(given)
        except ValueError as error:
            return f"timeout_seconds: {error}"
        if pulumi.runtime.is_dry_run():
            return None
        stored = await Output.all(*(slot.props for slot in await slots)).future()
        if stored is None:
            return "Not ready: a route or association that it waits for was not created."
        if all(map(is_mocked, stored)):
            return None
        loop = asyncio.get_running_loop()

        def say(progress: str) -> None:
            # Not on this resource: its URN does not exist until the wait is over.
            loop.call_soon_threadsafe(pulumi.log.info, f"{self.pulumi_resource_name}: {progress}")

        # In the program, because four waiting provider calls would stall the whole stack.
        try:
            config = read_config(pulumi.runtime.get_config)
            return await asyncio.to_thread(_wait, config, stored, seconds, say)
        except RoutekeeperError as error:
            return str(error)


_WATCHABLE = (SlotResource, RouteTable, pulumi.ComponentResource)


def _listed(watched: Watched) -> Sequence[pulumi.Resource]:
    return watched if isinstance(watched, Sequence) else [watched] if watched else []


async def _slots_in(resources: Sequence[pulumi.Resource]) -> list[SlotResource]:
    slots: list[SlotResource] = []
    for resource in resources:
        if isinstance(resource, SlotResource):
            slots.append(resource)
        elif isinstance(resource, RouteTable):
            slots += await resource.children()
        elif isinstance(resource, pulumi.ComponentResource):
            slots += await _slots_in(list(resource._childResources))
    return list(dict.fromkeys(slots))


def _wait(
    config: StackConfig, stored: list[Props], seconds: float | None, say: Callable[[str], None]
) -> str | None:
    def without_secrets(message: str) -> str:
        return reduce(redacted, stored, message)

    run, wants = Run(config.settings), []
    for props in stored:
        record, keeper = load_record(props), SlotHandler(config, run).keeper(props, props)
        want = Want(record.slot, record.target, ignore_target=ignores_target(props))
        wants.append((keeper.slots.kinds[record.slot.kind], want))
    op = run.operation(lambda progress: say(without_secrets(progress)), seconds)
    if not (problems := wait_until_ready(wants, op)):
        return None
    more = f"; and {len(problems) - _MOST_NAMED} more" if len(problems) > _MOST_NAMED else ""
    return without_secrets(
        f"Not ready after {op.timeout_seconds:g} s: {'; '.join(problems[:_MOST_NAMED])}{more}. "
        "Every route stays in state. Repair the target, or run again to wait longer."
    )
