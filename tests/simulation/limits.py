"""Where the promises stop. Each function names the limit that explains a breach, if one does."""

from enum import StrEnum

from tests.simulation.chronicle import use_of
from tests.simulation.command import Crash
from tests.simulation.program import MAPS
from tests.simulation.world import (
    ASSOCIATION,
    MAIN,
    OWNER_TAG,
    SETTLE_SECONDS,
    TABLE,
    TABLES,
    TAG,
    TRANSIT_ASSOCIATION,
    TRANSIT_TABLE,
    Slot,
    entry_slot,
    scenery,
)

_ASSOCIATE = "AssociateTransitGatewayRouteTable"
_TABLE_IN_USE = ("DependencyViolation", "IncorrectState")
_SLACK_SECONDS = 1.5


class Limit(StrEnum):
    CRASH = "Crash"
    UNANSWERED = "Unanswered write"
    LATE_WRITE = "Late write"
    YOUNG_TAKEOVER = "Young takeover"
    HIDDEN_CHANGE = "Hidden change"
    LOOKALIKE = "Lookalike"
    STALE_ADOPTION = "Stale adoption"
    HIDDEN_TABLE = "Hidden table"
    MISSING_ROUTE = "Missing route"
    UNSEEN = "Unseen declaration"
    LEFT_FOR_TABLE = "Left for its table"
    PUT_BACK = "Put back"
    HALF_DESTROY = "Half a destroy"
    HALF_HANDOVER = "Half a handover"
    WRITTEN_AGAIN = "Written again"
    RETIRED_TABLE = "Retired table"
    ROUTE_FIRST = "Route before subnet"
    SECOND_APPLY = "Old table's routes"
    LOOKS_HAND_MADE = "Looks hand-made"
    ATTACHMENT_MOVE = "Attachment move"


def on_losing(audit, slot, step):
    """An entry of ours is in EC2 and not in state. `step` was this run's last to work on it."""
    facts, writer = audit.facts, audit.ours[slot].step
    if facts.owner(slot.place) == "retired":
        return _on_leaving_a_retired_table(audit, slot.place)
    is_from_this_run = any(each is writer for each in audit.command.steps)
    if isinstance(writer.error, Crash) and (is_from_this_run or _state_is_behind(audit, slot)):
        return Limit.CRASH
    # A table's ID comes only in the reply.
    if slot.kind in TABLES and is_from_this_run and writer.error and writer.went_unanswered:
        return Limit.UNANSWERED
    if slot.kind == TRANSIT_TABLE and _could_not_delete_spares(audit, writer):
        return Limit.HIDDEN_TABLE
    if is_from_this_run and writer.error:
        if writer.verb == "delete" and not audit.is_terraform and writer.had_table(slot.place):
            return Limit.PUT_BACK
        # A set that fails leaves out what its first read showed to be there already.
        looked_there = audit.ours[slot].target in facts.former(slot, audit.horizon)
        if writer.resource and writer.resource.kind in (*MAPS, TABLE) and looked_there:
            return Limit.STALE_ADOPTION
    if step is None:
        return None
    if slot in audit.finds.seemingly and slot in step.had and step.verb != "read":
        return Limit.LOOKS_HAND_MADE
    # Only the program can tell an old marker which routes its pack has dropped.
    if not audit.command.resources and audit.orphaned.get(slot) is audit.ours[slot]:
        return Limit.HALF_DESTROY
    if _was_left_for_its_table(audit, slot, step):
        return Limit.LEFT_FOR_TABLE
    if audit.is_terraform and audit.was_given_up(slot) and not _reached_its_declarer(audit, slot):
        return Limit.HALF_HANDOVER
    # A route's delete moved the subnet, and that apply stopped before the association's turn.
    was_moved_early = slot.kind == ASSOCIATION and any(each.key for each in writer.had)
    if was_moved_early and not is_from_this_run and _state_is_behind(audit, slot):
        return Limit.HALF_HANDOVER
    # Only a read gives an association's present ID, or shows that what they made has our target.
    needs_a_read = slot.kind in (ASSOCIATION, MAIN) or facts.is_theirs(slot)
    if step.verb == "delete" and needs_a_read and _is_hidden(audit, slot):
        return Limit.HIDDEN_CHANGE
    return None


def on_deleting_declared(audit, slot):
    return Limit.UNSEEN if slot in audit.command.unseen else None


def on_leaving_a_table(audit, left, joined, step):
    """A create or an update disassociated an attachment. `joined` is its next change, if any."""
    if left.before == audit.place(step):
        return None
    calls = [call for call in step.calls if call.at > left.at and call.is_write]
    if joined:
        is_prompt = joined.at - left.at < audit.weather.disassociating_seconds + _SLACK_SECONDS
        is_held_up = any(_was_hindered(call) for call in calls if call.at < joined.at)
        return Limit.ATTACHMENT_MOVE if is_prompt or is_held_up or not joined.call else None
    tried = {c.params["TransitGatewayRouteTableId"] for c in calls if c.action == _ASSOCIATE}
    were_both_refused = step.error and tried >= {left.before, audit.place(step)}
    return Limit.ATTACHMENT_MOVE if isinstance(step.error, Crash) or were_both_refused else None


