"""`routekeeper_route_table`: a table, with its inline routes and propagations as slots."""

import os
from collections.abc import Callable
from uuid import uuid4

from routekeeper.ec2.kinds.propagation import PROPAGATION
from routekeeper.ec2.kinds.route import INLINE_ROUTE_NAMES, ROUTE
from routekeeper.ec2.tables import read_table_arguments
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.slots import Slot
from routekeeper.model.tables import TableWant, owner_tag
from routekeeper.model.tags import RETIRED, default_tags
from routekeeper.model.values import UNKNOWN, is_unset
from routekeeper.rules.plan import Declared, Plan, Stored
from routekeeper.rules.records import to_text
from routekeeper.rules.resource import Keeper
from routekeeper.timing.operation import Operation
from terraform_routekeeper.resources.base import COMPUTED, Resource
from terraform_routekeeper.resources.inline import Inline
from terraform_routekeeper.schema import STRING_MAP, STRING_SET, Attribute, set_of_objects
from terraform_routekeeper.state import State, has_unknown, load

_ROUTES = Inline("route", ROUTE)
_PROPAGATIONS = Inline("propagating_vgws", PROPAGATION)
# From each argument of a route block to the same argument of a route.
_ROUTE_NAMES = INLINE_ROUTE_NAMES | {
    name: name for name in (*ROUTE.keys, *ROUTE.targets) if name not in INLINE_ROUTE_NAMES.values()
}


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

    def find(self, import_id: str, keeper: Keeper, op: Operation) -> State:
        try:
            return {"id": values.id_of("rtb")(import_id)}
        except ValueError as error:
            raise RoutekeeperError(f"The import ID is wrong: {error}.") from None

    def claims(self, state: State) -> list[Slot]:
        # Two tables with one owner could adopt each other.
        vpc_id, owner = _vpc_of(state), _owner_of(state)
        owned = [Slot("table_owner", vpc_id, repr(owner))] if vpc_id and owner else []
        return super().claims(state) + owned

    def replaced_by(self, prior: State, proposed: State, region: Callable[[], str]) -> list[str]:
        return [] if _vpc_of(prior) == _vpc_of(proposed) else ["vpc_id"]

    def inherited(self, state: State, keeper: Keeper, op: Operation) -> State:
        if not state["table_record"]:
            table = keeper.tables.inherit(state["id"], None, op)
            state = state | {"vpc_id": table.vpc_id, "table_record": to_text(table)}
        return super().inherited(state, keeper, op)

    def _from_aws(self, source: State) -> State:
        # Its `route` and `propagating_vgws` also list what other resources manage.
        return {"id": source["id"], "vpc_id": source["vpc_id"], "tags": source["tags"] or None}

    def _declare(self, arguments: Arguments, prior: State | None) -> Declared:
        vpc_id, tags, _ = read_table_arguments(arguments)
        if owner := arguments.optional("owner", _owner):
            mark = owner_tag(owner, vpc_id or "")
        else:
            # With no owner to digest, a table keeps the tag that it has.
            table = prior and not _owner_of(prior) and load(prior).table
            mark = table.owner_tag if table and table.owner_tag != RETIRED else uuid4().hex
        table_id = arguments.optional("id", str)
        routes = map(_route_item, arguments.optional("route", list) or ())
        gateways = arguments.optional("propagating_vgws", list) or ()
        propagations = ({"gateway_id": each} for each in gateways if not is_unset(each))
        entries = [
            *_ROUTES.declare(arguments, table_id, routes),
            *_PROPAGATIONS.declare(arguments, table_id, propagations),
        ]
        return Declared(entries, TableWant(vpc_id or "", default_tags(tags, os.environ), mark))

    def _plan_outputs(self, prior: State, planned: State, plan: Plan) -> State:
        writes = plan.writes_table or has_unknown([planned["tags"], planned["owner"]])
        unknown = dict.fromkeys(("state", "table_record") if writes else (), UNKNOWN)
        owner_id = prior["owner_id"] if prior["table_record"] else UNKNOWN
        return planned | unknown | {"vpc_id": prior["vpc_id"], "owner_id": owner_id}

    def _show(self, state: State, stored: Stored) -> State | None:
        if not (table := stored.table):
            return None
        routes, gateways = state["route"], state["propagating_vgws"]
        items = (_ROUTES.show(table.id, _route_item(block), stored) for block in routes or ())
        propagating = [
            each
            for each in gateways or ()
            if is_unset(each) or _PROPAGATIONS.show(table.id, {"gateway_id": each}, stored)
        ]
        _, tags, _ = read_table_arguments(Arguments(state))
        defaults = default_tags({}, os.environ)
        found = {k: v for k, v in table.tags.items() if k in tags or defaults.get(k) != v}
        return state | {
            "id": table.id,
            "tags": state["tags"] if tags == found else found,
            "route": routes and [_route_block(item) for item in items if item],
            "propagating_vgws": gateways and propagating,
            "owner_id": table.account_id,
            "state": table.state,
            "table_record": to_text(table),
        }


def _vpc_of(state: State) -> str | None:
    return read_table_arguments(Arguments(state))[0]


def _owner_of(state: State) -> str | None:
    return Arguments(state).optional("owner", _owner)


def _owner(value: object) -> str:
    return values.text(value).lower()


def _route_item(block: object) -> State:
    if not isinstance(block, dict):
        return dict.fromkeys(_ROUTE_NAMES.values(), block)  # unknown or null as a whole
    return {name: block[inline] for inline, name in _ROUTE_NAMES.items()}


def _route_block(item: State) -> State:
    return {inline: item.get(name) for inline, name in _ROUTE_NAMES.items()}
