"""The product with one rule taken out, to show that the simulation can fail."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from unittest.mock import patch

from pulumi_routekeeper.plugin.carrier import Carrier
from routekeeper.rules.claim import Claim
from routekeeper.rules.lifecycle import Lifecycle
from routekeeper.rules.retirement import Retirement
from terraform_routekeeper.handover import Handover
from terraform_routekeeper.notebook import Notebook

from pulumi_routekeeper.plugin import pack_state, packs, roll_call, seals, state
from routekeeper.ec2.client import Ec2
from routekeeper.ec2.kinds.transit_association import TransitAssociation
from routekeeper.errors import Conflict
from routekeeper.model.slots import PENDING
from routekeeper.rules import result
from routekeeper.rules.driver import Driver
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.plan import Stored
from routekeeper.timing.doubt import Age
from routekeeper.timing.operation import Operation
from tests.simulation import pulumi_engine
from tests.simulation.program import MAP, SPOKE, SUBNET
from tests.simulation.steps import Theme
from tests.simulation.verdicts import Promise
from tests.simulation.world import (
    PULUMI,
    ROUTE,
    TERRAFORM,
    TRANSIT_TABLE,
)


class Sabotage(NamedTuple):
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


def _without_looking(create, self, want, owner, op, **_):
    return create(self, want, owner, op)


def _going_on_after_a_skip(call_the_roll, provider, answered, _skipped):
    return call_the_roll(provider, answered, ())


def _never_young(init, self, written_at, _settle_seconds, now):
    init(self, written_at, 0, now)


def _refusing(settle_with, self, occupant):
    if not self._want.take_over:
        raise Conflict("RouteAlreadyExists")
    return settle_with(self, occupant)


def _adopting_anything(settle_with, self, occupant):
    return settle_with(self, replace(occupant, target=self._want.target))


def _taking_over(create, self, want, *rest, **options):
    return create(self, replace(want, take_over=True), *rest, **options)


def _blindly(delete, self, record, op):
    return delete(self, replace(record, written_at=op.clock.now()), op)


def _hiding_drift(read, self, record, op, **options):
    return replace(record, state=PENDING) if read(self, record, op, **options) else None


def _reading_back(create, self, want, owner, op, **options):
    record = create(self, want, owner, op, **options)
    self.kinds[want.slot.kind].occupant(want.slot, op)
    return record


def _at_once(_delete_entry, self, record, op):
    self._slots.delete(record, op)


def _resending(call, self, action, params, codes, *rest):
    is_table = action == "CreateTransitGatewayRouteTable"
    return call(
        self, action, params, replace(codes, is_repeatable=True) if is_table else codes, *rest
    )


def _giving_up(rejoin, *arguments, **options):
    return rejoin(*arguments, **options).unless()


def _without_defaults(occupant, *arguments):
    found = occupant(*arguments)
    return found and replace(found, yields_to=())


def _never_replacing(diff, *arguments):
    found = diff(*arguments)
    found.replaces = [name for name in found.replaces or () if name != "routes"]
    return found


def _all_or_nothing(dump, inputs, what, pin, failure=None):
    return dump(inputs, Stored() if failure else what, pin, failure)


def _only_to_itself(offer, self, formers, heirs, **more):
    offer(self, [each for each in formers if state.name_of(each) in heirs], heirs, **more)


def _naming_one(_reason, error, _slots):
    return str(error)


def _unchanged(_real, value):
    return value


_RIVALS = Theme([ROUTE], ["add", "remove"], often=["meddle"], sometimes=["refresh"])
_FAILING_MAPS = Theme([MAP], ["add", "undo"], often=["meddle", "deny"])
_DEPOSED = Theme([MAP], ["add"], often=["replace", "stop_at", "lose_notes"])
_RENAMES = Theme([ROUTE], ["rename"])
_SKIPS = Theme([SUBNET], ["retag", "rename"], often=["keep_going", "deny"])
_LAG = Theme([ROUTE], ["add"], often=["forecast", "refresh"])
_LEAVING_TABLES = Theme([SUBNET], ["rename", "remove"])
_LOST_TABLES = Theme([TRANSIT_TABLE], ["add"], often=["forecast"])
_MOVES = Theme([SPOKE], ["move", "rename"])
_PACKS = Theme([MAP], ["add_entry", "drop_entry"])
_FAILING_PACKS = replace(_PACKS, often=["meddle", "deny", "keep_going"])
_HANDOVERS = Theme([MAP], ["pass_entry", "absorb"])
_TARGETED_PACKS = replace(_HANDOVERS, often=["target"])
_KILLED_PACKS = Theme([MAP], ["retarget"], often=["crash_at", "destroy"])
_THEIRS, _OUTAGE = Promise.NEVER_SOMEONE_ELSES, Promise.NEVER_AN_OUTAGE

SABOTAGES = {
    "a set does not look first": Sabotage(
        Lifecycle, "create", _without_looking, _THEIRS, TERRAFORM, _FAILING_MAPS
    ),
    "a failed set keeps what it adopted": Sabotage(
        Driver, "_disown_what_was_there", _gives(None), _THEIRS, TERRAFORM, _FAILING_MAPS
    ),
    "a plan leaves no notes": Sabotage(
        Notebook, "save", _gives(None), _OUTAGE, TERRAFORM, _RENAMES
    ),
    "a deposed object's successor is not shown": Sabotage(
        Handover, "is_shared", _gives(False), _OUTAGE, TERRAFORM, _DEPOSED
    ),
    "a skipped resource does not stop the deletes": Sabotage(
        pulumi_engine, "call_the_roll", _going_on_after_a_skip, _OUTAGE, PULUMI, _SKIPS
    ),
    "the ledger ignores the roll call": Sabotage(
        Ledger, "mention", _gives(None), _OUTAGE, PULUMI, replace(_RENAMES, often=["target"])
    ),
    "no ledger": Sabotage(Ledger, "release", _gives(True), _OUTAGE, PULUMI, _RENAMES),
    "no young rule": Sabotage(Age, "__init__", _never_young, Promise.NEVER_LOST, PULUMI, _LAG),
    "never adopts": Sabotage(Claim, "_settle_with", _refusing, Promise.CONVERGES, PULUMI, _RENAMES),
    "adopts anything": Sabotage(
        Claim, "_settle_with", _adopting_anything, _THEIRS, PULUMI, _RIVALS
    ),
    "always takes over": Sabotage(Lifecycle, "create", _taking_over, _THEIRS, TERRAFORM, _RIVALS),
    "deletes blindly": Sabotage(Lifecycle, "delete", _blindly, _THEIRS, PULUMI, _RIVALS),
    "hides drift": Sabotage(Lifecycle, "read", _hiding_drift, Promise.CONVERGES, PULUMI, _RIVALS),
    "reads back": Sabotage(
        Lifecycle, "create", _reading_back, Promise.NEVER_WAITS, PULUMI, _RENAMES
    ),
    "a leaving table loses its routes first": Sabotage(
        Retirement, "delete_entry", _at_once, Promise.TRAFFIC, TERRAFORM, _LEAVING_TABLES
    ),
    "a leaving transit table loses its routes first": Sabotage(
        Retirement, "delete_entry", _at_once, Promise.TRAFFIC, TERRAFORM, _MOVES
    ),
    "a table's create is resent blindly": Sabotage(
        Ec2, "call", _resending, Promise.NEVER_LOST, PULUMI, _LOST_TABLES
    ),
    "no put-back": Sabotage(
        TransitAssociation,
        "_rejoin",
        _giving_up,
        _OUTAGE,
        PULUMI,
        replace(_MOVES, often=["vanish"]),
    ),
    "no default-table rule": Sabotage(
        TransitAssociation, "occupant", _without_defaults, Promise.CONVERGES, TERRAFORM, _MOVES
    ),
    "a move is in no hurry": Sabotage(
        Operation,
        "to_the_end",
        lambda _, op: op,
        _OUTAGE,
        PULUMI,
        replace(_MOVES, often=["forecast"]),
    ),
    "a pack's delete asks no ledger": Sabotage(
        Ledger, "release", _gives(True), _OUTAGE, PULUMI, _HANDOVERS
    ),
    "packs miss the roll call": Sabotage(
        roll_call,
        "_of_pack",
        _gives(()),
        _OUTAGE,
        PULUMI,
        _TARGETED_PACKS,
    ),
    "a failed pack keeps nothing": Sabotage(
        pack_state, "dump", _all_or_nothing, Promise.NEVER_LOST, PULUMI, _FAILING_PACKS
    ),
    "a seal never fails": Sabotage(
        seals, "_raise_failures", _gives(None), Promise.FAILS_ALOUD, PULUMI, _FAILING_PACKS
    ),
    "one failure stands for all": Sabotage(
        result,
        "_reason",
        _naming_one,
        Promise.FAILS_ALOUD,
        PULUMI,
        _FAILING_PACKS,
    ),
    "a pack's update removes routes": Sabotage(
        packs.PackHandler, "diff", _never_replacing, Promise.REMOVES_LAST, PULUMI, _PACKS
    ),
    "a failed pack still removes routes": Sabotage(
        pulumi_engine,
        "is_stopped_by_a_pack",
        _gives(False),
        Promise.REMOVES_LAST,
        PULUMI,
        _FAILING_PACKS,
    ),
    "a pack's replacement is given no records": Sabotage(
        Carrier, "carry", _gives(None), Promise.LEAVES_THE_REST, PULUMI, _PACKS
    ),
    "a turn of packed carries no records": Sabotage(
        Carrier, "offer", _only_to_itself, Promise.LEAVES_THE_REST, PULUMI, Theme([MAP], ["repack"])
    ),
    "a pack without its seal is trusted": Sabotage(
        packs, "doubted", _unchanged, Promise.TAKES_BACK, PULUMI, _KILLED_PACKS
    ),
}
