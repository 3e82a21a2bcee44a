"""Outputs that say what an apply will write, and that a refresh changes only for real drift."""

from collections.abc import Collection
from dataclasses import replace

from routekeeper.ec2.kinds import SIGNATURES
from routekeeper.model.slots import PENDING, UNCONFIRMED, Record
from routekeeper.model.values import BLACKHOLE, UNKNOWN
from routekeeper.rules.plan import Declared, Plan, Stored
from terraform_routekeeper.schema import STRING_MAP, Attribute

STATES = Attribute(STRING_MAP, "computed")
_ON_THE_WAY = (PENDING, "associating", "enabling", "modifying")


def steady(stored: Stored, without_details: Collection[str]) -> Stored:
    """The same after a write as after the refresh that confirms it."""
    table = stored.table
    if table and table.state != UNCONFIRMED:
        table = replace(table, state="active")
    return Stored({s: _steady(r, without_details) for s, r in stored.records.items()}, table)


def _steady(record: Record, without_details: Collection[str]) -> Record:
    working = (
        BLACKHOLE if record.target == BLACKHOLE else SIGNATURES[record.slot.kind].working_state
    )
    return replace(
        record,
        state=working if record.state in _ON_THE_WAY else record.state,
        details={k: v for k, v in record.details.items() if k not in without_details},
    )


def states(declared: Declared, stored: Stored, table_id: str) -> dict[str, str | None]:
    """Null for an entry whose target is unset: the plan may not have known that."""
    unset = {each.slot.key: None for each in declared.entries if each.slot and each.target == ""}
    return unset | {s.key: r.state for s, r in stored.records.items() if s.place == table_id}


def planned_states(plan: Plan) -> object:
    """`records` is sensitive as a whole, so these name each entry that is written or deleted."""
    entries, records = plan.declared.entries, plan.stored.records if plan.stored else {}
    planned: dict[str, object] = {}
    for entry in sorted(entries, key=lambda each: each.target != ""):
        if not (slot := entry.slot):
            return UNKNOWN
        if entry.target is None or slot in plan.writes:
            planned[slot.key] = UNKNOWN
        else:
            planned[slot.key] = records[slot].state if entry.target else None
    return planned
