"""Reads a component's VPC or transit gateway from EC2, in the process of the user's program."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import pulumi
from pulumi import Output

from pulumi_routekeeper.components.deployed import Deployed
from pulumi_routekeeper.plugin.access import access_props, parse_access
from pulumi_routekeeper.plugin.config import StackConfig, read_config
from pulumi_routekeeper.plugin.terms import TERMS
from pulumi_routekeeper.resources import tasks
from routekeeper.ec2.observer import Observer
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.slots import Record
from routekeeper.model.snapshot import Snapshot
from routekeeper.rules.driver import Driver
from routekeeper.rules.membership import with_recent_writes
from routekeeper.run import Run
from routekeeper.timing.operation import Operation

T = TypeVar("T")

# A check that only warns should not hang where there is no way to AWS.
_SHORT_TIMEOUT_SECONDS = 20.0
_TIMEOUT_NAME = 'routekeeper:timeoutSeconds, which this read follows with on_loss="fail"'


@dataclass
class CurrentNetwork:
    """A component's network as it is before the component changes anything."""

    parent_id: str
    deployed: Deployed
    placement: Mapping[str, Any]  # the component's region, access and on_conflict
    uses_full_timeout: bool
    # What EC2 showed, corrected by the recent writes in state that a stale read may lack.
    snapshot: Snapshot = field(default_factory=Snapshot)
    lacks_routes: bool = False  # whether the snapshot has only the routes that state has
    failure: str = ""  # why EC2 could not be read

    async def read(self) -> None:
        """Read a VPC in full, or a transit gateway without its routes."""
        # A hub's routes cost three reads a table, and matter only if something moves.
        self.lacks_routes = values.prefix_of(self.parent_id) == "tgw"
        await self._take_snapshot(Observer.gateway_outline if self.lacks_routes else Observer.vpc)

    async def read_routes(self) -> None:
        """Read a transit gateway again, this time with its routes."""
        self.lacks_routes = False
        await self._take_snapshot(Observer.gateway)

    @cached_property
    def records(self) -> list[Record]:
        """Return the component's records in state for this network."""
        return self.deployed.records_in(self.parent_id)

    async def may_replace(self) -> bool:
        """Tell whether on_conflict is "replace", or is unknown and so may turn out to be."""
        given: Output[Any] = Output.from_input(self.placement["on_conflict"])
        if not await given.is_known():
            return True
        config, _ = await _config_and_run()
        choice: str = await given.future() or config.settings.on_conflict
        return choice.strip().lower() == "replace"

    async def subnet_ids(self) -> Sequence[str]:
        """Read all the VPC's subnets. Its tables do not list those that use the main table."""
        return list(
            await self._call(
                lambda driver, op: driver.observer.subnets("vpc-id", self.parent_id, op)
            )
        )

    async def _take_snapshot(self, read: Callable[[Observer, str, Operation], Snapshot]) -> None:
        def read_with_young_records(driver: Driver, op: Operation) -> tuple[Snapshot, list[Record]]:
            seen = read(driver.observer, self.parent_id, op)
            return seen, [each for each in self.records if not driver.slots.is_settled(each, op)]

        try:
            seen, young = await self._call(read_with_young_records)
        except RoutekeeperError as error:
            self.failure, self.lacks_routes = str(error), False
            # With no read to go by, every record counts as recent, and so is believed.
            seen, young = Snapshot(), self.records
        if self.lacks_routes:
            entries = {each.slot: each.target for each in self.records if each.slot.key}
            seen = seen.with_entries(self.parent_id, entries)
        self.snapshot = with_recent_writes(seen, self.parent_id, young)

    async def _call(self, read: Callable[[Driver, Operation], T]) -> T:
        """Run `read` in a thread, against the component's region and account."""
        config, run = await _config_and_run()
        given = self.placement.get("access")
        both: Output[Any] = Output.all(self.placement["region"], given and access_props(given))
        if not await both.is_known():
            raise RoutekeeperError("Its region or access is not known yet.")
        region, access = await both.future() or (None, None)
        try:
            region = self.deployed.region if values.is_unset(region) else values.region(region)
            aws = config.aws_for(region, parse_access(access or {}))
        except ValueError as error:
            raise RoutekeeperError(f"Its region or access is wrong: {error}.") from None
        op = run.operation(
            lambda _: None, config.settings.timeout_seconds if self.uses_full_timeout else None
        )
        return await asyncio.to_thread(lambda: read(run.driver(aws), op))


@tasks.once_a_run
async def _config_and_run() -> tuple[StackConfig, Run]:
    """Return the stack's config, and a run with the short timeout that all components share."""
    config = read_config(pulumi.runtime.get_config)
    seconds = min(config.settings.timeout_seconds, _SHORT_TIMEOUT_SECONDS)
    settings = replace(config.settings, timeout_seconds=seconds)
    return config, Run(settings, terms=replace(TERMS, timeout=_TIMEOUT_NAME))
