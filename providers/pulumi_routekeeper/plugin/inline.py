"""A table's inline children, which the engine forgets with their table and never deletes."""

from hashlib import sha256

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.state import METADATA, RETAINED, Props


def child_name(parent: str, key: str) -> str:
    """Permanent, as names are stored. Colons go, since "::" separates the parts of a URN."""
    return f"{parent}-{key.replace(':', '_')}"


def secret_child_name(parent: str, key: str) -> str:
    """A name is never encrypted. An ID is too long to guess from its digest; a block is not."""
    return child_name(parent, f"secret-{sha256(key.encode()).hexdigest()[:16]}")


def droppable(table_id: str, table: Props, children: list[Props]) -> list[Props]:
    """Those of `children` that came from this table's lists, and that nothing retains."""

    def is_listed(child: Props) -> bool:
        slot = state.load_record(child).slot
        names = (name(state.name_of(table), slot.key) for name in (child_name, secret_child_name))
        return slot.place == table_id and state.name_of(child) in names

    return [child for child in children if is_listed(child) and RETAINED not in child[METADATA]]
