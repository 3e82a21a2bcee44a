"""A resource's attributes, and the rules' records as text among them.

Records are not kept in private state, which Terraform withholds from a tainted resource's delete.
"""

import json
from typing import Any

from routekeeper.model.slots import Record
from routekeeper.model.tables import TableRecord
from routekeeper.model.values import UNKNOWN
from routekeeper.rules import records
from routekeeper.rules.plan import Stored

# A configuration, a plan or a state. In the first two, any value can be UNKNOWN.
State = dict[str, Any]


def has_unknown(value: object) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    return any(map(has_unknown, value)) if isinstance(value, list) else value is UNKNOWN


def dump(record: Record | TableRecord) -> str:
    return f"v{records.FORMAT} {json.dumps(records.encode(record), sort_keys=True)}"


def load(state: State) -> Stored:
    entries = (records.decode(_fields(text)) for text in (state["records"] or {}).values())
    table = state.get("table_record")
    by_slot = {each.slot: each for each in entries}
    return Stored(by_slot, table and records.decode_table(_fields(table)))


def _fields(text: str) -> dict[str, Any]:
    version, _, fields = text.partition(" ")
    records.check_format(int(version.removeprefix("v")))
    return dict(json.loads(fields))
