"""What only a person can put right, once the weather has cleared."""

from tests.simulation import outsiders
from tests.simulation.world import (
    MAIN,
    TABLES,
    scenery,
)

_STRANGER = "a stranger on a table that is to go"


def remove_obstacle(step, world, program, audit):
    """Name the true reason why `step` failed, if there is one, and do as its error advises."""
    facts, engine = audit.facts, audit.engine
    if step.resource:
        wants = step.resource.wants(engine.table_ids())
        rivals = [s for s, target in wants.items() if facts.live.get(s, target) != target]
        # Nobody chose the default table, so that is no obstacle.
        rivals = [slot for slot in rivals if facts.live[slot] != scenery().default_table]
        if rivals and not step.resource.take_over and "on_conflict" in str(step.error):
            program.allow_take_over(step.owner)
            return "another target in a declared slot"
    # An update deletes too, if it takes a route out of a table.
    if step.verb in ("delete", "update"):
        held, tables = engine.held(), [slot.place for slot in step.had if slot.kind in TABLES]
        # A table that is to go may keep its routes for as long as a stranger uses it.
        declared = {slot.place for slot in audit.declared() if slot.kind in TABLES}
        tables += sorted({slot.place for slot in step.had} & _own_tables(held) - declared)
        if strangers := [u for t in tables for u in facts.users(t) if held.get(u) != t]:
            for slot in strangers:
                outsiders.put(world, slot, world.first_main_table if slot.kind == MAIN else None)
            return _STRANGER
        # One that was not in state may have been taken off the table later in the run.
        movers = (audit.step_of(move) for t in tables for move in facts.moves(t, step.began))
        if any(mover and mover.verb == "create" for mover in movers):
            return _STRANGER
    return None


def _own_tables(held):
    return {slot.place for slot in held if slot.kind in TABLES}
