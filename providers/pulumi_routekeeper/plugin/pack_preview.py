"""A change to a pack in words: what the engine's diff buries, or shows as worse than it is."""

from collections.abc import Iterator, Sequence

from routekeeper.model.slots import Slot
from routekeeper.rules.plan import Declared, Plan

_MOST_NAMED = 20


def changes(planned: Plan, was: Declared, *, is_retained: bool) -> Iterator[str]:
    """`was` is what the program declared last time."""
    now, held = planned.declared, planned.stored.records if planned.stored else {}
    table_id, before, wanted = now.place, was.targets, now.known_targets
    yield from _about([slot for slot in wanted if slot not in held], f"{table_id} gains")
    kept = {slot: target for slot, target in wanted.items() if slot in held}
    written = [slot for slot in kept if slot in planned.writes]
    moved = [slot for slot in written if before.get(slot, held[slot].target) != kept[slot]]
    yield from _about(moved, f"{table_id} changes the target of")
    unknown = [slot for slot, target in kept.items() if target is None]
    yield from _about(unknown, f"{table_id} may change the target of")
    doubted = [*{*written}.difference(moved)]
    yield from _about(doubted, f"In doubt in {table_id}, and so written again:")
    is_sure = all(entry.slot for entry in now.entries)
    verb = "keeps, out of state," if is_retained else "loses" if is_sure else "may lose"
    for sentence in _about([slot for slot in held if slot not in wanted], f"{was.place} {verb}"):
        yield (
            f"{sentence} That shows as a replacement of the set, but no route that the program "
            "declares, here or elsewhere, is deleted."
        )


def _about(slots: Sequence[Slot], beginning: str) -> Iterator[str]:
    if slots:
        more = f" and {len(slots) - _MOST_NAMED:,} more" if len(slots) > _MOST_NAMED else ""
        yield f"{beginning} {', '.join(slot.key for slot in sorted(slots)[:_MOST_NAMED])}{more}."
