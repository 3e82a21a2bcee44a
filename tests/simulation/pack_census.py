"""What befalls packs, for the proof that it does."""

from tests.simulation.command import Crash


def mishaps(step, command):
    if not step.is_pack or step.verb == "read":
        return
    if step.error and any(call.applied for call in step.calls):
        how = "killed" if isinstance(step.error, Crash) else "failed"
        yield f"pack: {how} in mid-{step.verb}"
    if step.name == command.forced:
        yield "pack: replaced by force"
    if command.options.target:
        yield "pack: targeted"


def changes(before, after, unwritten, command):
    """Between two whole runs, given the declarer of each route in both."""
    order = [step.owner for step in command.steps if step.verb == "plan"]
    by_name = {each.name: each for each in command.resources}
    for slot, was in before.items():
        now, kept = after.get(slot), by_name.get(was.name)
        if not (was.is_pack or (now and now.is_pack)):
            continue
        if now and now.name != was.name:
            yield f"pack: {_handover(was, now, order)}"
        elif now and was.is_pack != now.is_pack:
            if slot in unwritten:
                yield f"pack: turned {'on' if now.is_pack else 'off'} with no write"
        elif kept and kept.is_pack:
            yield f"pack: {_edit(slot.key, was, kept)}"


def _handover(was, now, order):
    giver, taker = ("pack" if each.is_pack else "single" for each in (was, now))
    if was.name not in order:
        return f"{giver} to {taker}, giver gone"
    is_first = order.index(was.name) < order.index(now.name)
    return f"{giver} to {taker}, {'giver' if is_first else 'taker'} first"


def _edit(key, was, now):
    if now.table != was.table:
        return "changed table"
    if key not in now.entries:
        return "lost a route"
    if now.entries[key] != was.entries[key]:
        return "retargeted a route"
    return "gained a route" if now.entries.keys() - was.entries.keys() else "kept a route"
