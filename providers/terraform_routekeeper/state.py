"""A resource's attributes, and the rules' records as text among them.

Records are not kept in private state, which Terraform withholds from a tainted resource's delete.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from routekeeper.errors import RoutekeeperError
from routekeeper.model.slots import Record, Slot
from routekeeper.model.values import UNKNOWN
from routekeeper.rules.tables import TableRecord

# A configuration, a plan or a state. In the first two, any value can be UNKNOWN.
State = dict[str, Any]
Records = dict[Slot, Record]

_FORMAT = "v1"


def has_unknown(value: object) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    return any(map(has_unknown, value)) if isinstance(value, list) else value is UNKNOWN


def dump(record: Record | TableRecord) -> str:
    return f"{_FORMAT} {json.dumps(asdict(record), sort_keys=True)}"


def dump_records(records: Records) -> dict[str, str]:
    return {slot.id: dump(record) for slot, record in records.items()}


def load_records(texts: Mapping[str, str]) -> Records:
    records = (Record(Slot(*each.pop("slot")), **each) for each in map(_fields, texts.values()))
    return {record.slot: record for record in records}


def load_table(text: str) -> TableRecord:
    return TableRecord(**_fields(text))


def _fields(text: str) -> dict[str, Any]:
    version, _, fields = text.partition(" ")
    if version != _FORMAT:
        raise RoutekeeperError(
            f"This resource's state has format {version}, and this Routekeeper reads {_FORMAT}. "
            "Upgrade Routekeeper."
        )
    return dict(json.loads(fields))
