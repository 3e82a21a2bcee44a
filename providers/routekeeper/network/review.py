"""A layout, held against its network as it is: who moves, and what their traffic loses."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from routekeeper.model.slots import ORIGINAL_TABLE, Record, Slot
from routekeeper.model.snapshot import Origin, Route, RouteTable, Snapshot
from routekeeper.network.compare import Loss, Move, moves
from routekeeper.network.forecast import NOT_KNOWN, Forecast
from routekeeper.network.prefixes import is_prefix_list

_REMEDIES = {
    Origin.STATIC: "add it to the tier's routes",
    Origin.PROPAGATED: "set propagate_vpn=True",
    Origin.SERVICE: "add the endpoint to the tier's gateway_endpoints",
    Origin.LOCAL: "add it to the tier's routes",
}
_TRANSIT_REMEDIES = {
    Origin.STATIC: "add it to the segment's routes",
    Origin.PROPAGATED: "add its attachment's segment to propagate_from",
}


@dataclass(frozen=True)
class Review:
    moves: Sequence[Move]
    placed: Sequence[str]  # the subnets that have a table of their own, before or after
    unknowns: Sequence[str]  # what kept a part of the layout from being compared


def review(
    before: Snapshot, deployed: Sequence[Record], plan: Forecast, accepted: Collection[str] = ()
) -> Review:
    """`deployed` is what the layout's last run left. What it no longer has will be deleted."""
    emptied = before.with_entries(plan.parent_id, dict(_undone(before, deployed)))
    # Emptied, no table may show what a source advertises.
    heard = RouteTable("", plan.parent_id, [r for rs in before.advertised.values() for r in rs])
    after = plan.over(replace(emptied, tables={**emptied.tables, heard.id: heard}))
    unnamed = [path for path, user in plan.layout.members() if not plan.id(user)]
    noun = "attachment" if plan.layout.is_transit else "subnet"
    unknowns = [f"the {noun} of {' '.join(path)}" for path in unnamed]
    found, unsure = [], {plan.table_ids[t.path]: [*plan.unknowns(t)] for t in plan.layout.tables}
    shown = {(record.slot.place, record.slot.key) for record in deployed}
    for move in moves(before, after, plan.parent_id, shown):
        if unnamed and move.user not in after.associations:
            continue  # it may be one of those
        unheard = move.after.sources - before.advertised.keys()
        unknowns += unsure.get(move.after.id, []) if move.losses else []
        losses = [] if unsure.get(move.after.id) else move.losses
        silent = {loss.before.target for loss in losses} & unheard
        unknowns += [f"what {source} advertises" for source in sorted(silent)]
        found.append(
            replace(
                move,
                losses=[
                    x
                    for x in losses
                    if x.before.target not in silent and x.destination not in accepted
                ],
            )
        )
    if any(not is_certain(loss) for move in found for loss in move.losses):
        unknowns.append("a route's target")
    return Review(found, [*before.associations, *after.associations], [*dict.fromkeys(unknowns)])


def is_certain(loss: Loss) -> bool:
    return loss.after is None or loss.after.target != NOT_KNOWN


def explained(move: Move, users: Sequence[str], table_names: Mapping[str, str]) -> str:
    """For all `users` that move alike. `table_names` has the layout's own tables, by ID."""
    who = users[0] if len(users) == 1 else f"Each of {', '.join(users)}"
    old, new = (
        table_names.get(table.id, f"the main table {table.id}" if table.is_main else table.id)
        for table in (move.before, move.after)
    )
    lines = [f"  {loss.destination} {_fate(loss)}" for loss in move.losses]
    if move.before.id == move.after.id:
        return "\n".join([f"{who} stays on {old}, which changes.", *lines])
    is_transit = move.before.is_transit
    if move.after.id not in table_names:
        group = "segment" if is_transit else "tier"
        return "\n".join(
            [
                f"{who} is in no {group}, so unless its association is retained it "
                f"falls from {old} to {new}.",
                *lines,
            ]
        )
    remedies = _TRANSIT_REMEDIES if is_transit else _REMEDIES
    ways = "; ".join(dict.fromkeys(remedies[loss.before.origin] for loss in move.losses))
    adopt = f"; or keep the table, with adopt_id{'' if is_transit else 's'}"
    advice = f"To keep a way, {ways}{'' if move.before.id in table_names else adopt}."
    return "\n".join([f"{who} moves from {old} to {new}.", *lines, advice])


def _fate(loss: Loss) -> str:
    before = _way(loss.before, loss.destination)
    if loss.after is None:
        is_list = is_prefix_list(loss.destination)
        unless = ", unless another route covers its blocks" if is_list else ""
        return f"is lost{unless}. Today it goes to {before}."
    after = _way(loss.after, loss.destination)
    if loss.after.is_blackhole:
        return f"is lost in a blackhole, by {loss.after.destination}. Today it goes to {before}."
    verb = "changes" if is_certain(loss) else "may change"
    return f"{verb} target, from {before} to {after}."


def _way(route: Route, destination: str) -> str:
    remarks = ["propagated"] if route.origin is Origin.PROPAGATED else []
    remarks += [f"by {route.destination}"] if route.destination != destination else []
    return f"{route.target} ({', '.join(remarks)})" if remarks else route.target


def _undone(snapshot: Snapshot, deployed: Sequence[Record]) -> Iterator[tuple[Slot, str | None]]:
    """A delete leaves an association that someone has changed, and restores the main table."""
    for record in deployed:
        table = snapshot.associations.get(record.slot.place)
        if record.slot.key or (table and table.id == record.target):
            yield record.slot, record.details.get(ORIGINAL_TABLE)
