"""Defines the resources that hold exactly one entry, such as a route or an association."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from routekeeper.errors import RoutekeeperError
from routekeeper.model.arguments import Arguments
from routekeeper.model.signatures import Declaration, Signature
from routekeeper.model.slots import Details, Record, Slot
from routekeeper.model.values import BLACKHOLE, UNKNOWN, Parser, is_prefix_list, prefix_of
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Declared, Plan, Stored
from routekeeper.timing.operation import Operation
from terraform_routekeeper.resources.base import Resource
from terraform_routekeeper.resources.imports import find_entry
from terraform_routekeeper.schema import BOOL, COMPUTED, STRING, Attribute
from terraform_routekeeper.state import State


class SingleEntry(Resource):
    """Manages one entry of any kind, with the arguments and outputs of that kind's signature."""

    def __init__(self, signature: Signature, *more_outputs: str) -> None:
        self._signature = signature
        self._shown_details = (*signature.outputs, *more_outputs)
        self._outputs = {
            **dict.fromkeys(("state", *self._shown_details), COMPUTED),
            "adopted": Attribute(BOOL, "computed"),
        }
        flags = (BLACKHOLE, signature.take_over_flag)
        arguments = {name: Attribute(BOOL if name in flags else STRING) for name in signature.names}
        super().__init__(signature.terraform_type, arguments | self._outputs, signature.aws_type)

    def find(self, import_id: str, driver: Driver, op: Operation) -> State:
        try:
            given = self._parse_import_id(import_id)
        except ValueError as error:
            example = self._signature.import_id
            raise RoutekeeperError(
                f"{import_id!r} is not an import ID of the form {example}: {error}."
            ) from None
        named = self._signature.read(Arguments(given))
        assert named.slot
        found = find_entry(named.slot, named.target, driver, op)
        return {
            **found.details_over({}),
            **self._canonical(self._signature.retarget(given, found.target)),
        }

    def _parse_import_id(self, import_id: str) -> State:
        """Return the arguments in an import ID. The form of each part tells which one it is."""
        signature = self._signature
        separator = "/" if "/rtb-" in signature.import_id else "_"
        parts = import_id.split(separator, 1)
        # One part is the place. The other is the key, or the target if the kind has no key.
        keys = {name: parse for name, parse in signature.keys.items() if name != "destination"}
        given: State = {}
        for choices in (signature.places, keys or signature.targets):
            fits = [argument for part in parts for argument in _fitting(choices, part)]
            if not fits:
                raise ValueError(f"it has no part for {' or '.join(choices)}")
            name, value = fits[0]
            given[name] = value
        return given

    def _from_aws(self, source: State) -> State:
        return {**self._details_in(source), **self._canonical(self._arguments_in(source))}

    def _details_in(self, state: State) -> Details:
        return {name: state[name] for name in self._shown_details if state.get(name)}

    def _parse(self, state: State) -> Declaration:
        return self._signature.parse(self._arguments_in(state))

    def _route_targets_in(self, state: State) -> list[object]:
        is_route = bool(self._signature.keys)
        return [state.get(name) for name in self._signature.targets] if is_route else []

    def _canonical(self, given: State) -> State:
        """Return the arguments in their usual spelling, with the entry's ID."""
        declaration = self._signature.parse(given)
        assert declaration.slot
        return {**declaration.canonical, "id": declaration.slot.id}

    def _declare(self, arguments: Arguments, prior: State | None) -> Declared:
        return Declared([self._signature.read(arguments)])

    def replaced_by(self, prior: State, proposed: State, region: Callable[[], str]) -> list[str]:
        if self._parse(prior).slot == self._parse(proposed).slot:
            return []
        return [*self._signature.places, *self._signature.keys]

    def can_change_slot(self, prior: State, proposed: State) -> bool:
        # A replacement would delete the entry before the apply knows whether it is the same one.
        before, after = self._parse(prior).slot, self._parse(proposed)
        assert before
        if after.slot or after.key not in (None, before.key):
            return False
        # If a prefix list or a gateway is being replaced, EC2 wants its entry deleted first.
        needs_list = after.key is None and is_prefix_list(before.key)
        return not needs_list and prefix_of(before.place) not in ("igw", "vgw")

    def _plan_outputs(self, prior: State, planned: State, plan: Plan) -> State:
        before, after = self._parse(prior).canonical, self._parse(planned).canonical
        # Another spelling of the same value is no change.
        planned = planned | {name: prior[name] for name in after if before.get(name) == after[name]}
        if any(slot not in plan.declared.known_targets for slot in plan.removals):
            # Only the apply can tell whether the old table keeps its entry for now.
            planned |= {"id": UNKNOWN, "records": UNKNOWN}
        return planned if plan.is_empty else planned | dict.fromkeys(self._outputs, UNKNOWN)

    def state_after_write(
        self, planned: State, stored: Stored, driver: Driver, op: Operation
    ) -> State | None:
        if planned["state"] is UNKNOWN:
            records = {
                slot: _with_details(record, driver, op) if self._lacks_outputs(record) else record
                for slot, record in stored.records.items()
            }
            stored = Stored(records)
        return super().state_after_write(planned, stored, driver, op)

    def _lacks_outputs(self, record: Record) -> bool:
        """Tell whether only a read can give some output, as after adopting a propagation."""
        return not all(name in record.details for name in self._signature.outputs)

    def _show(self, state: State, stored: Stored) -> State | None:
        if not stored.records:
            return None
        record = self._record_to_show(state, stored)
        if record.slot != self._parse(state).slot:
            state = self._with_slot(state, record.slot)
        if record.target != self._parse(state).target:
            state = self._signature.retarget(state, record.target)
        details = {name: record.details.get(name) for name in self._shown_details}
        outputs = {"id": record.slot.id, "state": record.state, "adopted": record.adopted}
        return state | details | outputs

    def _record_to_show(self, state: State, stored: Stored) -> Record:
        """Return the declared entry's record, or after a failed change of slot, the old one's."""
        slot = self._parse(state).slot
        return (slot and stored.records.get(slot)) or next(iter(stored.records.values()))

    def _with_slot(self, state: State, slot: Slot) -> State:
        """Return `state` with the arguments of another slot, under the same names if they fit."""
        for choices, value in (
            (self._signature.places, slot.place),
            (self._signature.keys, slot.key),
        ):
            names = [name for name, _ in _fitting(choices, value)]
            chosen = [name for name in names if state[name]] or names
            state = state | dict.fromkeys(choices) | dict.fromkeys(chosen[:1], value)
        return state


def _with_details(record: Record, driver: Driver, op: Operation) -> Record:
    """Try once to read the entry's details. If that fails, the next refresh gets them."""
    with suppress(RoutekeeperError):
        kind = driver.slots.kinds[record.slot.kind]
        seen = kind.occupant(record.slot, replace(op, timeout_seconds=0))
        if seen and seen.points_to(record.target):
            return replace(record, details=seen.details_over(record.details))
    return record


def _fitting(choices: Mapping[str, Parser], part: str) -> Iterator[tuple[str, str]]:
    """Yield each argument that `part` is a valid value of, with the parsed value."""
    for name, parse in choices.items():
        with suppress(ValueError):
            yield name, parse(part)
