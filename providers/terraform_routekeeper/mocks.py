"""Lets `terraform test` and `tofu test` pass their made-up IDs to the real plugin.

A mocked test has the real plugin validate its configuration. So validation checks no ID, and
leaves that to the plan.
"""

import re
from typing import Any

from routekeeper.model.values import UNKNOWN, is_unset
from terraform_routekeeper.state import State

_FREE_TEXT = ("tags", "owner", "on_conflict", "timeouts")
# A real value of these is never a plain word. A test may set some of them, so all are checked.
_NEVER_A_WORD = ("id", "account_id", "region", "actual_region", "table_record")
_START_OF_AN_ADDRESS = re.compile(r"\s*[0-9a-f]*[.:]", re.IGNORECASE)


def without_ids(config: State) -> State:
    """Make unknown any text that a mock may have made up, which is all but addresses and blanks."""
    masked = {name: each if name in _FREE_TEXT else _masked(each) for name, each in config.items()}
    if isinstance(routes := masked.get("routes"), dict):
        # A key cannot be unknown, so its entry is left out.
        masked["routes"] = {key: each for key, each in routes.items() if not _may_be_made_up(key)}
    return masked


def is_mocked(state: State) -> bool:
    """Tell whether a mock made up this state, which `tofu test` has the real plugin open."""
    outputs = (state.get(name) or "" for name in _NEVER_A_WORD)
    return any(each.isalnum() and not each.isdigit() for each in outputs)


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_masked, value))
    return UNKNOWN if _may_be_made_up(value) else value


def _may_be_made_up(value: object) -> bool:
    return isinstance(value, str) and not is_unset(value) and not _START_OF_AN_ADDRESS.match(value)
