"""Works out from a plan which associations move, and which writes those moves depend on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from routekeeper.ec2.kinds.association import ASSOCIATION
from routekeeper.model.slots import UNCONFIRMED, Record, Slot
from routekeeper.model.tables import SOME_TABLE
from routekeeper.rules import records
from routekeeper.rules.intent import Move
from routekeeper.rules.plan import Declared

if TYPE_CHECKING:
    from terraform_routekeeper.notes.recorder import ResourcePlan


@dataclass(frozen=True)
class Ordering:
    """Holds that part of the notes, as plain data."""

    # By table: the keys of the entries that the plan writes.
    written_keys: dict[str, list[str]]
    # By key: how many entries the plan declares in tables that it does not know.
    unplaced_keys: dict[str, int]
    # By table: the users that are declared to keep it.
    staying_users: dict[str, list[str]]
    # By old table: each move's record, its new table, and whether it is also a handover.
    known_moves: dict[str, list[tuple[str, str, bool]]]

    @classmethod
    def of(cls, plans: Sequence["ResourcePlan"]) -> Self:
        in_state = {slot: each for plan in plans for slot, each in plan.prior.records.items()}
        targets = {s: t for plan in plans for s, t in plan.declared.known_targets.items()}
        written, staying = defaultdict(list), defaultdict(list)
        for slot, target in targets.items():
            record = in_state.get(slot)
            is_unchanged = record is not None and record.target == target
            if slot.key and not (record and is_unchanged and record.state != UNCONFIRMED):
                written[slot.place].append(slot.key)
            elif not slot.key and target and is_unchanged:
                staying[target].append(slot.place)
        unplaced = Counter(key for plan in plans for key in _unplaced_keys(plan.declared))
        moves = _known_moves(plans, in_state, targets)
        return cls(dict(written), dict(unplaced), dict(staying), moves)

    def moves_from(self, table_id: str) -> tuple[Move, ...]:
        known = self.known_moves.get(table_id, ())
        return tuple(
            Move(records.from_text(text), to, is_handover) for text, to, is_handover in known
        )


def _unplaced_keys(declared: Declared) -> Iterable[str]:
    # A table writes its inline entries before any association can refer to it.
    entries = () if declared.table else declared.entries
    unplaced = (each for each in entries if not each.slot or each.slot.place == SOME_TABLE)
    return (each.key for each in unplaced if each.key and each.target != "")


def _known_moves(
    plans: Sequence["ResourcePlan"], in_state: dict[Slot, Record], targets: dict[Slot, str | None]
) -> dict[str, list[tuple[str, str, bool]]]:
    """Return the moves of subnets and gateways to tables that the plan knows."""
    keys, dropped_keys = defaultdict(set), defaultdict(set)
    for slot in in_state:
        keys[slot.place].add(slot.key)
        if slot not in targets:
            dropped_keys[slot.place].add(slot.key)
    moves = defaultdict(list)
    for plan in plans:
        for slot, table_id in plan.declared.known_targets.items():
            own = plan.prior.records.get(slot) if plan.keeps_object else None
            record = own or in_state.get(slot)
            if slot.kind != ASSOCIATION.kind or not (record and table_id):
                continue
            # An early move must not give a subnet a route that it was never meant to have.
            if table_id != record.target and dropped_keys[table_id] <= keys[record.target]:
                moves[record.target].append((records.to_text(record), table_id, own is None))
    return dict(moves)
