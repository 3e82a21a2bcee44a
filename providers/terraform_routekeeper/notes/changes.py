"""Describes one resource's change, so that an apply can recognise the notes of its own plan.

A delete is told its plan's ID, in the private data that the plan gave it. Terraform plans every
other change again during the apply, and drops the first plan's private data. The clues left are:

- A refresh marks each object's private data with its plan's ID, and the apply is shown that mark.
  The mark identifies the plan of an update, and of a deposed object's delete.
- A create has no mark, and under `-refresh=false` the mark is an earlier run's. Then only the
  object and the arguments tell plans apart, and more than one plan may fit.
"""

import json
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from typing import Any, Self

from routekeeper.model.slots import Record
from terraform_routekeeper.state import State, has_unknown, load

NEW_OBJECT = ""
_DELETE = "delete"


@dataclass(frozen=True)
class Change:
    """Holds what a plan and its apply both know of one create, update or delete."""

    object_id: str  # a digest of the object in state, or NEW_OBJECT
    mark: str | None  # None if the plan was not shown the mark, as for a tainted object
    arguments: list[str]  # a digest of each known argument, since any of them may be sensitive

    @classmethod
    def to_write(cls, type_name: str, prior: State | None, mark: str, config: State) -> Self:
        """Describe a create or an update."""
        known = [item for item in config.items() if not has_unknown(item[1])]
        arguments = [_digest(item) for item in known if item[1] is not None]
        if prior is None:
            return cls(NEW_OBJECT, "", [type_name, *arguments])
        return cls(object_id_of(prior), mark, [type_name, *arguments])

    @classmethod
    def to_delete(cls, object_id: str, mark: str | None) -> Self:
        return cls(object_id, mark, [_DELETE])

    def may_become(self, applied: "Change") -> bool:
        """Tell whether this planned change fits a change of the apply, which knows more values."""
        return (
            self.object_id == applied.object_id
            and self.mark in (None, applied.mark)
            and all(argument in applied.arguments for argument in self.arguments)
        )


@dataclass(frozen=True)
class PrivateData:
    """Holds the data that Terraform keeps for us beside an object in state, or a planned change."""

    plan_id: str = ""  # the process that refreshed the object, or planned the change
    # The rest belongs to a planned change. A replacement's second plan call gets it back.
    resource_id: str = ""
    declared_slots: list[str] = field(default_factory=list)
    change: Change | None = None

    def encode(self) -> bytes:
        return json.dumps({name: value for name, value in asdict(self).items() if value}).encode()

    @classmethod
    def decode(cls, data: bytes) -> Self:
        fields: dict[str, Any] = json.loads(data or "{}")
        if "change" in fields:
            fields["change"] = Change(**fields["change"])
        return cls(**fields)


def object_id_of(state: State) -> str:
    """Return a digest that tells an object in state from any other, even from its deposed copy."""
    stored = load(state)
    table_written_at = stored.table.written_at if stored.table else None
    return _digest([state["id"], table_written_at, sorted(map(record_id, stored.records.values()))])


def record_id(record: Record) -> str:
    """Return a name that tells two records of one slot apart, and that a refresh leaves alone."""
    return f"{record.slot.id} {record.written_at}"


def _digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
