"""Stores each plan's notes as one file in Terraform's data folder."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from terraform_routekeeper import VERSION
from terraform_routekeeper.notes.contents import Notes

_SUFFIX = ".notes"
# A plan that is never applied leaves its notes behind.
_KEEP_SECONDS = 30 * 24 * 3600


class NotesFolder:
    """Reads and writes the notes of one working folder. A file is a checksum and a line of JSON."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def is_writable(self) -> bool:
        with suppress(OSError):
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            return os.access(self.path, os.W_OK | os.X_OK)
        return False

    def save(self, notes: Notes) -> None:
        """Store a plan's notes, and remove any that are old or damaged."""
        # If this fails, the plan still stands, and its apply refuses the deletes.
        with suppress(OSError):
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            text, draft = notes.to_json(), self.path / f"{notes.plan_id}.draft"
            draft.write_text(f"{_checksum(text)}\n{text}")
            draft.rename(draft.with_suffix(_SUFFIX))
        for path in self._files():
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - _KEEP_SECONDS or _read(path) is None:
                    path.unlink()

    def load(self) -> dict[str, Notes | None]:
        """Return the notes of each plan by its ID, with None for a file that is damaged."""
        texts = {path.stem: _read(path) for path in self._files()}
        return {plan_id: Notes.from_json(text) if text else None for plan_id, text in texts.items()}

    def discard(self, plan_ids: Iterable[str]) -> None:
        unwanted = set(plan_ids)
        for path in self._files():
            if path.stem in unwanted:
                with suppress(OSError):
                    path.unlink()

    def _files(self) -> list[Path]:
        with suppress(OSError):
            return sorted(self.path.glob(f"*{_SUFFIX}"))
        return []


def _read(path: Path) -> str | None:
    """Return the file's JSON, or None if it cannot be read or does not match its checksum."""
    with suppress(OSError, UnicodeError):
        checksum, _, text = path.read_text().partition("\n")
        return text if checksum == _checksum(text) else None
    return None


def _checksum(text: str) -> str:
    # With the version in it, notes that another release wrote count as damaged.
    return sha256(f"{VERSION} {text}".encode()).hexdigest()
