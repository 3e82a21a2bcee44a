"""Compares a component's layout with its network, and stops a run that would cut traffic.

Nearly all is judged before the component writes. Two things cannot be known by then:
- whether the run puts back a route that has drifted, which is judged before a member moves onto it
- whether it deletes a member that is no longer listed, which is judged before the run's deletes
"""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pulumi
from pulumi import Output

from pulumi_routekeeper import sdk
from pulumi_routekeeper.components import names
from pulumi_routekeeper.components.component import Setup
from pulumi_routekeeper.components.conflict_check import ConflictCheck
from pulumi_routekeeper.components.current_network import CurrentNetwork
from pulumi_routekeeper.components.loss_report import LossReport
from pulumi_routekeeper.components.member_use import MemberUse
from pulumi_routekeeper.components.registered import registered
from pulumi_routekeeper.components.renames import Renames
from pulumi_routekeeper.components.resolve import LayoutResolver
from pulumi_routekeeper.layout.comparison import Comparison
from pulumi_routekeeper.layout.loss_messages import UNNAMED_SUBNETS, describe_drift
from pulumi_routekeeper.layout.loss_rules import FAIL, WARN, LossOptions, LossRules
from pulumi_routekeeper.layout.resolved import ResolvedLayout
from pulumi_routekeeper.layout.spec import Value
from pulumi_routekeeper.layout.tables import Path, TableLayout
from pulumi_routekeeper.resources import engine, tasks
from routekeeper.ec2.kinds.transit_association import TRANSIT_ASSOCIATION
from routekeeper.errors import RoutekeeperError
from routekeeper.model import secrets
from routekeeper.model.secrets import shown
from routekeeper.model.values import id_of
from routekeeper.network.compare import Change, prefix_lists_to_read
from routekeeper.rules import records
from routekeeper.rules.membership import previous_association
from routekeeper.timing.doubt import READS

_NOT_COMPARED = "Could not compare what traffic can reach before and after"
_CUTS_TRAFFIC = "wrote nothing, as the change would cut traffic."
_ASKED_TO_FAIL = 'wrote nothing, as it has on_loss="fail".'
_HAS_CONFLICTS = "wrote nothing, as it declares what is someone else's."
_LACKS_ROUTES = "moved nothing onto a table that has drifted. Run again with --refresh."
_STAYS_IN_EC2 = "stopped the run before its deletes, as they would cut traffic."


@dataclass(frozen=True)
class _Checked:
    """Holds what the check before any write has found, for the checks that come later."""

    rules: LossRules
    report: LossReport
    conflicts: ConflictCheck
    secrets: Sequence[str]


