"""One provider configuration: Terraform's calls, as the rules' plan, apply, refresh and delete."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.terms import EngineTerms
from routekeeper.model.values import UNKNOWN
from routekeeper.rules.driver import Driver
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.plan import Stored, plan
from routekeeper.run import Run
from routekeeper.timing.operation import Operation
from terraform_routekeeper.config import read_config
from terraform_routekeeper.handover import Handover
from terraform_routekeeper.mocks import is_mocked
from terraform_routekeeper.resources import resource_types
from terraform_routekeeper.resources.base import Resource, timeouts_of
from terraform_routekeeper.state import State, load

Say = Callable[[str], None]

_TERMS = EngineTerms(
    if_ours=(
        "If it is yours under an old address, add a moved block from that address, or if state no "
        "longer has that, keep the old target for one apply."
    ),
    take_over='set on_conflict = "replace"',
    timeout="timeout_seconds, or the resource's timeouts",
    refresh="An apply",
    region="region in the routekeeper provider block",
    placement="Copy the region and the credentials of the aws provider block to routekeeper's.",
    table_in_use=(
        "Move what uses it to another table and apply again, or declare it again. If another "
        "provider's association is to follow it, add a moved block for a rename, or lifecycle "
        "{ create_before_destroy = true } for a replacement."
    ),
)
_TAINTED = (
    "What was written is in state, and Terraform marks the resource as tainted. Fix the error and "
    "apply again, which replaces it, or run `untaint` on it first to update it in place."
)
_UNSEEN = (
    "The {} is replaced, as the plan does not know where it will be. If that turns out the same, "
    "it is deleted and made again, and its traffic has a gap. Give it a value that the plan "
    "knows. With lifecycle {{ create_before_destroy = true }} it has no gap."
)


class Planned(NamedTuple):
    state: State | None
    replaced_by: Sequence[str]
    private: bytes
    warnings: Sequence[str] = ()


class Applied(NamedTuple):
    state: State | None
    errors: Sequence[Exception] = ()


class Provider:
    def __init__(self, config: State, new_run: Callable[..., Run], data_folder: Path) -> None:
        self._aws, settings, tagging, self._can_connect = read_config(config)
        self._types = resource_types(tagging)
        self._run = new_run(settings, tagging.ignored, _TERMS, ledger=Ledger(deletes_last=False))
        self._handover = Handover(self._run, data_folder / "routekeeper")

    def upgrade(self, type_: str, raw: State) -> State:
        """Terraform starts with this for every resource that it takes from state."""
        resource = self._types[type_]
        if is_mocked(state := resource.complete(raw)):
            return state
        self._handover.sight(stored := load(state))
        was_read = state["account_id"] is not None
        # An earlier release stored fewer outputs, and states that a refresh would change.
        return (was_read and resource.storing(state, stored)) or state

    def plan(
        self, type_: str, prior: State | None, proposed: State | None, config: State, private: bytes
    ) -> Planned:
        resource = self._types[type_]
        stored, declarer = load(prior) if prior else None, self._handover.declarer(private)
        if proposed is None:
            return Planned(None, (), self._handover.plan(declarer, stored, None, stays=False))
        proposed = resource.proposal(prior, proposed, config)
        replaced_by = self._replaced_by(resource, prior, proposed) if prior else []
        if self._can_connect and (self._aws.allowed_accounts or self._aws.forbidden_accounts):
            self._driver(Arguments(proposed).optional("region", values.region))
        if prior is None or replaced_by:
            planned = resource.as_new(proposed)
            declared = resource.declared(planned)
            writes = plan(declared, None, self._run.ignored_tags)
        else:
            writes = plan(resource.declared(proposed, prior), stored, self._run.ignored_tags)
            planned = resource.as_updated(prior, proposed, writes)
            # An apply that has no notes must be shown this resource before it deletes the other.
            if planned == prior and self._handover.is_shared(load(prior)):
                planned = planned | {"records": UNKNOWN}
            declared = resource.declared(planned)
        for slot in resource.claims(planned, declared):
            self._run.ledger.declare(slot, declarer)
        stays = bool(prior and not replaced_by)
        private = self._handover.plan(declarer, stored, declared, stays=stays)
        unseen = self._handover.unseen(stored, declared) if stored and replaced_by else []
        warnings = [*writes.gaps, *(_UNSEEN.format(slot) for slot in unseen)]
        return Planned(resource.naming_writes(planned, writes), replaced_by, private, warnings)

    def write(self, type_: str, prior: State | None, planned: State, say: Say) -> Applied:
        resource = self._types[type_]
        driver, op = self._begin(planned, "update" if prior else "create", say)
        prior = prior and resource.inherited(prior, driver, op)
        if prior and prior["records"] is None:
            self._run.ledger.fate(prior["id"]).is_inherited = True
        declared, stored = resource.declared(planned, prior), load(prior) if prior else None
        self._handover.before_write(stored, declared)
        result = driver.apply(plan(declared, stored, self._run.ignored_tags), "", op)
        errors = list(result.errors)
        if errors and not prior:
            if result.stored == Stored():
                return Applied(None, errors)
            errors.append(RoutekeeperError(_TAINTED))
        return Applied(resource.written(planned | _home(driver), result.stored, driver, op), errors)

    def read(self, type_: str, state: State, say: Say) -> State | None:
        resource = self._types[type_]
        driver, op = self._begin(state, "read", say)
        state = resource.inherited(state, driver, op)
        return resource.storing(state | _home(driver), driver.refresh(load(state), op))

    def delete(self, type_: str, state: State, private: bytes, say: Say) -> Applied:
        resource = self._types[type_]
        driver, op = self._begin(state, "delete", say)
        stored = load(resource.inherited(state, driver, op))
        result = driver.delete(self._handover.before_delete(stored, private), "", op)
        left = resource.storing(state | _home(driver), result.stored) if result.errors else None
        return Applied(left, result.errors)

    def find(self, type_: str, import_id: str, say: Say) -> State:
        identifier, _, region = import_id.partition("@")
        driver, op = self._begin({"region": region}, "read", say)
        found = self._types[type_].find(identifier, driver, op)
        return self._types[type_].complete(found | {"actual_region": driver.region})

    def close(self) -> None:
        self._handover.close()

    def _replaced_by(self, resource: Resource, prior: State, proposed: State) -> list[str]:
        asked, actual = (
            Arguments(proposed).optional("region", values.region),
            prior["actual_region"],
        )
        if proposed["region"] is UNKNOWN or (asked and actual and asked != actual):
            return ["region"]
        return resource.replaced_by(prior, proposed, lambda: self._driver(asked).region)

    def _begin(self, state: State, verb: str, say: Say) -> tuple[Driver, Operation]:
        """In the region where the resource is, else where it asks to be, else the provider's."""
        given = Arguments(state)
        region = given.optional("actual_region", str) or given.optional("region", values.region)
        given.raise_problems()
        driver = self._driver(region, given.optional("account_id", str))
        return driver, self._run.operation(say, timeouts_of(state.get("timeouts") or {}).get(verb))

    def _driver(self, region: str | None, account_id: str | None = None) -> Driver:
        if not self._can_connect:
            raise RoutekeeperError(
                "The provider block depends on a value that is only known after apply, so EC2 "
                "cannot be read yet. Apply what it depends on first, with -target."
            )
        return self._run.driver(replace(self._aws, region=region or self._aws.region), account_id)


def _home(driver: Driver) -> State:
    return {"actual_region": driver.region, "account_id": driver.account_id}
