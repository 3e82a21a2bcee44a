"""Says in words what a run does to a pack's routes, which the engine shows as one update."""

from collections.abc import Iterable, Iterator, Sequence

from routekeeper.model.secrets import shown
from routekeeper.model.slots import Record
from routekeeper.rules.plan import Plan

_MOST_NAMED = 20


def additions(planned: Plan) -> Iterator[str]:
    """Describe the routes that are new, and those that are written again as they are in doubt."""
    held = planned.stored.records if planned.stored else {}
    wanted = planned.declared.known_targets
    yield from _listing("adds", [shown(slot.key) for slot in wanted if slot not in held])
    rewritten = (s for s, t in planned.writes.items() if s in held and held[s].target == t)
    yield from _listing("writes again", [shown(slot.key) for slot in rewritten])


def retargets(planned: Plan) -> Iterator[str]:
    """Describe the routes whose target changes, or may."""
    held = planned.stored.records if planned.stored else {}
    changes, unknown = [], []
    for slot, target in planned.declared.known_targets.items():
        if (record := held.get(slot)) and target is None and not planned.declared.ignore_target:
            unknown.append(_with_old_target(record))
        elif record and target and slot in planned.writes and target != record.target:
            changes.append(f"{shown(slot.key)} from {shown(record.target)} to {shown(target)}")
    yield from _listing("changes", changes)
    yield from _listing("may change", unknown)


def removals(
    records: Iterable[Record], *, is_certain: bool, is_retained: bool, delete_adopted: bool
) -> Iterator[str]:
    """Describe the routes that leave the pack."""
    kept, deleted = list[str](), list[str]()
    for record in records:
        stays = is_retained or (record.is_as_found and not delete_adopted)
        (kept if stays else deleted).append(_with_old_target(record))
    yield from _listing("keeps, out of state,", kept)
    yield from _listing("deletes" if is_certain else "may delete", deleted)


def _with_old_target(record: Record) -> str:
    return f"{shown(record.slot.key)} (was {shown(record.target)})"


def _listing(verb: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        more = f" and {len(items) - _MOST_NAMED:,} more" if len(items) > _MOST_NAMED else ""
        yield f"{verb} {', '.join(sorted(items)[:_MOST_NAMED])}{more}"
