"""Words the messages that tell a user which traffic a change would lose."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from pulumi_routekeeper.layout.accepted_losses import ALL
from pulumi_routekeeper.layout.comparison import Comparison
from pulumi_routekeeper.layout.loss_rules import Finding
from routekeeper.model.secrets import shown
from routekeeper.model.snapshot import Origin, Route, RouteTable
from routekeeper.model.values import BLACKHOLE, is_destination
from routekeeper.network.compare import Change, Effect, Loss

# This stands for the subnets on a main table, if they could not be read.
UNNAMED_SUBNETS = "any subnet that has no table of its own"

# A longer list of destinations is no line of code that anyone would paste.
_MOST_LISTED = 20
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


def describe_losses(finding: Finding, table_names: Mapping[str, str]) -> str:
    """Describe a finding. `table_names` has the names of the layout's own tables, by ID."""
    change, who = finding.change, _who(finding.members)
    old, new = _name_of(change.before, table_names), _name_of(change.after, table_names)
    lines = [
        f"  {shown(loss.destination)} {_describe_loss(loss, is_certain=loss not in finding.doubts)}"
        for loss in change.losses
    ]
    if doubts := dict.fromkeys(each for listed in finding.doubts.values() for each in listed):
        lines.append(f"Not known yet: {', '.join(doubts)}.")
    if not change.is_move:
        return "\n".join([f"{who} stays on {old}, which changes.", *lines])
    if change.after.id not in table_names:
        group = "segment" if change.before.is_transit else "tier"
        falls = f"unless its association is retained it falls from {old} to {new}"
        return "\n".join([f"{who} is in no {group}, so {falls}.", *lines])
    advice = _advice(change, can_adopt=change.before.id not in table_names)
    return "\n".join([f"{who} moves from {old} to {new}.", *lines, *advice])


def describe_empty(finding: Finding) -> str:
    """Say what the routing of empty subnets no longer has, for whoever fills them later."""
    return (
        f"{_who(finding.members)} has no network interfaces, so no traffic depends on its present "
        f"way to {_destinations(finding)}, which changes."
    )


def describe_leaving(finding: Finding) -> str:
    """Say what members that leave the stack would lose, if they were not deleted after all."""
    return (
        f"{_who(finding.members)} leaves the stack in this run. If it stays in EC2, it no longer "
        f"has its present way to {_destinations(finding)}."
    )


def describe_drift(comparison: Comparison, table_names: Mapping[str, str]) -> Iterator[str]:
    """Describe each entry that EC2 does not have as state says, and the engine cannot know of."""
    for change in comparison.changes:
        record = comparison.record_of(change.user)
        if change.is_move and record and record.target == change.after.id:
            user, live, stored = map(shown, (change.user, change.before.id, record.target))
            drift = f"{user} is on {live}, though state says {stored}."
            yield f"{drift} Only a run with --refresh moves it back."
    by_table = defaultdict(list)
    for record in comparison.drifted:
        table_id, key = record.slot.place, record.slot.key
        route = comparison.before.tables[table_id].preferred.get(key)
        if record.target != record.written:
            continue
        if route and route.is_chosen:
            found = f"goes to {shown(route.target)}, not to {shown(record.written)}"
        else:
            found = "is missing" if is_destination(key) else "gives it no routes"
        by_table[table_id].append(f"{shown(key)} {found}")
    for table_id, entries in by_table.items():
        drift = f"{table_names[table_id]} has drifted: {'; '.join(entries)}."
        yield f"{drift} Only a run with --refresh puts that back."


def how_to_accept(findings: Iterable[Finding]) -> str:
    """Give the argument that lets a run go ahead despite these findings."""
    by_key: dict[str, dict[str, None]] = defaultdict(dict)
    for finding in findings:
        for key in [finding.group] if finding.group else finding.members:
            by_key[key] |= dict.fromkeys(shown(loss.destination) for loss in finding.stopping)
    if UNNAMED_SUBNETS in by_key:
        accepted: object = list({each: None for listed in by_key.values() for each in listed})
    else:
        accepted = {
            shown(key): list(listed) if len(listed) <= _MOST_LISTED else ALL
            for key, listed in by_key.items()
        }
    return f"If you mean that, set accepted_losses={json.dumps(accepted)} for this run."


def _who(members: Sequence[str]) -> str:
    named = ", ".join(map(shown, members))
    return named if len(members) == 1 else f"Each of {named}"


def _destinations(finding: Finding) -> str:
    return ", ".join(shown(loss.destination) for loss in finding.change.losses)


def _name_of(table: RouteTable, table_names: Mapping[str, str]) -> str:
    table_id = shown(table.id)
    return table_names.get(table.id, f"the main table {table_id}" if table.is_main else table_id)


def _advice(change: Change, *, can_adopt: bool) -> list[str]:
    is_transit = change.before.is_transit
    if not is_transit and change.after.is_main:
        return ["To keep a way, list the subnet in a tier that has it."]
    by_origin = _TRANSIT_REMEDIES if is_transit else _VPC_REMEDIES
    lost = [loss for loss in change.losses if loss.effect is not Effect.UNBLOCKED]
    remedies = list(dict.fromkeys(by_origin[loss.before.origin] for loss in lost))
    if remedies and can_adopt:
        remedies.append(f"or keep the table, with {'adopt_id' if is_transit else 'adopt_ids'}")
    return [f"To keep a way, {'; '.join(remedies)}."] if remedies else []


def _describe_loss(loss: Loss, *, is_certain: bool) -> str:
    before, after = _describe_target(loss.before, loss.destination), loss.after
    is_ = "is" if is_certain else "may be"
    if loss.effect is Effect.UNBLOCKED:
        now = f"go to {_describe_target(after, loss.destination)}" if after else "have no route"
        return f"{'loses' if is_certain else 'may lose'} its blackhole, and would {now}."
    if after is None:
        return f"{is_} lost. Today it goes to {before}."
    if after.is_blackhole:
        cause = "" if after.target == BLACKHOLE else f", as {shown(after.target)} is gone"
        blackhole = f"a blackhole, by {shown(after.destination)}{cause}"
        return f"{is_} lost in {blackhole}. Today it goes to {before}."
    verb = "changes" if is_certain else "may change"
    return f"{verb} target, from {before} to {_describe_target(after, loss.destination)}."


def _describe_target(route: Route, destination: str) -> str:
    """Name the target of `route`, and say so if the route is propagated or a wider one."""
    remarks = []
    if route.origin is Origin.PROPAGATED:
        remarks.append("propagated")
    if route.destination != destination:
        remarks.append(f"by {shown(route.destination)}")
    target = shown(route.target)
    return f"{target} ({', '.join(remarks)})" if remarks else target
