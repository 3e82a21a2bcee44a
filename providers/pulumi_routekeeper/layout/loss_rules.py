"""Decides which losses are worth a warning, and which stop the run."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from pulumi_routekeeper.layout.accepted_losses import ALL, AcceptedLosses
from pulumi_routekeeper.layout.comparison import Comparison
from routekeeper.model.snapshot import LOCAL, Origin
from routekeeper.model.values import BLACKHOLE, prefix_of
from routekeeper.network.compare import Change, Effect, Loss

WARN, FAIL = "warn", "fail"


@dataclass(frozen=True)
class LossOptions:
    """Holds what a component's arguments and options say about losses."""

    on_loss: str | None = None
    accepted: AcceptedLosses = field(default_factory=AcceptedLosses)
    ignores_targets: bool = False
    is_retained: bool = False


@dataclass(frozen=True)
class Finding:
    """Holds the losses that some subnets or attachments have alike."""

    members: Sequence[str]
    change: Change  # the first member's, with only the losses to report
    group: str | None  # the tier or segment whose table they end up on, unless they are dropped
    stopping: Sequence[Loss]  # the losses that stop the run, if a member is in use
    doubts: Mapping[Loss, Sequence[str]]  # for a loss that is not certain, what is not known


@dataclass(frozen=True)
class LossRules:
    """Applies `on_loss` and `accepted_losses` to the changes that a comparison has found."""

    comparison: Comparison
    options: LossOptions
    stored_groups: Mapping[str, str]  # the tier or segment that state has each member in
    is_preview: bool = False

    def findings(self, changes: Iterable[Change]) -> Iterator[Finding]:
        """Yield one finding for all the members that change alike and accept the same losses."""
        comparison, alike = self.comparison, defaultdict(list)
        # A member that seems to be dropped may be one of those whose ID is not known yet.
        may_still_be_listed = self.is_preview and comparison.resolved.has_unknown_members
        for change in changes:
            is_dropped = change.user in comparison.dropped_members
            if change.losses and not (is_dropped and may_still_be_listed):
                accepted = self.options.accepted.of(change.user, self._group_of(change))
                how = is_dropped, self._is_between_groups(change)
                alike[accepted, change.before.id, change.after.id, how].append(change)
        for (accepted, *_), same in alike.items():
            change = same[0]
            losses = [
                loss
                for loss in change.losses
                if accepted.isdisjoint((ALL, loss.destination)) and self._is_reported(change, loss)
            ]
            if len(same) == 1:
                # An attachment does not reach its own blocks by way of the gateway.
                losses = [loss for loss in losses if not _leads_back(change, loss)]
            if losses:
                yield Finding(
                    [each.user for each in same],
                    replace(change, losses=losses),
                    self._group_of(change),
                    [loss for loss in losses if self._stops(change, loss)],
                    {loss: doubts for loss in losses if (doubts := self._doubts(change, loss))},
                )

    def _is_reported(self, change: Change, loss: Loss) -> bool:
        """Tell whether `loss` is more than a change of target that the preview shows anyway."""
        if change.is_move:
            return True
        keys = [loss.destination, *([loss.after.target] if loss.after else [])]
        is_drift = any((change.before.id, key) in self._drifted for key in keys)
        if self.options.on_loss == FAIL:
            # To put a missing route back is a repair, though a wider route has its traffic now.
            return not (is_drift and loss.is_by_narrower_route)
        # Drift has a warning of its own, and only a run with a refresh undoes it.
        if is_drift or loss.effect is not Effect.RETARGETED:
            return not is_drift
        is_own = self.comparison.is_own_route(change.before.id, loss.before)
        return not (is_own or loss.is_by_narrower_route)

    def _stops(self, change: Change, loss: Loss) -> bool:
        if self.options.on_loss == FAIL:
            # What a preview does not know, the update compares before it writes.
            return not (self.is_preview and self.comparison.unknowns(change, loss))
        if self.options.on_loss == WARN or self._doubts(change, loss):
            return False
        return _cuts_traffic(loss) and not self._is_asked_for(change, loss)

    def _is_asked_for(self, change: Change, loss: Loss) -> bool:
        """Tell whether the edit itself says that this destination is to go."""
        comparison, after = self.comparison, loss.after
        if change.user in comparison.dropped_members:
            # The engine goes by the last run's option, and does not show it to the program.
            return self.options.is_retained
        has_dead_target = after is not None and after.is_blackhole and after.target != BLACKHOLE
        if has_dead_target or comparison.not_written:
            return False
        is_new_blackhole = loss.is_by_narrower_route and not change.is_move
        is_own = comparison.is_own_route(change.before.id, loss.before)
        return is_own or is_new_blackhole or self._is_between_groups(change)

    def _is_between_groups(self, change: Change) -> bool:
        """Tell whether the edit moves a member out of a tier or segment that stays, to another."""
        record = self.comparison.record_of(change.user)
        old, new = self.stored_groups.get(change.user), self._group_of(change)
        is_from_own_table = record is not None and record.written == change.before.id
        return is_from_own_table and old != new and old in self._group_names

    def _group_of(self, change: Change) -> str | None:
        is_dropped = change.user in self.comparison.dropped_members
        return None if is_dropped else self._groups.get(change.after.id)

    def _doubts(self, change: Change, loss: Loss) -> list[str]:
        doubts = list(self.comparison.unknowns(change, loss))
        if self.comparison.may_be_advertised(change, loss):
            doubts.append("the routes of a new propagation or endpoint")
        return doubts

    @cached_property
    def _groups(self) -> dict[str, str]:
        """Return the tier or segment of each of the layout's tables, by the table's ID."""
        return {table_id: path[0] for path, table_id in self.comparison.resolved.table_ids.items()}

    @cached_property
    def _group_names(self) -> set[str]:
        return set(self._groups.values())

    @cached_property
    def _drifted(self) -> set[tuple[str, str]]:
        return {(record.slot.place, record.slot.key) for record in self.comparison.drifted}


def _leads_back(change: Change, loss: Loss) -> bool:
    return loss.before.origin is Origin.PROPAGATED and loss.before.target == change.user


def _cuts_traffic(loss: Loss) -> bool:
    """Tell whether the traffic no longer arrives, as opposed to taking another way."""
    if loss.effect is not Effect.RETARGETED or loss.after is None:
        return loss.effect is Effect.LOST
    if loss.is_by_narrower_route or loss.before.target == LOCAL:
        return False
    # Another NAT gateway leads where the old one did. A NAT gateway in place of a VPN does not.
    return prefix_of(loss.before.target) != prefix_of(loss.after.target)
