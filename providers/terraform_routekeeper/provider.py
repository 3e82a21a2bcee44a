"""Translates Terraform's calls into the rules' plan, apply, refresh and delete."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import NamedTuple
from uuid import uuid4

from routekeeper.ec2.client import TEXT_LEFT_OUT
from routekeeper.errors import Ec2Error, RoutekeeperError
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.slots import Slot
from routekeeper.model.terms import EngineTerms
from routekeeper.model.values import UNKNOWN
from routekeeper.rules import young_drift
from routekeeper.rules.declarations import Declarations
from routekeeper.rules.driver import Driver
from routekeeper.rules.intent import Unknown
from routekeeper.rules.plan import Declared, Plan, Stored, plan
from routekeeper.rules.result import Result
from routekeeper.run import Run
from routekeeper.timing.operation import Operation
from terraform_routekeeper.config import read_config
from terraform_routekeeper.configured import WrittenConfigs, with_drift_to_write
from terraform_routekeeper.engine_command import EngineCommand
from terraform_routekeeper.mocks import is_mocked
from terraform_routekeeper.notes.changes import Change, PrivateData, object_id_of
from terraform_routekeeper.notes.folder import NotesFolder
from terraform_routekeeper.notes.intent import NotesIntent
from terraform_routekeeper.notes.recorder import PlanRecorder, ResourcePlan
from terraform_routekeeper.readiness import wait_for_writes
from terraform_routekeeper.resources import resource_types
from terraform_routekeeper.resources.base import Resource, timeouts_of
from terraform_routekeeper.state import State, deletes_adopted, load, with_records

Say = Callable[[str], None]

_TERMS = EngineTerms(
    if_ours=(
        "If it is yours under an old address, add a moved block from that address, or if state no "
        "longer has that, keep the old target for one apply."
    ),
    take_over='set on_conflict = "replace"',
    delete_adopted="delete_adopted = true",
    timeout="timeout_seconds, or the resource's timeouts",
    refresh="An apply",
    region="region in the routekeeper provider block",
    placement="Copy the region and the credentials of the aws provider block to routekeeper's.",
    table_in_use=(
        "Move what uses it to another table and apply again, or declare it again. Terraform "
        "updates another provider's association only after this delete, so that takes two applies: "
        "first keep the table, its routes and their targets, and change only the association; "
        "then drop them. For a rename, add a moved block instead, and for a replacement, lifecycle "
        "{ create_before_destroy = true }."
    ),
)
_TAINTED = (
    "What was written is in state, and Terraform marks the resource as tainted. Fix the error and "
    "apply again, which replaces it, or run `untaint` on it first to update it in place."
)
_UNKNOWN_SLOT = (
    "The {} is replaced, as the plan does not know where it will be. If that turns out the same, "
    "it is deleted and made again, and its traffic has a gap. Give it a value that the plan "
    "knows. With lifecycle {{ create_before_destroy = true }} it has no gap."
)
_CHECK_TARGETS = (
    "The ID to check is the target that you declared for {}. It is not shown, as Terraform does "
    "not say which values are sensitive."
)
_CARRY_THE_NOTES = (
    "If you apply this plan elsewhere, carry the folder {folder} with it. The notes there say "
    "which routes stay declared, and without them the apply refuses its deletes."
)
_CANNOT_WRITE_NOTES = (
    "This plan cannot write its notes in {folder}, so its apply will refuse its deletes. Make "
    "that folder writable, or set TF_DATA_DIR."
)


class Planned(NamedTuple):
    """Holds the answer to one plan call."""

    state: State | None
    replaced_by: Sequence[str]
    private: bytes
    warnings: Sequence[str] = ()


class Applied(NamedTuple):
    """Holds the answer to one create, update or delete."""

    state: State | None
    errors: Sequence[Exception] = ()
    # The same records without the outputs, for state to keep if `state` cannot be encoded.
    plain_state: State | None = None


class Provider:
    """Serves one provider configuration, for one plan or one apply."""

    def __init__(
        self,
        config: State,
        new_run: Callable[..., Run],
        data_folder: Path,
        command: EngineCommand,
    ) -> None:
        self._aws, settings, tagging, self._can_connect, self._waits = read_config(config)
        self._types = resource_types(tagging)
        self._run = new_run(settings, tagging.ignored, _TERMS)
        self._command = command
        self._declarations = Declarations()
        self._folder = NotesFolder(data_folder / "routekeeper")
        self._recorder = PlanRecorder(settings)
        self._intent = NotesIntent(self._folder, self._declarations, command.parallelism)
        self._configs = WrittenConfigs()
        self._ignoring_nothing: set[str] = set()  # the IDs of objects in state
        self._first_advice = Lock()  # the first call to give the advice takes this, and keeps it

    @property
    def mark(self) -> bytes:
        """Return the private data for a refreshed object, which tells the apply its plan's ID."""
        # `plan -refresh-only` would count a new mark as drift, in its exit code.
        if self._command.may_be_refresh_only:
            return b""
        return PrivateData(self._recorder.plan_id).encode()

    def upgrade(self, type_name: str, raw: State) -> State:
        """Open an object's stored state. Terraform starts with this for every object."""
        resource = self._types[type_name]
        state = resource.complete(raw)
        if is_mocked(state):
            return state
        self._recorder.add_object(state)
        if state["account_id"] is None:
            return state  # it has moved here, and no refresh has made its records yet
        # An earlier release stored fewer outputs, and states that a refresh would change.
        return resource.state_for(state, load(state)) or state

    def note_config(self, config: State) -> None:
        """Note a resource's configuration, as it is before `ignore_changes`."""
        self._configs.add(config)

    def read(self, type_name: str, state: State, say: Say) -> State | None:
        """Refresh an object, and return None if it is gone."""
        resource = self._types[type_name]
        driver, op = self._begin(state, "read", say)
        with resource.hiding_targets(state):
            state = resource.with_inherited_records(state, driver, op)
            stored = young_drift.refresh(load(state), driver, op)
            fresh = resource.state_for(state | _location(driver), stored)
        if fresh:
            self._recorder.add_object(fresh, self._recorder.plan_id if self.mark else None)
        return fresh

    def plan(
        self,
        type_name: str,
        prior: State | None,
        proposed: State | None,
        config: State | None,
        prior_private: bytes,
    ) -> Planned:
        """Plan one resource, and record that for the notes. `proposed` is None for a delete."""
        private = PrivateData.decode(prior_private)
        resource_id = private.resource_id or uuid4().hex
        if prior:
            self._recorder.add_object(prior, private.plan_id)
        # A replacement is planned twice, the second time as a create.
        stored = load(prior) if prior else self._recorder.prior_of(resource_id)
        if proposed is None or config is None:
            assert prior
            change = Change.to_delete(object_id_of(prior), private.plan_id)
            planned, declared = Planned(None, (), b""), Declared()
        else:
            change = Change.to_write(type_name, prior, private.plan_id, config)
            resource = self._types[type_name]
            with resource.hiding_targets(prior, config):
                planned, declared = self._plan_write(
                    resource, resource_id, prior, proposed, config, change
                )
            if prior and planned.state == prior and self._withdraws_a_slot(declared, change):
                # The apply skips a resource with no change, but only a write withdraws the slot.
                planned = planned._replace(state=prior | {"records": UNKNOWN})
        keeps_object = bool(prior and planned.state and not planned.replaced_by)
        is_unchanged = keeps_object and planned.state == prior
        recorded = ResourcePlan(None if is_unchanged else change, stored, declared, keeps_object)
        self._recorder.add_plan(resource_id, recorded, prior)
        slot_ids = [slot.id for slot in declared.known_targets]
        # The engine drops the warnings of a replacement's second plan call.
        is_second_call = prior is None and bool(private.resource_id)
        advice = [] if is_second_call else self._advice_on_notes(recorded)
        return planned._replace(
            private=PrivateData(self._recorder.plan_id, resource_id, slot_ids, change).encode(),
            warnings=[*planned.warnings, *advice],
        )

    def write(
        self, type_name: str, prior: State | None, planned: State, private: bytes, say: Say
    ) -> Applied:
        """Create or update an object."""
        resource, change = self._types[type_name], PrivateData.decode(private).change
        assert change
        self._intent.narrow_to_change(change)
        driver, op = self._begin(planned, "update" if prior else "create", say)
        stored = None
        if prior:
            prior = resource.with_inherited_records(prior, driver, op)
            stored = load(prior)
            if prior["records"] is None:
                stored = replace(stored, inherited_table_id=prior["id"])
        declared = self._without_unset(resource.declared(planned, prior), change)
        declared = replace(declared, delete_adopted=deletes_adopted(planned, self._run.settings))
        if stored and change.object_id in self._ignoring_nothing:
            stored = with_drift_to_write(stored, declared)
        planned = planned | _location(driver)
        with resource.hiding_targets(prior, planned):
            result = driver.apply(plan(declared, stored, self._run.ignored_tags), self._intent, op)
            if self._waits and not result.errors:
                wait_for_writes(stored or Stored(), result.stored, driver, op)
        after = young_drift.with_former_targets(result.stored, stored or Stored(), driver, op)
        errors = [*result.errors, *_advice_on_hidden_targets(result)]
        if errors and not prior and result.stored == Stored():
            return Applied(None, errors)
        applied = _keeping_records(
            planned, after, errors, lambda: resource.state_after_write(planned, after, driver, op)
        )
        if applied.errors and not prior:
            return applied._replace(errors=[*applied.errors, RoutekeeperError(_TAINTED)])
        return applied

    def delete(self, type_name: str, state: State, private_data: bytes, say: Say) -> Applied:
        """Delete an object. After an error, the answer has what state must still keep."""
        resource, private = self._types[type_name], PrivateData.decode(private_data)
        if private.change and private.plan_id == self._recorder.plan_id:
            # The apply has planned this delete again, as it does for a deposed object.
            self._intent.narrow_to_change(private.change)
        else:
            self._intent.narrow_to_plan(private.plan_id, object_id_of(state))
        driver, op = self._begin(state, "delete", say)
        stored = load(resource.with_inherited_records(state, driver, op))
        # These count as young, so that the replacement writes its target even over a failover.
        for_replacement = {
            slot: replace(record, written_at=driver.times.now(op))
            for slot, record in stored.records.items()
            if slot.id in private.declared_slots and not self._lacks_notes_on(slot)
        }
        stored = replace(stored, records={**stored.records, **for_replacement})
        state = state | _location(driver)
        with resource.hiding_targets(state):
            result = driver.delete(
                stored, self._intent, op, delete_adopted=deletes_adopted(state, self._run.settings)
            )
        if not result.errors:
            return Applied(None)
        return _keeping_records(
            state, result.stored, result.errors, lambda: resource.state_for(state, result.stored)
        )

    def find(self, type_name: str, import_id: str, say: Say) -> State:
        """Return the state of the object that an import names."""
        resource = self._types[type_name]
        identifier, _, region = import_id.partition("@")
        driver, op = self._begin({"region": region}, "read", say)
        found = resource.find(identifier, driver, op)
        return resource.complete(found | {"actual_region": driver.region})

    def close(self) -> None:
        """Save the notes after a plan that can be applied, or discard them after an apply."""
        if self._intent.is_applying:
            self._intent.discard_used_notes()
        elif self._command.is_never_applied:
            return
        elif notes := self._recorder.notes(is_destroy=self._command.destroys):
            self._folder.discard(self._recorder.earlier_plan_ids)
            self._folder.save(notes)

    def _plan_write(
        self,
        resource: Resource,
        resource_id: str,
        prior: State | None,
        proposed: State,
        config: State,
        change: Change,
    ) -> tuple[Planned, Declared]:
        """Plan a create, an update or a replacement."""
        proposed = resource.corrected_proposal(prior, proposed, config)
        replaced_by = self._replaced_by(resource, prior, proposed, change) if prior else []
        if self._can_connect and (self._aws.allowed_accounts or self._aws.forbidden_accounts):
            # Connecting checks the account, so that the wrong one fails the plan.
            self._driver(Arguments(proposed).optional("region", values.region))
        if prior is None or replaced_by:
            planned = resource.plan_create(proposed)
            writes = plan(resource.declared(planned), None, self._run.ignored_tags)
        else:
            stored, wanted = load(prior), resource.declared(proposed, prior)
            if config in self._configs:
                self._ignoring_nothing.add(change.object_id)
                stored = with_drift_to_write(stored, wanted)
            writes = plan(wanted, stored, self._run.ignored_tags)
            planned = resource.plan_update(prior, proposed, writes)
        declared = resource.declared(planned)
        for slot in resource.exclusive_slots(planned, declared):
            self._declarations.add(slot, resource_id)
        self._intent.note_plan(writes)
        warnings = resource.warnings(writes)
        if prior and replaced_by:
            warnings += self._warnings_of_unknown_slots(load(prior), writes)
        planned = resource.with_planned_states(planned, writes)
        return Planned(planned, replaced_by, b"", warnings), declared

    def _warnings_of_unknown_slots(self, prior: Stored, replacement: Plan) -> list[str]:
        """Warn of each entry that a replacement may declare again, too late to stop its delete."""
        declared = replacement.declared
        if declared.table or all(entry.slot for entry in declared.entries):
            return []
        slots = [slot for slot in prior.records if not self._recorder.destroys_table(slot.place)]
        return [_UNKNOWN_SLOT.format(slot) for slot in slots]

    def _advice_on_notes(self, recorded: ResourcePlan) -> list[str]:
        """Say once that the apply needs the notes, if it may come to lack them."""
        if not self._command.may_save_plan:
            return []
        # A tainted resource is planned as a create of the slots that it has in state.
        new_slots = recorded.declared.known_targets.keys() - recorded.prior.records.keys()
        needs_notes = recorded.gives_something_up or any(map(self._recorder.is_in_state, new_slots))
        # The first plan call of a resource does not show that -replace names it.
        needs_notes |= self._command.forces_replacement and recorded.prior != Stored()
        if not needs_notes or not self._first_advice.acquire(blocking=False):
            return []
        advice = _CARRY_THE_NOTES if self._folder.is_writable() else _CANNOT_WRITE_NOTES
        return [advice.format(folder=self._folder.path)]

    def _withdraws_a_slot(self, declared: Declared, change: Change) -> bool:
        """Tell whether a target that the plan did not know has turned out to be unset."""
        return any(entry.target == "" for entry in self._without_unset(declared, change).entries)

    def _without_unset(self, declared: Declared, change: Change) -> Declared:
        """Drop each entry with no target, unless the plan counted on it to have one.

        The rules take such an entry to mean that nothing wants its slot. But when a map sets a
        destination to null, another resource may declare that destination.
        """
        entries = [
            entry
            for entry in declared.entries
            if entry.target != "" or (entry.slot and self._intent.was_undecided(entry.slot, change))
        ]
        return replace(declared, entries=entries)

    def _lacks_notes_on(self, slot: Slot) -> bool:
        return isinstance(self._intent.wants(slot), Unknown)

    def _replaced_by(
        self, resource: Resource, prior: State, proposed: State, change: Change
    ) -> list[str]:
        """Return the arguments whose change needs a replacement."""
        asked = Arguments(proposed).optional("region", values.region)
        actual = prior["actual_region"]
        if proposed["region"] is UNKNOWN or (asked and actual and asked != actual):
            return ["region"]
        names = resource.replaced_by(prior, proposed, lambda: self._driver(asked).region)
        if not names or self._intent.was_planned(change):
            # An update must stay one, whatever its plan's unknown values have turned out to be.
            return []
        # An entry goes before a table that is being replaced, as its VPC may have to go too.
        tables = [r.slot.place if r.slot.key else r.target for r in load(prior).records.values()]
        goes_with_table = any(map(self._recorder.replaces_table, tables))
        if goes_with_table or not resource.can_change_slot(prior, proposed):
            return names
        return [] if self._driver(asked).region == actual else names

    def _begin(self, state: State, verb: str, say: Say) -> tuple[Driver, Operation]:
        """Connect and start a deadline. The object's own region outranks the provider's."""
        given = Arguments(state)
        region = given.optional("actual_region", str) or given.optional("region", values.region)
        given.raise_problems()
        driver = self._driver(region, given.optional("account_id", str))
        timeouts = timeouts_of(state.get("timeouts") or {})
        return driver, self._run.operation(say, timeouts.get(verb))

    def _driver(self, region: str | None, account_id: str | None = None) -> Driver:
        if not self._can_connect:
            raise RoutekeeperError(
                "The provider block depends on a value that is only known after apply, so EC2 "
                "cannot be read yet. Apply what it depends on first, with -target."
            )
        return self._run.driver(replace(self._aws, region=region or self._aws.region), account_id)


