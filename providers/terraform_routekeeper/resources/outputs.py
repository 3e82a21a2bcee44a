"""Builds outputs that say what an apply will write, and that only real drift changes."""

from collections.abc import Collection
from dataclasses import replace

from routekeeper.ec2.kinds import SIGNATURES
from routekeeper.model.slots import PENDING, UNCONFIRMED, Record
from routekeeper.model.values import BLACKHOLE, UNKNOWN
from routekeeper.rules.plan import Declared, Plan, Stored
from terraform_routekeeper.schema import STRING_MAP, Attribute

STATES = Attribute(STRING_MAP, "computed")
_TRANSIENT_STATES = (PENDING, "associating", "enabling", "modifying")


def without_transients(stored: Stored, unstored_details: Collection[str]) -> Stored:
    """Return records that are the same after a write as after the refresh that confirms it."""
    table = stored.table
    if table and table.state != UNCONFIRMED:
        table = replace(table, state="active")
    records = {slot: _at_rest(each, unstored_details) for slot, each in stored.records.items()}
    return Stored(records, table)


def _at_rest(record: Record, unstored_details: Collection[str]) -> Record:
    is_blackhole = record.target == BLACKHOLE
    working = BLACKHOLE if is_blackhole else SIGNATURES[record.slot.kind].working_state
    return replace(
        record,
        state=working if record.state in _TRANSIENT_STATES else record.state,
        details={k: v for k, v in record.details.items() if k not in unstored_details},
    )


def states(declared: Declared, stored: Stored, table_id: str) -> dict[str, str | None]:
    """Return the state of each entry in the table, by its destination or gateway."""
    # An entry whose target is unset keeps its key, since the plan may have promised that key.
    unset = {each.slot.key: None for each in declared.entries if each.slot and each.target == ""}
    return unset | {s.key: r.state for s, r in stored.records.items() if s.place == table_id}


def planned_states(plan: Plan) -> object:
    """Return `states` for a plan: unknown for an entry that is written, and null for an unset one.

    A plan hides `records`, which is sensitive, so this is how a reviewer sees each change.
    """
    records = plan.stored.records if plan.stored else {}
    planned: dict[str, object] = {}
    # Unset entries go first, so that another spelling of the same destination overrides them.
    for entry in sorted(plan.declared.entries, key=lambda each: each.target != ""):
        if not (slot := entry.slot):
            return UNKNOWN
        if entry.target is None or slot in plan.writes:
            planned[slot.key] = UNKNOWN
        else:
            planned[slot.key] = records[slot].state if entry.target else None
    return planned
