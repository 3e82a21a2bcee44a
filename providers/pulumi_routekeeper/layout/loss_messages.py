"""A move's losses, in words."""

from collections.abc import Mapping, Sequence

from pulumi_routekeeper.layout.comparison import is_certain
from routekeeper.model.snapshot import Origin, Route
from routekeeper.model.values import is_prefix_list
from routekeeper.network.compare import Loss, Move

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


def describe_losses(move: Move, users: Sequence[str], table_names: Mapping[str, str]) -> str:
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
        falls = f"unless its association is retained it falls from {old} to {new}"
        return "\n".join([f"{who} is in no {group}, so {falls}.", *lines])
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
