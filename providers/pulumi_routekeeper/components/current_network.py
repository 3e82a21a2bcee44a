"""Reads a component's VPC or transit gateway from EC2, in the process of the user's program."""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import pulumi
from pulumi import Output

from pulumi_routekeeper.components.deployed import Deployed
from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.access import access_props, parse_access
from pulumi_routekeeper.plugin.config import StackConfig, read_config
from pulumi_routekeeper.plugin.terms import TERMS
from pulumi_routekeeper.resources import reads, tasks
from routekeeper.ec2.observer import Observer
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.slots import Record
from routekeeper.model.snapshot import Snapshot
from routekeeper.rules.driver import Driver
from routekeeper.rules.membership import with_recent_writes
from routekeeper.run import Run
from routekeeper.timing.doubt import READ_GAP_SECONDS, RECENT_SECONDS
from routekeeper.timing.operation import Operation

T = TypeVar("T")

# A preview, or a check that only warns, should not hang where there is no way to AWS.
_SHORT_TIMEOUT_SECONDS = 20.0
_TIMEOUT_NAME = "routekeeper:timeoutSeconds, which this read follows in an update"


@dataclass
class CurrentNetwork:
    """A component's network as it is before the component changes anything."""

    parent_id: str
    deployed: Deployed
    placement: Mapping[str, Any]  # the component's region, access and on_conflict
    uses_full_timeout: bool
    declared_at: float  # when the program declared the component, by this machine's clock
    component: pulumi.Resource
    # What EC2 showed, corrected by the recent writes in state that a stale read may lack.
    snapshot: Snapshot = field(default_factory=Snapshot)
    lacks_routes: bool = False  # whether the snapshot has only the routes that state has
    failure: str = ""  # why EC2 could not be read
    is_placed: bool = True  # false if its region or access is not known yet
    _clock_offset_seconds: float = 0.0

    async def read(self) -> None:
        """Read a VPC in full, or a transit gateway without its routes."""
        # A hub's routes cost three reads a table, and matter only if something changes.
        self.lacks_routes = values.prefix_of(self.parent_id) == "tgw"
        await self._take_snapshot(Observer.gateway_outline if self.lacks_routes else Observer.vpc)

    async def read_routes(self) -> None:
        """Read a transit gateway again, this time with its routes."""
        self.lacks_routes = False
        await self._take_snapshot(Observer.gateway)

    async def read_again(self) -> None:
        """Read the network once more, after a pause that lets a slow replica catch up."""
        await self._call(lambda _, op: op.clock.sleep(READ_GAP_SECONDS))
        await self.read()

    async def read_prefix_lists(self, list_ids: Collection[str]) -> list[str]:
        """Add the blocks of these prefix lists to the snapshot. Return why any was not read."""
        found, failures = {}, []
        for list_id in sorted(list_ids):
            try:
                found[list_id] = await self._call(partial(_blocks_of, list_id))
            except RoutekeeperError as error:
                failures.append(str(error))
        self.snapshot = replace(self.snapshot, prefix_lists=found)
        return failures

    @property
    def run_began(self) -> float:
        """Return a time by EC2's clock that is before all that this run has created."""
        return self.declared_at + self._clock_offset_seconds - RECENT_SECONDS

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

    async def may_delete_adopted(self) -> bool:
        """Tell whether delete_adopted is set, in this run or in the one that stored a child."""
        config, _ = await _config_and_run()
        given = await Output.from_input(self.placement["delete_adopted"]).future()
        stored = self.deployed.children.values()
        is_stored = any(state.deletes_adopted(each, config.settings) for each in stored)
        return is_stored or str(given).strip().lower() == "true"

    async def subnet_ids(self) -> Sequence[str]:
        """Read all the VPC's subnets. Its tables do not list those that use the main table."""
        return list(
            await self._call(
                lambda driver, op: driver.observer.subnets("vpc-id", self.parent_id, op)
            )
        )

    async def has_interfaces(self, subnet_id: str, *, from_before_the_run: bool) -> bool:
        """Read whether a subnet has network interfaces, or any that this run did not attach."""
        since = self.run_began if from_before_the_run else None
        return await self._call(
            lambda driver, op: driver.observer.has_interfaces(subnet_id, op, attached_before=since)
        )

    async def _take_snapshot(self, read: Callable[[Observer, str, Operation], Snapshot]) -> None:
        def read_with_young_records(driver: Driver, op: Operation) -> tuple[Snapshot, list[Record]]:
            seen = read(driver.observer, self.parent_id, op)
            self._clock_offset_seconds = driver.times.ec2.clock_offset_seconds
            return seen, [each for each in self.records if not driver.slots.is_settled(each, op)]

        try:
            seen, young = await self._call(read_with_young_records)
        except RoutekeeperError as error:
            self.failure, self.lacks_routes = str(error), False
            # With no read to go by, every record counts as recent, and so is believed.
            seen, young = Snapshot(), self.records
        # State stands in for the routes that were not read.
        unread = {table.id for table in seen.tables.values() if table.is_partial}
        stored = (each for each in self.records if self.lacks_routes or each.slot.place in unread)
        if entries := {each.slot: each.target for each in stored if each.slot.key}:
            seen = seen.with_entries(self.parent_id, entries)
        self.snapshot = with_recent_writes(seen, self.parent_id, young)

    async def _call(self, read: Callable[[Driver, Operation], T]) -> T:
        """Run `read` in a thread, against the component's region and account."""
        config, run = await _config_and_run()
        config = await reads.config_of(self.component, config)
        given = self.placement.get("access")
        both: Output[Any] = Output.all(self.placement["region"], given and access_props(given))
        if not await both.is_known():
            self.is_placed = False
            raise RoutekeeperError("Its region or access is not known yet.")
        region, access = await both.future() or (None, None)
        try:
            region = self.deployed.region if values.is_unset(region) else values.region(region)
            access = parse_access(access or {})
        except ValueError as error:
            raise RoutekeeperError(f"Its region or access is wrong: {error}.") from None
        op = run.operation(
            lambda _: None, config.settings.timeout_seconds if self.uses_full_timeout else None
        )
        return await asyncio.to_thread(lambda: read(config.connect(run, region, access), op))


def _blocks_of(list_id: str, driver: Driver, op: Operation) -> Sequence[str]:
    return driver.observer.prefix_list(list_id, op)


@tasks.once_a_run
async def _config_and_run() -> tuple[StackConfig, Run]:
    """Return the stack's config, and a run with the short timeout that all components share."""
    config = read_config(pulumi.runtime.get_config)
    seconds = min(config.settings.timeout_seconds, _SHORT_TIMEOUT_SECONDS)
    settings = replace(config.settings, timeout_seconds=seconds)
    return config, Run(settings, terms=replace(TERMS, timeout=_TIMEOUT_NAME))
