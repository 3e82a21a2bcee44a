"""Works out whether an entry was there before Routekeeper, so that its delete can leave it.

| The create found                                       | A delete                |
|--------------------------------------------------------|-------------------------|
| Nothing, or another target that it was told to replace | deletes the entry       |
| An entry that state has a record of                    | goes by that record     |
| An identical entry in a table that this stack created  | deletes it              |
| An identical entry anywhere else                       | leaves it               |
| An attachment in its gateway's default table           | returns it to the table |

An identical entry in our own table is most likely a crashed run's. In any other table a crashed
run's entries look hand-made, and are left: a stray that the run names is better than an outage.
"""

from dataclasses import replace

from routekeeper.errors import RoutekeeperError
from routekeeper.model.secrets import shown
from routekeeper.model.slots import Desired, Occupant, Record, Slot
from routekeeper.model.tables import TableRecord
from routekeeper.rules.step import Step

# The read before a create is given up after this long.
_READ_SECONDS = 20.0


class Ownership:
    """Notes in the records of one resource what their creates found."""

    def __init__(self, step: Step) -> None:
        self._step, self._slots, self._ledger = step, step.slots, step.ledger

    def earlier_record(self, slot: Slot) -> Record | None:
        """Return the record that this resource, or another one in state, has of the slot."""
        own = self._step.result.records.get(slot)
        return own or self._ledger.released(slot) or self._step.intent.stored_record(slot)

    def identical_entry(self, desired: Desired, *, is_in_a_set: bool) -> Occupant | None:
        """Read whether the entry is there already, since EC2 may accept a create that repeats it.

        All of a table's entries share the read. If it fails, the create goes ahead.
        """
        slot, target, op = desired.slot, desired.target, self._step.op
        kind, table_id = self._slots.kinds[slot.kind], self._slots.table_of(slot, target)
        changes = self._ledger.table(table_id)
        # A set can fail in part, and must then know which of its entries were there before.
        needs_read = is_in_a_set or not self._was_created_here(table_id)
        if changes.is_new or changes.is_unreadable or kind.always_occupied or not needs_read:
            return None
        briefly = op.with_timeout(min(_READ_SECONDS, op.seconds_left / 2))
        try:
            occupant = kind.entry_in_table(slot, target, briefly)
        except RoutekeeperError as error:
            op.raise_if_cancelled()
            self._note_unreadable(table_id, error)
            return None
        return occupant if occupant and occupant.points_to(target) else None

    def noted_in(self, record: Record, earlier: Record | None, *, took_over: bool) -> Record:
        """Return the record of a write, with what its delete has to know."""
        table_id = self._slots.table_of(record.slot, record.written)
        changes, table = self._ledger.table(table_id), self._table(table_id)
        if earlier:
            # An entry becomes ours once we give it another target.
            preexisting = earlier.preexisting and record.written in (
                earlier.written,
                earlier.target,
            )
        else:
            may_have_existed = record.adopted or (changes.is_unreadable and not took_over)
            is_own_table = changes.is_inherited or self._was_created_here(table_id)
            preexisting = may_have_existed and not is_own_table
        # If a hand-made association is moved later, its delete returns it to this table.
        found_table = record.written if preexisting and not record.slot.key else record.returns_to
        return replace(
            record,
            preexisting=preexisting,
            returns_to=(earlier and earlier.returns_to) or found_table,
            in_adopted_table=bool(table and table.preexisting),
        )

    def _note_unreadable(self, table_id: str, error: RoutekeeperError) -> None:
        changes = self._ledger.table(table_id)
        was_known, changes.is_unreadable = changes.is_unreadable, True
        if not (was_known or self._was_created_here(table_id)):
            op = self._step.op
            op.say(
                f"{op.terms.warning}Could not read {shown(table_id)} before writing to it. What "
                "this run adds there may have existed already, so a delete will leave it, unless "
                f"you set {op.terms.delete_adopted}. {error}"
            )

    def _was_created_here(self, table_id: str) -> bool:
        table = self._table(table_id)
        return self._ledger.table(table_id).is_taken_back or bool(table and not table.adopted)

    def _table(self, table_id: str) -> TableRecord | None:
        """Return the record of a table that this stack manages."""
        own = self._step.result.table
        if own and own.id == table_id:
            return own
        return self._ledger.table(table_id).record or self._step.intent.stored_table(table_id)


def as_ours(record: Record) -> Record:
    """Return the record of an entry that is to be deleted, whatever its create found."""
    return replace(record, preexisting=False, returns_to="", in_adopted_table=False)
