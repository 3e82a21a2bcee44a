"""Keeps track of the routes that packs have dropped, until a marker's delete removes them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from threading import Lock

from pulumi_routekeeper.plugin import pack_state
from pulumi_routekeeper.plugin.call import Call, Failed
from pulumi_routekeeper.plugin.context import Context
from pulumi_routekeeper.plugin.pack_state import PackRecord
from pulumi_routekeeper.plugin.secrecy import secrets_in
from pulumi_routekeeper.plugin.state import Props
from routekeeper.errors import RoutekeeperError
from routekeeper.model import secrets
from routekeeper.model.slots import Record
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Stored
from routekeeper.timing.operation import Operation


class DroppedRoutes:
    """Matches each marker that this run deletes with the routes that are listed under its ID.

    State cannot be changed after a delete, so a pack goes on listing routes that are long gone.
    Someone may have made the same route since. So a listed route is deleted only together with its
    marker, or if the run that dropped it never got as far as its deletes. A run that did get so far
    says so in its component's output `markersDue`: see `components/component.py`.
    """

    def __init__(self, context: Context) -> None:
        self._context, self._program = context, context.program
        self._packs: dict[str, Props] = {}  # by marker, the outputs of the pack that lists it
        self._deleted_markers: set[str] = set()
        self._removed: set[str] = set()  # the markers whose routes this run has removed
        self._lock = Lock()

    def note_pack(self, outputs: Props, earlier_markers: Iterable[str] = ()) -> None:
        """Go by these outputs from now on, also for the markers that they no longer list."""
        with self._lock:
            marker_ids = [*earlier_markers, *pack_state.marker_ids(outputs)]
            self._packs |= dict.fromkeys(marker_ids, outputs)

    def after_update(
        self, pack: PackRecord, before: PackRecord, leaving: Sequence[Record], *, is_retained: bool
    ) -> PackRecord:
        """Return `pack` with the routes that leave it now, and those that it dropped `before`."""
        moved = {*pack.routes, *(record.slot for record in leaving)}
        dropped = {
            marker_id: [record for record in records if record.slot not in moved]
            for marker_id, records in before.dropped.items()
        }
        marker_id = self._program.stack.marker_of(before.urn)
        # After a failed write nothing may be removed, so the pack keeps those routes as its own.
        if pack.is_incomplete or marker_id is None:
            routes = {record.slot: record for record in leaving} | dict(pack.routes)
            return replace(pack, routes=routes, dropped=dropped)
        if not is_retained:
            dropped[marker_id] = [*dropped.get(marker_id, ()), *leaving]
        return replace(pack, dropped=dropped)

    def never_deleted(self, pack: PackRecord) -> Iterator[Record]:
        """Yield the routes that were dropped in a run that stopped before its deletes."""
        for marker_id, records in pack.dropped.items():
            if self._program.has_run and marker_id not in self._program.stack.markers_due:
                yield from records

    def due_with_pack(self, pack: PackRecord) -> Iterator[Record]:
        """Yield the dropped routes that the pack's own delete has to remove."""
        yield from self.never_deleted(pack)
        for marker_id in self._deleted_markers.intersection(pack.dropped) - self._removed:
            yield from pack.dropped[marker_id]

    def remove_with(self, call: Call, marker_id: str) -> None:
        """Remove the routes of every marker that this run has deleted, this one among them."""
        # A run with no program learns of those routes only from a newer marker or from the pack,
        # and either may come later.
        stored = (each.outputs for each in self._program.stack.slots_and_packs if each.is_pack)
        with self._lock:
            self._deleted_markers.add(marker_id)
            for outputs in stored:
                self._packs = dict.fromkeys(pack_state.marker_ids(outputs), outputs) | self._packs
            due = sorted(self._deleted_markers.intersection(self._packs) - self._removed)
            self._removed.update(due)
        for each in due:
            self._remove(call, self._packs[each], each)

    def name_strays(self, call: Call, pack: PackRecord, driver: Driver, op: Operation) -> None:
        """Warn of dropped routes that EC2 still has, as their pack leaves state."""
        for marker_id in sorted(pack.dropped.keys() - self._deleted_markers):
            for record in pack.dropped[marker_id] if not self._program.has_run else ():
                seen = driver.slots.occupant_seen(record.slot, record.written, op)
                if seen and seen.is_left_by(record.written) and not record.is_as_found:
                    self._context.warn(
                        f"EC2 still shows the {record.slot}, which {call.name} dropped in an "
                        "earlier run. If nothing else declares it, delete it yourself."
                    )

    def without_finished(
        self, pack: PackRecord, props: Props, driver: Driver, op: Operation
    ) -> PackRecord:
        """Forget the dropped routes that have surely left EC2, and those that are to stay there."""

        def is_finished(record: Record) -> bool:
            if record.is_as_found and not self._context.deletes_adopted(props):
                return True
            if not driver.slots.is_settled(record, op):
                return False
            seen = driver.slots.occupant_seen(record.slot, record.written, op)
            # A delete leaves a default in some slots, such as the local route.
            return not seen or seen.yields(record.written)

        # This only tidies state, so if the read fails, every route stays listed.
        with suppress(RoutekeeperError):
            dropped = {
                marker_id: [record for record in records if not is_finished(record)]
                for marker_id, records in pack.dropped.items()
            }
            return replace(pack, dropped=dropped)
        return pack

    def _remove(self, call: Call, outputs: Props, marker_id: str) -> None:
        stored = Stored({r.slot: r for r in pack_state.load(outputs).dropped.get(marker_id, ())})
        with secrets.hiding(secrets_in(outputs)):
            op = self._context.operation("delete", outputs)
            if reasons := self._context.delete(call, outputs, stored, op).reasons:
                raise Failed(reasons)
