"""Encodes records for both engines' state. Every later release must still open these forms."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from routekeeper.ec2.kinds import route_slot
from routekeeper.errors import RoutekeeperError
from routekeeper.model.outcome import Ending
from routekeeper.model.slots import Record, Slot
from routekeeper.model.tables import TableRecord

FORMAT = 2
# Format 1 lacks these fields, and so says that everything is Routekeeper's to delete.
_OWNERSHIP = ("preexisting", "returns_to", "in_adopted_table", "found_tags", "unwritten_keys")
# A large pack's routes are in groups. A group's key begins with this, as no route's key can.
GROUP = "#"


def encode(record: Record | TableRecord) -> dict[str, Any]:
    """Return a record's fields. An empty `written` says that its write went unanswered."""
    fields = {name: each for name, each in asdict(record).items() if each or name not in _OWNERSHIP}
    if fields.pop("ending", None) is Ending.UNKNOWN:
        fields["written"] = ""
    if isinstance(record, TableRecord):
        fields["vpc_id"] = fields.pop("parent_id")
        if not record.flags:
            del fields["flags"]
    return fields


def ownership_of(record: Record | TableRecord) -> dict[str, Any]:
    """Return the fields that say what the create found, without those that are empty."""
    return {name: value for name in _OWNERSHIP if (value := getattr(record, name, None))}


def decode(fields: Mapping[str, Any]) -> Record:
    ending = Ending.DONE if fields["written"] else Ending.UNKNOWN
    own = {"slot": Slot(*fields["slot"]), "written": fields["written"] or fields["target"]}
    return Record(**{**fields, **own}, ending=ending)


def decode_table(fields: Mapping[str, Any]) -> TableRecord:
    named = {"parent_id" if name == "vpc_id" else name: each for name, each in fields.items()}
    return TableRecord(**named)


def to_text(record: Record | TableRecord) -> str:
    """Encode a record in the oldest format that can hold it, so that an upgrade shows no change."""
    version = FORMAT if ownership_of(record) else 1
    return f"v{version} {json.dumps(encode(record), sort_keys=True)}"


def from_text(text: str) -> Record:
    return decode(_fields(text))


def table_from_text(text: str) -> TableRecord:
    return decode_table(_fields(text))


def to_line(record: Record) -> str:
    """Encode one route of a pack compactly: four words, and then JSON for anything unusual."""
    written = record.written if record.ending is Ending.DONE else ""
    unusual = {"written": written} if written != record.target else {}
    unusual |= ownership_of(record)
    rest = unusual | {k: v for k in ("adopted", "details") if (v := getattr(record, k))}
    words = f"{record.slot.key} {record.target} {record.written_at!r} {record.state}"
    return f"{words} {json.dumps(rest, sort_keys=True)}" if rest else words


# A command reads each line several times, in the stack's state and in its pack's outputs.
@lru_cache(maxsize=20_000)
def from_line(table_id: str, line: str) -> Record:
    destination, target, written_at, state, *rest = line.split(" ", 4)
    usual = {"target": target, "written": target, "written_at": float(written_at), "state": state}
    unusual = json.loads(*rest) if rest else {}
    return decode(usual | unusual | {"slot": route_slot(table_id, destination)})


def _fields(text: str) -> dict[str, Any]:
    version, _, fields = text.partition(" ")
    check_format(int(version.removeprefix("v")))
    return dict(json.loads(fields))


def check_format(version: float) -> None:
    if version > FORMAT:
        raise RoutekeeperError("A newer Routekeeper wrote this state. Upgrade the package.")
