"""A table's inline children, which the engine forgets with their table and never deletes."""

from hashlib import sha256

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.state import OURS, Props
from routekeeper.model.slots import Record, Slot


def child_name(parent: str, key: str) -> str:
    """Permanent, as names are stored. Colons go, since "::" separates the parts of a URN."""
    return f"{parent}-{key.replace(':', '_')}"


def secret_child_name(parent: str, key: str) -> str:
    """A name is never encrypted. An ID is too long to guess from its digest; a block is not."""
    return child_name(parent, f"secret-{sha256(key.encode()).hexdigest()[:16]}")


def records_of(table_id: str, table: Props, children: list[Props]) -> dict[Slot, Record]:
    """Those of `children` that came from this table's lists, and are not the user's own."""
    parent, found = _name(table), {}
    for child in children:
        record = state.load_record(child)
        names = (name(parent, record.slot.key) for name in (child_name, secret_child_name))
        if record.slot.place == table_id and _name(child) in names:
            found[record.slot] = record
    return found


def _name(props: Props) -> str:
    return str(props[OURS]["urn"].split("::", 3)[3])
