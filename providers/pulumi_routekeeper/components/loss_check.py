"""Warns when a component's change would cut traffic, and with on_loss="fail" stops the run."""

from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pulumi
from pulumi import Output

from pulumi_routekeeper import sdk
from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.component import Setup
from pulumi_routekeeper.components.current_network import CurrentNetwork
from pulumi_routekeeper.components.renames import Renames
from pulumi_routekeeper.components.resolve import LayoutResolver
from pulumi_routekeeper.layout.comparison import Comparison, compare_layout, is_certain
from pulumi_routekeeper.layout.loss_messages import describe_losses
from pulumi_routekeeper.layout.resolved import ResolvedLayout
from pulumi_routekeeper.layout.spec import Value
from pulumi_routekeeper.resources import engine, tasks
from routekeeper.ec2.kinds.transit_association import TRANSIT_ASSOCIATION
from routekeeper.errors import RoutekeeperError
from routekeeper.model import secrets
from routekeeper.model.secrets import shown
from routekeeper.model.tables import owner_tag
from routekeeper.model.tags import OWNER_TAG
from routekeeper.model.values import id_of
from routekeeper.network.compare import Move
from routekeeper.rules import records
from routekeeper.rules.membership import is_own_table, previous_association

_NOT_COMPARED = "Could not compare what traffic can reach before and after"
_TRANSIT_TABLE = "pulumi-python:dynamic/routekeeper:TransitGatewayRouteTable"
_HOW_TO_GO_AHEAD = 'To go ahead, list the destinations in accepted_losses, or set on_loss="warn".'


class _Finding(NamedTuple):
    """A message for the user. A serious one stops a run that has on_loss="fail"."""

    message: str
    is_serious: bool = False


