"""What some states say that they hold in EC2."""

from dataclasses import dataclass, field

from routekeeper.model.slots import Slot


@dataclass(frozen=True, slots=True)
class Holder:
    state: str  # the file
    resource: str
    region: str = ""  # empty if the state does not say
    account_id: str = ""

    def __str__(self) -> str:
        return f"{self.resource} in {self.state}"


@dataclass(frozen=True, slots=True)
class HeldEntry:
    slot: Slot
    target: str  # empty if any will do
    holder: Holder
    written_at: float = 0
    # The AWS provider's table lists the routes that it last read, whoever declared them.
    is_echo: bool = False

    @property
    def table_id(self) -> str:
        return self.slot.place if self.slot.key else self.target


@dataclass(frozen=True)
class HeldTable:
    id: str
    parent_id: str
    holder: Holder
    owner_tag: str = ""


@dataclass
class Holdings:
    entries: list[HeldEntry] = field(default_factory=list)
    tables: list[HeldTable] = field(default_factory=list)
    # The table and the destination of each route that has one encrypted, which is then empty.
    obscured: list[tuple[str, str]] = field(default_factory=list)
    leaving: set[str] = field(default_factory=set)  # IDs of the tables and slots awaiting a delete

    def may_hide(self, slot: Slot) -> bool:
        likenesses = {(slot.place, ""), ("", slot.key), ("", "")}
        return bool(slot.key) and not likenesses.isdisjoint(self.obscured)

    def declared(self) -> list[HeldEntry]:
        """Without the echoes of what other resources declare.

        The AWS provider forbids a mix of inline and standalone routes. So where one state has both
        for a table, all that the table lists is an echo, strays included.
        """
        own = [entry for entry in self.entries if not entry.is_echo]
        slots, groups = {entry.slot for entry in own}, set(map(_group, own))
        echoes = (entry for entry in self.entries if entry.is_echo)
        return own + [e for e in echoes if e.slot not in slots and _group(e) not in groups]


def _group(entry: HeldEntry) -> tuple[str, str, str]:
    return entry.holder.state, entry.slot.kind, entry.slot.place
