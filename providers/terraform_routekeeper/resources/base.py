"""Defines what every resource type supplies, and the planning that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import replace

from routekeeper.ec2.kinds.route import READ_DETAILS
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.secrets import hiding, texts_in
from routekeeper.model.slots import Details, Slot
from routekeeper.model.values import UNKNOWN
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Declared, Plan, Stored
from routekeeper.rules.records import to_text
from routekeeper.timing.operation import Operation
from terraform_routekeeper.resources.outputs import planned_states, without_transients
from terraform_routekeeper.schema import (
    BOOL,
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
    "delete_adopted": Attribute(BOOL),
    "timeouts": Block(_TIMEOUTS, "SINGLE"),
    "id": COMPUTED,
    "actual_region": COMPUTED,
    "account_id": COMPUTED,
    # The records repeat the targets, and Terraform does not say which of those are sensitive.
    "records": Attribute(STRING_MAP, "computed", sensitive=True),
}


class Resource(ABC):
    """Translates between one resource type's attributes and the rules' declarations and records."""

    # No output shows these, so storing them would make the first refresh look like drift.
    _unstored_details: Collection[str] = READ_DETAILS

    def __init__(self, type_name: str, schema: Schema, aws_type: str | None = None) -> None:
        """Take `aws_type` as the AWS provider's type whose state a moved block can bring here."""
        self.type_name = type_name
        self.schema = {**schema, **_COMMON}
        self._aws_type = aws_type

    @abstractmethod
    def find(self, import_id: str, driver: Driver, op: Operation) -> State:
        """Return the arguments of what `import_id` names. The next refresh makes its records."""

    @abstractmethod
    def replaced_by(self, prior: State, proposed: State, region: Callable[[], str]) -> list[str]:
        """Return the arguments that force a replacement. `region` gives a new object's region."""

    @abstractmethod
    def _declare(self, arguments: Arguments, prior: State | None) -> Declared:
        """Read the type's own arguments, and add any problem to `arguments`."""

    @abstractmethod
    def _plan_outputs(self, prior: State, planned: State, plan: Plan) -> State:
        """Return `planned`, with each output that the update may change made unknown."""

    @abstractmethod
    def _show(self, state: State, stored: Stored) -> State | None:
        """Set the arguments and outputs from `stored`. Return None if nothing is left."""

    def can_change_slot(self, prior: State, proposed: State) -> bool:
        """Tell whether an update can do the job of the replacement that `replaced_by` asks for."""
        return False

    def warnings(self, plan: Plan) -> list[str]:
        """Return what a reviewer must know of the plan, and cannot see in its attributes."""
        return plan.gaps + _deletes_in_old_tables(plan)

    def _from_aws(self, source: State) -> State:
        """Return the arguments in the state of the AWS provider's resource."""
        raise NotImplementedError

    def _arguments_in(self, state: State) -> State:
        """Return `state` without any output that could be taken for an argument."""
        return state

    def _details_in(self, state: State) -> Details:
        """Return what the outputs tell of an entry that has no record yet."""
        return {}

    def _route_targets_in(self, state: State) -> list[object]:
        """Return the targets of the routes that `state` declares, as they were typed."""
        return []

    def hiding_targets(self, *states: State | None) -> AbstractContextManager[None]:
        """Keep routes' targets out of messages, as Terraform does not say which are sensitive."""
        return hiding(texts_in([self._route_targets_in(state) for state in states if state]))

    def complete(self, state: State) -> State:
        """Return exactly the schema's attributes, with null for any that `state` lacks."""
        return {name: state.get(name) for name in self.schema}

    def declared(self, state: State, prior: State | None = None) -> Declared:
        """Return what the arguments ask for, or raise BadInput with every problem in them."""
        arguments = Arguments(self._arguments_in(state))
        arguments.optional("region", values.region)
        arguments.optional("timeouts", timeouts_of)
        take_over = arguments.optional("on_conflict", values.on_conflict) == "replace"
        with self.hiding_targets(state):
            declared = self._declare(arguments, prior)
        arguments.raise_problems()
        return replace(declared, take_over=take_over, ignore_target=None)

    def exclusive_slots(self, state: State, declared: Declared) -> list[Slot]:
        """Return the slots that no other resource may declare."""
        return list(declared.known_targets)

    def corrected_proposal(self, prior: State | None, proposed: State, config: State) -> State:
        """Undo Terraform's habit of proposing the last value of an argument that is now unset."""
        corrected = proposed | {"region": config["region"]}
        for name, part in self.schema.items():
            if isinstance(part, Attribute) and part.poses_as_output:
                corrected[name] = config[name]
        return corrected

    def plan_create(self, proposed: State) -> State:
        """Return the planned state of a new object, whose outputs are all unknown."""
        return proposed | {
            name: UNKNOWN
            for name, part in self.schema.items()
            if isinstance(part, Attribute) and part.is_output(proposed[name])
        }

    def plan_update(self, prior: State, proposed: State, plan: Plan) -> State:
        """Return the planned state of an object that stays, or `prior` if nothing changes."""
        outputs: State = {"records": UNKNOWN}
        if proposed["region"] is None:
            outputs["region"] = UNKNOWN if prior["region"] is None else prior["region"]
        if prior["account_id"] is None:
            # The object moved here under -refresh=false, so the apply fills in what a read would.
            outputs |= {"account_id": UNKNOWN, "actual_region": prior["actual_region"] or UNKNOWN}
        elif plan.is_empty:
            outputs["records"] = prior["records"]
        elif plan.is_certain:
            outputs["records"] = {
                slot.id: UNKNOWN if slot in plan.writes else prior["records"][slot.id]
                for slot in plan.declared.targets
            }
        return self._plan_outputs(prior, proposed | outputs, plan)

    def with_planned_states(self, planned: State, plan: Plan) -> State:
        """Make a set's `states` output show which entries the apply will write or delete."""
        return planned | {"states": planned_states(plan)} if "states" in self.schema else planned

    def with_inherited_records(self, state: State, driver: Driver, op: Operation) -> State:
        """Make records for an object that was imported or moved here, and so has none.

        If the object came with no entries, its records stay null until an update declares some.
        """
        if state["records"] is not None:
            return state
        records = {
            slot.id: to_text(driver.slots.inherit(slot, target, self._details_in(state), op))
            for slot, target in self.declared(state).targets.items()
        }
        return state | {"records": records or None}

    def state_after_write(
        self, planned: State, stored: Stored, driver: Driver, op: Operation
    ) -> State | None:
        """Return the state to keep after a create or an update."""
        return self.state_for(planned, stored)

    def state_for(self, state: State, stored: Stored) -> State | None:
        """Return `state` with these records and their outputs, or None if nothing is left."""
        stored = without_transients(stored, self._unstored_details)
        if state["region"] in (None, UNKNOWN):
            state = state | {"region": state["actual_region"]}
        if not (shown := self._show(state, stored)):
            return None
        records = {slot.id: to_text(record) for slot, record in stored.records.items()}
        stays_null = state["records"] is None and not records
        return self.complete(shown) | {"records": None if stays_null else records}

    def move(self, source_type: str, source: State) -> State:
        """Convert the state of the AWS provider's resource, for a moved block."""
        # Terraform may not have configured the provider yet, so this cannot call EC2.
        if source_type != self._aws_type:
            raise RoutekeeperError(
                f"This resource cannot take the state of {source_type}. Replace the moved block "
                "with a removed block that has destroy = false; the apply adopts what exists."
            )
        given = source.get("timeouts")
        timeouts = given and {verb: given.get(verb) for verb in _TIMEOUTS}
        common = {"actual_region": source.get("region"), "timeouts": timeouts}
        return self.complete(self._from_aws(source) | common)


def _deletes_in_old_tables(plan: Plan) -> list[str]:
    """Name each entry that an update leaves behind, since no plan counts that as a destroy."""
    declared = plan.declared
    if declared.table:
        return []
    is_certain = declared.place or declared.known_targets
    unless = "" if is_certain else ", unless what is not known yet turns out the same"
    left = (slot for slot in plan.removals if slot not in declared.known_targets)
    old = [slot for slot in left if slot.place != declared.place]
    return [f"This update deletes the {slot}{unless}." for slot in old]


def timeouts_of(block: State) -> dict[str, float]:
    """Return the seconds for each verb that a `timeouts` block sets."""
    given = Arguments(block).given
    return {verb: values.duration(each) for verb, each in given.items() if each is not UNKNOWN}
