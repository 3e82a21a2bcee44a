"""Defines what a VPC's table and a transit gateway's have in common."""

from collections.abc import Callable
from dataclasses import replace
from uuid import uuid4

from routekeeper.ec2.connection import partition_of
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.slots import Slot
from routekeeper.model.tables import DesiredTable, TableSignature, owner_tag, table_slot
from routekeeper.model.tags import RETIRED, Tags, parse_tags
from routekeeper.model.values import UNKNOWN
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Declared, Plan, Stored
from routekeeper.rules.records import to_text
from routekeeper.timing.operation import Operation
from terraform_routekeeper.resources.base import Resource
from terraform_routekeeper.schema import COMPUTED, STRING_MAP, Attribute, Schema
from terraform_routekeeper.state import State, has_unknown, load
from terraform_routekeeper.tagging import Tagging


class Table(Resource):
    """Manages a table and its tags."""

    # No update changes these outputs.
    _fixed_outputs: tuple[str, ...] = ("owner_id", "arn")

    def __init__(self, signature: TableSignature, more: Schema, tagging: Tagging) -> None:
        self._signature, self._tagging = signature, tagging
        schema = {
            signature.parent: Attribute(use="required"),
            "tags": Attribute(STRING_MAP),
            "owner": Attribute(),
            "adopt_id": Attribute(),
            **more,
            **dict.fromkeys(("owner_id", "arn", "state"), COMPUTED),
            "tags_all": Attribute(STRING_MAP, "computed"),
            "table_record": Attribute(use="computed", sensitive=True),  # it repeats the tags
        }
        super().__init__(signature.terraform_type, schema, signature.aws_type)

    def find(self, import_id: str, driver: Driver, op: Operation) -> State:
        try:
            return {"id": values.id_of(self._signature.prefix)(import_id)}
        except ValueError as error:
            raise RoutekeeperError(f"The import ID is wrong: {error}.") from None

    def exclusive_slots(self, state: State, declared: Declared) -> list[Slot]:
        # Two tables with one owner could adopt each other.
        parent_id, owner = self._parent_of(state), _owner_of(state)
        owned = [Slot("table_owner", parent_id, repr(owner))] if parent_id and owner else []
        itself = [table_slot(state["id"])] if isinstance(state["id"], str) else []
        return super().exclusive_slots(state, declared) + owned + itself

    def replaced_by(self, prior: State, proposed: State, region: Callable[[], str]) -> list[str]:
        has_changed = {
            self._signature.parent: self._parent_of(prior) != self._parent_of(proposed),
            # One that is unknown most likely turns out the same, and a replacement would be a gap.
            "adopt_id": self._adopt_id_of(proposed) not in (None, prior["id"]),
        }
        return [name for name in has_changed if has_changed[name]]

    def plan_create(self, proposed: State) -> State:
        known = {
            "tags_all": self._planned_tags(proposed),
            "id": self._adopt_id_of(proposed) or UNKNOWN,
        }
        return super().plan_create(proposed) | known

    def with_inherited_records(self, state: State, driver: Driver, op: Operation) -> State:
        if not state["table_record"]:
            table = driver.tables.inherit(state["id"], None, state["tags_all"], op)
            state = state | {
                self._signature.parent: table.parent_id,
                "table_record": to_text(table),
            }
        return super().with_inherited_records(state, driver, op)

    def _from_aws(self, source: State) -> State:
        # `route` and `propagating_vgws` are left out, as they list other resources' entries too.
        parent = self._signature.parent
        outputs = {name: source.get(name) for name in (*self._fixed_outputs, "tags_all")}
        return outputs | {
            "id": source["id"],
            parent: source[parent],
            "tags": source["tags"] or None,
        }

    def _declare(self, arguments: Arguments, prior: State | None) -> Declared:
        parent_id, own_tags, adopt_id = self._signature.read(arguments)
        owner = arguments.optional("owner", _owner)
        tag = owner_tag(owner, parent_id or "") if owner else _tag_without_owner(prior)
        tags = arguments.parsed("tags", self._tagging.with_defaults(own_tags), parse_tags) or {}
        default_keys = tags.keys() - own_tags.keys()
        return Declared(table=DesiredTable(parent_id or "", tags, tag, adopt_id, default_keys))

    def _plan_outputs(self, prior: State, planned: State, plan: Plan) -> State:
        planned = planned | {"tags_all": self._planned_tags(planned)}
        if plan.writes_table or has_unknown([planned["tags_all"], planned["owner"]]):
            planned |= {"state": UNKNOWN, "table_record": UNKNOWN}
        for name in self._fixed_outputs:
            planned[name] = prior[name] if prior["table_record"] else UNKNOWN
        # Another spelling of the same parent is no change.
        return planned | {self._signature.parent: prior[self._signature.parent]}

    def _planned_tags(self, planned: State) -> object:
        """Return `tags_all` for a plan."""
        if has_unknown(planned["tags"]) or not self._tagging.is_known:
            return UNKNOWN
        return self._tagging.ignored.removed_from(self._tagging.with_defaults(self._tags(planned)))

    def _show(self, state: State, stored: Stored) -> State | None:
        if not (table := stored.table):
            return None
        tags_all = self._tagging.ignored.removed_from(table.tags)
        found, region = self._own_tags(state, tags_all), state["actual_region"]
        owner_id = table.account_id or state["account_id"]
        return state | {
            "id": table.id,
            "arn": self._signature.arn(partition_of(region), region, owner_id, table.id),
            "tags": state["tags"] if self._tags(state) == found else found,
            "tags_all": tags_all,
            "owner_id": owner_id,
            "state": table.state,
            "table_record": to_text(replace(table, tags=tags_all)),
        }

    def _own_tags(self, state: State, tags_all: Tags) -> Tags:
        """Return `tags` for state: the declared tags, and any stray one that is not a default."""
        declared, before = self._tags(state), state["tags_all"]
        managed = self._tagging.ignored.removed_from(declared)
        defaults = [*self._tagging.with_defaults({}).items()]
        if isinstance(before, dict):
            defaults += before.items()  # these may have been defaults in an earlier run
        ignored = {key: value for key, value in declared.items() if key not in managed}
        live = {k: v for k, v in tags_all.items() if k in declared or (k, v) not in defaults}
        return ignored | live

    def _tags(self, state: State) -> Tags:
        return self._signature.read(Arguments(state))[1]

    def _adopt_id_of(self, state: State) -> str | None:
        return self._signature.read(Arguments(state))[2]

    def _parent_of(self, state: State) -> str | None:
        return self._signature.read(Arguments(state))[0]


def _tag_without_owner(prior: State | None) -> str:
    """Return the random owner tag that a table with no `owner` has, or else a new one."""
    table = load(prior).table if prior and not _owner_of(prior) else None
    return table.owner_tag if table and table.owner_tag != RETIRED else uuid4().hex


def _owner_of(state: State) -> str | None:
    return Arguments(state).optional("owner", _owner)


def _owner(value: object) -> str:
    return values.text(value).lower()
