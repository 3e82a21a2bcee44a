"""Which table each subnet or attachment of a component is in, and whose that is to change."""

from collections.abc import Collection, Iterable, Sequence

from routekeeper.ec2.kinds.association import ASSOCIATION
from routekeeper.ec2.kinds.transit_association import TRANSIT_ASSOCIATION
from routekeeper.model.slots import Record, Slot
from routekeeper.model.snapshot import Snapshot
from routekeeper.timing.doubt import Age


def believed(
    seen: Snapshot, parent_id: str, records: Iterable[Record], settle_seconds: float, now: float
) -> Snapshot:
    """A read, under the writes that it may be too stale to show."""
    young = (each for each in records if Age(each.written_at, settle_seconds, now).is_young)
    oldest_first = sorted(young, key=lambda record: record.written_at)
    return seen.with_entries(parent_id, {record.slot: record.target for record in oldest_first})


def is_ours(table_id: str, records: Iterable[Record], adopted: Collection[str | None]) -> bool:
    """Whether the component has that table, or adopts it."""
    return table_id in adopted or any(table_id in (r.target, r.slot.place) for r in records)


def former(
    user: str, snapshot: Snapshot, records: Sequence[Record], adopted: Collection[str | None]
) -> Record | None:
    """The association of `user`, if that is with a table that the component has or adopts."""
    if (table := snapshot.associations.get(user)) is None:
        return None
    slot = Slot((TRANSIT_ASSOCIATION if table.is_transit else ASSOCIATION).kind, user)
    if recorded := [each for each in records if (each.slot, each.target) == (slot, table.id)]:
        return max(recorded, key=lambda record: record.written_at)
    return Record(slot, table.id, table.id, 0) if is_ours(table.id, records, adopted) else None
