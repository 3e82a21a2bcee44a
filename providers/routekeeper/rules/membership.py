"""Works out which table a component's subnet or attachment is in, and whether it may move it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from routekeeper.ec2.kinds.association import ASSOCIATION
from routekeeper.ec2.kinds.transit_association import TRANSIT_ASSOCIATION
from routekeeper.model.slots import Record, Slot
from routekeeper.model.snapshot import Snapshot


def with_recent_writes(seen: Snapshot, parent_id: str, young: Iterable[Record]) -> Snapshot:
    """Lay the young records over a read, which may be too stale to show them."""
    oldest_first = sorted(young, key=lambda record: record.written_at)
    return seen.with_entries(parent_id, {record.slot: record.target for record in oldest_first})


def is_own_table(table_id: str, records: Iterable[Record], adopted: Collection[str | None]) -> bool:
    """Tell whether the component has that table, or adopts it."""
    return table_id in adopted or any(table_id in (r.target, r.slot.place) for r in records)


def previous_association(
    member: str, snapshot: Snapshot, records: Sequence[Record], adopted: Collection[str | None]
) -> Record | None:
    """Return the association of a subnet or an attachment, if its table is the component's."""
    if (table := snapshot.associations.get(member)) is None:
        return None
    slot = Slot((TRANSIT_ASSOCIATION if table.is_transit else ASSOCIATION).kind, member)
    if recorded := [each for each in records if (each.slot, each.target) == (slot, table.id)]:
        return max(recorded, key=lambda record: record.written_at)
    if not is_own_table(table.id, records, adopted):
        return None
    # In a table that was there before Routekeeper, an association with no record is hand-made.
    in_table = (each for each in records if table.id in (each.target, each.slot.place))
    is_hand_made = table.id in adopted or any(each.in_adopted_table for each in in_table)
    record = Record(slot, table.id, table.id, written_at=0)
    return replace(record, preexisting=True, returns_to=table.id) if is_hand_made else record
