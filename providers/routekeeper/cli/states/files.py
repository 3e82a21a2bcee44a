"""Telling what kind of state a file is, or how to make one."""

import json
import sys
from pathlib import Path
from typing import Any

from routekeeper.cli.states import pulumi_export, terraform_state
from routekeeper.cli.states.reading import Reading
from routekeeper.errors import RoutekeeperError

STDIN = "-"
MOST_BYTES = 500 * 2**20
_HOW = "Make one with `pulumi stack export > state.json` or `terraform state pull > state.json`."
# Most of an export's bulk, and of no use here.
_DROPPED = ("stackTrace", "propertyDependencies", "sourcePosition", "__provider")


def read_states(paths: list[str]) -> Reading:
    reading = Reading()
    for path in {Path(each).resolve(): each for each in paths}.values():
        name = "the piped state" if path == STDIN else path
        try:
            _read(_parsed(path, name), name, reading)
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
            # Their messages may quote the state.
            raise RoutekeeperError(f"{name} is not a state, or not a whole one. {_HOW}") from None
    return reading


def _parsed(path: str, name: str) -> Any:
    try:
        with sys.stdin.buffer if path == STDIN else Path(path).open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise RoutekeeperError(f"Cannot read {name}: {error.strerror}. {_HOW}") from None
    if len(data) > MOST_BYTES:
        raise RoutekeeperError(f"{name} is over the limit of {MOST_BYTES >> 20} MB for a state.")
    text = as_text(data)
    del data
    if not text.strip():
        raise RoutekeeperError(
            f"{name} is empty, so the command that made it may have failed. {_HOW}"
        )
    return json.loads(text, object_hook=_slimmed)


def as_text(data: bytes) -> str:
    """PowerShell's > writes UTF-16."""
    return data.decode(json.detect_encoding(data), errors="replace")


def _slimmed(fields: dict[str, Any]) -> dict[str, Any]:
    for key in _DROPPED:
        fields.pop(key, None)
    if isinstance(fields.get("dependencies"), list):  # or else a packed route has that name
        del fields["dependencies"]
    return fields


def _read(stored: Any, name: str, reading: Reading) -> None:
    if "deployment" in stored:
        pulumi_export.read(stored["deployment"] or {}, name, reading)
    elif "checkpoint" in stored:
        pulumi_export.read(stored["checkpoint"].get("latest") or {}, name, reading)
    elif "encrypted_data" in stored:
        raise RoutekeeperError(
            f"{name} is encrypted. Pipe in `tofu state pull`, which decrypts it."
        )
    elif stored["version"] == 4:
        terraform_state.read(stored, name, reading)
    else:
        raise ValueError
