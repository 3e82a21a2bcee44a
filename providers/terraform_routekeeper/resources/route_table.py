"""Defines `routekeeper_route_table`."""

from dataclasses import replace

from routekeeper.ec2.kinds.propagation import PROPAGATION
from routekeeper.ec2.kinds.route import INLINE_ROUTE_NAMES, ROUTE
from routekeeper.ec2.tables.vpc import VPC_TABLE
from routekeeper.model.arguments import Arguments
from routekeeper.model.values import is_unset
from routekeeper.rules.plan import Declared, Stored
from terraform_routekeeper.resources.inline import InlineEntries
from terraform_routekeeper.resources.outputs import STATES, states
from terraform_routekeeper.resources.table import Table
from terraform_routekeeper.schema import STRING_SET, Attribute, set_of_objects
from terraform_routekeeper.state import State
from terraform_routekeeper.tagging import Tagging

_ROUTES = InlineEntries("route", ROUTE, INLINE_ROUTE_NAMES)
_PROPAGATIONS = InlineEntries("propagating_vgws", PROPAGATION)
# For each argument of a route block, this gives its name in `routekeeper_route`.
_ROUTE_NAMES = INLINE_ROUTE_NAMES | {
    name: name for name in (*ROUTE.keys, *ROUTE.targets) if name not in INLINE_ROUTE_NAMES.values()
}


class RouteTable(Table):
    """Manages a VPC's table, with its inline routes and propagations."""

    def __init__(self, tagging: Tagging) -> None:
        lists = {"route": set_of_objects(_ROUTE_NAMES), "propagating_vgws": Attribute(STRING_SET)}
        super().__init__(VPC_TABLE, lists | {"states": STATES}, tagging)

    def _declare(self, arguments: Arguments, prior: State | None) -> Declared:
        table_id = arguments.optional("id", str)
        routes = map(_route_item, arguments.optional("route", list) or ())
        gateways = arguments.optional("propagating_vgws", list) or ()
        propagations = ({"gateway_id": each} for each in gateways if not is_unset(each))
        declared = super()._declare(arguments, prior)
        entries = [
            *_ROUTES.declare(arguments, table_id, routes),
            *_PROPAGATIONS.declare(arguments, table_id, propagations),
        ]
        return replace(declared, entries=entries)

    def _route_targets_in(self, state: State) -> list[object]:
        blocks = state["route"] if isinstance(state.get("route"), list) else []
        return [item[name] for item in map(_route_item, blocks) for name in ROUTE.targets]

    def _show(self, state: State, stored: Stored) -> State | None:
        if not (shown := super()._show(state, stored)):
            return None
        table_id, routes, gateways = shown["id"], state["route"], state["propagating_vgws"]
        items = (_ROUTES.show(table_id, _route_item(block), stored) for block in routes or ())
        propagating = [
            each
            for each in gateways or ()
            if is_unset(each) or _PROPAGATIONS.show(table_id, {"gateway_id": each}, stored)
        ]
        # A list that is null must stay null.
        return shown | {
            "route": routes and [_route_block(item) for item in items if item],
            "propagating_vgws": gateways and propagating,
            "states": states(Declared(), stored, table_id),
        }


def _route_item(block: object) -> State:
    """Rename a route block's arguments to those of a route."""
    if not isinstance(block, dict):
        return dict.fromkeys(_ROUTE_NAMES.values(), block)  # the whole block is unknown or null
    return {name: block[inline] for inline, name in _ROUTE_NAMES.items()}


def _route_block(item: State) -> State:
    """Rename a route's arguments to those of a route block."""
    return {inline: item.get(name) for inline, name in _ROUTE_NAMES.items()}