class LossCheck:
    """Compares a component's layout with its network in EC2, before the component writes."""

    def __init__(
        self,
        component: pulumi.Resource,
        setup: Setup,
        resolver: LayoutResolver,
        renames: Renames,
        *,
        fails_on_loss: bool,
        accepted_losses: Collection[str],
    ) -> None:
        self._component, self._name = component, component.pulumi_resource_name
        self._setup, self._renames = setup, renames
        self._resolver, self._layout = resolver, resolver.layout
        self._fails_on_loss, self._accepted_losses = fails_on_loss, accepted_losses
        self._network = tasks.start(self._read_network())
        checked = tasks.require(self._check())
        # Each table has `passed` as its depends_on, and every other write follows a table's. It
        # delays the table but lists no resource, so a preview and an update agree on dependencies.
        can_stop_the_run = fails_on_loss or self._layout.is_transit
        must_wait = engine.is_writing() and can_stop_the_run
        self.passed: Output[Any] | tuple[()] = checked if must_wait else ()

    async def previous_association(self, user: Value) -> str | None:
        """Return the record that lets an association take `user` from another of our tables."""
        if (network := await self._network) is None:
            return None
        adopted = [table.adopt_id for table in self._layout.tables if table.adopt_id is not None]
        resolved = await self._resolver.only([user, *adopted])
        adopted_ids = [resolved.id(each) for each in adopted]
        record = previous_association(
            resolved.id(user) or "", network.snapshot, network.records, adopted_ids
        )
        return records.to_text(record) if record else None

    async def _read_network(self) -> CurrentNetwork | None:
        """Read the component's VPC or transit gateway. Return None if there is none to read."""
        if sdk.is_mocked():
            return None
        parent = self._layout.parent_id
        resolved = await self._resolver.only([parent])
        parent_id = resolved.text(parent, id_of("vpc", "tgw"))
        if parent_id is None:
            pulumi.log.info(f"{_NOT_COMPARED}: its network's ID is not known yet.", self._component)
            return None
        deployed = await self._renames.deployed
        network = CurrentNetwork(parent_id, deployed, self._setup.placement, self._fails_on_loss)
        with secrets.hiding([parent_id] if resolved.secrets else ()):
            await network.read()
        return network

    async def _check(self) -> list[pulumi.Resource]:
        """Log each finding, or raise those that stop the run. Return an empty depends_on."""
        if (network := await self._network) is None:
            return []
        resolved = await self._resolver.all()
        label = f"{type(self._component).__name__} {self._name!r}"
        declared_secrets = (resolved.texts.get(each, "") for each in resolved.secrets)
        reasons = []
        with secrets.hiding([*declared_secrets, *network.deployed.secrets]):
            resolved.refuse_repeated_members(label)
            async for message, is_serious in self._findings(network, resolved):
                if is_serious and self._fails_on_loss:
                    reasons.append(message)
                else:
                    pulumi.log.warn(message, self._component)
        if reasons:
            stopped = f'{label} wrote nothing, as it has on_loss="fail".'
            raise pulumi.RunError("\n".join([stopped, *reasons, _HOW_TO_GO_AHEAD]))
        return []

    async def _findings(
        self, network: CurrentNetwork, resolved: ResolvedLayout
    ) -> AsyncIterator[_Finding]:
        comparison, table_names = await self._compare(network, resolved)
        if network.lacks_routes and (comparison.moves or not network.records):
            await network.read_routes()
            comparison, table_names = await self._compare(network, resolved)

        moves_in = [
            move
            for move in comparison.moves
            if move.before.id != move.after.id and move.after.id in table_names
        ]
        if moves_in and self._layout.is_transit:
            await self._refuse_foreign_attachments(moves_in, network, resolved, table_names)
            attachments = ", ".join(shown(move.user) for move in moves_in)
            yield _Finding(f"Changing table: {attachments}. {TRANSIT_ASSOCIATION.gap}")
        for finding in _drifted_associations(moves_in, network):
            yield finding

        if network.failure:
            yield _Finding(f"{_NOT_COMPARED}. {network.failure}", is_serious=True)
            return
        if not self._layout.is_transit and network.parent_id not in network.snapshot.associations:
            pulumi.log.info(f"{_NOT_COMPARED}: no read shows the VPC yet.", self._component)
            return
        async for finding in _losses(comparison, network, table_names):
            yield finding
        if comparison.unknowns:
            unknowns = ", ".join(comparison.unknowns)
            later = " The update compares again." if pulumi.runtime.is_dry_run() else ""
            yield _Finding(f"{_NOT_COMPARED}. Not known yet: {unknowns}.{later}")

    async def _compare(
        self, network: CurrentNetwork, resolved: ResolvedLayout
    ) -> tuple[Comparison, dict[str, str]]:
        """Return the comparison, and the names of the layout's tables by ID."""
        table_ids, table_names = {}, {}
        for table in self._layout.tables:
            name = names.part(self._name, *table.path)
            stored_id = await self._renames.table_id(table, network.snapshot)
            # A table that does not exist yet has its name for an ID.
            table_id = resolved.id(table.adopt_id) or stored_id or name
            table_ids[table.path], table_names[table_id] = table_id, name
        with_ids = replace(resolved, table_ids=table_ids)
        found = compare_layout(network.snapshot, network.records, with_ids, self._accepted_losses)
        return found, table_names

    async def _refuse_foreign_attachments(
        self,
        moves: Sequence[Move],
        network: CurrentNetwork,
        resolved: ResolvedLayout,
        table_names: Mapping[str, str],
    ) -> None:
        """Stop the run if it would take an attachment out of someone else's table.

        The association would refuse too, but by then the attachment's routes would have propagated.
        """
        paths = {member_id: path for path, member_id in resolved.member_ids()}
        stored = {record.slot.place for record in network.records}
        # Just after a destroy, a read may still show the component's last tables.
        own_tags = await self._owner_tags(table_names.values(), network.parent_id)
        for move in moves:
            table, name = move.before, names.association(self._name, paths[move.user])
            has_own_tag = table.tags.get(OWNER_TAG) in own_tags
            is_own = has_own_tag or is_own_table(table.id, network.records, table_names)
            is_stored = move.user in stored or await self._renames.has_association(name)
            if not (table.is_default or is_own or is_stored or await network.may_replace()):
                raise pulumi.RunError(
                    f"{name}: its attachment is in {shown(table.id)}, which is not this "
                    "component's. Nothing was written. Adopt that table, or set "
                    'on_conflict="replace". If it '
                    "has only just left, run again once EC2's reads have caught up."
                )

    async def _owner_tags(self, table_names: Collection[str], gateway_id: str) -> set[str]:
        urns = [pulumi.create_urn(name, _TRANSIT_TABLE, self._component) for name in table_names]
        return {owner_tag(str(await urn.future()), gateway_id) for urn in urns}


def _drifted_associations(moves: Sequence[Move], network: CurrentNetwork) -> Iterator[_Finding]:
    """Report the moves that the engine will not make, because state says that they are done."""
    stored = {(record.slot.place, record.target) for record in network.records}
    for move in moves:
        if (move.user, move.after.id) in stored and (move.user, move.before.id) not in stored:
            user, live, declared = map(shown, (move.user, move.before.id, move.after.id))
            drift = f"{user} is on {live}, though state says {declared}."
            yield _Finding(f"{drift} Only a run with --refresh moves it back.")


async def _losses(
    comparison: Comparison, network: CurrentNetwork, table_names: Mapping[str, str]
) -> AsyncIterator[_Finding]:
    """Report the losses, once for all the members that move between the same two tables."""
    by_tables: dict[tuple[str, str], list[Move]] = defaultdict(list)
    for move in comparison.moves:
        by_tables[move.before.id, move.after.id].append(move)
    for moves in by_tables.values():
        move = moves[0]
        if not move.losses:
            continue
        members = [each.user for each in moves if each.user != network.parent_id]
        # The VPC itself moves when its main table changes.
        if len(members) < len(moves):
            members += await _subnets_on_main_table(network, comparison)
        if members:
            is_serious = any(map(is_certain, move.losses))
            yield _Finding(describe_losses(move, members, table_names), is_serious)


async def _subnets_on_main_table(network: CurrentNetwork, comparison: Comparison) -> list[str]:
    try:
        return sorted(set(await network.subnet_ids()).difference(comparison.associated))
    except RoutekeeperError:
        return ["any subnet that has no table of its own"]
