"""`routekeeper_route_table`: a table, with its inline routes and propagations as slots."""

from collections.abc import Collection
from uuid import uuid4

from routekeeper.errors import Conflict, RoutekeeperError
from routekeeper.model import forms, values
from routekeeper.model.arguments import Arguments
from routekeeper.model.forms import INLINE_ROUTE_NAMES, Declaration
from routekeeper.model.slots import Slot
from routekeeper.model.tags import OWNER_TAG, IgnoredTags
from routekeeper.model.values import UNKNOWN, is_unset
from routekeeper.rules.tables import TableRecord, TableWant, read_table_arguments
from terraform_routekeeper.provider import Provider, Task
from terraform_routekeeper.resources.base import COMPUTED, Resource
from terraform_routekeeper.resources.entries import OWNER
from terraform_routekeeper.resources.inline import Inline
from terraform_routekeeper.schema import STRING_MAP, STRING_SET, Attribute, set_of_objects
from terraform_routekeeper.state import Records, State, dump, has_unknown, load_table

_ROUTES = Inline("route", forms.ROUTE)
_PROPAGATIONS = Inline("propagating_vgws", forms.PROPAGATION)
# From each argument of a route block to the same argument of a route.
_ROUTE_NAMES = INLINE_ROUTE_NAMES | {
    name: name
    for name in (*forms.ROUTE.keys, *forms.ROUTE.targets)
    if name not in INLINE_ROUTE_NAMES.values()
}


class _Unowned(TableWant):
    """With no `owner` to digest, a table keeps the tag that it has."""

    @property
    def owner_tag(self) -> str:
        return self.owner


