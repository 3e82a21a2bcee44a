"""Reads the entries that one argument declares, as the items of a map or a set."""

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
class InlineEntries:
    """Describes one such argument. An item has the signature's arguments, without the table."""

    argument: str
    signature: Signature
    # For each name that an item spells differently, the signature's name.
    spellings: Mapping[str, str] = field(default_factory=dict)

    def declare(
        self, arguments: Arguments, table_id: str | None, items: Iterable[State]
    ) -> list[Declaration]:
        """Return each item's declaration, and add any problem to `arguments`."""
        if arguments.given.get(self.argument) is UNKNOWN:
            return [Declaration(slot=None, target=None)]
        declarations = []
        for item in items:
            inner = Arguments(item | {"route_table_id": table_id or SOME_TABLE})
            declarations.append(self.signature.read(inner))
            label = self._destination_of(inner)
            for problem in inner.problems:
                where = f"at {label}: " if label and label.strip() not in problem.message else ""
                arguments.complain(self.argument, where + self._respelled(problem.message))
        for key, count in Counter(each.slot.key for each in declarations if each.slot).items():
            if count > 1:
                arguments.complain(self.argument, f"{key} is declared {count} times. Keep one")
        return declarations

    def _destination_of(self, item: Arguments) -> str:
        """Return the item's destination as it was typed, or "" if it has none yet."""
        typed = (item.given.get(name) for name in self.signature.keys)
        return next((each for each in typed if isinstance(each, str)), "")

    def _respelled(self, message: str) -> str:
        """Make a message use the names that an item has."""
        for inline, name in self.spellings.items():
            message = message.replace(name, inline)
        return message

    def show(self, table_id: str, item: State, stored: Stored) -> State | None:
        """Return the item with the target of its record, or None if it has no record."""
        declared = self.signature.parse(item | {"route_table_id": table_id})
        if declared.slot is None or (record := stored.records.get(declared.slot)) is None:
            return None
        if record.target == declared.target:
            return item
        return self.signature.retarget(item, record.target)
