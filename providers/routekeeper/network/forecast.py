"""A layout as a snapshot: what its VPC's routing will be once it is deployed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from routekeeper.model import values
from routekeeper.model.forms import PROPAGATING
from routekeeper.model.slots import Slot
from routekeeper.model.snapshot import Snapshot
from routekeeper.network.layout import LaidTable, Layout, Path
from routekeeper.network.spec import Value

NOT_KNOWN = "a target that is not known yet"


@dataclass(frozen=True)
class Forecast:
    layout: Layout
    known: Mapping[Value, str]  # the text of each Output that has one by now
    table_ids: Mapping[Path, str]  # for a table that is still to be made, any name

    def over(self, snapshot: Snapshot, vpc_id: str) -> Snapshot:
        """What is not known is left out, except that a route may lead to NOT_KNOWN."""
        entries = (entry for table in self.layout.tables for entry in self._entries(table))
        return snapshot.with_entries(vpc_id, dict(entries))

    def text(self, value: Value | None, parse: values.Parser = values.text) -> str | None:
        """None if it is unset or unknown. One that is bad is for its resource to refuse."""
        given = value if isinstance(value, str | None) else self.known.get(value)
        try:
            return None if values.is_unset(given) else parse(given)
        except ValueError:
            return None

    def id(self, value: Value | None) -> str | None:
        """Any text will do, since mocks make up their IDs."""
        return self.text(value, values.target) or self.text(value, _lowered)

    def unknowns(self, table: LaidTable) -> Iterator[str]:
        """What stands in the way of comparing `table`, other than its targets."""
        needed = {
            "the table to adopt": table.adopt_id,
            "the VPN gateway": table.propagating,
            **{f"the destination of {route.name}": route.destination for route in table.routes},
        }
        for what, value in needed.items():
            if not isinstance(value, str | None) and value not in self.known:
                yield what

    def _entries(self, table: LaidTable) -> Iterator[tuple[Slot, str]]:
        table_id = self.table_ids[table.path]
        for route in table.routes:
            if destination := self.text(route.destination, values.destination):
                yield Slot("route", table_id, destination), self.id(route.target) or NOT_KNOWN
        if gateway := self.text(table.propagating, values.id_of("vgw")):
            yield Slot("propagation", table_id, gateway), PROPAGATING
        for user in filter(None, map(self.id, table.serves.values())):
            yield Slot("association", user), table_id


def _lowered(value: object) -> str:
    return values.text(value).lower()
