"""Plans' notes, in Terraform's data folder: the protocol carries nothing for a whole run."""

import json
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

from routekeeper.model.slots import Record, Slot
from routekeeper.rules import records
from routekeeper.rules.notes import Notes, stamps
from routekeeper.rules.plan import Stored

# Plans that were never applied leave theirs behind.
_MOST_KEPT = 50


class Notebook:
    """The notes of recent plans in one working folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._used: set[str] = set()

    def save(self, notes: Notes) -> None:
        # A plan must work in a folder that cannot be written. Its apply then does without.
        with suppress(OSError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            draft = self._folder / notes.id
            draft.write_text(json.dumps(asdict(notes), default=sorted))
            draft.rename(draft.with_suffix(f".v{records.FORMAT}"))
            for path in self._paths()[_MOST_KEPT:]:
                path.unlink()

    def about(self, stored: Stored, given_up: set[str], plan_id: str | None) -> Notes | None:
        """The newest in which it gives up just `given_up`, or else in which it gives up more."""
        own = stamps(stored)
        fitting = [n for n in self._all if plan_id in (None, n.id) and given_up & n.leaving]
        notes = min(fitting, key=lambda each: own & each.leaving != given_up, default=None)
        self._used.update([notes.id] if notes else ())
        return notes

    def predecessor(self, slot: Slot) -> Record | None:
        """By the newest plan that may have declared it. Older ones may be another workspace's."""
        notes = next((n for n in self._all if slot.id in n.declared or not n.is_whole), None)
        passing = notes.passing.get(slot.id) if notes else None
        return records.decode(passing) if passing else None

    def has_handovers(self) -> bool:
        return any(notes.passing for notes in self._all)

    def discard_used(self) -> None:
        with suppress(OSError):
            for path in self._paths():
                if path.stem in self._used:
                    path.unlink()

    @cached_property
    def _all(self) -> list[Notes]:
        found = []
        for path in self._paths():
            # Another plan may have pruned it just now, and a damaged one is as good as none.
            with suppress(OSError, ValueError, TypeError, AttributeError):
                fields = json.loads(path.read_text())
                sets = {name: set(v) for name, v in fields.items() if isinstance(v, list)}
                found.append(Notes(**fields | sets))
        return found

    def _paths(self) -> list[Path]:
        paths = self._folder.glob(f"*.v{records.FORMAT}")
        return sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True)
