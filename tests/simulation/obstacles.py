"""What may rightly fail a command in clear weather, and what a user then does about it."""

from routekeeper.model.tables import TABLE, table_slot
from tests.simulation import outsiders
from tests.simulation.world import SETTLE_SECONDS


def remove_obstacle(task, world, program, state):
    """Do as the failed task's error advises and name the obstacle, if true state bears it out."""
    (truth, _), resource, slot = world.survey(), task.resource, task.slot
    if task.verb == "check":
        # One resource keeps a table that it adopted once, and another now names it.
        names = {each.name for each in program.resources if each.slot == slot}
        names |= {entry.resource.name for entry in state if entry.slot == slot}
        program.resources = program.without(resource.name)
        return slot.kind == TABLE and len(names) > 1 and "table declared twice"
    if slot.kind != TABLE:
        never_ours = task.verb == "create" or task.entry.record.ending.name == "UNKNOWN"
        if never_ours and truth.get(slot, resource.target) != resource.target:
            program.amend(resource.name, take_over=True)
            return "slot points elsewhere"
    elif task.verb == "delete":
        users = [user for user, target in truth.items() if target == slot.place]
        for user in users:
            outsiders.act(world, "retarget", user, world.shared_tables[0])
        return users and "table in use"
    elif slot.place and slot not in truth:
        program.amend(resource.name, slot=table_slot(""))
        world.clock.sleep(SETTLE_SECONDS)
        return "table deleted"
    return None
