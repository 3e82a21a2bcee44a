"""Decides whether an entry or a table is deleted, kept or refused.

An engine asks for a delete whenever a resource leaves its state, and also for a rename or a
replacement. `decide_entry` and `decide_table` list every reason not to do as it asks, in order.
`removals.py` carries out the decision.

Some deletes never get as far as this file:
- A resource whose write has failed removes nothing: see `Driver.apply`.
- An engine asks for none after a failure, or for what the user retains. A Pulumi program fails on
  purpose if one of our resources has failed or was skipped, even under `--continue-on-error`: see
  `pulumi_routekeeper/resources/reporting.py`.

Before a route is decided on, a subnet that is to leave its table may be moved: see `moves.py`.

A delete that is decided here can still end otherwise. EC2 refuses a table that is in use: see
`table_delete.py`. And a slot that had a default, such as a VPC's main table, is put back to that
by its kind.
"""

from dataclasses import dataclass
from enum import Enum, auto

from routekeeper.model.outcome import Ending
from routekeeper.model.secrets import shown
from routekeeper.model.slots import Record, Slot
from routekeeper.model.tables import TableRecord, table_slot
from routekeeper.model.tags import OWNER_TAG, RETIRED
from routekeeper.model.terms import EngineTerms
from routekeeper.model.values import prefix_of
from routekeeper.rules.intent import NotWanted, Progress, TablePlan, Unknown
from routekeeper.rules.step import Step
from routekeeper.rules.table_users import TableUsers
from routekeeper.timing.doubt import ANY_READ

# The key in a record's details for the table that its set of routes has moved to.
MOVED_TO = "left_for"


class Action(Enum):
    """Names what becomes of an entry or a table whose resource gives it up."""

    DELETE = auto()  # It leaves EC2 and state.
    FORGET = auto()  # It has left EC2 already.
    HAND_OVER = auto()  # It stays in EC2, for the resource that declares it now.
    LEAVE_ALONE = auto()  # It stays in EC2, as someone else has taken it over.
    LEAVE_AS_FOUND = auto()  # The entry stays in EC2, as it was there before Routekeeper.
    DISOWN = auto()  # The table stays in EC2, and loses our tags.
    GO_WITH_TABLE = auto()  # The entry stays in EC2 until its table is deleted.
    RETIRE = auto()  # The table stays in EC2 until this run has moved its last user.
    POSTPONE = auto()  # It stays in EC2 and in state until the next run.
    REFUSE = auto()  # It stays in EC2 and in state, and the run fails.


@dataclass(frozen=True)
class Decision:
    """Holds an action, and what to tell the user about it."""

    action: Action
    message: str = ""
    present_target: str = ""  # where an entry that is left alone points now


@dataclass(frozen=True)
class NewTable:
    """Names the table that a resource's routes have moved to."""

    id: str
    # A set's old routes also wait for subnets that another provider may move.
    is_of_a_set: bool


