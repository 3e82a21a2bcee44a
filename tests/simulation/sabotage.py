"""Runs with one rule broken, to show that the simulation can fail."""

from dataclasses import replace

from routekeeper.errors import Conflict
from routekeeper.model.slots import PENDING
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.lifecycle import Lifecycle
from routekeeper.run import Run


class _ForgetfulLedger(Ledger):
    def release(self, slot, owner):
        return True


def without_the_ledger(settings, **parts):
    return Run(settings, ledger=_ForgetfulLedger(), **parts)


def without_the_young_rule(settings, **parts):
    return Run(replace(settings, settle_seconds=0), **parts)


def _run_with(lifecycle):
    class SabotagedRun(Run):
        def _open(self, connection):
            scope = super()._open(connection)
            slots = lifecycle(scope.slots.kinds, self.ledger, self.settings.settle_seconds)
            return replace(scope, slots=slots)

    return SabotagedRun


@_run_with
class NeverAdopts(Lifecycle):
    def _settle_with(self, occupant, want, op):
        if not want.take_over:
            raise Conflict("RouteAlreadyExists")
        return super()._settle_with(occupant, want, op)


@_run_with
class AdoptsAnything(Lifecycle):
    def _settle_with(self, occupant, want, op):
        return super()._settle_with(replace(occupant, target=want.target), want, op)


@_run_with
class AlwaysTakesOver(Lifecycle):
    def create(self, want, owner, op):
        return super().create(replace(want, take_over=True), owner, op)


@_run_with
class DeletesBlindly(Lifecycle):
    def delete(self, record, owner, op):
        super().delete(replace(record, written_at=op.clock.now()), owner, op)


@_run_with
class IgnoresYoungDrift(Lifecycle):
    def read(self, record, op, **options):
        seen = super().read(record, op, **options)
        return seen and replace(seen, state=PENDING)


@_run_with
class ReadsBack(Lifecycle):
    def create(self, want, owner, op):
        record = super().create(want, owner, op)
        self.kinds[want.slot.kind].occupant(want.slot, op)
        return record
