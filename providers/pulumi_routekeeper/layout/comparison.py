"""Compares a layout with its live network, to find what changes table and what traffic is lost."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from pulumi_routekeeper.layout.resolved import UNKNOWN_TARGET, ResolvedLayout
from routekeeper.model.slots import ORIGINAL_TABLE, Record, Slot
from routekeeper.model.snapshot import Snapshot
from routekeeper.network.compare import Loss, Move, moves


@dataclass(frozen=True)
class Comparison:
    """What deploying a layout would do to the subnets or attachments of its network."""

    moves: Sequence[Move]
    associated: Sequence[str]  # the subnets that have a table of their own, before or after
    unknowns: Sequence[str]  # the unknown values that kept a part from being compared


def compare_layout(
    before: Snapshot,
    deployed: Sequence[Record],
    resolved: ResolvedLayout,
    accepted_losses: Collection[str] = (),
) -> Comparison:
    """Compare the network `before` with the network once `resolved` is deployed.

    `deployed` has the component's records in state. Those that the layout lacks will be deleted.
    """
    layout = resolved.layout
    after = _network_after(before, deployed, resolved)
    unknown_members = [path for path, member in layout.members() if not resolved.id(member)]
    noun = "attachment" if layout.is_transit else "subnet"
    unknowns = [f"the {noun} of {' '.join(path)}" for path in unknown_members]
    unknowns_by_table = {
        resolved.table_ids[table.path]: list(resolved.unknowns(table)) for table in layout.tables
    }
    previewed = {(record.slot.place, record.slot.key) for record in deployed}

    found = []
    for move in moves(before, after, resolved.parent_id, previewed):
        if unknown_members and move.user not in after.associations:
            continue  # It seems to leave the layout, but it may be one of the unknown members.
        losses = [loss for loss in move.losses if loss.destination not in accepted_losses]
        if losses and unknowns_by_table.get(move.after.id):
            unknowns += unknowns_by_table[move.after.id]
            losses = []
        # No read shows the routes of a source that is in no table yet. They may cover a loss.
        new_sources = move.after.sources - before.advertised.keys()
        doubtful = new_sources.intersection(loss.before.target for loss in losses)
        unknowns += [f"what {source} advertises" for source in sorted(doubtful)]
        losses = [loss for loss in losses if loss.before.target not in doubtful]
        found.append(replace(move, losses=losses))

    if any(not is_certain(loss) for move in found for loss in move.losses):
        unknowns.append("a route's target")
    associated = [*before.associations, *after.associations]
    return Comparison(found, associated, list(dict.fromkeys(unknowns)))


def is_certain(loss: Loss) -> bool:
    """Tell whether `loss` is sure to happen. An unknown target may turn out to be the old one."""
    return loss.after is None or loss.after.target != UNKNOWN_TARGET


def _network_after(
    before: Snapshot, deployed: Sequence[Record], resolved: ResolvedLayout
) -> Snapshot:
    """Take all that the component deployed out of the network, and put the new layout in."""
    emptied = before.with_entries(resolved.parent_id, dict(_after_deleting(before, deployed)))
    advertised = [route for routes in before.advertised.values() for route in routes]
    return resolved.applied_to(replace(emptied, latent=advertised))


def _after_deleting(
    snapshot: Snapshot, deployed: Sequence[Record]
) -> Iterator[tuple[Slot, str | None]]:
    """Yield what each slot holds after its delete: nothing, or else the original main table."""
    for record in deployed:
        is_association = not record.slot.key
        table = snapshot.associations.get(record.slot.place)
        if is_association and (table is None or table.id != record.target):
            continue  # A delete leaves an association that someone else has changed.
        yield record.slot, record.details.get(ORIGINAL_TABLE)
