"""What every resource is: arguments that declare slots, and a record for each slot it has."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.forms import Declaration
from routekeeper.model.slots import UNCONFIRMED, Slot
from routekeeper.model.values import UNKNOWN
from terraform_routekeeper.provider import Provider, Task
from terraform_routekeeper.resources.entries import Entries, plan_records
from terraform_routekeeper.schema import STRING_MAP, Attribute, Block, Schema
from terraform_routekeeper.state import Records, State, dump_records, load_records

COMPUTED = Attribute(use="computed")
_COMMON: Schema = {
    "region": Attribute(),
    "on_conflict": Attribute(),
    "timeouts": Block(("create", "update", "delete")),
    "id": COMPUTED,
    "actual_region": COMPUTED,
    "account_id": COMPUTED,
    # It repeats the targets, and Terraform does not tell a provider which of those are sensitive.
    "records": Attribute(STRING_MAP, "computed", sensitive=True),
}
_TAINTED = (
    "What was written is in state, and Terraform marks the resource as tainted. Fix the error and "
    "apply again, which replaces it, or run `untaint` on it first to update it in place."
)


class Plan(NamedTuple):
    state: State
    replaced_by: Sequence[str] = ()


class PartlyDone(Exception):
    """An apply that failed, with the state that it reached."""

    def __init__(self, state: State | None, errors: Sequence[Exception]) -> None:
        self.state = state
        self.errors = errors


class Resource(ABC):
    def __init__(self, schema: Schema, aws_type: str | None = None) -> None:
        self.schema = {**schema, **_COMMON}
        self._aws_type = aws_type

    @abstractmethod
    def find(self, import_id: str, task: Task) -> State:
        """The arguments of what `import_id` names. The read that follows makes its records."""

    @abstractmethod
    def _declare(self, arguments: Arguments) -> list[Declaration]: ...

    @abstractmethod
    def _replaced_by(self, prior: State, proposed: State, provider: Provider) -> list[str]: ...

    @abstractmethod
    def _plan_update(self, prior: State, planned: State, provider: Provider) -> State:
        """`planned` with the outputs that an update may change made unknown."""

    @abstractmethod
    def _show(self, state: State, records: Records) -> State | None:
        """`state` with its arguments and outputs true to `records`, or None if nothing is left."""

    def _from_aws(self, source: State) -> State:
        """The arguments in the state of its AWS counterpart, if it has one."""
        raise NotImplementedError

    def complete(self, state: State) -> State:
        return {name: state.get(name) for name in self.schema}

    def declarations(self, state: State) -> list[Declaration]:
        """Raises BadInput with every problem in the arguments."""
        arguments = Arguments(state)
        arguments.optional("region", values.region)
        arguments.optional("on_conflict", values.on_conflict)
        arguments.optional("timeouts", _parse_timeouts)
        declarations = self._declare(arguments)
        arguments.raise_problems()
        return declarations

    def claims(self, state: State) -> list[Slot]:
        """What no other resource may declare."""
        return [each.slot for each in self.declarations(state) if each.slot]

    def takes_over(self, planned: State) -> list[Slot]:
        """What the delete of a replacement leaves in place for its create."""
        return [each.slot for each in self.declarations(planned) if each.slot]

    def plan(self, prior: State | None, proposed: State, provider: Provider) -> Plan:
        declarations = self.declarations(proposed)
        if prior is None:
            return Plan(self._as_new(proposed))
        replaced_by = self._replaced_by(prior, proposed, provider)
        if _changes_region(prior, proposed):
            replaced_by.append("region")
        if replaced_by:
            return Plan(self._as_new(proposed), replaced_by)
        if prior["records"] is None:
            # Moved here under -refresh=false, so the apply does what the read would have.
            outputs: State = dict.fromkeys(("records", "account_id"), UNKNOWN)
            outputs["actual_region"] = prior["actual_region"] or UNKNOWN
        else:
            outputs = {"records": plan_records(load_records(prior["records"]), declarations)}
        return Plan(self._plan_update(prior, proposed | outputs, provider))

    def write(self, prior: State | None, planned: State, task: Task) -> State | None:
        records = (
            self._records(prior, task) if prior else task.handovers.receive(self._named(planned))
        )
        entries = Entries(records, task)
        take_over = Arguments(planned).optional("on_conflict", values.on_conflict) == "replace"
        entries.write(
            self._targets(planned), take_over=take_over, table_id=planned["id"] if prior else None
        )
        if not entries.errors:
            return self._state(planned, entries.records, task)
        if prior:
            raise PartlyDone(self._state(planned, entries.records, task), entries.errors)
        # A failed create is tainted, and destroying it must not take what was there before it.
        written = {
            slot: record
            for slot, record in entries.records.items()
            if not record.adopted or task.handovers.keep_or_decline(slot)
        }
        # A table exists even with no entries; anything else is left out, rather than tainted.
        if not written and planned["id"] is UNKNOWN:
            raise PartlyDone(None, entries.errors)
        errors = [*entries.errors, RoutekeeperError(_TAINTED)]
        raise PartlyDone(self._state(planned, written, task), errors)

    def read(self, state: State, task: Task) -> State | None:
        records: Records = {}
        for slot, record in self._records(state, task).items():
            if fresh := task.scope.slots.read(record, task.op):
                records[slot] = fresh
            elif state["records"] is None:
                # Its old provider may have only just written it, so the apply finds out.
                records[slot] = replace(record, written="", state=UNCONFIRMED)
        return self._state(state, records, task)

    def delete(self, state: State, successor: Collection[str], task: Task) -> None:
        """In a replacement, the slots whose IDs the `successor` declares stay, for its create."""
        records = self._records(state, task)
        entries = Entries(records, task)
        entries.delete(slot for slot in records if slot.id not in successor)
        # After an error no create follows, so they have to stay in this state.
        if not entries.errors:
            entries.hand_over(slot for slot in records if slot.id in successor)
        if entries.errors:
            raise PartlyDone(self._state(state, entries.records, task), entries.errors)

    def move(self, source_type: str, source: State) -> State:
        """Terraform may not have configured the provider yet, so this cannot call EC2."""
        if source_type != self._aws_type:
            raise RoutekeeperError(
                f"This resource cannot take the state of {source_type}. Replace the moved block "
                "with a removed block that has destroy = false; the apply adopts what exists."
            )
        common = {"actual_region": source.get("region"), "timeouts": source.get("timeouts")}
        return self.complete(self._from_aws(source) | common)

    def _as_new(self, proposed: State) -> State:
        return proposed | {
            name: UNKNOWN
            for name, part in self.schema.items()
            if isinstance(part, Attribute) and part.use == "computed"
        }

    def _named(self, state: State) -> list[Slot]:
        """Every slot that its plan can have declared."""
        return list(self._targets(state))

    def _targets(self, state: State) -> dict[Slot, str]:
        return {d.slot: d.target for d in self.declarations(state) if d.slot and d.target}

    def _records(self, state: State, task: Task) -> Records:
        if state["records"] is not None:
            return load_records(state["records"])
        # Imported or moved here. We wrote nothing, so another target is a failover and not lag.
        inherit, targets = task.scope.slots.inherit, self._targets(state)
        return {
            slot: replace(inherit(slot, target, {}, task.op), written_at=0)
            for slot, target in targets.items()
        }

    def _state(self, state: State, records: Records, task: Task) -> State | None:
        shown = self._show(state, records)
        return shown and self.complete(shown) | {
            "records": dump_records(records),
            "actual_region": task.scope.region,
            "account_id": task.scope.account_id,
        }


def region_of(state: State) -> str | None:
    """Where the resource is, else where it asks to be, else None for the provider's region."""
    arguments = Arguments(state)
    region = arguments.optional("actual_region", str) or arguments.optional("region", values.region)
    arguments.raise_problems()
    return region


def timeout_of(state: State, verb: str) -> float | None:
    return _parse_timeouts(state.get("timeouts") or {}).get(verb)


def _parse_timeouts(block: State) -> dict[str, float]:
    given = Arguments(block).given
    return {verb: values.duration(each) for verb, each in given.items() if each is not UNKNOWN}


def _changes_region(prior: State, proposed: State) -> bool:
    if proposed["region"] is UNKNOWN:
        return True
    asked = Arguments(proposed).optional("region", values.region)
    return bool(asked and prior["actual_region"] and asked != prior["actual_region"])
