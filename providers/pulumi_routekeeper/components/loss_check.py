"""Telling the user what a component's moves do to traffic, and stopping them if asked to."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pulumi
from pulumi import Output

from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.component import Setup
from pulumi_routekeeper.components.current_network import CurrentNetwork
from pulumi_routekeeper.components.renames import Renames
from pulumi_routekeeper.components.resolve import forecast, look_into
from pulumi_routekeeper.layout.comparison import Comparison, is_certain, review
from pulumi_routekeeper.layout.loss_messages import describe_losses
from pulumi_routekeeper.layout.resolved import ResolvedLayout
from pulumi_routekeeper.layout.spec import Value
from pulumi_routekeeper.layout.tables import Layout
from pulumi_routekeeper.resources import engine
from routekeeper.ec2.kinds.transit_association import TRANSIT_ASSOCIATION
from routekeeper.errors import RoutekeeperError
from routekeeper.model.tables import owner_tag
from routekeeper.model.tags import OWNER_TAG
from routekeeper.model.values import id_of
from routekeeper.network.compare import Move
from routekeeper.rules import records
from routekeeper.rules.membership import former, is_ours

_NOT_COMPARED = "Could not compare what traffic can reach before and after"
_TRANSIT_TABLE = "pulumi-python:dynamic/routekeeper:TransitGatewayRouteTable"
_GO_ON = 'To go ahead, list the destinations in accepted_losses, or set on_loss="warn".'


class LossCheck:
    def __init__(
        self,
        component: pulumi.Resource,
        setup: Setup,
        layout: Layout,
        lineage: Renames,
        *,
        stops: bool,
        accepted: Collection[str],
    ) -> None:
        self._accepted = accepted
        self._component, self._setup, self._layout = component, setup, layout
        self._name, self._lineage, self._stops = component.pulumi_resource_name, lineage, stops
        self._survey = asyncio.ensure_future(self._make_survey())
        verdict = engine.see_through(self._judge())
        # For a table's depends_on. Every write of the component comes after some table's.
        must_wait = engine.is_writing() and (stops or layout.is_transit)
        self.clearance: Output[Any] | tuple[()] = verdict if must_wait else ()

    async def former(self, user: Value) -> str | None:
        """What an association needs to take `user` from another of the component's tables."""
        if (survey := await self._survey) is None:
            return None
        adopted = [table.adopt_id for table in self._layout.tables if table.adopt_id is not None]
        plan = await forecast(self._layout, [user, *adopted])
        record = former(
            plan.id(user) or "", survey.snapshot, survey.records, list(map(plan.id, adopted))
        )
        return records.to_text(record) if record else None

    async def _make_survey(self) -> CurrentNetwork | None:
        if engine.is_mocked():
            return None
        parent = self._layout.parent_id
        parent_id = (await forecast(self._layout, [parent])).text(parent, id_of("vpc", "tgw"))
        if parent_id is None:
            pulumi.log.info(f"{_NOT_COMPARED}: its network's ID is not known yet.", self._component)
            return None
        return await CurrentNetwork(
            parent_id, await self._lineage.deployed, self._setup.placement, self._stops
        ).make()

    async def _judge(self) -> list[pulumi.Resource]:
        if (survey := await self._survey) is None:
            return []
        known = await look_into(self._layout.deferred())
        plan = ResolvedLayout(self._layout, known.texts)
        label = f"{type(self._component).__name__} {self._name!r}"
        plan.refuse_repeats(label)
        secrets = [known.texts.get(each, "").strip() for each in known.secrets]
        reasons = []
        async for message, is_grave in self._findings(survey, plan):
            for secret in filter(None, [*secrets, *map(str.lower, secrets)]):
                message = message.replace(secret, "[secret]")
            if is_grave and self._stops:
                reasons.append(survey.deployed.redacted(message))
            else:
                pulumi.log.warn(survey.deployed.redacted(message), self._component)
        if reasons:
            stopped = f'{label} wrote nothing, as it has on_loss="fail".'
            raise pulumi.RunError("\n".join([stopped, *reasons, _GO_ON]))
        return []

    async def _findings(
        self, survey: CurrentNetwork, plan: ResolvedLayout
    ) -> AsyncIterator[tuple[str, bool]]:
        """Each message, and whether it is reason to stop."""
        found, table_names = await self._review(survey, plan)
        if survey.is_outline and (found.moves or not survey.records):
            await survey.fill()
            found, table_names = await self._review(survey, plan)
        moving = (move for move in found.moves if move.before.id != move.after.id)
        joining = [move for move in moving if move.after.id in table_names]
        if joining and self._layout.is_transit:
            await self._refuse_strangers(joining, survey, plan, table_names)
            yield (
                f"Changing table: {', '.join(m.user for m in joining)}. {TRANSIT_ASSOCIATION.gap}",
                False,
            )
        stored = {(each.slot.place, each.target) for each in survey.records}
        for move in joining:
            if (move.user, move.after.id) in stored and (move.user, move.before.id) not in stored:
                drift = f"{move.user} is on {move.before.id}, though state says {move.after.id}."
                yield f"{drift} Only a run with --refresh moves it back.", False
        if survey.failure:
            yield f"{_NOT_COMPARED}. {survey.failure}", True
            return
        if not self._layout.is_transit and survey.parent_id not in survey.snapshot.associations:
            pulumi.log.info(f"{_NOT_COMPARED}: no read shows the VPC yet.", self._component)
            return
        alike: dict[tuple[str, str], list[Move]] = defaultdict(list)
        for move in found.moves:
            alike[move.before.id, move.after.id].append(move)
        for moves in alike.values():
            move, users = moves[0], [each.user for each in moves]
            if move.losses and (named := await self._named(users, survey, found.placed)):
                yield describe_losses(move, named, table_names), any(map(is_certain, move.losses))
        if found.unknowns:
            later = " The update compares again." if pulumi.runtime.is_dry_run() else ""
            yield f"{_NOT_COMPARED}. Not known yet: {', '.join(found.unknowns)}.{later}", False

    async def _refuse_strangers(
        self,
        joining: Sequence[Move],
        survey: CurrentNetwork,
        plan: ResolvedLayout,
        own: Mapping[str, str],
    ) -> None:
        """Its association would refuse too, but only once its propagations had let it in."""
        paths = {user: path for path, user in plan.users()}
        stored = {record.slot.place for record in survey.records}
        # Just after a destroy, a read may still show the component's last tables.
        urns = [
            await pulumi.create_urn(n, _TRANSIT_TABLE, self._component).future()
            for n in own.values()
        ]
        tags = {owner_tag(str(urn), survey.parent_id) for urn in urns}
        for move in joining:
            table, name = move.before, names.association(self._name, paths[move.user])
            is_own = table.tags.get(OWNER_TAG) in tags or is_ours(table.id, survey.records, own)
            is_stored = move.user in stored or await self._lineage.has_association(name)
            if not (table.is_default or is_own or is_stored or await survey.takes_over()):
                raise pulumi.RunError(
                    f"{name}: its attachment is in {table.id}, which is not this component's. "
                    'Nothing was written. Adopt that table, or set on_conflict="replace". If it '
                    "has only just left, run again once EC2's reads have caught up."
                )

    async def _review(
        self, survey: CurrentNetwork, plan: ResolvedLayout
    ) -> tuple[Comparison, dict[str, str]]:
        """And the layout's tables by ID, where one that is still to be made goes by its name."""
        ids, table_names = {}, {}
        for table in self._layout.tables:
            name = names.part(self._name, *table.path)
            kept = await self._lineage.table_id(table, survey.snapshot)
            ids[table.path] = plan.id(table.adopt_id) or kept or name
            table_names[ids[table.path]] = name
        placed = replace(plan, table_ids=ids)
        return review(survey.snapshot, survey.records, placed, self._accepted), table_names

    async def _named(
        self, users: list[str], survey: CurrentNetwork, placed: Sequence[str]
    ) -> list[str]:
        """The VPC stands for its subnets that have no table of their own."""
        if survey.parent_id not in users:
            return users
        try:
            implicit = sorted(set(await survey.subnet_ids()).difference(placed))
        except RoutekeeperError:
            implicit = ["any subnet that has no table of its own"]
        return [user for user in users if user != survey.parent_id] + implicit
