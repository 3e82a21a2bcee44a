"""What every resource type supplies: a translation between its attributes and the rules."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace

from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.slots import Slot
from routekeeper.model.values import UNKNOWN
from routekeeper.rules.plan import Declared, Plan, Stored
from routekeeper.rules.records import to_text
from routekeeper.rules.resource import Keeper
from routekeeper.timing.operation import Operation
from terraform_routekeeper.schema import STRING_MAP, Attribute, Block, Schema
from terraform_routekeeper.state import State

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


class Resource(ABC):
    def __init__(self, schema: Schema, aws_type: str | None = None) -> None:
        self.schema = {**schema, **_COMMON}
        self._aws_type = aws_type

    @abstractmethod
    def find(self, import_id: str, keeper: Keeper, op: Operation) -> State:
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

    def complete(self, state: State) -> State:
        return {name: state.get(name) for name in self.schema}

    def declared(self, state: State, prior: State | None = None) -> Declared:
        """Raises BadInput with every problem in the arguments."""
        arguments = Arguments(state)
        arguments.optional("region", values.region)
        arguments.optional("timeouts", timeouts_of)
        take_over = arguments.optional("on_conflict", values.on_conflict) == "replace"
        declared = self._declare(arguments, prior)
        arguments.raise_problems()
        return replace(declared, take_over=take_over, ignore_target=None)

    def claims(self, state: State, declared: Declared) -> list[Slot]:
        """What no other resource may declare."""
        return list(declared.known_targets)

    def as_new(self, proposed: State) -> State:
        return proposed | {
            name: UNKNOWN
            for name, part in self.schema.items()
            if isinstance(part, Attribute) and part.use == "computed"
        }

    def as_updated(self, prior: State, proposed: State, plan: Plan) -> State:
        outputs: State = {"records": UNKNOWN}
        if prior["records"] is None:
            # Moved here under -refresh=false, so the apply does what the read would have.
            outputs |= {"account_id": UNKNOWN, "actual_region": prior["actual_region"] or UNKNOWN}
        elif plan.is_certain:
            outputs["records"] = {
                slot.id: UNKNOWN if slot in plan.writes else prior["records"][slot.id]
                for slot in plan.declared.targets
            }
        return self._plan_outputs(prior, proposed | outputs, plan)

    def inherited(self, state: State, keeper: Keeper, op: Operation) -> State:
        """`state` with records, which one that was imported or moved here lacks."""
        if state["records"] is not None:
            return state
        targets = self.declared(state).targets.items()
        records = {s.id: to_text(keeper.slots.inherit(s, target, {}, op)) for s, target in targets}
        return state | {"records": records}

    def storing(self, state: State, stored: Stored, keeper: Keeper) -> State | None:
        shown = self._show(state, stored)
        return shown and self.complete(shown) | {
            "records": {slot.id: to_text(record) for slot, record in stored.records.items()},
            "actual_region": keeper.region,
            "account_id": keeper.account_id,
        }

    def move(self, source_type: str, source: State) -> State:
        """Terraform may not have configured the provider yet, so this cannot call EC2."""
        if source_type != self._aws_type:
            raise RoutekeeperError(
                f"This resource cannot take the state of {source_type}. Replace the moved block "
                "with a removed block that has destroy = false; the apply adopts what exists."
            )
        common = {"actual_region": source.get("region"), "timeouts": source.get("timeouts")}
        return self.complete(self._from_aws(source) | common)


def timeouts_of(block: State) -> dict[str, float]:
    given = Arguments(block).given
    return {verb: values.duration(each) for verb, each in given.items() if each is not UNKNOWN}
