"""Converts between a resource's attributes and the rules' records, which are text among them.

Records are not kept in private data, because Terraform withholds that from a tainted resource's
delete.
"""

from typing import Any

from routekeeper.model.settings import Settings
from routekeeper.model.values import UNKNOWN
from routekeeper.rules import records
from routekeeper.rules.plan import Stored

# A configuration, a plan or a state. In the first two, any value can be UNKNOWN.
State = dict[str, Any]


def has_unknown(value: object) -> bool:
    """Tell whether the value, or any part of it, is unknown."""
    if isinstance(value, dict):
        return any(map(has_unknown, value.values()))
    if isinstance(value, list):
        return any(map(has_unknown, value))
    return value is UNKNOWN


def load(state: State) -> Stored:
    """Return the records that a resource's attributes hold."""
    entries = map(records.from_text, (state["records"] or {}).values())
    table_text = state.get("table_record")
    table = records.table_from_text(table_text) if table_text else None
    return Stored({record.slot: record for record in entries}, table)


def with_records(state: State, stored: Stored) -> State:
    """Return the least that state needs to keep `stored`. Outputs still unknown become null."""
    plain = {name: None if has_unknown(value) else value for name, value in state.items()}
    plain["records"] = {slot.id: records.to_text(each) for slot, each in stored.records.items()}
    if stored.table:
        plain |= {"id": stored.table.id, "table_record": records.to_text(stored.table)}
    return plain


def deletes_adopted(state: State, settings: Settings) -> bool:
    """Tell whether a resource may delete what was there before Routekeeper."""
    given = state["delete_adopted"]
    return settings.delete_adopted if given is None else given is True