class RouteTable(Resource):
    def __init__(self) -> None:
        super().__init__(
            {
                "vpc_id": Attribute(use="required"),
                "tags": Attribute(STRING_MAP),
                "owner": Attribute(),
                "route": set_of_objects(_ROUTE_NAMES),
                "propagating_vgws": Attribute(STRING_SET),
                **dict.fromkeys(("owner_id", "state"), COMPUTED),
                "table_record": Attribute(use="computed", sensitive=True),  # it repeats the tags
            },
            "aws_route_table",
        )

    def find(self, import_id: str, task: Task) -> State:
        try:
            return {"id": values.id_of("rtb")(import_id)}
        except ValueError as error:
            raise RoutekeeperError(f"The import ID is wrong: {error}.") from None

    def claims(self, state: State) -> list[Slot]:
        # Two tables with one owner could adopt each other.
        vpc_id, owner = _vpc_of(state), _owner_of(state)
        owned = [Slot("table_owner", vpc_id, repr(owner))] if vpc_id and owner else []
        return super().claims(state) + owned

    def write(self, prior: State | None, planned: State, task: Task) -> State | None:
        tables = task.scope.tables
        if prior is None:
            record = tables.create(_want(prior, planned), task.op)
        else:
            prior = self._inherited(prior, task)
            record = tables.update(
                load_table(prior["table_record"]), _want(prior, planned), task.op
            )
        return super().write(prior, _with_table(planned, record), task)

    def read(self, state: State, task: Task) -> State | None:
        state = self._inherited(state, task)
        record = task.scope.tables.read(load_table(state["table_record"]), task.op)
        return super().read(_with_table(state, record), task) if record else None

    def delete(self, state: State, successor: Collection[str], task: Task) -> None:
        # Its routes go with it. Deleted first, they would be lost to a subnet that blocks this.
        record = load_table(self._inherited(state, task)["table_record"])
        try:
            task.scope.tables.delete(record, OWNER, task.op)
        except Conflict as error:
            raise Conflict(
                f"{error} To replace a table that is in use, give it lifecycle "
                "{ create_before_destroy = true }. To rename it, add a moved block."
            ) from None

    def _from_aws(self, source: State) -> State:
        # Its `route` and `propagating_vgws` also list what other resources manage.
        return {"id": source["id"], "vpc_id": source["vpc_id"], "tags": source["tags"] or None}

    def _inherited(self, state: State, task: Task) -> State:
        """`state` with a record. TableLifecycle.inherit would write a tag, which a plan may not."""
        if state["table_record"]:
            return state
        table = task.scope.tables.calls.wait_for(state["id"], task.op)
        tags, owner_tag = IgnoredTags().removed_from(table.tags), table.tags.get(OWNER_TAG, "")
        now = task.op.clock.now()
        record = TableRecord(table.id, table.vpc_id, tags, owner_tag, now, table.account_id)
        return _with_table(state | {"vpc_id": table.vpc_id}, record)

    def _declare(self, arguments: Arguments) -> list[Declaration]:
        read_table_arguments(arguments)
        arguments.optional("owner", values.text)
        table_id = arguments.optional("id", str)
        routes = map(_route_item, arguments.optional("route", list) or ())
        gateways = arguments.optional("propagating_vgws", list) or ()
        propagations = ({"gateway_id": each} for each in gateways if not is_unset(each))
        return [
            *_ROUTES.declare(arguments, table_id, routes),
            *_PROPAGATIONS.declare(arguments, table_id, propagations),
        ]

    def _replaced_by(self, prior: State, proposed: State, provider: Provider) -> list[str]:
        return [] if _vpc_of(prior) == _vpc_of(proposed) else ["vpc_id"]

    def _plan_update(self, prior: State, planned: State, provider: Provider) -> State:
        planned = planned | {"vpc_id": prior["vpc_id"]}
        if prior["table_record"] is None:
            return planned | dict.fromkeys(("owner_id", "state", "table_record"), UNKNOWN)
        tables = provider.scope(prior["actual_region"]).tables
        writes = has_unknown([planned["tags"], planned["owner"]]) or tables.needs_write(
            load_table(prior["table_record"]), _want(prior, planned)
        )
        return planned | dict.fromkeys(("state", "table_record") if writes else (), UNKNOWN)

    def _show(self, state: State, records: Records) -> State:
        table_id, routes, gateways = state["id"], state["route"], state["propagating_vgws"]
        items = (_ROUTES.show(table_id, _route_item(block), records) for block in routes or ())
        propagating = [
            each
            for each in gateways or ()
            if is_unset(each) or _PROPAGATIONS.show(table_id, {"gateway_id": each}, records)
        ]
        return state | {
            "route": routes and [_route_block(item) for item in items if item],
            "propagating_vgws": gateways and propagating,
        }


def _want(prior: State | None, planned: State) -> TableWant:
    vpc_id, tags, _ = read_table_arguments(Arguments(planned))
    assert vpc_id
    if owner := _owner_of(planned):
        return TableWant(vpc_id, tags, owner)
    if prior and not _owner_of(prior):
        return _Unowned(vpc_id, tags, load_table(prior["table_record"]).owner_tag)
    return _Unowned(vpc_id, tags, uuid4().hex)


def _with_table(state: State, record: TableRecord) -> State:
    _, tags, _ = read_table_arguments(Arguments(state))
    return state | {
        "id": record.id,
        "tags": state["tags"] if tags == record.tags else dict(record.tags),
        "owner_id": record.account_id,
        "state": record.state,
        "table_record": dump(record),
    }


def _vpc_of(state: State) -> str | None:
    return read_table_arguments(Arguments(state))[0]


def _owner_of(state: State) -> str | None:
    return Arguments(state).optional("owner", lambda value: values.text(value).lower())


def _route_item(block: object) -> State:
    if not isinstance(block, dict):
        return dict.fromkeys(_ROUTE_NAMES.values(), block)  # unknown or null as a whole
    return {name: block[inline] for inline, name in _ROUTE_NAMES.items()}


def _route_block(item: State) -> State:
    return {inline: item.get(name) for inline, name in _ROUTE_NAMES.items()}