def _keeping_records(
    state: State,
    stored: Stored,
    errors: Sequence[Exception],
    with_outputs: Callable[[], State | None],
) -> Applied:
    """Build the answer after a write, so that no error in `with_outputs` can lose a record."""
    plain_state = with_records(state, stored)
    try:
        return Applied(with_outputs(), errors, plain_state)
    except Exception as error:
        return Applied(plain_state, [*errors, error], plain_state)


def _advice_on_hidden_targets(result: Result) -> list[RoutekeeperError]:
    """Say which routes' targets EC2 did not find, since no message shows their IDs."""
    destinations = [
        slot.key
        for slot, error in result.failed.items()
        if slot and slot.key and values.is_destination(slot.key)
        if isinstance(error, Ec2Error) and _is_about_a_hidden_target(error)
    ]
    if not destinations:
        return []
    return [RoutekeeperError(_CHECK_TARGETS.format(", ".join(sorted(destinations))))]


def _is_about_a_hidden_target(error: Ec2Error) -> bool:
    is_about_the_slot = error.code.startswith(("InvalidRoute", "InvalidPrefixList"))
    is_about_target = error.code.endswith(".NotFound") and not is_about_the_slot
    return is_about_target and error.detail == TEXT_LEFT_OUT


def _location(driver: Driver) -> State:
    return {"actual_region": driver.region, "account_id": driver.account_id}