class LossCheck:
    """Judges what one component's run does to each subnet or attachment of its network."""

    def __init__(
        self,
        component: pulumi.Resource,
        setup: Setup,
        resolver: LayoutResolver,
        renames: Renames,
        options: LossOptions,
    ) -> None:
        self._component, self._name = component, component.pulumi_resource_name
        self._label = f"{type(component).__name__} {self._name!r}"
        self._setup, self._renames, self._options = setup, renames, options
        self._resolver, self._layout = resolver, resolver.layout
        self._network = tasks.start(self._read_network(time.time()))
        self._checked: _Checked | None = None
        self._check = tasks.start(self._check_before_any_write())
        self._table_checks: dict[Path, asyncio.Future[None]] = {}
        # Each table has `passed` as its depends_on, and every other write follows a table's. It
        # delays the table but lists no resource, so a preview and an update agree on dependencies.
        passed = tasks.require(self._check)
        self.passed: Output[Any] | tuple[()] = passed if engine.is_writing() else ()

    def add_table(
        self,
        table: TableLayout,
        resource: pulumi.CustomResource,
        entries: Sequence[pulumi.Resource],
    ) -> None:
        """Check `table` again once the engine has dealt with it and with its `entries`."""
        check = tasks.start(self._check_table(table, resource, entries))
        self._table_checks[table.path] = check
        tasks.require(check)

    async def previous_association(self, table: TableLayout, user: Value) -> str | None:
        """Return the record that lets an association take `user` from another of our tables.

        The association waits for this, and so for the check of its `table`.
        """
        if engine.is_writing():
            await self._table_checks[table.path]
        if (network := await self._network) is None:
            return None
        adopted = [each.adopt_id for each in self._layout.tables if each.adopt_id is not None]
        resolved = await self._resolver.only([user, *adopted])
        adopted_ids = [resolved.id(each) for each in adopted]
        record = previous_association(
            resolved.id(user) or "", network.snapshot, network.records, adopted_ids
        )
        return records.to_text(record) if record else None

    async def _read_network(self, began: float) -> CurrentNetwork | None:
        """Read the component's VPC or transit gateway. Return None if it is yet to be created."""
        if sdk.is_mocked():
            return None
        parent, on_loss = self._layout.parent_id, self._options.on_loss
        resolved = await self._resolver.only([parent])
        if (parent_id := resolved.text(parent, id_of("vpc", "tgw"))) is None:
            return None
        # A spell of throttling must not turn the check off in a run that writes.
        is_patient = on_loss == FAIL or (on_loss != WARN and engine.is_writing())
        deployed, placement = await self._renames.deployed, self._setup.placement
        network = CurrentNetwork(parent_id, deployed, placement, is_patient, began, self._component)
        with secrets.hiding([parent_id] if resolved.secrets else ()):
            await network.read()
        return network

    async def _check_before_any_write(self) -> list[pulumi.Resource]:
        """Log each finding, or raise those that stop the run. Return an empty depends_on."""
        if (network := await self._network) is None:
            return []
        resolved, stack = await self._resolver.all(), await engine.stack_state()
        declared_secrets = (resolved.texts.get(each, "") for each in resolved.secrets)
        hidden = [*declared_secrets, *network.deployed.secrets]
        with secrets.hiding(hidden):
            resolved.refuse_repeated_members(self._label)
            comparison, conflicts = await self._compare_without_conflicts(network, resolved)
            table_names = self._table_names(comparison)
            self._warn_of_gaps(comparison)
            if not self._can_compare(network):
                return []
            for drift in describe_drift(comparison, table_names):
                pulumi.log.warn(drift, self._component)

            groups, is_preview = network.deployed.groups_of_members, pulumi.runtime.is_dry_run()
            rules = LossRules(comparison, self._options, groups, is_preview)
            report = LossReport(self._component, MemberUse(network, comparison, stack), table_names)
            findings = rules.findings(await _by_subnet(network, comparison))
            heading = _ASKED_TO_FAIL if self._options.on_loss == FAIL else _CUTS_TRAFFIC
            self._stop_if(heading, await report.reasons_to_stop(findings))
        self._checked = checked = _Checked(rules, report, conflicts, hidden)
        if report.undecided:
            tasks.call_before_the_deletes(lambda: self._start_last_check(checked))
        return []

    async def _compare_without_conflicts(
        self, network: CurrentNetwork, resolved: ResolvedLayout
    ) -> tuple[Comparison, ConflictCheck]:
        """Compare the layout with the network, and stop the run if a few reads show a conflict."""
        stack, urn = await engine.stack_state(), str(await self._component.urn.future())
        for attempt in range(READS):
            # One read may come from a slow replica. A write doubts a conflict in the same way.
            if attempt:
                await network.read_again()
            comparison = await self._compare(network, resolved)
            check = ConflictCheck(
                self._component, urn, self._renames, network, comparison.resolved, stack
            )
            found = await check.conflicts(ignores_targets=self._options.ignores_targets)
            if not found:
                break
        self._stop_if(_HAS_CONFLICTS, found)
        return comparison, check

    async def _compare(self, network: CurrentNetwork, resolved: ResolvedLayout) -> Comparison:
        """Return the comparison, once all that it needs has been read."""
        table_ids = {}
        for table in self._layout.tables:
            stored_id = await self._renames.table_id(table, network.snapshot)
            # A table that does not exist yet has its name for an ID.
            name = names.part(self._name, *table.path)
            table_ids[table.path] = resolved.id(table.adopt_id) or stored_id or name
        with_ids, ignores = replace(resolved, table_ids=table_ids), self._options.ignores_targets
        delete_adopted = await network.may_delete_adopted()
        comparison = Comparison(
            network.snapshot, network.records, with_ids, ignores, delete_adopted
        )
        if network.lacks_routes:
            is_unchanged = comparison.is_as_stored and not comparison.changes
            if is_unchanged and self._options.on_loss != FAIL:
                return comparison
            await network.read_routes()
            comparison = replace(comparison, before=network.snapshot)
        by_tables = {(each.before.id, each.after.id): each for each in comparison.changes}
        if list_ids := set().union(*map(prefix_lists_to_read, by_tables.values())):
            for failure in await network.read_prefix_lists(list_ids):
                message = f"A prefix list is compared by its ID alone. {failure}"
                pulumi.log.warn(message, self._component)
            comparison = replace(comparison, before=network.snapshot)
        return comparison

    def _can_compare(self, network: CurrentNetwork) -> bool:
        """Tell whether the network has been read. Warn of what has not, or stop if asked to."""
        cut_off = [
            shown(table.id) for table in network.snapshot.tables.values() if table.is_partial
        ]
        failure = network.failure
        if cut_off:
            failure = f"EC2 lists only some of the routes in {', '.join(cut_off)}."
        # The update will know the region and the account, if the preview does not.
        may_be_read_later = pulumi.runtime.is_dry_run() and not network.is_placed
        if failure and self._options.on_loss == FAIL and not may_be_read_later:
            self._stop_if(_ASKED_TO_FAIL, [f"{_NOT_COMPARED}. {failure}"])
        elif failure:
            pulumi.log.warn(f"{_NOT_COMPARED}. {failure}", self._component)
        return not network.failure

    def _warn_of_gaps(self, comparison: Comparison) -> None:
        own_tables = set(comparison.resolved.table_ids.values())
        moves = [
            each for each in comparison.changes if each.is_move and each.after.id in own_tables
        ]
        if moves and self._layout.is_transit:
            attachments = ", ".join(shown(move.user) for move in moves)
            message = f"Changing table: {attachments}. {TRANSIT_ASSOCIATION.gap}"
            pulumi.log.warn(message, self._component)

    async def _check_table(
        self,
        table: TableLayout,
        resource: pulumi.CustomResource,
        entries: Sequence[pulumi.Resource],
    ) -> None:
        """Stop the run before a member moves onto `table`, if that would still cut it off."""
        await asyncio.wait([self._check])
        if (checked := self._checked) is None:
            return
        with secrets.hiding(checked.secrets):
            if pulumi.runtime.is_dry_run():
                conflicts = await checked.conflicts.missing_alias(table, resource)
                self._stop_if(_HAS_CONFLICTS, conflicts)
            if rules := await _with_drift_left(checked.rules, table, entries):
                changes = _further_losses(checked.rules.comparison, rules.comparison)
                reasons = await checked.report.reasons_to_stop(rules.findings(changes))
                self._stop_if(_LACKS_ROUTES, reasons)

    def _start_last_check(self, checked: _Checked) -> None:
        async def check() -> None:
            with secrets.hiding(checked.secrets):
                report = checked.report
                reasons = await report.reasons_to_stop(report.undecided, is_last=True)
                self._stop_if(_STAYS_IN_EC2, reasons)

        tasks.require(check())

    def _table_names(self, comparison: Comparison) -> dict[str, str]:
        table_ids = comparison.resolved.table_ids
        return {table_id: names.part(self._name, *path) for path, table_id in table_ids.items()}

    def _stop_if(self, heading: str, reasons: Sequence[str]) -> None:
        if reasons:
            raise RoutekeeperError("\n".join([f"{self._label} {heading}", *reasons]))


