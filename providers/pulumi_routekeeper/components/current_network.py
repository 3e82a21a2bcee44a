"""A component's look at its network, before it moves any subnet or attachment."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from typing import Any, TypeVar

import pulumi
from pulumi import Output

from pulumi_routekeeper.components.deployed import Deployed
from pulumi_routekeeper.plugin.access import access_props, parse_access
from pulumi_routekeeper.plugin.config import StackConfig, read_config
from pulumi_routekeeper.plugin.terms import TERMS
from pulumi_routekeeper.resources import engine
from routekeeper.ec2.observer import Observer
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.slots import Record
from routekeeper.model.snapshot import Snapshot
from routekeeper.rules.membership import believed
from routekeeper.run import Run
from routekeeper.timing.operation import Operation

T = TypeVar("T")

# A preview that only warns should not hang where there is no way to AWS.
_PATIENCE_SECONDS = 20.0
_TIMEOUT = 'routekeeper:timeoutSeconds, which this read follows with on_loss="fail"'


@dataclass
class CurrentNetwork:
    parent_id: str
    deployed: Deployed
    placement: Mapping[str, Any]  # the component's region, access and on_conflict
    is_patient: bool
    snapshot: Snapshot = field(default_factory=Snapshot)  # as far as it is believed
    is_outline: bool = False  # if its routes are only those in state
    failure: str = ""  # why EC2 could not be read

    async def make(self) -> "Survey":
        # A hub's routes cost three reads a table, and matter only if something moves.
        self.is_outline = values.prefix_of(self.parent_id) == "tgw"
        await self._look(Observer.gateway_outline if self.is_outline else Observer.vpc)
        return self

    async def fill(self) -> None:
        self.is_outline = False
        await self._look(Observer.gateway)

    @cached_property
    def records(self) -> list[Record]:
        return self.deployed.records_in(self.parent_id)

    async def _look(self, read: Callable[[Observer, str, Operation], Snapshot]) -> None:
        # With no read at all, every record is believed.
        seen, settle_seconds = Snapshot(), inf
        try:
            seen = await self._read(lambda ec2, op: read(ec2, self.parent_id, op))
            settle_seconds = (await _run())[0].settings.settle_seconds
        except RoutekeeperError as error:
            self.failure, self.is_outline = str(error), False
        if self.is_outline:
            entries = {each.slot: each.target for each in self.records if each.slot.key}
            seen = seen.with_entries(self.parent_id, entries)
        self.snapshot = believed(seen, self.parent_id, self.records, settle_seconds, time.time())

    async def takes_over(self) -> bool:
        """Whether on_conflict lets it, or may yet."""
        given: Output[Any] = Output.from_input(self.placement["on_conflict"])
        choice = await given.future() or (await _run())[0].settings.on_conflict
        return not await given.is_known() or choice.strip().lower() == "replace"

    async def subnet_ids(self) -> Sequence[str]:
        """A table's associations do not list the subnets that use the main one."""
        return list(await self._read(lambda ec2, op: ec2.subnets("vpc-id", self.parent_id, op)))

    async def _read(self, read: Callable[[Observer, Operation], T]) -> T:
        config, run = await _run()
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
            lambda _: None, config.settings.timeout_seconds if self.is_patient else None
        )
        return await asyncio.to_thread(lambda: read(run.driver(aws).observer, op))


@engine.once_a_run
async def _run() -> tuple[StackConfig, Run]:
    config = read_config(pulumi.runtime.get_config)
    seconds = min(config.settings.timeout_seconds, _PATIENCE_SECONDS)
    return config, Run(
        replace(config.settings, timeout_seconds=seconds), terms=replace(TERMS, timeout=_TIMEOUT)
    )
