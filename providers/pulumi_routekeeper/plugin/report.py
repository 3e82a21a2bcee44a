"""Defines the one message that a program sends to its provider.

The engine shows the provider only the resources that a run acts on. The program reports the rest.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin import pack_state, state
from pulumi_routekeeper.plugin.state import METADATA, Props
from routekeeper.ec2.kinds import route_slot
from routekeeper.model.arguments import Arguments, snake
from routekeeper.model.outcome import Ending
from routekeeper.model.signatures import Declaration
from routekeeper.model.slots import Slot
from routekeeper.model.tables import SOME_TABLE, SOME_TRANSIT_TABLE, table_slot
from routekeeper.model.values import destination, prefix_of

REPORT = "report"
# The provider's objections to a report begin with this line, inside the engine's own error.
STOPPED = "Routekeeper has stopped this run before its deletes."
# A table that the run left out gives its routes no ID, so these stand in.
_SOME_TABLES = {"route_table_id": SOME_TABLE, "transit_gateway_route_table_id": SOME_TRANSIT_TABLE}


class Registered(NamedTuple):
    """Describes one resource of the program, once the engine has dealt with it or left it out."""

    urn: str
    has: Sequence[Slot]  # what its state lists
    wants: Sequence[Slot]  # what it declares besides
    changes_table: bool = False  # it is an association, and declares another table than it has


class Transfer(NamedTuple):
    """Names a component's routes before and after `packed` was turned on or off."""

    old_names: Sequence[str]
    new_names: Sequence[str]


@dataclass(frozen=True)
class Report:
    """Holds what a program tells the provider. Each report fills in only some of the fields."""

    stack_state: Mapping[str, Props] | None = None
    transfers: Sequence[Transfer] = ()
    registered: Sequence[Registered] = ()
    # The tables that a new resource has adopted, and whose old inline entries it does not retain.
    adopted_tables: Sequence[str] = ()
    # A question: has this run checked a resource with any of these slots?
    were_checked: Sequence[Slot] = field(default=())
    providers: Sequence[str] = ()  # the present settings of explicit aws.Providers, as text
    # When the program has ended, the new outputs of pulumi-aws's tables that it still has, by URN.
    aws_tables: Mapping[str, Props] | None = None

    def to_props(self) -> Props:
        """Encode the report as one secret text, which the engine passes on quickly."""
        return {METADATA: {"kind": REPORT}, REPORT: sdk.as_secret(json.dumps(vars(self)))}

    @classmethod
    def from_props(cls, props: Props) -> Self:
        fields = json.loads(sdk.without_secret_marks(props[REPORT]))
        return cls(
            fields["stack_state"],
            [Transfer(*each) for each in fields["transfers"]],
            [
                Registered(urn, _slots(has), _slots(wants), changes_table)
                for urn, has, wants, changes_table in fields["registered"]
            ],
            fields["adopted_tables"],
            _slots(fields["were_checked"]),
            fields["providers"],
            fields["aws_tables"],
        )


def describe(urn: str, inputs: Props, outputs: Props) -> Registered:
    """Describe a resource from what the program gave the engine, and what it got back.

    For a resource that the run left out, the engine gives its old outputs, or else its inputs.
    """
    exists = bool(outputs["id"])
    if state.table_signature(outputs):
        table_id = outputs["id"] or outputs.get("adoptId")
        slots = [table_slot(str(table_id).strip().lower())] if table_id else []
        return Registered(urn, slots if exists else [], [] if exists else slots)
    records = pack_state.records_of(outputs) if exists else []
    # An unanswered create may never have landed, so another resource cannot hand over to it.
    has = [record.slot for record in records if record.ending is Ending.DONE]
    if pack_state.is_pack(outputs):
        return Registered(urn, has, sorted(_slots_of_pack(inputs | _metadata(outputs)) - set(has)))
    declared = declaration_of(inputs | _metadata(outputs))
    wants = [declared.slot] if declared.slot and declared.slot not in has else []
    changes_table = not state.ignores_target(outputs) and any(
        prefix_of(record.target).endswith("rtb") and record.target != declared.target
        for record in records
        if record.slot == declared.slot
    )
    return Registered(urn, has, wants, changes_table)


def declaration_of(props: Props) -> Declaration:
    """Return what one slot's properties declare, even if its table has no ID."""
    given = state.arguments_of(props)
    given |= {name: given.get(name) or stand_in for name, stand_in in _SOME_TABLES.items()}
    return state.signature_of(props).read(Arguments(given))


def _metadata(outputs: Props) -> Props:
    return {METADATA: outputs[METADATA]}


def _slots_of_pack(inputs: Props) -> set[Slot]:
    table = pack_state.table_property(inputs)
    table_id = str(inputs.get(table) or _SOME_TABLES[snake(table)]).strip().lower()
    slots = set()
    for route in pack_state.declared_routes(inputs):
        # A destination that is not known, or not valid, names no slot.
        with suppress(ValueError):
            slots.add(route_slot(table_id, destination(route.destination)))
    return slots


def _slots(encoded: Iterable[Sequence[str]]) -> list[Slot]:
    return [Slot(*each) for each in encoded]
