"""The routing that some Pulumi and Terraform states say is in EC2."""

from dataclasses import dataclass, field

from routekeeper.model.slots import Slot


@dataclass(frozen=True, slots=True)
class StateResource:
    """One resource in a state file."""

    state_file: str
    name: str
    region: str = ""  # empty if the state does not say
    account_id: str = ""

    def __str__(self) -> str:
        return f"{self.name} in {self.state_file}"


@dataclass(frozen=True, slots=True)
class StoredEntry:
    """A route, an association or a propagation that a resource has in state."""

    slot: Slot
    target: str  # empty if any target will do
    resource: StateResource
    written_at: float = 0
    # An aws_route_table lists the routes that it last read, whether or not it declares them.
    is_from_refresh: bool = False

    @property
    def table_id(self) -> str:
        return self.slot.place if self.slot.key else self.target


@dataclass(frozen=True)
class StoredTable:
    """A route table that a resource has in state."""

    id: str
    parent_id: str
    resource: StateResource
    owner_tag: str = ""
    # An aws_default_route_table is usually given whichever table is its VPC's main one.
    follows_main_table: bool = False


@dataclass
class StoredRouting:
    """All the entries and tables in the states that an audit was given."""

    entries: list[StoredEntry] = field(default_factory=list)
    tables: list[StoredTable] = field(default_factory=list)
    # The (table, destination) of each route that is partly encrypted. An encrypted part is "".
    encrypted_routes: list[tuple[str, str]] = field(default_factory=list)
    # The IDs of the tables and slots that an engine has yet to delete.
    pending_deletes: set[str] = field(default_factory=set)

    def may_be_encrypted(self, slot: Slot) -> bool:
        """Tell whether `slot` could be one of the encrypted routes."""
        patterns = {(slot.place, ""), ("", slot.key), ("", "")}
        return bool(slot.key) and not patterns.isdisjoint(self.encrypted_routes)

    def declared(self) -> list[StoredEntry]:
        """Return the entries, without those that an aws_route_table only lists from a refresh.

        The AWS provider forbids a mix of inline and standalone routes. So if one state has both for
        a table, the table declares none of the routes that it lists.
        """
        standalone = [entry for entry in self.entries if not entry.is_from_refresh]
        slots = {entry.slot for entry in standalone}
        groups = {_group(entry) for entry in standalone}
        inline = [
            entry
            for entry in self.entries
            if entry.is_from_refresh and entry.slot not in slots and _group(entry) not in groups
        ]
        return standalone + inline


def _group(entry: StoredEntry) -> tuple[str, str, str]:
    """Return a key that is the same for one state's entries of one kind in one table."""
    return entry.resource.state_file, entry.slot.kind, entry.slot.place
