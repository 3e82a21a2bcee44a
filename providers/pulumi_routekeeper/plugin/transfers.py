"""Passes records between a pack and single routes when `packed` is turned on or off.

The new resource starts with the old one's records, so the change writes nothing to EC2.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.call import Call
from pulumi_routekeeper.plugin.program import Program
from pulumi_routekeeper.plugin.report import Transfer
from pulumi_routekeeper.plugin.stack_state import StoredResource
from pulumi_routekeeper.plugin.state import Location, Props
from routekeeper.errors import Conflict
from routekeeper.model.outcome import Ending
from routekeeper.model.secrets import shown
from routekeeper.model.slots import UNCONFIRMED, Record, Slot
from routekeeper.rules.plan import in_doubt


class Transfers:
    """Finds the records in the stack's state that a new resource may take as its own."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._old_names: dict[str, list[frozenset[str]]] = defaultdict(list)  # by new name
        self._refreshed: dict[tuple[Slot, float], Record | None] = {}

    def allow(self, transfer: Transfer) -> None:
        """Let the resources in `transfer.new_names` take records. For others it is a conflict."""
        old_names = frozenset(transfer.old_names)
        for name in transfer.new_names:
            self._old_names[name].append(old_names)

    def note_refresh(self, before: Mapping[Slot, Record], seen: Mapping[Slot, Record]) -> None:
        """Remember a refresh, since the program reads state as it was before this run's."""
        for slot, record in before.items():
            self._refreshed[slot, record.written_at] = seen.get(slot)

    def was_refreshed(self, record: Record) -> bool:
        """Tell whether this process refreshed the record. A change of config starts another."""
        return (record.slot, record.written_at) in self._refreshed

    def sources(self, call: Call, slot: Slot) -> list[StoredResource]:
        """Return the resources in state that may pass `slot` to this one."""
        if not (allowed := self._old_names.get(call.name)):
            return []
        holders = (each for each in self._program.stack.holders_of(slot) if slot in each.records)
        return [each for each in holders if any(each.name in names for names in allowed)]

    def location(self, call: Call, props: Props, slots: Iterable[Slot]) -> Location | None:
        """Return where the transferred routes are, whatever the stack's region is now."""
        for slot in slots:
            for source in self.sources(call, slot):
                location, region = state.stored_location(source.outputs), props.get("region")
                if isinstance(region, str) and region.strip().lower() != location.region:
                    raise Conflict(
                        f"{shown(slot.place)} is in {location.region}, not in {region}. Correct "
                        "region=."
                    )
                return location
        return None

    def records_for(
        self, call: Call, slots: Iterable[Slot], own: Mapping[Slot, Record], *, to_pack: bool
    ) -> dict[Slot, Record]:
        """Return a resource's own records, together with those that are transferred to it."""
        found = {}
        for slot in slots:
            sources = (each for each in self.sources(call, slot) if each.is_pack != to_pack)
            if records := [r for each in sources if (r := self._as_of_now(each, slot))]:
                found[slot] = _latest(records)
        for slot, record in own.items():
            # After a handover that failed half way, another resource has written the slot since.
            others = (found.get(slot), self._program.previous_associations.get(slot))
            latest = _latest([record, *filter(None, others)])
            # That record goes when its resource does, and only a write is sure to store it here.
            found[slot] = record if latest is record else replace(latest, state=UNCONFIRMED)
        return found

    def _as_of_now(self, source: StoredResource, slot: Slot) -> Record | None:
        """Return the source's record after this run's refresh and deletes, unless it is gone."""
        record, ledger = source.records[slot], self._program.ledger
        # The lock waits for a delete that is under way.
        with ledger.locks[slot]:
            delete = ledger.delete_of(record)
        seen = self._refreshed.get((slot, record.written_at), record)
        if seen is None or delete is Ending.DONE:
            return None
        # A refresh cannot clear this doubt, as its read may be from before the delete.
        was_being_deleted = source.is_pack and not self._program.stack.marker_of(source.urn)
        return in_doubt(seen) if delete or was_being_deleted else seen


def _latest(records: list[Record]) -> Record:
    """Return the last written. Of two copies of one record, the unconfirmed one knows more."""
    return max(records, key=lambda each: (each.written_at, each.ending is Ending.UNKNOWN))