class Deletion:
    """Decides the deletes of one resource, from the ledger, the intent and reads of EC2."""

    def __init__(self, step: Step) -> None:
        self._step, self._slots, self._tables = step, step.slots, step.tables.calls
        self._ledger, self._times = step.ledger, step.times
        self._intent, self._op = step.intent, step.op

    def decide_entry(self, record: Record, moved_to: NewTable | None = None) -> Decision:
        """Decide on a route, an association or a propagation.

        `moved_to` is the table that the entry's resource has its routes in now.
        """
        return (
            self._if_still_declared(record.slot)
            or self._if_entry_was_there_before(record)
            or self._if_subnets_may_follow(record, moved_to)
            or self._if_already_deleted(record)
            or self._if_others_block_its_table(record)
            or self._if_table_is_leaving_in_use(record)
            or self._if_a_move_failed(record)
            or self._if_someone_retargeted(record)
            or Decision(Action.DELETE)
        )

    def decide_table(self, record: TableRecord) -> Decision:
        """Decide on a table. If something uses it all the same, EC2 refuses the delete."""
        return (
            self._if_still_declared(table_slot(record.id))
            or self._if_someone_adopted(record)
            or self._if_table_was_there_before(record)
            or self._if_default_table(record)
            or self._if_users_are_yet_to_move(record)
            or Decision(Action.DELETE)
        )

    def is_declared(self, slot: Slot) -> bool:
        """Tell whether a resource may still declare the slot, so that it will not be deleted."""
        return self._if_still_declared(slot) is not None

    def _if_still_declared(self, slot: Slot) -> Decision | None:
        """Keep what another resource declares, as after a rename."""
        wanted = NotWanted() if slot in self._ledger.withdrawn else self._intent.wants(slot)
        if slot in self._ledger.not_taken_over:
            return _not_taken_over(slot, getattr(wanted, "by", "another resource"))
        if slot in self._ledger.held:
            return Decision(Action.HAND_OVER)
        if isinstance(wanted, NotWanted):
            return None
        if isinstance(wanted, Unknown):
            return _refusal(slot, wanted.reason)
        # Without a resource to keep its record, the entry would be live and in nobody's state.
        if wanted.progress is Progress.HAS_FAILED:
            return _not_taken_over(slot, wanted.by)
        if wanted.progress is Progress.LEFT_OUT:
            return _refusal(
                slot,
                f"{wanted.by} declares it, but this run left that out. Include it, to finish the "
                "rename. To delete it anyway, remove that declaration, or destroy without running "
                "the program.",
            )
        return Decision(Action.HAND_OVER)

    def _if_entry_was_there_before(self, record: Record) -> Decision | None:
        """Leave an entry that its create only adopted: see `ownership.py`."""
        went_with_table = self._ledger.table(record.slot.place).is_deleted
        if not record.is_as_found or self._step.delete_adopted or went_with_table:
            return None
        return Decision(Action.LEAVE_AS_FOUND, present_target=record.target)

    def _if_subnets_may_follow(self, record: Record, moved_to: NewTable | None) -> Decision | None:
        """Keep a resource's old routes while subnets that follow it to its new table need them."""
        table_id = record.slot.place
        if not moved_to or moved_to.id == table_id:
            return None
        changes, users = self._ledger.table(table_id), self._users(table_id)
        is_leaving = changes.is_retired or self._intent.table(table_id) is TablePlan.LEAVES
        if is_leaving or changes.is_deleted:
            return None
        if not users.yet_to_move():
            # Other users get one run only, or one that never follows would keep them for ever.
            if not moved_to.is_of_a_set or record.details.get(MOVED_TO) == moved_to.id:
                return None
            table, _ = self._tables.of(table_id).read(table_id, ANY_READ, self._op)
            if not users.undeclared_in(table):
                return None
        return Decision(
            Action.POSTPONE,
            f"Kept the {record.slot}, as that table is still in use. The next run deletes it.",
        )

    def _if_already_deleted(self, record: Record) -> Decision | None:
        """Skip an entry that went with its table, or with another copy of its record."""
        went_with_table = self._ledger.table(record.slot.place).is_deleted
        is_gone = went_with_table or self._ledger.delete_of(record) is Ending.DONE
        return Decision(Action.FORGET) if is_gone else None

    def _if_others_block_its_table(self, record: Record) -> Decision | None:
        """Refuse a route whose table is to be deleted, and has a user that we do not move."""
        # If the route left state, the engine would go on to delete its target under that user.
        table_id = record.slot.place
        is_leaving = bool(record.slot.key) and self._intent.table(table_id) is TablePlan.LEAVES
        if not is_leaving or table_slot(table_id) in self._ledger.held:
            return None
        if not (blocking := self._users(table_id).blocking(self._op)):
            return None
        return _refusal(
            record.slot,
            f"{shown(min(blocking))} still uses that table, which this run deletes. "
            f"{self._op.terms.table_in_use}",
        )

    def _if_table_is_leaving_in_use(self, record: Record) -> Decision | None:
        """Keep a route for whoever uses its table, since both engines delete routes first."""
        table_id = record.slot.place
        if not record.slot.key or table_slot(table_id) in self._ledger.held:
            return None
        table_plan, users = self._intent.table(table_id), self._users(table_id)
        if table_plan in (TablePlan.STAYS, TablePlan.NOT_IN_STATE):
            return None
        # A table that was there before Routekeeper stays, even if its resource goes.
        if (
            isinstance(table_plan, Unknown)
            and record.in_adopted_table
            and not self._step.delete_adopted
        ):
            return None
        if table_plan is TablePlan.LEAVES and users.yet_to_move():
            return Decision(Action.GO_WITH_TABLE)
        table = users.read_for_deletes(self._op)
        # A gateway's default table is never deleted, so its routes cannot go with it.
        if table and not table.flags and users.staying_in(table):
            if not isinstance(table_plan, Unknown):
                message = f"Left the {record.slot} to go with its table, which is still in use."
                return Decision(Action.GO_WITH_TABLE, message)
            if staying := users.certainly_staying(self._op):
                user = shown(min(staying))
                return _refusal(record.slot, f"{user} still uses that table. {table_plan.reason}")
        # If the table turns out to stay, the last move deletes the route: see `removals.py`.
        return Decision(Action.GO_WITH_TABLE) if users.yet_to_move() else None

    def _if_a_move_failed(self, record: Record) -> Decision | None:
        """Keep a route for a subnet that should have left its table by now, and has not."""
        table_id = record.slot.place
        is_in_a_table = prefix_of(table_id).endswith("rtb")
        if not (is_in_a_table and (stuck := self._users(table_id).stuck(self._op))):
            return None
        return _refusal(
            record.slot,
            f"{shown(min(stuck))} still uses that table, as its move to another failed or was left "
            "out. Run again with that association, once any error of its own is fixed.",
        )

    def _if_someone_retargeted(self, record: Record) -> Decision | None:
        """Leave an entry that someone else has pointed to another target."""
        kind, op, began = self._slots.kinds[record.slot.kind], self._op, self._op.clock.now()
        since = self.recent_reads_since(record)
        record = self._slots.resolve_unanswered_change(record, since, op)
        # An unanswered create may have met someone's entry, unless the delete names our target.
        may_be_theirs = record.ending is Ending.UNKNOWN and not kind.deletes_by_target
        if self._times.age(record, began).is_young and not may_be_theirs:
            return None
        occupant = kind.read(record.slot, record.written, since, op).occupant
        # While an entry is young, another target may only be its own past. The age is asked for
        # again because that read may have been the first to give EC2's time.
        if self._times.age(record, began).is_young:
            if not may_be_theirs:
                return None
            if occupant and occupant.yields(record.written):
                occupant = None  # This is the default that our unanswered write was to replace.
        if occupant and occupant.is_left_by(record.written):
            return None
        # A read that misses the entry may be stale, so then the last refresh counts.
        present = occupant.target if occupant and not occupant.failure else record.target
        if present == record.written:
            return None
        message = f"Left the {record.slot} alone: it now points to {shown(present)}."
        return Decision(Action.LEAVE_ALONE, message, present)

    def _if_someone_adopted(self, record: TableRecord) -> Decision | None:
        """Leave a settled table whose owner tag is now another resource's."""
        op, began = self._op, self._op.clock.now()
        since = self.recent_reads_since(record)
        if self._times.age(record, began).is_young:
            return None
        table, _ = self._tables.of(record.id).read(record.id, since, op)
        owner = table.tags.get(OWNER_TAG) if table else None
        if owner in (None, RETIRED, record.owner_tag) or self._times.age(record, began).is_young:
            return None
        message = f"Left {shown(record.id)} alone: another resource has adopted it."
        return Decision(Action.LEAVE_ALONE, message)

    def _if_table_was_there_before(self, record: TableRecord) -> Decision | None:
        """Leave a table that its create only adopted."""
        if not record.preexisting or self._step.delete_adopted:
            return None
        return Decision(Action.DISOWN, left_as_found(shown(record.id), self._op.terms))

    def _if_default_table(self, record: TableRecord) -> Decision | None:
        """Leave a transit gateway's default table."""
        table = self._tables.of(record.id).fetch(record.id, self._op) if record.flags else None
        if not (table and table.flags):
            return None
        message = f"Left {shown(record.id)} in place: EC2 never deletes a gateway's default table."
        return Decision(Action.DISOWN, message)

    def _if_users_are_yet_to_move(self, record: TableRecord) -> Decision | None:
        """Keep a table for its last users, since Terraform moves them after the table's delete."""
        users = self._users(record.id)
        if users.yet_to_move() and not users.certainly_staying(self._op):
            return Decision(Action.RETIRE)
        return None

    def recent_reads_since(self, record: Record | TableRecord) -> float:
        """Return the time after which a read is recent enough for this record's delete."""
        now = self._op.clock.now()
        return max(self._times.age(record, now).recently, self._ledger.deletes_began(now))

    def _users(self, table_id: str) -> TableUsers:
        return TableUsers(table_id, self._step)


def left_as_found(what: str, terms: EngineTerms) -> str:
    """Say that a delete has left something that was there before Routekeeper."""
    return (
        f"Left {what} in place, since Routekeeper deletes only what it is sure that it made. To "
        f"delete what a resource has adopted, first give that resource {terms.delete_adopted}."
    )


def _refusal(slot: Slot, reason: str) -> Decision:
    return Decision(Action.REFUSE, f"The {slot} was not deleted: {reason}")


def _not_taken_over(slot: Slot, by: str) -> Decision:
    return _refusal(
        slot,
        f"{by} declares it, but has not taken it over. Fix that resource's error and run again.",
    )
