"""A layout, held against its network as it is: who moves, and what their traffic loses."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from pulumi_routekeeper.layout.resolved import NOT_KNOWN, ResolvedLayout
from routekeeper.model.slots import ORIGINAL_TABLE, Record, Slot
from routekeeper.model.snapshot import Snapshot
from routekeeper.network.compare import Loss, Move, moves


@dataclass(frozen=True)
class Comparison:
    moves: Sequence[Move]
    placed: Sequence[str]  # the subnets that have a table of their own, before or after
    unknowns: Sequence[str]  # what kept a part of the layout from being compared


def review(
    before: Snapshot,
    deployed: Sequence[Record],
    plan: ResolvedLayout,
    accepted: Collection[str] = (),
) -> Comparison:
    """`deployed` is what the layout's last run left. What it no longer has will be deleted."""
    after = _after(before, deployed, plan)
    unnamed = [path for path, user in plan.layout.members() if not plan.id(user)]
    noun = "attachment" if plan.layout.is_transit else "subnet"
    unknowns = [f"the {noun} of {' '.join(path)}" for path in unnamed]
    found, unsure = [], {plan.table_ids[t.path]: [*plan.unknowns(t)] for t in plan.layout.tables}
    shown = {(record.slot.place, record.slot.key) for record in deployed}
    for move in moves(before, after, plan.parent_id, shown):
        if unnamed and move.user not in after.associations:
            continue  # it may be one of those
        losses = [loss for loss in move.losses if loss.destination not in accepted]
        if losses and unsure.get(move.after.id):
            unknowns, losses = unknowns + unsure[move.after.id], []
        # A source that no table has yet may well advertise what seems lost.
        unheard = move.after.sources - before.advertised.keys()
        silent = unheard.intersection(loss.before.target for loss in losses)
        unknowns += [f"what {source} advertises" for source in sorted(silent)]
        found.append(replace(move, losses=[x for x in losses if x.before.target not in silent]))
    if any(not is_certain(loss) for move in found for loss in move.losses):
        unknowns.append("a route's target")
    return Comparison(
        found, [*before.associations, *after.associations], [*dict.fromkeys(unknowns)]
    )


def is_certain(loss: Loss) -> bool:
    return loss.after is None or loss.after.target != NOT_KNOWN


def _after(before: Snapshot, deployed: Sequence[Record], plan: ResolvedLayout) -> Snapshot:
    emptied = before.with_entries(plan.parent_id, dict(_undone(before, deployed)))
    advertised = [route for routes in before.advertised.values() for route in routes]
    return plan.over(replace(emptied, latent=advertised))


def _undone(snapshot: Snapshot, deployed: Sequence[Record]) -> Iterator[tuple[Slot, str | None]]:
    """A delete leaves an association that someone has changed, and restores the main table."""
    for record in deployed:
        table = snapshot.associations.get(record.slot.place)
        if record.slot.key or (table and table.id == record.target):
            yield record.slot, record.details.get(ORIGINAL_TABLE)
