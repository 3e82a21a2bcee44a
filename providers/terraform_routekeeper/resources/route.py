"""`routekeeper_route`, whose `instance_id` is a target or else, as in `aws_route`, an output."""

from routekeeper.ec2.kinds.route import ROUTE, STATIC_ORIGIN
from routekeeper.model.slots import Record
from routekeeper.model.values import APPLIANCES, UNKNOWN, is_unset, prefix_of
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Plan, Stored
from routekeeper.timing.operation import Operation
from terraform_routekeeper.resources.single import Single
from terraform_routekeeper.schema import OPTIONAL_OUTPUT
from terraform_routekeeper.state import State

_INSTANCE = "instance_id"


class Route(Single):
    _read_details = ()

    def __init__(self) -> None:
        super().__init__(ROUTE, "aws_route", "rtb-1_10.9.0.0/16", "origin", "instance_owner_id")
        self.schema[_INSTANCE] = OPTIONAL_OUTPUT

    def proposal(self, prior: State | None, proposed: State, config: State) -> State:
        proposed = super().proposal(prior, proposed, config)
        if not _has_other_target(proposed):
            return proposed
        # Under ignore_changes, the configuration has what state has as an output.
        if not (prior and _has_other_target(prior) and config[_INSTANCE] == prior[_INSTANCE]):
            ROUTE.parse(config)
        return proposed | {_INSTANCE: config[_INSTANCE]}

    def written(
        self, planned: State, stored: Stored, driver: Driver, op: Operation
    ) -> State | None:
        state = super().written(planned, stored, driver, op)
        is_promised = planned[_INSTANCE] is not UNKNOWN and _has_other_target(planned)
        # After a failure the target may be the old one, an instance.
        if state and is_promised and _has_other_target(state):
            return state | {_INSTANCE: planned[_INSTANCE]}
        return state

    def _lacks_outputs(self, record: Record) -> bool:
        return prefix_of(record.target) in APPLIANCES

    def _given(self, state: State) -> State:
        return state | {_INSTANCE: None} if _has_other_target(state) else state

    def _plan_outputs(self, prior: State, planned: State, plan: Plan) -> State:
        planned = super()._plan_outputs(prior, planned, plan)
        if plan.is_empty and is_unset(planned[_INSTANCE]):
            return planned | {_INSTANCE: prior[_INSTANCE]}
        return _with_instance(planned, UNKNOWN)

    def _show(self, state: State, stored: Stored) -> State | None:
        if not (shown := super()._show(state, stored)):
            return None
        [record] = stored.records.values()
        outputs = {
            "origin": shown["origin"] or STATIC_ORIGIN,
            "instance_owner_id": shown["instance_owner_id"] or "",
        }
        return _with_instance(self._given(shown), record.details.get(_INSTANCE, "")) | outputs


def _has_other_target(state: State) -> bool:
    return any(not is_unset(state.get(name)) for name in ROUTE.targets if name != _INSTANCE)


def _with_instance(state: State, output: object) -> State:
    return state | {_INSTANCE: output} if state.get(_INSTANCE) is None else state
