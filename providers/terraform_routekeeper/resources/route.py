"""Defines `routekeeper_route`."""

from routekeeper.ec2.kinds.route import ROUTE, STATIC_ORIGIN
from routekeeper.model.slots import Record
from routekeeper.model.values import APPLIANCES, UNKNOWN, is_unset, prefix_of
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Plan, Stored
from routekeeper.timing.operation import Operation
from terraform_routekeeper.resources.single_entry import SingleEntry
from terraform_routekeeper.schema import OPTIONAL_OUTPUT
from terraform_routekeeper.state import State

_INSTANCE = "instance_id"


class Route(SingleEntry):
    """Manages one route. As in `aws_route`, `instance_id` is either its target or an output."""

    _unstored_details = ()

    def __init__(self) -> None:
        super().__init__(ROUTE, "origin", "instance_owner_id")
        self.schema[_INSTANCE] = OPTIONAL_OUTPUT

    def corrected_proposal(self, prior: State | None, proposed: State, config: State) -> State:
        proposed = super().corrected_proposal(prior, proposed, config)
        if not _has_other_target(proposed):
            return proposed
        # Under ignore_changes, Terraform copies the output into the configuration.
        is_copy = prior and _has_other_target(prior) and config[_INSTANCE] == prior[_INSTANCE]
        if not is_copy:
            ROUTE.parse(config)  # raises if `instance_id` is configured beside another target
        return proposed | {_INSTANCE: config[_INSTANCE]}

    def state_after_write(
        self, planned: State, stored: Stored, driver: Driver, op: Operation
    ) -> State | None:
        state = super().state_after_write(planned, stored, driver, op)
        was_planned = planned[_INSTANCE] is not UNKNOWN and _has_other_target(planned)
        # After a failure the target may be the old one, an instance.
        if state and was_planned and _has_other_target(state):
            return state | {_INSTANCE: planned[_INSTANCE]}
        return state

    def can_change_slot(self, prior: State, proposed: State) -> bool:
        # An update writes the route in its new table first, so that a subnet can follow it there.
        has_same_destination = self._parse(proposed).key == self._parse(prior).key
        return has_same_destination or super().can_change_slot(prior, proposed)

    def _lacks_outputs(self, record: Record) -> bool:
        return prefix_of(record.target) in APPLIANCES

    def _arguments_in(self, state: State) -> State:
        return state | {_INSTANCE: None} if _has_other_target(state) else state

    def _plan_outputs(self, prior: State, planned: State, plan: Plan) -> State:
        planned = super()._plan_outputs(prior, planned, plan)
        if plan.is_empty and is_unset(planned[_INSTANCE]):
            return planned | {_INSTANCE: prior[_INSTANCE]}
        return _with_instance(planned, UNKNOWN)

    def _show(self, state: State, stored: Stored) -> State | None:
        if not (shown := super()._show(state, stored)):
            return None
        record = self._record_to_show(state, stored)
        outputs = {
            "origin": shown["origin"] or STATIC_ORIGIN,
            "instance_owner_id": shown["instance_owner_id"] or "",
        }
        return (
            _with_instance(self._arguments_in(shown), record.details.get(_INSTANCE, "")) | outputs
        )


def _has_other_target(state: State) -> bool:
    """Tell whether an argument other than `instance_id` gives the target."""
    return any(not is_unset(state.get(name)) for name in ROUTE.targets if name != _INSTANCE)


def _with_instance(state: State, output: object) -> State:
    """Set `instance_id` as an output, unless it is set as an argument."""
    return state | {_INSTANCE: output} if state.get(_INSTANCE) is None else state
