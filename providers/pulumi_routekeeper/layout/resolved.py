"""A layout together with the values of its Outputs, as far as those are known."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from pulumi_routekeeper.layout.spec import Value
from pulumi_routekeeper.layout.tables import VPN, Layout, Path, TableLayout
from routekeeper.model import values
from routekeeper.model.arguments import Problems
from routekeeper.model.signatures import PROPAGATING
from routekeeper.model.slots import Slot
from routekeeper.model.snapshot import Snapshot

UNKNOWN_TARGET = "a target that is not known yet"


@dataclass(frozen=True)
class ResolvedLayout:
    """A layout whose IDs and destinations can be read as text."""

    layout: Layout
    texts: Mapping[Value, str]  # the value of each Output that is known
    table_ids: Mapping[Path, str] = field(default_factory=dict)  # a new table goes by its name
    secrets: Sequence[Value] = ()  # the Outputs that are secret

    @property
    def parent_id(self) -> str:
        return self.id(self.layout.parent_id) or ""

    def text(self, value: Value | None, parse: values.Parser) -> str | None:
        """Return the parsed text of `value`, or None if it is unset, unknown or invalid."""
        given = value if isinstance(value, str | None) else self.texts.get(value)
        try:
            return None if values.is_unset(given) else parse(given)
        except ValueError:
            # The resource that takes the value reports the problem.
            return None

    def id(self, value: Value | None) -> str | None:
        """Return the ID that `value` stands for, or None if that is not known."""
        return self.text(value, any_id)

    def member_ids(self) -> Iterator[tuple[Path, str]]:
        """Yield the path and the ID of each subnet or attachment whose ID is known."""
        for path, member in self.layout.members():
            if member_id := self.id(member):
                yield path, member_id

    @cached_property
    def has_unknown_members(self) -> bool:
        return not all(self.id(member) for _, member in self.layout.members())

    @cached_property
    def entries(self) -> dict[Slot, str]:
        """Return the target of each slot that the layout declares.

        An entry that is not known yet is left out. A route whose target alone is unknown leads to
        UNKNOWN_TARGET.
        """
        return dict(entry for table in self.layout.tables for entry in self._entries(table))

    def applied_to(self, snapshot: Snapshot) -> Snapshot:
        """Return `snapshot` with this layout's entries written to it."""
        return snapshot.with_entries(self.parent_id, self.entries)

    def refuse_repeated_members(self, label: str) -> None:
        """Raise BadInput if two Outputs have turned out to be one subnet or attachment."""
        problems = Problems(label)
        first_paths: dict[str, Path] = {}
        for path, member_id in self.member_ids():
            first = first_paths.setdefault(member_id, path)
            if first != path:
                problems.complain(" ".join(path), f"is also {' '.join(first)}. Use each ID once")
        problems.raise_problems()

    def unknowns(self, table: TableLayout) -> Iterator[str]:
        """Describe each unknown value that keeps `table` from being compared, targets aside."""
        needed = {
            "the table to adopt": table.adopt_id,
            **{_describe_source(path): source for path, source in table.sources.items()},
            **{f"the destination of {route.name}": route.destination for route in table.routes},
        }
        for description, value in needed.items():
            if not isinstance(value, str | None) and value not in self.texts:
                yield description

    def _entries(self, table: TableLayout) -> Iterator[tuple[Slot, str]]:
        table_id = self.table_ids[table.path]
        for route in table.routes:
            if destination := self.text(route.destination, values.destination):
                yield Slot("route", table_id, destination), self.id(route.target) or UNKNOWN_TARGET
        for source in table.sources.values():
            if source_id := self.id(source):
                yield Slot("propagation", table_id, source_id), PROPAGATING
        for served in table.serves.values():
            if served_id := self.id(served):
                yield Slot("association", served_id), table_id


def any_id(value: object) -> str:
    """Parse an ID of any kind. Any text passes, because Pulumi's mocks make up their IDs."""
    text = values.text(value)
    return text if text.startswith("arn:") else text.lower()


def _describe_source(path: Path) -> str:
    if path == VPN:
        return "the VPN gateway"
    noun = "endpoint" if len(path) == 1 else "attachment"
    return f"the {noun} of {' '.join(path)}"
