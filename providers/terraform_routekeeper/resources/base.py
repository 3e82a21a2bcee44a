"""What every resource type supplies: a translation between its attributes and the rules."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import replace

from routekeeper.ec2.kinds.route import READ_DETAILS
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.slots import Details, Slot
from routekeeper.model.values import UNKNOWN
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Declared, Plan, Stored
from routekeeper.rules.records import to_text
from routekeeper.timing.operation import Operation
from terraform_routekeeper.resources.outputs import planned_states, steady
from terraform_routekeeper.schema import (
    COMPUTED,
    OPTIONAL_OUTPUT,
    STRING_MAP,
    Attribute,
    Block,
    Schema,
    strings,
)
from terraform_routekeeper.state import State

_TIMEOUTS = strings("create", "update", "delete")
_COMMON: Schema = {
    "region": OPTIONAL_OUTPUT,
    "on_conflict": Attribute(),
    "timeouts": Block(_TIMEOUTS, "SINGLE"),
    "id": COMPUTED,
    "actual_region": COMPUTED,
    "account_id": COMPUTED,
    # It repeats the targets, and Terraform does not tell a provider which of those are sensitive.
    "records": Attribute(STRING_MAP, "computed", sensitive=True),
}


class Resource(ABC):
    # Stored with no output to show them, they would make the first refresh look like drift.
    _read_details: Collection[str] = READ_DETAILS

    def __init__(self, schema: Schema, aws_type: str | None = None) -> None:
        self.schema = {**schema, **_COMMON}
        self._aws_type = aws_type

    @abstractmethod
    def find(self, import_id: str, driver: Driver, op: Operation) -> State:
        """The arguments of what `import_id` names. The read that follows makes its records."""

    @abstractmethod
    def replaced_by(self, prior: State, proposed: State, region: Callable[[], str]) -> list[str]:
        """`region` tells where a new resource would go."""

    @abstractmethod
    def _declare(self, arguments: Arguments, prior: State | None) -> Declared: ...

    @abstractmethod
    def _plan_outputs(self, prior: State, planned: State, plan: Plan) -> State:
        """`planned` with the outputs that an update may change made unknown."""

    @abstractmethod
    def _show(self, state: State, stored: Stored) -> State | None:
        """`state` with its arguments and outputs true to `stored`, or None if nothing is left."""

    def _from_aws(self, source: State) -> State:
        """The arguments in the state of its AWS counterpart, if it has one."""
        raise NotImplementedError

    def _given(self, state: State) -> State:
        """Without the outputs that could pass for arguments."""
        return state

    def _details(self, state: State) -> Details:
        """What its outputs tell of an entry that has no record yet."""
        return {}

    def complete(self, state: State) -> State:
        return {name: state.get(name) for name in self.schema}

    def declared(self, state: State, prior: State | None = None) -> Declared:
        """Raises BadInput with every problem in the arguments."""
        arguments = Arguments(self._given(state))
        arguments.optional("region", values.region)
        arguments.optional("timeouts", timeouts_of)
        take_over = arguments.optional("on_conflict", values.on_conflict) == "replace"
        declared = self._declare(arguments, prior)
        arguments.raise_problems()
        return replace(declared, take_over=take_over, ignore_target=None)

    def claims(self, state: State, declared: Declared) -> list[Slot]:
        """What no other resource may declare."""
        return list(declared.known_targets)

    def proposal(self, prior: State | None, proposed: State, config: State) -> State:
        """Terraform proposes an optional output's last value, which nobody has asked for."""
        posing = (
            n for n, a in self.schema.items() if isinstance(a, Attribute) and a.poses_as_output
        )
        return proposed | {name: config[name] for name in ("region", *posing)}

    def as_new(self, proposed: State) -> State:
        return proposed | {
            name: UNKNOWN
            for name, part in self.schema.items()
            if isinstance(part, Attribute) and part.is_output(proposed[name])
        }

    def as_updated(self, prior: State, proposed: State, plan: Plan) -> State:
        outputs: State = {"records": UNKNOWN}
        if proposed["region"] is None:
            outputs["region"] = UNKNOWN if prior["region"] is None else prior["region"]
        if prior["account_id"] is None:
            # Moved here under -refresh=false, so the apply does what the read would have.
            outputs |= {"account_id": UNKNOWN, "actual_region": prior["actual_region"] or UNKNOWN}
        elif plan.is_empty:
            outputs["records"] = prior["records"]
        elif plan.is_certain:
            outputs["records"] = {
                slot.id: UNKNOWN if slot in plan.writes else prior["records"][slot.id]
                for slot in plan.declared.targets
            }
        return self._plan_outputs(prior, proposed | outputs, plan)

    def naming_writes(self, planned: State, plan: Plan) -> State:
        return planned | {"states": planned_states(plan)} if "states" in self.schema else planned

    def inherited(self, state: State, driver: Driver, op: Operation) -> State:
        """`state` with records, which one that was imported or moved here lacks.

        If it came with no entries, its records stay null until an update declares some.
        """
        if state["records"] is not None:
            return state
        records = {
            slot.id: to_text(driver.slots.inherit(slot, target, self._details(state), op))
            for slot, target in self.declared(state).targets.items()
        }
        return state | {"records": records or None}

    def written(
        self, planned: State, stored: Stored, driver: Driver, op: Operation
    ) -> State | None:
        return self.storing(planned, stored)

    def storing(self, state: State, stored: Stored) -> State | None:
        stored = steady(stored, self._read_details)
        if state["region"] in (None, UNKNOWN):
            state = state | {"region": state["actual_region"]}
        shown = self._show(state, stored)
        records = {slot.id: to_text(record) for slot, record in stored.records.items()}
        stays_null = state["records"] is None and not records
        return shown and self.complete(shown) | {"records": None if stays_null else records}

    def move(self, source_type: str, source: State) -> State:
        """Terraform may not have configured the provider yet, so this cannot call EC2."""
        if source_type != self._aws_type:
            raise RoutekeeperError(
                f"This resource cannot take the state of {source_type}. Replace the moved block "
                "with a removed block that has destroy = false; the apply adopts what exists."
            )
        given = source.get("timeouts")
        timeouts = given and {verb: given.get(verb) for verb in _TIMEOUTS}
        common = {"actual_region": source.get("region"), "timeouts": timeouts}
        return self.complete(self._from_aws(source) | common)


def timeouts_of(block: State) -> dict[str, float]:
    given = Arguments(block).given
    return {verb: values.duration(each) for verb, each in given.items() if each is not UNKNOWN}
