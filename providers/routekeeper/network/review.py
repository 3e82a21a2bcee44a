"""A layout, held against its VPC as it is: which subnets move, and what their traffic loses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from routekeeper.model.slots import Record, Slot
from routekeeper.model.snapshot import Origin, Route, Snapshot
from routekeeper.network.compare import Loss, Move, moves
from routekeeper.network.forecast import NOT_KNOWN, Forecast
from routekeeper.network.layout import INGRESS
from routekeeper.network.prefixes import is_prefix_list

_REMEDIES = {
    Origin.STATIC: "add the route to the tier's routes",
    Origin.PROPAGATED: "set propagate_vpn=True",
    Origin.SERVICE: "add the new table to the endpoint or service that wrote its route",
    Origin.LOCAL: "retarget the new table's local route",
}


@dataclass(frozen=True)
class Review:
    moves: Sequence[Move]  # those that lose something
    placed: Sequence[str]  # the subnets that have a table of their own, before or after
    unknowns: Sequence[str]  # what kept a part of the layout from being compared


def believed(seen: Snapshot, vpc_id: str, trusted: Sequence[Record]) -> Snapshot:
    """A read, under the writes that it may be too stale to show."""
    oldest_first = sorted(trusted, key=lambda record: record.written_at)
    return seen.with_entries(vpc_id, {record.slot: record.target for record in oldest_first})


def review(before: Snapshot, vpc_id: str, deployed: Sequence[Record], plan: Forecast) -> Review:
    """`deployed` is what the layout's last run left. What it no longer has will be deleted."""
    emptied = before.with_entries(vpc_id, dict.fromkeys(_still_ours(before, deployed)))
    tables = [table for table in plan.layout.tables if table.path != INGRESS]
    unnamed = [p for table in tables for p, user in table.serves.items() if not plan.id(user)]
    unknowns = [f"the subnet of {' '.join(path)}" for path in unnamed]
    after = plan.over(emptied, vpc_id)
    lossy, unsure = [], {plan.table_ids[t.path]: list(plan.unknowns(t)) for t in tables}
    for move in moves(before, after, vpc_id):
        if unnamed and move.user not in after.associations:
            continue  # it may be one of those
        if move.losses and (missing := unsure.get(move.after.id)):
            unknowns += missing
        elif move.losses:
            lossy.append(move)
    if any(not is_certain(loss) for move in lossy for loss in move.losses):
        unknowns.append("a route's target")
    return Review(lossy, [*before.associations, *after.associations], list(dict.fromkeys(unknowns)))


def is_certain(loss: Loss) -> bool:
    return loss.after is None or loss.after.target != NOT_KNOWN


def explained(move: Move, who: str, table_names: Mapping[str, str]) -> str:
    """`table_names` has the layout's own tables, by ID."""
    old, new = (
        table_names.get(table.id, f"the main table {table.id}" if table.is_main else table.id)
        for table in (move.before, move.after)
    )
    lines = [f"  {loss.destination} {_fate(loss)}" for loss in move.losses]
    if move.after.id not in table_names:
        return "\n".join([f"{who} is in no tier now, and falls from {old} to {new}.", *lines])
    remedies = dict.fromkeys(_REMEDIES[loss.before.origin] for loss in move.losses)
    advice = f"To keep a way, {'; '.join(remedies)}; or keep the table, with adopt_ids."
    return "\n".join([f"{who} moves from {old} to {new}.", *lines, advice])


def _fate(loss: Loss) -> str:
    before = _way(loss.before, loss.destination)
    if loss.after is None:
        is_list = is_prefix_list(loss.destination)
        unless = ", unless another route covers its blocks" if is_list else ""
        return f"is lost{unless}. Today it goes to {before}."
    after = _way(loss.after, loss.destination)
    if loss.after.is_blackhole:
        return f"is lost in a blackhole, {after}. Today it goes to {before}."
    verb = "changes" if is_certain(loss) else "may change"
    return f"{verb} target, from {before} to {after}."


def _way(route: Route, destination: str) -> str:
    remarks = ["propagated"] if route.origin is Origin.PROPAGATED else []
    remarks += [f"by {route.destination}"] if route.destination != destination else []
    return f"{route.target} ({', '.join(remarks)})" if remarks else route.target


def _still_ours(snapshot: Snapshot, deployed: Sequence[Record]) -> Iterator[Slot]:
    """A delete leaves an association that someone has changed, and never empties the main one."""
    for record in deployed:
        slot, table = record.slot, snapshot.associations.get(record.slot.place)
        if slot.key or (table and table.id == record.target and slot.place != table.vpc_id):
            yield slot