def on_deleting_theirs(audit, slot, taken, change):
    """`taken` is what they changed: the slot itself, or a table's owner tag."""
    ours = audit.last_tries.get(slot)
    # After a failed change, state still has the target from before it.
    known = (ours.target, ours.step.error and ours.step.had.get(slot)) if ours else ()
    if slot == taken and change.before in (*known, audit.step_of(change).had.get(slot)):
        return Limit.LOOKALIKE
    # Throttling can hold a delete back until the entry has settled.
    if ours and audit.step_of(change).began < ours.since + SETTLE_SECONDS:
        return Limit.YOUNG_TAKEOVER
    return Limit.HIDDEN_CHANGE if _is_hidden(audit, taken) else None


def on_overwriting_theirs(audit, slot, change):
    ours = audit.last_tries.get(slot)
    if (ours and change.before == ours.target) or (slot, change.before) in audit.unanswered:
        return Limit.LOOKALIKE
    if audit.facts.owner(change.before) == "retired":
        return Limit.RETIRED_TABLE
    # A read showed the local route as the VPC made it.
    looked_free = slot.key == scenery().vpc_block and None in audit.facts.former(
        slot, audit.horizon
    )
    return Limit.HIDDEN_CHANGE if looked_free else None


def on_keeping_theirs(audit, slot, step):
    """The step failed, and took someone's identical entry for one that it had written."""
    if _is_hidden(audit, slot):
        return Limit.HIDDEN_CHANGE
    is_set = step.resource.kind in (*MAPS, TABLE)
    # A set reads before it writes, and so knows better.
    return Limit.UNANSWERED if step.went_unanswered and not is_set else None


def on_claiming(audit, slot, target, step):
    """The step succeeded, but the slot does not hold the target."""
    if target in audit.facts.former(slot, audit.horizon):
        return Limit.STALE_ADOPTION
    return on_missing_a_move(audit, slot)


def on_missing_a_move(audit, slot):
    """EC2 said that the attachment was taken, and that the table which a read showed lacked it."""
    is_unseen = slot.kind == TRANSIT_ASSOCIATION and audit.facts.former(slot, _blind_since(audit))
    return Limit.HIDDEN_CHANGE if is_unseen else None


def on_a_second_table(audit, first):
    """A create made a table, though one that it made before is there, unused and out of state."""
    since = min(audit.horizon, audit.began - audit.weather.new_table_seconds)
    is_new = audit.facts.former(first, since)
    return Limit.HIDDEN_TABLE if is_new or audit.facts.moves(first.place, since) else None


def on_a_gap(audit, user, key, slot, step):
    """A change to `slot`, which the program asked for, cut a subnet or an attachment off."""
    own = use_of(user)
    if slot.kind == MAIN and own in audit.declared():
        return Limit.ROUTE_FIRST
    if not slot.key:
        route = entry_slot(audit.facts.table_of(user) or "", key)
        is_unnoticed = not audit.command.options.refresh or _is_hidden(audit, route)
        went_unseen = route in audit.engine.held() and _went_behind_states_back(audit, route)
        return Limit.MISSING_ROUTE if went_unseen and is_unnoticed else None
    has_strayed = own in audit.facts.live and audit.engine.held().get(own) != slot.place
    is_unread = audit.command.options.target or not audit.command.options.refresh
    if has_strayed and is_unread and audit.facts.last(own) and audit.facts.is_theirs(own):
        return Limit.MISSING_ROUTE
    # A targeted plan may not show the association that the subnet has now.
    was_shown = any(own in each.had for each in audit.command.steps)
    is_left_out = audit.command.options.target and own in audit.held_before and not was_shown
    if audit.is_terraform and is_left_out and _is_of_a_moved_resource(audit, slot, step):
        return Limit.UNSEEN
    # Terraform cannot keep a route in state once its resource has let go of it.
    has_moved = _is_of_a_moved_resource(audit, slot, step) and own in audit.engine.held()
    if audit.is_terraform and slot.place not in audit.command.doomed and not has_moved:
        return Limit.ROUTE_FIRST
    return Limit.HIDDEN_CHANGE if audit.facts.moves(slot.place, audit.horizon) else None


def on_not_putting_back(audit, slot, step):
    """A table's delete failed for some other cause, and no read showed that the table is used."""
    was_told = any(call.error in _TABLE_IN_USE for call in step.calls)
    is_hidden = audit.facts.moves(slot.place, audit.horizon)
    return Limit.HIDDEN_CHANGE if is_hidden and not was_told else None


def on_writing_again(audit, slot, is_newly_held):
    """A route was written, though it is as declared. The run after a handover reads each route."""
    table = [Slot(kind, slot.place) for kind in TABLES]
    may_look_missing = any(None in audit.facts.former(s, audit.horizon) for s in (slot, *table))
    return Limit.WRITTEN_AGAIN if is_newly_held and may_look_missing else None


