"""Words the warning that tells a user which traffic a change of table would lose."""

from collections.abc import Mapping, Sequence

from pulumi_routekeeper.layout.comparison import is_certain
from routekeeper.model.secrets import shown
from routekeeper.model.snapshot import Origin, Route, RouteTable
from routekeeper.model.values import is_prefix_list
from routekeeper.network.compare import Loss, Move

_VPC_REMEDIES = {
    Origin.STATIC: "add it to the tier's routes",
    Origin.PROPAGATED: "set propagate_vpn=True",
    Origin.SERVICE: "add the endpoint to the tier's gateway_endpoints",
    Origin.LOCAL: "add it to the tier's routes",
}
_TRANSIT_REMEDIES = {
    Origin.STATIC: "add it to the segment's routes",
    Origin.PROPAGATED: "add its attachment's segment to propagate_from",
}


def describe_losses(move: Move, members: Sequence[str], table_names: Mapping[str, str]) -> str:
    """Describe the losses of `move`, which all of `members` make alike.

    `table_names` has the names of the layout's own tables, by ID.
    """
    named = ", ".join(map(shown, members))
    who = named if len(members) == 1 else f"Each of {named}"
    old, new = _name_of(move.before, table_names), _name_of(move.after, table_names)
    losses = [f"  {shown(loss.destination)} {_describe_loss(loss)}" for loss in move.losses]
    if move.before.id == move.after.id:
        return "\n".join([f"{who} stays on {old}, which changes.", *losses])
    if move.after.id not in table_names:
        group = "segment" if move.before.is_transit else "tier"
        falls = f"unless its association is retained it falls from {old} to {new}"
        return "\n".join([f"{who} is in no {group}, so {falls}.", *losses])
    advice = _advice(move, can_adopt=move.before.id not in table_names)
    return "\n".join([f"{who} moves from {old} to {new}.", *losses, advice])


def _name_of(table: RouteTable, table_names: Mapping[str, str]) -> str:
    table_id = shown(table.id)
    return table_names.get(table.id, f"the main table {table_id}" if table.is_main else table_id)


def _advice(move: Move, *, can_adopt: bool) -> str:
    is_transit = move.before.is_transit
    by_origin = _TRANSIT_REMEDIES if is_transit else _VPC_REMEDIES
    remedies = list(dict.fromkeys(by_origin[loss.before.origin] for loss in move.losses))
    if can_adopt:
        remedies.append(f"or keep the table, with {'adopt_id' if is_transit else 'adopt_ids'}")
    return f"To keep a way, {'; '.join(remedies)}."


def _describe_loss(loss: Loss) -> str:
    before = _describe_target(loss.before, loss.destination)
    if loss.after is None:
        is_list = is_prefix_list(loss.destination)
        unless = ", unless another route covers its blocks" if is_list else ""
        return f"is lost{unless}. Today it goes to {before}."
    if loss.after.is_blackhole:
        blackhole = shown(loss.after.destination)
        return f"is lost in a blackhole, by {blackhole}. Today it goes to {before}."
    verb = "changes" if is_certain(loss) else "may change"
    return f"{verb} target, from {before} to {_describe_target(loss.after, loss.destination)}."


def _describe_target(route: Route, destination: str) -> str:
    """Name the target of `route`, and say so if the route is propagated or a wider one."""
    remarks = []
    if route.origin is Origin.PROPAGATED:
        remarks.append("propagated")
    if route.destination != destination:
        remarks.append(f"by {shown(route.destination)}")
    target = shown(route.target)
    return f"{target} ({', '.join(remarks)})" if remarks else target
