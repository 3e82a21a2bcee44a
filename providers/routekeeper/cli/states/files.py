"""Opens state files, and hands each to the reader for its engine."""

import json
import sys
from pathlib import Path
from typing import Any

from routekeeper.cli.states import pulumi_export, terraform_state
from routekeeper.cli.states.collector import StateCollector
from routekeeper.errors import RoutekeeperError

STDIN = "-"
MOST_BYTES = 500 * 2**20
_HOW_TO_EXPORT = (
    "Make one with `pulumi stack export > state.json` or `terraform state pull > state.json`."
)
# These keys are most of a Pulumi export's bulk.
_UNUSED_KEYS = ("stackTrace", "propertyDependencies", "sourcePosition", "__provider")


def read_states(paths: list[str]) -> StateCollector:
    """Read all the states. A file that is named twice is read once."""
    collector = StateCollector()
    by_real_path = {Path(path).resolve(): path for path in paths}
    for path in by_real_path.values():
        name = "the piped state" if path == STDIN else path
        try:
            _read_state(_load_json(path, name), name, collector)
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
            # The original error is hidden, because its message may quote a secret in the state.
            message = f"{name} is not a state, or not a whole one. {_HOW_TO_EXPORT}"
            raise RoutekeeperError(message) from None
    return collector


def _load_json(path: str, name: str) -> Any:
    try:
        with sys.stdin.buffer if path == STDIN else Path(path).open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise RoutekeeperError(f"Cannot read {name}: {error.strerror}. {_HOW_TO_EXPORT}") from None
    if len(data) > MOST_BYTES:
        raise RoutekeeperError(f"{name} is over the limit of {MOST_BYTES >> 20} MB for a state.")
    text = decode_text(data)
    del data  # A state can be large, and parsing needs the memory.
    if not text.strip():
        raise RoutekeeperError(
            f"{name} is empty, so the command that made it may have failed. {_HOW_TO_EXPORT}"
        )
    return json.loads(text, object_hook=_without_unused_keys)


def decode_text(data: bytes) -> str:
    """Decode UTF-8, or the UTF-16 that a redirect in PowerShell writes."""
    return data.decode(json.detect_encoding(data), errors="replace")


def _without_unused_keys(fields: dict[str, Any]) -> dict[str, Any]:
    for key in _UNUSED_KEYS:
        fields.pop(key, None)
    # A packed route may be named "dependencies" too, but its value is never a list.
    if isinstance(fields.get("dependencies"), list):
        del fields["dependencies"]
    return fields


def _read_state(stored: Any, name: str, collector: StateCollector) -> None:
    if "deployment" in stored:
        pulumi_export.read(stored["deployment"] or {}, name, collector)
    elif "checkpoint" in stored:
        pulumi_export.read(stored["checkpoint"].get("latest") or {}, name, collector)
    elif "encrypted_data" in stored:
        raise RoutekeeperError(
            f"{name} is encrypted. Pipe in `tofu state pull`, which decrypts it."
        )
    elif stored["version"] == 4:
        terraform_state.read(stored, name, collector)
    else:
        raise ValueError("unknown version of state")
