"""Holds the steps that single slots, tables and packs share when they write to EC2."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import replace

import pulumi

from pulumi_routekeeper.plugin import pack_state, state
from pulumi_routekeeper.plugin.call import Call, Failed
from pulumi_routekeeper.plugin.context import Context
from pulumi_routekeeper.plugin.handler import Handler
from pulumi_routekeeper.plugin.state import METADATA, SHARED, Props
from routekeeper.model.outcome import Ending
from routekeeper.model.secrets import shown
from routekeeper.model.slots import UNCONFIRMED, Slot
from routekeeper.rules.driver import Driver, blackholes_in
from routekeeper.rules.plan import Declared, Plan, Stored, plan
from routekeeper.rules.result import Result
from routekeeper.timing.operation import Operation


class WritingHandler(Handler, ABC):
    """Translates between a resource's properties and what the rules declare and store."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._to_verify: set[str] = set()  # by URN

    @abstractmethod
    def declared(self, call: Call, props: Props) -> Declared:
        """Return what checked inputs ask for."""

    def _takes_over(self, props: Props) -> bool:
        return bool(props.get("onConflict", self._context.run.settings.on_conflict) == "replace")

    def _declare_slots(
        self, call: Call, olds: Props, news: Props, slots: Collection[Slot], *, are_known: bool
    ) -> Props:
        """Tell the program of a checked resource's slots, and return its metadata.

        After a failed rename, two resources in state hold one slot. A `destroy` of the old one
        runs no program, and so deletes the route. The new one is flagged in its inputs, so that
        the first run after the old one has gone verifies that its routes are still there.
        """
        for slot in slots:
            self._program.declare(slot, call.urn)
        is_swapped = olds and state.is_from_pulumi_aws(olds) and not pack_state.is_pack(news)
        aliased = self.slots_of(olds | {METADATA: news[METADATA]}) if is_swapped else ()
        self._context.swaps.check_slots(call, slots, aliased)
        self._context.transfers.location(call, news, slots)  # This refuses another region.
        had = set(self.slots_of(olds)) if METADATA in olds else set()
        holders_of = self._program.stack.holders_of
        # After a failed update, the engine keeps the old inputs beside the new records.
        if olds and (stored := self._program.stack.resources.get(call.urn)):
            had.update(stored.records)
        is_shared = any(len(holders_of(slot)) > (slot in had) for slot in slots)
        if olds and not pack_state.is_pack(news):
            # A single resource that changes its slot is checked again, as a new one.
            is_shared = is_shared and had.issuperset(slots)
        if state.flag(olds, SHARED):
            self._to_verify.add(call.urn)
        # `up --plan` refuses an input that its preview lacked, so the flag is there even if false.
        # It is left out where it can be, because every input makes each step of a run slower.
        is_new_beside_others = not olds and self._program.stack.slots_and_packs
        had_flag = SHARED in olds.get(METADATA, {})
        if is_shared or is_new_beside_others or had_flag or pack_state.is_pack(news):
            return {METADATA: news[METADATA] | {SHARED: is_shared if are_known else pulumi.UNKNOWN}}
        return {}

    def _driver(self, call: Call, news: Props, olds: Props | None) -> Driver:
        if olds:
            return self._context.driver(news, state.stored_location(olds))
        location = self._context.transfers.location(call, news, self.slots_of(news))
        return self._context.driver(news, location)

    def _plan(self, call: Call, news: Props, olds: Props | None, stored: Stored | None) -> Plan:
        """Plan from `stored`, together with any records that are transferred to the resource."""
        declared, own = self.declared(call, news), stored.records if stored else {}
        to_pack = pack_state.is_pack(news)
        records = self._context.transfers.records_for(call, declared.targets, own, to_pack=to_pack)
        if stored or records:
            stored = replace(stored or Stored(), records=records)
        if stored and olds and call.urn in self._to_verify:
            op = self._context.operation("read", news)
            for slot in self._driver(call, news, olds).missing(stored, op):
                records[slot] = replace(records[slot], state=UNCONFIRMED)
        return plan(declared, stored, self._context.ignored_tags(news))

    def _note_confirmed(self, planned: Plan) -> None:
        """Tell the program which of its declared slots a resource already has in state."""
        records = planned.stored.records if planned.stored else {}
        for slot in planned.declared.known_targets:
            if slot in records and records[slot].ending is Ending.DONE:
                self._program.confirmed.add(slot)

    def _warn_of_unrefreshed_drift(self, planned: Plan, driver: Driver, op: Operation) -> None:
        """Warn of routes that drifted before they were transferred to a new resource."""
        # No preview has shown that drift, so only a refresh may mend it.
        ignore_target = bool(planned.declared.ignore_target)
        for slot, record in planned.stored.records.items() if planned.stored else ():
            is_current = slot in planned.writes or self._context.transfers.was_refreshed(record)
            if is_current or not driver.slots.is_settled(record, op):
                continue
            seen = driver.slots.read(record, op, ignore_target=ignore_target)
            if not seen or seen.target != record.target:
                drift = f"points to {shown(seen.target)}" if seen else "is missing"
                self._context.warn(f"The {slot} {drift}. Run again with a refresh.")

    def _raise_if_nothing_was_written(self, call: Call, planned: Plan, result: Result) -> None:
        """Fail without state, so that the engine keeps the old inputs and dependencies."""
        before, intent = planned.stored or Stored(), self._context.intent(call)
        for slot, record in result.records.items():
            previous = intent.previous_record(slot)
            known = before.records.get(slot) or (previous and previous.record)
            if not known or known.written_at != record.written_at:
                return
        if result.errors and result.table == before.table:
            raise Failed(result.reasons)


def has_drift(stored: Stored) -> bool:
    """Tell whether a refresh found a fault that the resource's inputs do not show."""
    is_unconfirmed = any(each.state == UNCONFIRMED for each in stored.records.values())
    return is_unconfirmed or bool(blackholes_in(stored.records))
