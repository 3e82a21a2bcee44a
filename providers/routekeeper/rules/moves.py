"""Moves a subnet or a gateway after its new table has its routes, and before its old one loses any.

The engine's own order promises neither. An association need not depend on its new table's routes,
so it waits for them here. And Terraform deletes a dropped route, and then that route's target,
before it updates an association that depends on them. So the route's delete makes the move.
"""

from collections.abc import Callable

from routekeeper.ec2.kinds.main_association import MAIN_ASSOCIATION
from routekeeper.ec2.kinds.route import STATIC_ORIGIN
from routekeeper.errors import Conflict, RoutekeeperError
from routekeeper.model.secrets import shown
from routekeeper.model.slots import Desired, Record, Slot
from routekeeper.model.values import prefix_of
from routekeeper.rules.intent import Move, Previous, Unknown, Wanted
from routekeeper.rules.ownership import Ownership
from routekeeper.rules.step import Step
from routekeeper.rules.waiting import wait_for_other_steps
from routekeeper.timing.doubt import ANY_READ


class MoveOrder:
    """Puts the moves of associations in order with the writes and deletes of their routes."""

    def __init__(self, step: Step) -> None:
        self._step, self._slots, self._tables = step, step.slots, step.tables.calls.vpc
        self._ledger, self._intent, self._op = step.ledger, step.intent, step.op

    def write(self, slot: Slot, target: str, write: Callable[[], None]) -> None:
        """Call `write` when it is safe to, unless a delete has made that move already."""
        if slot.key:
            self._write_and_note(slot, write)
            return
        if prefix_of(target) == "rtb":
            self._wait_for_routes(slot, target)
        with self._ledger.locks["move", slot]:
            moved = self._ledger.early_moves.get(slot)
            if moved and moved.written == target:
                self._step.result.records[slot] = moved
            else:
                write()

    def move_users_before_deleting(self, entry: Slot) -> list[Record]:
        """Move each user that would lose the entry, and that its new table is ready for.

        Return the records that those associations had.
        """
        moved = []
        for move in self._intent.moves_from(entry.place).known:
            slot = move.record.slot
            with self._ledger.locks["move", slot]:
                if slot not in self._ledger.held and self._is_ready(move, entry):
                    self._ledger.early_moves[slot] = self._move(move, entry)
                    moved.append(move.record)
        return moved

    def _write_and_note(self, slot: Slot, write: Callable[[], None]) -> None:
        changes = self._ledger.table(slot.place)
        try:
            write()
        except Exception:
            changes.failed_keys.add(slot.key)
            raise
        changes.written_keys.add(slot.key)

    def _is_ready(self, move: Move, entry: Slot) -> bool:
        """Tell whether the new table has an entry like this one, and no write still to come."""
        keys = self._intent.writes_before(move.record.slot, move.table_id)
        if isinstance(keys, Unknown) or keys - self._ledger.table(move.table_id).written_keys:
            return False
        is_declared = isinstance(self._intent.wants(entry._replace(place=move.table_id)), Wanted)
        return is_declared or entry.key in (self._keys_in(move.table_id) or ())

    def _move(self, move: Move, entry: Slot) -> Record:
        slot, desired = move.record.slot, Desired(move.record.slot, move.table_id)
        refusal = f"The {entry} was not deleted: {shown(slot.place)} could not be moved off it."
        if slot.place in self._ledger.failed_moves:
            raise Conflict(f"{refusal} Fix that error and run again.")
        try:
            if move.is_handover:
                written = self._slots.create(desired, Previous(move.record), self._op)
            else:
                written = self._slots.update(move.record, desired, self._op)
        except RoutekeeperError as error:
            self._ledger.failed_moves.add(slot.place)
            # The error may carry the association's record, which is not this resource's to keep.
            raise RoutekeeperError(f"{refusal} {error}") from None
        return Ownership(self._step).noted_in(written.record, move.record, took_over=False)

    def _wait_for_routes(self, slot: Slot, table_id: str) -> None:
        """Wait until the table has the routes that its new user needs, or refuse the move."""
        changes, own = self._ledger.table(table_id), self._step.result.records.get(slot)
        planned = self._intent.writes_before(slot, table_id)
        if isinstance(planned, Unknown):
            # No plan says to carry its notes for a create, so only an update insists on them.
            if own and own.target != table_id:
                self._refuse_any_loss(own, table_id, planned.reason)
            return
        if not planned - changes.written_keys:
            return
        present = own.target if own else self._present_table(slot, table_id)
        if present == table_id:
            return
        had = self._keys_in(present) if present else None

        def awaited() -> set[str]:
            keys, has = self._intent.writes_before(slot, table_id), self._keys_by_now(table_id)
            missing = set(planned if isinstance(keys, Unknown) else keys) - has
            # Any route is worth the wait if it saves the user from a table that has none.
            return missing if had is None or (had and not has) else missing & had

        wait_for_other_steps(
            self._step,
            lambda: not (keys := awaited()) or bool(keys & changes.failed_keys),
            self._op.seconds_left,
        )
        if failed := awaited() & changes.failed_keys:
            raise _not_moved(slot, table_id, failed, "That write failed. Fix it and run again.")
        if keys := awaited():
            advice = (
                "This run has not written that yet. Run again. If the association is given "
                "depends_on for that table's routes, it need not wait for them."
            )
            raise _not_moved(slot, table_id, keys, advice)

    def _refuse_any_loss(self, own: Record, table_id: str, reason: str) -> None:
        if lost := (self._keys_in(own.target) or set()) - self._keys_by_now(table_id):
            raise _not_moved(own.slot, table_id, lost, reason)

    def _present_table(self, slot: Slot, table_id: str) -> str | None:
        """Return the table that the slot's user has now, or None if reads cannot tell.

        For a gateway that has no table, and so nothing to lose, return `table_id`.
        """
        if occupant := self._slots.kinds[slot.kind].occupant(slot, self._op):
            return occupant.target
        if prefix_of(slot.place) != "subnet":
            return table_id
        # Reads may not show a new table yet.
        written = self._ledger.table(table_id).record
        vpc_id = written.parent_id if written else ""
        if not vpc_id and (table := self._tables.sighting(table_id, self._op)):
            vpc_id = table.parent_id
        main = Slot(MAIN_ASSOCIATION.kind, vpc_id)
        occupant = self._slots.kinds[main.kind].occupant(main, self._op) if vpc_id else None
        return occupant.target if occupant else None

    def _keys_by_now(self, table_id: str) -> set[str]:
        changes = self._ledger.table(table_id)
        read = None if changes.is_new else self._keys_in(table_id)
        return changes.written_keys | (read or set())

    def _keys_in(self, table_id: str) -> set[str] | None:
        """Return the keys of the table's entries, or None if this run's read does not show it."""
        table, _ = self._tables.read(table_id, ANY_READ, self._op)
        if table is None:
            return None
        static = {key for key, route in table.routes.items() if route["Origin"] == STATIC_ORIGIN}
        return static | table.propagating | table.endpoints


def _not_moved(slot: Slot, table_id: str, keys: set[str], advice: str) -> Conflict:
    listed = ", ".join(map(shown, sorted(keys)))
    return Conflict(
        f"{shown(slot.place)} stays where it is, as {shown(table_id)} has no route for {listed}. "
        f"{advice}"
    )
