"""A layout as a snapshot: what its network's routing will be once it is deployed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from pulumi_routekeeper.layout.spec import Value
from pulumi_routekeeper.layout.tables import VPN, Layout, Path, TableLayout
from routekeeper.model import values
from routekeeper.model.arguments import Problems
from routekeeper.model.signatures import PROPAGATING
from routekeeper.model.slots import Slot
from routekeeper.model.snapshot import Snapshot

NOT_KNOWN = "a target that is not known yet"


@dataclass(frozen=True)
class ResolvedLayout:
    layout: Layout
    known: Mapping[Value, str]  # the text of each Output that has one by now
    table_ids: Mapping[Path, str] = field(default_factory=dict)  # for a new table, any name

    @property
    def parent_id(self) -> str:
        return self.id(self.layout.parent_id) or ""

    def over(self, snapshot: Snapshot) -> Snapshot:
        """What is not known is left out, except that a route may lead to NOT_KNOWN."""
        entries = (entry for table in self.layout.tables for entry in self._entries(table))
        return snapshot.with_entries(self.parent_id, dict(entries))

    def users(self) -> Iterator[tuple[Path, str]]:
        """The subnets or attachments that are known."""
        return ((path, user) for path, given in self.layout.members() if (user := self.id(given)))

    def refuse_repeats(self, label: str) -> None:
        """Two Outputs may turn out to be one ID."""
        problems, first = Problems(label), dict[str, Path]()
        for path, user in self.users():
            if first.setdefault(user, path) != path:
                problems.complain(
                    " ".join(path), f"is also {' '.join(first[user])}. Use each ID once"
                )
        problems.raise_problems()

    def text(self, value: Value | None, parse: values.Parser) -> str | None:
        """None if it is unset or unknown. One that is bad is for its resource to refuse."""
        given = value if isinstance(value, str | None) else self.known.get(value)
        try:
            return None if values.is_unset(given) else parse(given)
        except ValueError:
            return None

    def id(self, value: Value | None) -> str | None:
        return self.text(value, any_id)

    def unknowns(self, table: TableLayout) -> Iterator[str]:
        """What stands in the way of comparing `table`, other than its targets."""
        needed = {
            "the table to adopt": table.adopt_id,
            **{_called(path): each for path, each in table.sources.items()},
            **{f"the destination of {route.name}": route.destination for route in table.routes},
        }
        for what, value in needed.items():
            if not isinstance(value, str | None) and value not in self.known:
                yield what

    def _entries(self, table: TableLayout) -> Iterator[tuple[Slot, str]]:
        table_id = self.table_ids[table.path]
        for route in table.routes:
            if destination := self.text(route.destination, values.destination):
                yield Slot("route", table_id, destination), self.id(route.target) or NOT_KNOWN
        for source in filter(None, map(self.id, table.sources.values())):
            yield Slot("propagation", table_id, source), PROPAGATING
        for user in filter(None, map(self.id, table.serves.values())):
            yield Slot("association", user), table_id


def _called(source: Path) -> str:
    if source == VPN:
        return "the VPN gateway"
    return f"the {'endpoint' if len(source) == 1 else 'attachment'} of {' '.join(source)}"


def any_id(value: object) -> str:
    """Any text will do, since mocks make up their IDs."""
    typed = values.text(value)
    return typed if typed.startswith("arn:") else typed.lower()
