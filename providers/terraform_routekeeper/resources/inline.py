"""Slots that are declared in one argument, as the items of a map or a set."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from routekeeper.model.arguments import Arguments
from routekeeper.model.forms import Declaration, Form
from routekeeper.model.values import UNKNOWN
from terraform_routekeeper.state import Records, State

# Stands in for a table whose ID is not known yet, so that its items can be checked already.
_SOME_TABLE = "rtb-0"
_UNKNOWN_ITEMS = Declaration(slot=None, target=None, target_argument="", canonical={})


@dataclass(frozen=True)
class Inline:
    """An item is the arguments of `form`, without the table."""

    argument: str
    form: Form

    def declare(
        self, arguments: Arguments, table_id: str | None, items: Iterable[State]
    ) -> list[Declaration]:
        if arguments.given.get(self.argument) is UNKNOWN:
            return [_UNKNOWN_ITEMS]
        declarations = []
        for item in items:
            inner = Arguments(item | {"route_table_id": table_id or _SOME_TABLE})
            declarations.append(self.form.read(inner))
            label = next(
                (v for k in self.form.keys if isinstance(v := inner.given.get(k), str)), ""
            )
            for problem in inner.problems:
                where = f"at {label}: " if label and label.strip() not in problem.message else ""
                arguments.complain(self.argument, where + problem.message)
        for key, count in Counter(each.slot.key for each in declarations if each.slot).items():
            if count > 1:
                arguments.complain(self.argument, f"{key} is declared {count} times. Keep one")
        return declarations if table_id else [replace(each, slot=None) for each in declarations]

    def show(self, table_id: str, item: State, records: Records) -> State | None:
        """The item as its record has it, or None if it has none."""
        declared = self.form.parse(item | {"route_table_id": table_id})
        if declared.slot is None or (record := records.get(declared.slot)) is None:
            return None
        return item if record.target == declared.target else self.form.retarget(item, record.target)
