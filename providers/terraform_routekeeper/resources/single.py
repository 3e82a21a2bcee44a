"""The resources that are exactly one slot, such as a route or an association."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from routekeeper.errors import RoutekeeperError
from routekeeper.model.arguments import Arguments
from routekeeper.model.signatures import Declaration, Signature
from routekeeper.model.slots import Details, Record
from routekeeper.model.values import BLACKHOLE, UNKNOWN, Parser
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Declared, Plan, Stored
from routekeeper.timing.operation import Operation
from terraform_routekeeper.resources.base import Resource
from terraform_routekeeper.resources.imports import found_in
from terraform_routekeeper.schema import BOOL, COMPUTED, STRING, Attribute
from terraform_routekeeper.state import State


class Single(Resource):
    def __init__(
        self, signature: Signature, aws_type: str, import_id: str, *more_outputs: str
    ) -> None:
        """`import_id` is the AWS provider's, with an example of each part."""
        self._signature, self._import_id = signature, import_id
        self._shown_details = (*signature.outputs, *more_outputs)
        self._outputs = {
            **dict.fromkeys(("state", *self._shown_details), COMPUTED),
            "adopted": Attribute(BOOL, "computed"),
        }
        flags = (BLACKHOLE, signature.take_over_flag)
        arguments = {name: Attribute(BOOL if name in flags else STRING) for name in signature.names}
        super().__init__(arguments | self._outputs, aws_type)

    def find(self, import_id: str, driver: Driver, op: Operation) -> State:
        try:
            given = self._parse_import_id(import_id)
        except ValueError as error:
            raise RoutekeeperError(
                f"{import_id!r} is not an import ID of the form {self._import_id}: {error}."
            ) from None
        named = self._signature.read(Arguments(given))
        assert named.slot
        found = found_in(named.slot, named.target, driver, op)
        return {
            **found.details_over({}),
            **self._arguments(self._signature.retarget(given, found.target)),
        }

    def _parse_import_id(self, import_id: str) -> State:
        """Each part shows by its own form which argument it is."""
        signature, separator = self._signature, "/" if "/rtb-" in self._import_id else "_"
        rest = {name: parse for name, parse in signature.keys.items() if name != "destination"}
        groups, parts = [signature.places, rest or signature.targets], import_id.split(separator, 1)
        given: State = {}
        for group in groups:
            if not (fits := [each for part in parts for each in _fitting(group, part)]):
                raise ValueError(f"it has no part for {' or '.join(group)}")
            given |= fits[:1]
        return given

    def _from_aws(self, source: State) -> State:
        return {**self._details(source), **self._arguments(self._given(source))}

    def _details(self, state: State) -> Details:
        return {name: state[name] for name in self._shown_details if state.get(name)}

    def _parse(self, state: State) -> Declaration:
        return self._signature.parse(self._given(state))

    def _arguments(self, given: State) -> State:
        declaration = self._signature.parse(given)
        assert declaration.slot
        return {**declaration.canonical, "id": declaration.slot.id}

    def _declare(self, arguments: Arguments, prior: State | None) -> Declared:
        return Declared([self._signature.read(arguments)])

    def replaced_by(self, prior: State, proposed: State, region: Callable[[], str]) -> list[str]:
        if self._parse(prior).slot == self._parse(proposed).slot:
            return []
        return [*self._signature.places, *self._signature.keys]

    def _plan_outputs(self, prior: State, planned: State, plan: Plan) -> State:
        before, after = self._parse(prior).canonical, self._parse(planned).canonical
        respelled = {name: prior[name] for name in after if before.get(name) == after[name]}
        return planned | respelled | dict.fromkeys(() if plan.is_empty else self._outputs, UNKNOWN)

    def written(
        self, planned: State, stored: Stored, driver: Driver, op: Operation
    ) -> State | None:
        if planned["state"] is UNKNOWN:
            lacking = filter(self._lacks_outputs, stored.records.values())
            stored = Stored({**stored.records, **{r.slot: _read(r, driver, op) for r in lacking}})
        return super().written(planned, stored, driver, op)

    def _lacks_outputs(self, record: Record) -> bool:
        """As when a propagation was there already: EC2's refusal says no more."""
        return not all(name in record.details for name in self._signature.outputs)

    def _show(self, state: State, stored: Stored) -> State | None:
        if not stored.records:
            return None
        [record] = stored.records.values()
        if record.target != self._parse(state).target:
            state = self._signature.retarget(state, record.target)
        details = {name: record.details.get(name) for name in self._shown_details}
        outputs = {"id": record.slot.id, "state": record.state, "adopted": record.adopted}
        return state | details | outputs


def _read(record: Record, driver: Driver, op: Operation) -> Record:
    """One try at what only a read tells. If that fails, a refresh will see it."""
    with suppress(RoutekeeperError):
        kind = driver.slots.kinds[record.slot.kind]
        seen = kind.occupant(record.slot, replace(op, timeout_seconds=0))
        if seen and seen.points_to(record.target):
            return replace(record, details=seen.details_over(record.details))
    return record


def _fitting(group: Mapping[str, Parser], part: str) -> Iterator[tuple[str, str]]:
    for name, parse in group.items():
        with suppress(ValueError):
            yield name, parse(part)
