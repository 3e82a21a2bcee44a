"""`terraform test` makes up IDs, and has the real plugin validate them. So only a plan may."""

import re
from typing import Any

from routekeeper.model.values import UNKNOWN, is_unset
from terraform_routekeeper.state import State

_FREE_TEXT = ("tags", "owner", "on_conflict", "timeouts")
# A test may give some of these real values.
_NEVER_A_WORD = ("id", "account_id", "region", "actual_region", "table_record")


def without_ids(config: State) -> State:
    """Text that a mock may have made up is unknown here. That is all but addresses and blanks."""
    return {name: v if name in _FREE_TEXT else _masked(v) for name, v in config.items()} | {
        name: {k: _masked(v) for k, v in routes.items() if not _may_be_made_up(k)}
        for name, routes in config.items()
        if name == "routes" and isinstance(routes, dict)
    }


def is_mocked(state: State) -> bool:
    """`tofu test` has the real plugin open the state that a mock made up."""
    outputs = (state.get(name) or "" for name in _NEVER_A_WORD)
    return any(each.isalnum() and not each.isdigit() for each in outputs)


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_masked, value))
    return UNKNOWN if _may_be_made_up(value) else value


def _may_be_made_up(value: object) -> bool:
    is_text = isinstance(value, str) and not is_unset(value)
    return is_text and not re.match(r"\s*[0-9a-f]*[.:]", str(value), re.IGNORECASE)
