"""Refuses a swap from pulumi-aws that no alias covers.

Without an alias, the engine creates our resource and then has pulumi-aws delete the old one. That
delete never reaches Routekeeper, and it would remove the live entry that ours has just adopted.
"""

import json
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from pulumi_routekeeper.plugin import aws_state, state
from pulumi_routekeeper.plugin.call import Call
from pulumi_routekeeper.plugin.inline import is_named_as_inline
from pulumi_routekeeper.plugin.program import Program
from pulumi_routekeeper.plugin.stack_state import StoredResource
from pulumi_routekeeper.plugin.state import Props
from routekeeper.errors import Conflict
from routekeeper.model import secrets
from routekeeper.model.slots import Slot
from routekeeper.model.tables import table_slot

_MOST_NAMED = 10


class Swaps:
    """Compares what the program declares with what pulumi-aws has in the stack's state."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._aliased_tables: set[str] = set()  # the IDs of pulumi-aws's tables that become ours
        # The inputs of each table that this run creates, by its VPC or gateway and then its URN.
        self._new_tables: dict[str, dict[str, Props]] = defaultdict(dict)

    def check_slots(self, call: Call, slots: Collection[Slot], aliased: Collection[Slot]) -> None:
        """Refuse slots that pulumi-aws has too, other than in the resource that an alias found."""
        problems, new = [], StoredResource(call.urn, {})
        for slot in slots:
            holders = self._program.stack.aws_holders_of(slot)
            if len(holders) <= (slot in aliased):
                continue
            old = min(holders, key=lambda each: each.name == call.name)
            takes_no_alias = new.type.endswith(":PackedRoutes") or is_named_as_inline(new, slot)
            if slot in aliased or takes_no_alias:
                advice = _state_delete(old)
            else:
                advice = self._how_to_take_over(new, old)
            with secrets.hiding(old.argument_secrets):
                problems.append(
                    f"pulumi-aws has the {slot} as {old.name!r}, and would delete it. {advice}"
                )
        _raise(problems)

    def note_new_table(self, call: Call, parent_id: str, inputs: Props) -> None:
        self._new_tables[parent_id][call.urn] = inputs

    def note_aliased_table(self, table_id: str) -> None:
        self._aliased_tables.add(table_id)

    def check_tables(self, in_program: Mapping[str, Props]) -> None:
        """Refuse what pulumi-aws is about to do to its tables, now that the program has ended.

        `in_program` has the new outputs of each such table that the program still declares.
        """
        problems: list[str] = []
        for old in self._program.stack.aws_tables:
            with secrets.hiding(old.argument_secrets):
                if old.urn in in_program:
                    problems += self._dropped_from_lists(old, in_program[old.urn])
                elif old.type in aws_state.OWNED_TABLE_TYPES:
                    problems += self._deleted_table(old)
        _raise(problems)

    def _dropped_from_lists(self, old: StoredResource, outputs: Props) -> Iterator[str]:
        table_id = old.outputs["id"]
        after = aws_state.inline_slots(table_id, outputs)
        for name, before in aws_state.inline_slots(table_id, old.outputs).items():
            for slot in filter(self._is_newly_declared, sorted(before - after.get(name, before))):
                yield (
                    f"pulumi-aws would delete the {slot}, which has left the {name} of its table "
                    f"{old.name!r}. Swap that table's class too, or add to it: "
                    f'opts=ResourceOptions(ignore_changes=["{name}"])'
                )

    def _deleted_table(self, old: StoredResource) -> Iterator[str]:
        table_id = old.outputs["id"]
        if table_id in self._aliased_tables:
            return
        deleted = f"pulumi-aws would delete its table {old.name!r}, {secrets.shown(table_id)}"
        listed = set().union(*aws_state.inline_slots(table_id, old.outputs).values())
        if urn := self._program.declarations.declarer_of(table_slot(table_id)):
            adopter = StoredResource(urn, {})
            advice = self._how_to_take_over(adopter, old)
            yield f"{deleted}, which {adopter.name!r} adopts. {advice}"
        elif (new := self._most_alike(old)) and self._is_in_state(new):
            yield (
                f"{deleted}, and this run has made {new.name!r} in its place. If you mean that, "
                f"run again. To keep the old table, give {new.name!r} its ID as adopt_id, and "
                f"run: pulumi state delete {shlex.quote(old.urn)}"
            )
        elif new:
            yield (
                f"{deleted}, and {new.name!r} would be a new one. If you mean that, add the one "
                f"and remove the other in separate runs. {self._how_to_take_over(new, old)}"
            )
        elif slot := min(filter(self._is_newly_declared, listed), default=None):
            yield (
                f"{deleted}, and with it the {slot}. Declare the table with Routekeeper's class, "
                f"and give it: {_alias_option(old)}"
            )

    def _most_alike(self, old: StoredResource) -> StoredResource | None:
        """Return the new table in the same VPC or gateway that most likely stands for `old`."""
        parent = state.camel(aws_state.OWNED_TABLE_TYPES[old.type].parent)
        new_tables = self._new_tables.get(old.outputs.get(parent, ""), {})
        old_tags = (old.outputs.get("tags") or {}).items()

        def likeness(new: StoredResource) -> tuple[bool, int]:
            tags = state.all_tags(new.marked_outputs)
            return new.name == old.name, sum(tags.get(key) == tag for key, tag in old_tags)

        candidates = (StoredResource(urn, new_tables[urn]) for urn in sorted(new_tables))
        return max(candidates, key=likeness, default=None)

    def _is_newly_declared(self, slot: Slot) -> bool:
        # A refresh copies every route of a table into pulumi-aws's list, those of ours included.
        is_declared = self._program.declarations.declarer_of(slot) is not None
        return is_declared and not self._program.stack.holders_of(slot)

    def _is_in_state(self, new: StoredResource) -> bool:
        # Only an update reports its resources, and it does so once the engine has stored them.
        return new.urn in self._program.stack.resources or new.urn in self._program.registered

    def _how_to_take_over(self, new: StoredResource, old: StoredResource) -> str:
        """Return the code or the command that puts `new` in the place of `old`."""
        # The engine follows no alias of a resource that is in state under its own name.
        if self._is_in_state(new):
            return _state_delete(old)
        if (new.parent_types, new.name) == (old.parent_types, old.name):
            return "Run `pulumi refresh`, and then swap the class in a run that replaces nothing."
        if new.parent_types.rpartition("$")[2].startswith("routekeeper:index:"):
            code = f"add to the component: child_aliases={_as_code({new.name: old.urn})}"
        else:
            code = f"add to {new.name!r}: {_alias_option(old)}"
        return f"Take {old.name!r} out of the program, and {code}"


def _state_delete(old: StoredResource) -> str:
    return (
        f"No alias can help here. Take {old.name!r} out of the program, and run: "
        f"pulumi state delete {shlex.quote(old.urn)}"
    )


def _alias_option(old: StoredResource) -> str:
    return f"opts=ResourceOptions(aliases={_as_code([old.urn])})"


def _as_code(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _raise(problems: list[str]) -> None:
    if problems:
        more = len(problems) - _MOST_NAMED
        raise Conflict("\n".join(problems[:_MOST_NAMED] + [f"And {more} more."] * (more > 0)))
