"""Takes one rule at a time out of the product, to show that the simulation can fail."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from unittest.mock import patch

from pulumi_routekeeper.plugin import packs
from pulumi_routekeeper.plugin.call import Failed
from pulumi_routekeeper.plugin.dropped import DroppedRoutes
from pulumi_routekeeper.plugin.program import Program
from pulumi_routekeeper.plugin.transfers import Transfers
from routekeeper.ec2.client import Ec2
from routekeeper.ec2.kinds.transit_association import TransitAssociation
from routekeeper.errors import Conflict
from routekeeper.model.slots import PENDING
from routekeeper.rules import result
from routekeeper.rules.deletion import Deletion
from routekeeper.rules.driver import Driver
from routekeeper.rules.intent import NotWanted, Unknown
from routekeeper.rules.ownership import Ownership
from routekeeper.rules.plan import Declared
from routekeeper.rules.slot_write import SlotWrite, Unconfirmed
from routekeeper.rules.slots import SlotLifecycle
from routekeeper.rules.table_delete import TableDelete
from routekeeper.rules.writes import Writes
from routekeeper.timing.doubt import Age
from routekeeper.timing.operation import Operation
from terraform_routekeeper.notes.contents import Notes
from terraform_routekeeper.notes.folder import NotesFolder
from terraform_routekeeper.notes.intent import NotesIntent
from terraform_routekeeper.notes.recorder import PlanRecorder
from tests.simulation.program import MAP, SPOKE, SUBNET
from tests.simulation.pulumi_program import PulumiProgram
from tests.simulation.steps import Theme
from tests.simulation.verdicts import Promise
from tests.simulation.world import PULUMI, ROUTE, TERRAFORM, TRANSIT_TABLE


class Sabotage(NamedTuple):
    """Names a function to replace, the promise that then breaks, and where to look for that."""

    owner: object
    name: str
    stand_in: Callable  # is given the real function, and then that function's arguments
    breaks: Promise
    engine: str
    theme: Theme

    def applied(self):
        real = getattr(self.owner, self.name)
        return patch.object(self.owner, self.name, lambda *a, **k: self.stand_in(real, *a, **k))


def _gives(value):
    return lambda *_, **__: value


def _unchanged(_real, value, *_):
    return value


def _keeping_what_was_adopted(reconcile, self, new):
    records = self._result.records
    records |= {slot: replace(record, adopted=False) for slot, record in records.items()}
    reconcile(self, new)


def _omitting_the_unchanged(add_plan, self, resource_id, plan, prior):
    add_plan(self, resource_id, plan if plan.change else replace(plan, declared=Declared()), prior)


def _guessing_not_wanted(wants, *arguments):
    answer = wants(*arguments)
    return NotWanted() if isinstance(answer, Unknown) else answer


def _never_young(init, self, written_at, _settle_seconds, now):
    init(self, written_at, 0, now)


def _refusing(adopt_or_replace, self, occupant):
    if not self._desired.take_over:
        raise Conflict("RouteAlreadyExists")
    return adopt_or_replace(self, occupant)


def _adopting_anything(adopt_or_replace, self, occupant):
    return adopt_or_replace(self, replace(occupant, target=self._desired.target))


def _taking_over(create, self, desired, *rest, **options):
    return create(self, replace(desired, take_over=True), *rest, **options)


def _hiding_drift(read, self, record, op, **options):
    return replace(record, state=PENDING) if read(self, record, op, **options) else None


def _reading_back(create, self, desired, previous, op, *rest):
    written = create(self, desired, previous, op, *rest)
    self.kinds[desired.slot.kind].occupant(desired.slot, op)
    return written


def _resending(call, self, action, params, codes, *rest, **options):
    if action == "CreateTransitGatewayRouteTable":
        codes = replace(codes, is_repeatable=True)
    return call(self, action, params, codes, *rest, **options)


def _giving_up(rejoin, *arguments, **options):
    return rejoin(*arguments, **options).raise_unless()


def _without_defaults(occupant, *arguments):
    found = occupant(*arguments)
    return found and replace(found, yields_to=())


def _without_state(init, self, reasons, *_state):
    init(self, reasons)


def _hiding_errors(kind):
    def stand_in(apply, *arguments):
        outcome = apply(*arguments)
        outcome.failed = {s: e for s, e in outcome.failed.items() if not isinstance(e, kind)}
        return outcome

    return stand_in


def _ignoring_packs(note_registered, self, resource):
    if "PackedRoutes" not in resource.urn:
        note_registered(self, resource)


def _removing_at_once(write, self, call, id_, inputs, before, planned, driver, op):
    driver.apply(replace(planned, writes={}), self._context.intent(call), op)
    return write(self, call, id_, inputs, before, planned, driver, op)


def _naming_one(_reason, error, _slots):
    return str(error)


_RIVALS = Theme([ROUTE], ["add", "remove"], often=["meddle"], sometimes=["refresh"])
_FAILING_MAPS = Theme([MAP], ["add", "undo"], often=["meddle", "deny"])
_DEPOSED = Theme([MAP], ["add"], often=["replace", "stop_at"])
_RENAMES = Theme([ROUTE], ["rename"])
_LOST_NOTES = replace(_RENAMES, often=["lose_notes"])
_TARGETED_RENAMES = replace(_RENAMES, often=["target"])
_UNDONE_RENAMES = replace(_RENAMES, often=["stop_at", "destroy"])
_SKIPS = Theme([SUBNET], ["retag", "rename"], often=["keep_going", "deny"])
_LAG = Theme([ROUTE], ["add"], often=["forecast", "refresh"])
_LOST_REPLIES = Theme([ROUTE], ["add", "remove"], often=["forecast"])
_LEAVING_TABLES = Theme([SUBNET], ["rename", "remove"])
_TABLES_IN_USE = replace(_LEAVING_TABLES, often=["meddle"])
_LOST_TABLES = Theme([TRANSIT_TABLE], ["add"], often=["forecast"])
_MOVES = Theme([SPOKE], ["move", "rename"])
_FAILING_MOVES = replace(_MOVES, often=["vanish"])
_SLOW_MOVES = replace(_MOVES, often=["forecast"])
_PACKS = Theme([MAP], ["add_entry", "drop_entry"])
_DENIED_PACKS = replace(_PACKS, often=["deny"])
_FAILING_PACKS = replace(_PACKS, often=["meddle", "deny", "keep_going"])
_HANDOVERS = Theme([MAP], ["pass_entry", "absorb"])
_TARGETED_PACKS = replace(_HANDOVERS, often=["target"])
_REPACKS = Theme([MAP], ["repack"])
_KILLED_PACKS = Theme([MAP], ["retarget"], often=["crash_at", "destroy"])
_THEIRS, _OUTAGE = Promise.NEVER_SOMEONE_ELSES, Promise.NEVER_AN_OUTAGE
_LOST, _CONVERGES = Promise.NEVER_LOST, Promise.CONVERGES
_LEAVING_IN_USE = "_if_table_is_leaving_in_use"

SABOTAGES = {
    # The rules for writes and reads.
    "a set writes without reading first": Sabotage(
        Ownership, "identical_entry", _gives(None), Promise.REVERTS, TERRAFORM, _FAILING_MAPS
    ),
    "a failed set keeps what it adopted": Sabotage(
        Writes,
        "_reconcile_after_failure",
        _keeping_what_was_adopted,
        _THEIRS,
        TERRAFORM,
        _FAILING_MAPS,
    ),
    "a read is believed just after a write": Sabotage(
        Age, "__init__", _never_young, _LOST, PULUMI, _LAG
    ),
    "a create never adopts": Sabotage(
        SlotWrite, "_adopt_or_replace", _refusing, _CONVERGES, PULUMI, _RENAMES
    ),
    "a create adopts any target": Sabotage(
        SlotWrite, "_adopt_or_replace", _adopting_anything, _THEIRS, PULUMI, _RIVALS
    ),
    "a create always takes over": Sabotage(
        SlotLifecycle, "create", _taking_over, _THEIRS, TERRAFORM, _RIVALS
    ),
    "a refresh hides drift": Sabotage(
        SlotLifecycle, "read", _hiding_drift, _CONVERGES, PULUMI, _RIVALS
    ),
    "a create reads its route back": Sabotage(
        SlotLifecycle, "create", _reading_back, Promise.NEVER_WAITS, PULUMI, _RENAMES
    ),
    "a transit table's create is resent blindly": Sabotage(
        Ec2, "call", _resending, _LOST, PULUMI, _LOST_TABLES
    ),
    "an attachment is not put back after a failed move": Sabotage(
        TransitAssociation, "_rejoin", _giving_up, _OUTAGE, PULUMI, _FAILING_MOVES
    ),
    "an attachment in the default table is a conflict": Sabotage(
        TransitAssociation, "occupant", _without_defaults, _CONVERGES, TERRAFORM, _MOVES
    ),
    "an attachment's move is in no hurry": Sabotage(
        Operation, "uninterruptible", _unchanged, _OUTAGE, PULUMI, _SLOW_MOVES
    ),
    "an error names only one of the routes that failed": Sabotage(
        result, "_reason", _naming_one, Promise.FAILS_ALOUD, PULUMI, _FAILING_PACKS
    ),
    # The rules for deletes.
    "a route that is still declared is deleted": Sabotage(
        Deletion, "_if_still_declared", _gives(None), _OUTAGE, PULUMI, _RENAMES
    ),
    "a route that passes from a pack is deleted": Sabotage(
        Deletion, "_if_still_declared", _gives(None), _OUTAGE, PULUMI, _HANDOVERS
    ),
    "a route that someone retargeted is deleted": Sabotage(
        Deletion, "_if_someone_retargeted", _gives(None), _THEIRS, PULUMI, _RIVALS
    ),
    "a leaving table loses its routes first": Sabotage(
        Deletion, _LEAVING_IN_USE, _gives(None), Promise.TRAFFIC, TERRAFORM, _LEAVING_TABLES
    ),
    "a leaving transit table loses its routes first": Sabotage(
        Deletion, _LEAVING_IN_USE, _gives(None), Promise.TRAFFIC, TERRAFORM, _MOVES
    ),
    "routes are not put back after their table's delete fails": Sabotage(
        TableDelete, "_put_entries_back", _gives(None), Promise.PUTS_BACK, PULUMI, _TABLES_IN_USE
    ),
    # Terraform.
    "a plan leaves no notes": Sabotage(
        NotesFolder, "save", _gives(None), _CONVERGES, TERRAFORM, _RENAMES
    ),
    "a plan's notes declare nothing": Sabotage(
        Notes, "declares", _gives(False), _OUTAGE, TERRAFORM, _RENAMES
    ),
    "a plan's notes omit a deposed object's successor": Sabotage(
        PlanRecorder, "add_plan", _omitting_the_unchanged, _OUTAGE, TERRAFORM, _DEPOSED
    ),
    "an unknown answer is taken for not wanted": Sabotage(
        NotesIntent, "wants", _guessing_not_wanted, _OUTAGE, TERRAFORM, _LOST_NOTES
    ),
    # Pulumi.
    "an unanswered write is reported as a success": Sabotage(
        Driver, "apply", _hiding_errors(Unconfirmed), _THEIRS, PULUMI, _LOST_REPLIES
    ),
    "a route's error comes with no state": Sabotage(
        Failed, "__init__", _without_state, _LOST, PULUMI, _LOST_REPLIES
    ),
    "a failed resource does not stop the deletes": Sabotage(
        PulumiProgram, "note_failure", _gives(None), _OUTAGE, PULUMI, _SKIPS
    ),
    "the provider ignores what the program reports": Sabotage(
        Program, "_note_registered", _gives(None), _OUTAGE, PULUMI, _TARGETED_RENAMES
    ),
    "a route that two resources held is not read again": Sabotage(
        Driver, "missing", _gives(set()), Promise.TAKES_BACK, PULUMI, _UNDONE_RENAMES
    ),
    # Packs.
    "the provider ignores a pack that was left out": Sabotage(
        Program, "_note_registered", _ignoring_packs, _OUTAGE, PULUMI, _TARGETED_PACKS
    ),
    "a pack's error comes with no state": Sabotage(
        Failed, "__init__", _without_state, _LOST, PULUMI, _FAILING_PACKS
    ),
    "a failed pack is reported as a success": Sabotage(
        Driver, "apply", _hiding_errors(Exception), Promise.FAILS_ALOUD, PULUMI, _DENIED_PACKS
    ),
    "a pack's update removes routes": Sabotage(
        packs.PackHandler, "_write", _removing_at_once, Promise.REMOVES_LAST, PULUMI, _PACKS
    ),
    "a marker removes nothing": Sabotage(
        DroppedRoutes, "_remove", _gives(None), _LOST, PULUMI, _PACKS
    ),
    "a change of packed passes on no records": Sabotage(
        Transfers, "allow", _gives(None), Promise.LEAVES_THE_REST, PULUMI, _REPACKS
    ),
    "a pack without its marker is trusted": Sabotage(
        packs, "doubted", _unchanged, Promise.TAKES_BACK, PULUMI, _KILLED_PACKS
    ),
}
