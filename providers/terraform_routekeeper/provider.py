"""One provider configuration: Terraform's calls, as the rules' plan, apply, refresh and delete."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple
from uuid import uuid4

from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.values import UNKNOWN
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.plan import Stored, plan
from routekeeper.rules.resource import Keeper, Result
from routekeeper.run import Run
from routekeeper.timing.operation import Operation
from terraform_routekeeper.config import read_config
from terraform_routekeeper.resources.base import Resource, timeouts_of
from terraform_routekeeper.state import State, has_unknown, load

Say = Callable[[str], None]

_TAINTED = (
    "What was written is in state, and Terraform marks the resource as tainted. Fix the error and "
    "apply again, which replaces it, or run `untaint` on it first to update it in place."
)


class Planned(NamedTuple):
    state: State
    replaced_by: Sequence[str]
    # Terraform hands this to a replacement's second plan and to its delete, and never to state.
    # That is the only sign that those calls are about one resource.
    private: bytes


class Applied(NamedTuple):
    state: State | None
    errors: Sequence[Exception] = ()


class Provider:
    def __init__(self, config: State, new_run: Callable[..., Run]) -> None:
        self._aws, settings = read_config(config)
        self._is_known = not has_unknown(config)
        self._run = new_run(settings, ledger=Ledger(deletes_last=False))

    def plan(
        self, resource: Resource, prior: State | None, proposed: State, private: bytes
    ) -> Planned:
        replaced_by = self._replaced_by(resource, prior, proposed) if prior else []
        if prior is None or replaced_by:
            planned = resource.as_new(proposed)
        else:
            writes = plan(resource.declared(proposed, prior), load(prior), self._run.ignored_tags)
            planned = resource.as_updated(prior, proposed, writes)
        declarer = json.loads(private or "{}").get("declarer") or uuid4().hex
        for slot in resource.claims(planned):
            self._run.ledger.declare(slot, declarer)
        note = {"declarer": declarer, "slot_ids": [s.id for s in resource.takes_over(planned)]}
        return Planned(planned, replaced_by, json.dumps(note).encode())

    def write(self, resource: Resource, prior: State | None, planned: State, say: Say) -> Applied:
        keeper, op = self._begin(planned, "update" if prior else "create", say)
        prior = prior and resource.inherited(prior, keeper, op)
        declared = resource.declared(planned, prior)
        stored = load(prior) if prior else None
        result = keeper.apply(plan(declared, stored, self._run.ignored_tags), "", op)
        if result.errors and not prior:
            if result.stored == Stored():
                return Applied(None, result.errors)
            result.errors.append(RoutekeeperError(_TAINTED))
        return _applied(resource, planned, result, keeper)

    def read(self, resource: Resource, state: State, say: Say) -> State | None:
        keeper, op = self._begin(state, "read", say)
        state = resource.inherited(state, keeper, op)
        return resource.storing(state, keeper.refresh(load(state), op), keeper)

    def delete(self, resource: Resource, state: State, private: bytes, say: Say) -> Applied:
        keeper, op = self._begin(state, "delete", say)
        successor = json.loads(private or "{}").get("slot_ids", ())
        result = keeper.delete(load(resource.inherited(state, keeper, op)), "", op, successor)
        return _applied(resource, state, result, keeper) if result.errors else Applied(None)

    def find(self, resource: Resource, import_id: str, say: Say) -> State:
        identifier, _, region = import_id.partition("@")
        keeper, op = self._begin({"region": region}, "read", say)
        found = resource.find(identifier, keeper, op)
        return resource.complete(found | {"actual_region": keeper.region})

    def _replaced_by(self, resource: Resource, prior: State, proposed: State) -> list[str]:
        asked, actual = (
            Arguments(proposed).optional("region", values.region),
            prior["actual_region"],
        )
        if proposed["region"] is UNKNOWN or (asked and actual and asked != actual):
            return ["region"]
        return resource.replaced_by(prior, proposed, lambda: self._keeper(asked).region)

    def _begin(self, state: State, verb: str, say: Say) -> tuple[Keeper, Operation]:
        """In the region where the resource is, else where it asks to be, else the provider's."""
        given = Arguments(state)
        region = given.optional("actual_region", str) or given.optional("region", values.region)
        given.raise_problems()
        keeper = self._keeper(region, given.optional("account_id", str))
        return keeper, self._run.operation(say, timeouts_of(state.get("timeouts") or {}).get(verb))

    def _keeper(self, region: str | None, account_id: str | None = None) -> Keeper:
        if not self._is_known:
            raise RoutekeeperError(
                "The provider block depends on a value that is only known after apply, so EC2 "
                "cannot be read yet. Apply what it depends on first, with -target."
            )
        return self._run.keeper(replace(self._aws, region=region or self._aws.region), account_id)


def _applied(resource: Resource, state: State, result: Result, keeper: Keeper) -> Applied:
    return Applied(resource.storing(state, result.stored, keeper), result.errors)
