"""A resource's attributes, and the rules' records as text among them.

Records are not kept in private state, which Terraform withholds from a tainted resource's delete.
"""

from typing import Any

from routekeeper.model.values import UNKNOWN
from routekeeper.rules import records
from routekeeper.rules.plan import Stored

# A configuration, a plan or a state. In the first two, any value can be UNKNOWN.
State = dict[str, Any]


def has_unknown(value: object) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    return any(map(has_unknown, value)) if isinstance(value, list) else value is UNKNOWN


def load(state: State) -> Stored:
    entries = map(records.from_text, (state["records"] or {}).values())
    table = state.get("table_record")
    return Stored({each.slot: each for each in entries}, table and records.table_from_text(table))
