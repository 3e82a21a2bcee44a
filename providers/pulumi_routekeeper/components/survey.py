"""A `VpcRouting`'s look at its VPC, before it moves any subnet."""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import pulumi
from pulumi import Output

from pulumi_routekeeper.components.deployed import Deployed
from pulumi_routekeeper.plugin.access import access_props, parse_access
from pulumi_routekeeper.plugin.config import StackConfig, read_config
from pulumi_routekeeper.plugin.words import WORDS
from pulumi_routekeeper.resources import engine
from routekeeper.ec2.observer import Observer
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.slots import Record, Slot
from routekeeper.model.snapshot import Snapshot
from routekeeper.network.review import believed
from routekeeper.run import Run
from routekeeper.timing.doubt import Age
from routekeeper.timing.operation import Operation

T = TypeVar("T")

# A preview that only warns should not hang where there is no way to AWS.
_PATIENCE_SECONDS = 20.0


@dataclass
class Survey:
    vpc_id: str
    deployed: Deployed
    placement: Mapping[str, Any]  # the component's region and access
    snapshot: Snapshot = field(default_factory=Snapshot)  # as far as it is believed
    failure: str = ""  # why EC2 could not be read

    async def make(self) -> "Survey":
        trusted = self.deployed.records
        try:
            self.snapshot = await self._read(lambda ec2, op: ec2.vpc(self.vpc_id, op))
            run = (await _run())[1]
            settle, now = run.settings.settle_seconds, run.clock.now()
            trusted = [each for each in trusted if Age(each.written_at, settle, now).is_young]
        except RoutekeeperError as error:
            self.failure = str(error)
        self.snapshot = believed(self.snapshot, self.vpc_id, trusted)
        return self

    def former(self, subnet_id: str, adopted: Collection[str | None]) -> Record | None:
        """The subnet's association, if it is with a table that the component has or adopts."""
        table = self.snapshot.associations.get(subnet_id)
        if table is None:
            return None
        slot = Slot("association", subnet_id)
        to_table = [each for each in self.deployed.records if each.target == table.id]
        if recorded := [each for each in to_table if each.slot == slot]:
            return max(recorded, key=lambda record: record.written_at)
        is_ours = bool(to_table) or table.id in adopted
        return Record(slot, table.id, table.id, written_at=0) if is_ours else None

    async def subnet_ids(self) -> Sequence[str]:
        """A table's associations do not list the subnets that use the main one."""
        return list(await self._read(lambda ec2, op: ec2.subnets("vpc-id", self.vpc_id, op)))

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
        return await asyncio.to_thread(
            lambda: read(run.keeper(aws).observer, run.operation(say=lambda _: None))
        )


@engine.once_a_run
async def _run() -> tuple[StackConfig, Run]:
    config = read_config(pulumi.runtime.get_config)
    seconds = min(config.settings.timeout_seconds, _PATIENCE_SECONDS)
    return config, Run(replace(config.settings, timeout_seconds=seconds), words=WORDS)
