"""Telling the user what a `VpcRouting`'s moves do to traffic, and stopping them if asked to."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any

import pulumi
from pulumi import Alias, Output

from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.component import Setup
from pulumi_routekeeper.components.deployed import read_deployed
from pulumi_routekeeper.components.known import look_into
from pulumi_routekeeper.components.survey import Survey
from pulumi_routekeeper.resources import engine
from routekeeper.errors import RoutekeeperError
from routekeeper.model.values import id_of
from routekeeper.network.compare import Move
from routekeeper.network.forecast import Forecast
from routekeeper.network.layout import LaidTable, Layout
from routekeeper.network.review import explained, is_certain, review
from routekeeper.network.spec import Value
from routekeeper.rules import records

_NOT_COMPARED = "Could not compare what its subnets can reach before and after"


class Lookout:
    def __init__(
        self, component: pulumi.Resource, setup: Setup, layout: Layout, *, stops: bool
    ) -> None:
        self._component, self._setup, self._layout, self._stops = component, setup, layout, stops
        self._name = component.pulumi_resource_name
        self._survey = asyncio.ensure_future(self._make_survey())
        verdict = engine.see_through(self._judge())
        # For a table's depends_on. Every write of the component comes after some table's.
        self.clearance: Output[Any] | tuple[()] = verdict if stops and engine.is_writing() else ()

    async def former(self, subnet: Value) -> str | None:
        """What a subnet's association needs to take it from another of the component's tables."""
        if (survey := await self._survey) is None:
            return None
        adopted = [table.adopt_id for table in self._layout.tables if table.adopt_id is not None]
        plan = Forecast(self._layout, (await look_into([subnet, *adopted])).texts, {})
        record = survey.former(plan.id(subnet) or "", list(map(plan.id, adopted)))
        return records.to_text(record) if record else None

    async def _make_survey(self) -> Survey | None:
        if engine.is_mocked():
            return None
        vpc = self._layout.vpc_id
        plan = Forecast(self._layout, (await look_into([vpc])).texts, {})
        if not (vpc_id := plan.text(vpc, id_of("vpc"))):
            pulumi.log.info(f"{_NOT_COMPARED}: vpc_id is not known yet.", self._component)
            return None
        urn = str(await self._component.urn.future())
        deployed = await read_deployed(urn, await self._component_names())
        return await Survey(vpc_id, deployed, self._setup.placement).make()

    async def _judge(self) -> list[pulumi.Resource]:
        if (survey := await self._survey) is None:
            return []
        known = await look_into(self._layout.deferred())
        secrets = [known.texts.get(each, "").strip() for each in known.secrets]
        reasons = []
        async for message, is_grave in self._findings(survey, known.texts):
            for secret in filter(None, [*secrets, *map(str.lower, secrets)]):
                message = message.replace(secret, "[secret]")
            if is_grave and self._stops:
                reasons.append(survey.deployed.redacted(message))
            else:
                pulumi.log.warn(survey.deployed.redacted(message), self._component)
        if reasons:
            stopped = f'VpcRouting {self._name!r} wrote nothing, as it has on_loss="fail".'
            go_on = 'If you mean to go ahead, set on_loss="warn" for one run.'
            raise pulumi.RunError("\n".join([stopped, *reasons, go_on]))
        return []

    async def _findings(
        self, survey: Survey, known: Mapping[Value, str]
    ) -> AsyncIterator[tuple[str, bool]]:
        """Each message, and whether it is reason to stop."""
        if survey.failure:
            yield f"{_NOT_COMPARED}. {survey.failure}", True
            return
        if survey.vpc_id not in survey.snapshot.associations:
            pulumi.log.info(f"{_NOT_COMPARED}: no read shows the VPC yet.", self._component)
            return
        tables, plan = self._layout.tables, Forecast(self._layout, known, {})
        table_ids = {table.path: await self._id_of(table, survey, plan) for table in tables}
        table_names = {table_ids[t.path]: names.part(self._name, *t.path) for t in tables}
        leaving = [] if self._setup.retains else survey.deployed.unretained
        found = review(
            survey.snapshot, survey.vpc_id, leaving, Forecast(self._layout, known, table_ids)
        )
        for move in found.moves:
            for who in await self._who(move, survey, found.placed):
                yield explained(move, who, table_names), any(map(is_certain, move.losses))
        if found.unknowns:
            later = " The update compares again." if pulumi.runtime.is_dry_run() else ""
            yield f"{_NOT_COMPARED}. Not known yet: {', '.join(found.unknowns)}.{later}", False

    async def _id_of(self, table: LaidTable, survey: Survey, plan: Forecast) -> str:
        """If the table is still to be made, its name."""
        name = names.part(self._name, *table.path)
        aliases = await _names_in(self._setup.child_aliases.get(name, ()), name)
        renamed = (
            owner + each.removeprefix(self._name)
            for owner in await self._component_names()
            for each in aliases
        )
        kept = survey.deployed.table_id({*aliases, *renamed}, survey.snapshot)
        return plan.id(table.adopt_id) or kept or name

    async def _who(self, move: Move, survey: Survey, placed: Sequence[str]) -> list[str]:
        if move.user != survey.vpc_id:
            return [move.user]
        try:
            return sorted(set(await survey.subnet_ids()).difference(placed))
        except RoutekeeperError:
            return ["Any subnet that has no table of its own"]

    async def _component_names(self) -> set[str]:
        return await _names_in(self._setup.aliases, self._name)


async def _names_in(aliases: Sequence[Any], present: str) -> set[str]:
    found = {present}
    for each in aliases:
        alias = await Output.from_input(each).future()
        name = alias.name if isinstance(alias, Alias) else str(alias).split("::", 3)[-1]
        found |= {name} if isinstance(name, str) else set()
    return found