def on_trusting_a_deleted_route(audit, slot, remover, went_back):
    """A whole run on Pulumi did not restore a declared route that `remover` had deleted.

    With `went_back`, a destroy did that, and the program has since given the route to the resource
    that it was passing from.
    """
    if audit.command.options.refresh and not _is_hidden(audit, slot):
        return None
    if went_back:
        return Limit.HALF_DESTROY
    # A single route whose delete gets no answer stays in state as it was.
    if remover.is_pack or remover.is_marker or not remover.error:
        return None
    if isinstance(remover.error, Crash):
        return Limit.CRASH
    return Limit.UNANSWERED if remover.went_unanswered else None


def on_remaining(audit, slot, step):
    """It is ours and undeclared after a run that should have converged."""
    if audit.facts.owner(slot.place) == "retired":
        return _on_leaving_a_retired_table(audit, slot.place)
    return Limit.SECOND_APPLY if _is_of_a_moved_resource(audit, slot, step) else None


def on_a_stray_tag(audit, slot):
    """State does not know of a tag that we wrote, so it passes for someone else's."""
    if audit.facts.last(slot).call.lands_at:
        return Limit.LATE_WRITE
    writer = audit.tag_writers[slot]
    if isinstance(writer.error, Crash):
        return Limit.CRASH
    return Limit.UNANSWERED if writer.error and writer.went_unanswered else None


def _on_leaving_a_retired_table(audit, table):
    """It goes with its last association, if Routekeeper moves that and EC2 then lets it."""
    facts, held = audit.facts, audit.engine.held()
    if users := facts.users(table):
        return Limit.RETIRED_TABLE if any(held.get(user) != table for user in users) else None
    step = audit.step_of(facts.moves(table)[-1])
    was_hindered = step and (step.error or any(_was_hindered(call) for call in step.calls))
    # Reads have to show its mark, nobody else on it, and a probe within the timeout.
    is_hidden = (
        _is_hidden(audit, Slot(TAG, table, OWNER_TAG))
        or len(facts.moves(table, audit.horizon)) > 1
        or audit.began - audit.horizon > audit.command.timeout_seconds / 2
    )
    return Limit.RETIRED_TABLE if not step or was_hindered or is_hidden else None


def _is_of_a_moved_resource(audit, slot, step):
    """Tell whether an update took a map or a single route out of the slot's table."""
    is_update = audit.is_terraform and step and step.resource and step.resource.kind not in TABLES
    return is_update and slot.key and audit.place(step) != slot.place


def _could_not_delete_spares(audit, step):
    creates = [call for call in step.calls if call.action == "CreateTransitGatewayRouteTable"]
    is_denied = any(call.error == "UnauthorizedOperation" for call in step.calls)
    is_hidden = audit.began - audit.horizon > audit.command.timeout_seconds
    return len(creates) > 1 and step.went_unanswered and (is_denied or is_hidden)


def _blind_since(audit):
    """Writes may not see what was made after this."""
    return audit.began - max(audit.weather.new_table_seconds, audit.weather.new_entry_seconds)


def _is_hidden(audit, slot):
    """Whether it has changed too recently for every read to show."""
    return bool(audit.facts.former(slot, audit.horizon))


def _state_is_behind(audit, slot):
    """Tell whether state's record of the slot, from before a killed write, misled this run."""
    has_old_target = audit.held_before.get(slot) != audit.ours[slot].target
    # Such a write also changes a table's owner tag, or an association's ID.
    has_old_identity = slot.kind in (*TABLES, ASSOCIATION, MAIN)
    return has_old_target or has_old_identity or _is_hidden(audit, slot)


def _was_left_for_its_table(audit, slot, step):
    """Tell whether the entry was to go with its table, whose delete then failed or never came."""
    table, command = slot.place, audit.command
    is_still_to_go = table in command.doomed and table in {s.place for s in audit.engine.held()}
    if step.verb == "forget":
        return not command.is_complete
    # Terraform goes by its plan, in which one of state's associations is yet to leave the table.
    is_used_in_state = audit.is_terraform and any(
        target == table and user in audit.declared() for user, target in audit.held_before.items()
    )
    looked_used = audit.facts.users(table) or audit.facts.moves(table, audit.horizon)
    return slot.key and is_still_to_go and (looked_used or is_used_in_state)


def _reached_its_declarer(audit, slot):
    """Tell whether the provider answered a write of the slot's resource, after it was let go."""
    steps, name = audit.command.steps, audit.declared()[slot].name
    given_up_at = max(n for n, step in enumerate(steps) if slot in step.had and step.verb != "read")
    return any(
        step.name == name and step.resource and not isinstance(step.error, Crash)
        for step in steps[given_up_at + 1 :]
    )


def _went_behind_states_back(audit, slot):
    """Tell whether someone else emptied the slot, or a call of ours that got no answer did."""
    change = audit.facts.last(slot)
    return change is None or change.call is None or audit.was_unanswered(change.call)


def _was_hindered(call):
    refused = call.error in ("RequestLimitExceeded", "UnauthorizedOperation")
    return refused or call.reply_lost or call.reply_garbled
