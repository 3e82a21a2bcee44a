"""Slots that are declared in one argument, as the items of a map or a set."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from routekeeper.model.arguments import Arguments
from routekeeper.model.signatures import Declaration, Signature
from routekeeper.model.tables import SOME_TABLE
from routekeeper.model.values import UNKNOWN
from routekeeper.rules.plan import Stored
from terraform_routekeeper.state import State


@dataclass(frozen=True)
class Inline:
    """An item is the arguments of `form`, without the table."""

    argument: str
    signature: Signature
    spellings: Mapping[str, str] = field(default_factory=dict)  # the form's names, by the item's

    def declare(
        self, arguments: Arguments, table_id: str | None, items: Iterable[State]
    ) -> list[Declaration]:
        if arguments.given.get(self.argument) is UNKNOWN:
            return [Declaration(slot=None, target=None)]
        declarations = []
        for item in items:
            inner = Arguments(item | {"route_table_id": table_id or SOME_TABLE})
            declarations.append(self.signature.read(inner))
            label = next(
                (v for k in self.signature.keys if isinstance(v := inner.given.get(k), str)), ""
            )
            for problem in inner.problems:
                where = f"at {label}: " if label and label.strip() not in problem.message else ""
                arguments.complain(self.argument, where + self._respelled(problem.message))
        for key, count in Counter(each.slot.key for each in declarations if each.slot).items():
            if count > 1:
                arguments.complain(self.argument, f"{key} is declared {count} times. Keep one")
        return declarations

    def _respelled(self, message: str) -> str:
        for inline, name in self.spellings.items():
            message = message.replace(name, inline)
        return message

    def show(self, table_id: str, item: State, stored: Stored) -> State | None:
        """The item as its record has it, or None if it has none."""
        declared = self.signature.parse(item | {"route_table_id": table_id})
        if declared.slot is None or (record := stored.records.get(declared.slot)) is None:
            return None
        return (
            item
            if record.target == declared.target
            else self.signature.retarget(item, record.target)
        )