async def _by_subnet(network: CurrentNetwork, comparison: Comparison) -> list[Change]:
    """Return the changes, with that of the main table repeated for each subnet that uses it."""
    changes = [each for each in comparison.changes if each.user != network.parent_id]
    for main in (each for each in comparison.changes if each.user == network.parent_id):
        associated = {*comparison.before.associations, *comparison.after.associations}
        try:
            subnets = sorted(set(await network.subnet_ids()) - associated) if main.losses else []
        except RoutekeeperError:
            subnets = [UNNAMED_SUBNETS]
        changes += [replace(main, user=subnet) for subnet in subnets]
    return changes


async def _with_drift_left(
    rules: LossRules, table: TableLayout, entries: Sequence[pulumi.Resource]
) -> LossRules | None:
    """Return rules that know which drifted entries of `table` this run has not written again.

    Return None if there are none, or if no member moves onto that table.
    """
    comparison = rules.comparison
    table_id = comparison.resolved.table_ids[table.path]
    drifted = [record for record in comparison.drifted if record.slot.place == table_id]
    if not (drifted and any(c.is_move and c.after.id == table_id for c in comparison.changes)):
        return None
    writes = set()
    for entry in entries:
        if now := await registered(str(await entry.urn.future())):
            writes |= {(record.slot, record.written_at) for record in now.resource.records.values()}
    left = [record for record in drifted if (record.slot, record.written_at) in writes]
    return replace(rules, comparison=replace(comparison, not_written=left)) if left else None


def _further_losses(first: Comparison, second: Comparison) -> list[Change]:
    """Return the moves of `second`, each with only the losses that `first` did not have."""
    known = {(each.before.id, each.after.id): each.losses for each in first.changes}
    further = {}
    for tables, change in {(e.before.id, e.after.id): e for e in second.changes}.items():
        reported = set(known.get(tables, ()))
        further[tables] = [loss for loss in change.losses if loss not in reported]
    moves = (each for each in second.changes if each.is_move)
    return [replace(each, losses=further[each.before.id, each.after.id]) for each in moves]
