"""Who declares and who holds each slot and each table in this run.

A rename is a create, which adopts the live route, and a delete. Without this record the delete
would remove the route.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from routekeeper.errors import Conflict
from routekeeper.model.outcome import Ending
from routekeeper.model.slots import UNCONFIRMED, Record, Slot
from routekeeper.rules.plan import in_doubt
from routekeeper.timing.locks import Locks


@dataclass
class Fate:
    """What this run has done to one table, and knows that it will do."""

    is_new: bool = False
    is_inherited: bool = False  # from another provider
    is_leaving: bool = False
    is_deleted: bool = False
    is_handed_over: bool = False  # out of state, and to be deleted once nothing uses it
    moving_out: set[str] = field(default_factory=set)  # subnets and gateways
    moved_out: set[str] = field(default_factory=set)
    staying: set[str] = field(default_factory=set)  # were to go, but proved to be someone else's
    moves_are_unknown: bool = False
    deleted: list[Record] = field(default_factory=list)  # its entries
    spared: list[Record] = field(default_factory=list)  # those left to go with it

    @property
    def awaits_moves(self) -> bool:
        return not self.moving_out <= self.moved_out


class Ledger:
    def __init__(self, *, deletes_last: bool = True) -> None:
        """Pulumi deletes last. Terraform may run a slot's delete before or beside its create."""
        self.deletes_last = deletes_last
        self.locks = Locks()
        self.stranded: set[str] = set()  # subnets and gateways that failed to move to their table
        self.displaced: dict[Slot, str] = {}  # what a takeover found in the slot
        self._declarers: dict[Slot, str] = {}
        self._owners: dict[Slot, str] = {}
        self._held: set[Slot] = set()
        self._expected: dict[Slot, bool] = {}
        self._mentioned: dict[Slot, dict[str, bool]] = {}
        self._offered: dict[Slot, Record] = {}
        self._given: dict[Slot, Record] = {}
        self._carried: dict[Slot, Record] = {}
        self._unseen: dict[Slot, Record] = {}
        self._refreshed: dict[tuple[Slot, float], Record | None] = {}
        self._declined: set[Slot] = set()
        self._fates: dict[str, Fate] = {}
        self._deletes_began: float | None = None

    def declare(self, slot: Slot, owner: str, *, owned: bool = False) -> None:
        """Note that the program wants `slot`; `owned` if `owner` has it from an earlier run."""
        first = self._declarers.setdefault(slot, owner)
        if first != owner:
            by = f"by {first} and by {owner}" if self.deletes_last else "here and elsewhere"
            raise Conflict(f"The {slot} is declared twice: {by}. Keep one.")
        self.expect(slot)
        if owned:
            self._owners[slot] = owner
            self.hold(slot)

    def expect(self, slot: Slot) -> None:
        """Note that some resource wants `slot`, though this run may never show which."""
        self._expected.setdefault(slot, True)

    def mention(self, slot: Slot, owner: str, *, owned: bool) -> None:
        """As `declare`, of a resource that this run may leave out, or may yet destroy."""
        self._mentioned.setdefault(slot, {})[owner] = owned

    def withdraw(self, slot: Slot) -> Record | None:
        """Its target turned out unset. Gives the entry if that has passed to its declarer."""
        with self.locks[slot]:
            self._expected[slot] = False
            return self._given.pop(slot, None)

    def hold(self, slot: Slot) -> None:
        self._held.add(slot)

    def is_held(self, slot: Slot) -> bool:
        return slot in self._held

    def is_wanted(self, slot: Slot) -> bool:
        return self.is_held(slot) or self._expected.get(slot, False)

    def is_declared_by(self, slot: Slot, owner: str) -> bool:
        return self._declarers.get(slot) == owner

    def is_owned_by(self, slot: Slot, owner: str) -> bool:
        """Whether a create by `owner` only replaces its own earlier entry."""
        return self._owners.get(slot) == owner

    def release(self, slot: Slot, owner: str) -> bool:
        """Let `owner` give up `slot`, and tell whether its entry should leave EC2."""
        declarer = self._declarers.get(slot) if self.deletes_last else None
        if declarer == owner and slot not in self._declined:
            # Delete-before-replace: its own create comes next.
            self._owners[slot] = owner
            return False
        if slot in self._declined or (declarer and not self.is_held(slot)):
            raise Conflict(
                f"The {slot} was not deleted: {declarer or 'another resource'} declares it, but "
                "has not taken it over. Fix that resource's error and run again."
            )
        others = self._mentioned.get(slot, {})
        others.pop(owner, None)
        if others and not declarer and not any(others.values()):
            raise Conflict(
                f"The {slot} was not deleted: {min(others)} declares it, but this run left that "
                "out. Include it, to finish the rename. To delete it anyway, remove that "
                "declaration, or destroy without running the program."
            )
        return not others and not self.is_wanted(slot)

    def offer(self, record: Record) -> None:
        """Note an entry of ours whose resource is going to give it up."""
        self._offered[record.slot] = record

    def give(self, record: Record) -> None:
        """Note that its resource has given it up, or will, so that its new one must keep it."""
        if record.ending is Ending.DONE or record.slot not in self._given:
            self._given[record.slot] = record

    def predecessor(self, slot: Slot) -> Record | None:
        return self._given.get(slot) or self._offered.get(slot)

    def carry(self, record: Record, *, may_be_deleted: bool, is_fresh: bool) -> None:
        """Note an entry that state has under another name, to change hands with no write."""
        # The program reads state as it was before this run's refresh.
        stamp = record.slot, record.written_at
        with self.locks[record.slot]:  # its delete may be under way
            if not is_fresh and stamp not in self._refreshed:
                self._unseen[record.slot] = record
            if seen := self._refreshed.get(stamp, record):
                # A refresh cannot clear the doubt: its read may be from before the delete.
                seen = in_doubt(seen) if may_be_deleted else seen
                self._carried[record.slot] = _latest(seen, self._carried.get(record.slot))

    def may_predate_a_refresh(self, record: Record) -> bool:
        """After a change of config, the engine's refresh ran in another process."""
        return self._unseen.get(record.slot) is record

    def note_refresh(self, record: Record, seen: Record | None) -> None:
        self._refreshed[record.slot, record.written_at] = seen

    def note_gone(self, record: Record) -> None:
        """So that the program's copy of it is not carried."""
        self.note_refresh(record, None)

    def known(self, declared: Iterable[Slot], own: Mapping[Slot, Record]) -> dict[Slot, Record]:
        """A resource's own records, and those that are carried to it.

        After a handover that failed half way, another resource has written the slot since.
        """
        carried = {slot: self._carried[slot] for slot in declared if slot in self._carried}
        return carried | {
            slot: _caught_up(record, self._given.get(slot), carried.get(slot))
            for slot, record in own.items()
        }

    def is_given(self, slot: Slot) -> bool:
        return slot in self._given

    def keep_or_decline(self, slot: Slot) -> Record | None:
        """What a failed resource was given. If nothing, the entry stays with its old resource."""
        with self.locks[slot]:
            given = self._given.get(slot)
            # An unconfirmed record may not be of the entry that is there.
            if given is None or given.ending is Ending.UNKNOWN:
                self._declined.add(slot)
            return given

    def fate(self, table_id: str) -> Fate:
        return self._fates.setdefault(table_id, Fate())

    def deletes_began(self, now: float) -> float:
        """A read from before this, such as a refresh's, is too old for a delete to go by."""
        self._deletes_began = self._deletes_began or now
        return self._deletes_began


def _caught_up(own: Record, *others: Record | None) -> Record:
    """A later record goes when its resource does, and only a write is sure to store it here."""
    latest = _latest(own, *others)
    return own if latest is own else replace(latest, state=UNCONFIRMED)


def _latest(first: Record, *others: Record | None) -> Record:
    """Of two copies of one record, the one in doubt knows more."""
    records = [first, *filter(None, others)]
    return max(records, key=lambda each: (each.written_at, each.ending is Ending.UNKNOWN))
